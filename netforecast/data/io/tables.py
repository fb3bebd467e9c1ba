"""The one place where a tabular file becomes a DataFrame."""

import bz2
import gzip
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from netforecast.data.io.delimited import parse_rows
from netforecast.data.io.layout import find_layout, without_preamble
from netforecast.errors import DataError, NetforecastError, OptionError, check_choice

FilePath: TypeAlias = str | os.PathLike[str]
TABLE_OPTIONS = ("encoding", "sep", "header", "sheet")
COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
GRAPH_FILES = (".gml", ".graphml", ".net", ".pajek")
WORKBOOKS = (".xlsx", ".xlsm")
BROKEN_WORKBOOK = (KeyError, SyntaxError)
PARQUET = (".parquet", ".pq")
BLOCK_CHARACTERS = 1 << 20


def read_table(
    path: FilePath,
    *,
    names: Sequence[str] = (),
    encoding: str = "utf-8",
    sep: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read delimited text (compressed or not), an Excel workbook or a Parquet file.

    Titles, comments and empty rows are skipped, and the index holds the rows' line numbers. A
    column of nothing but plain integers is int64; every other stays text, with "" for a blank, so
    that 007 and NA survive. `netforecast.data.io.columns` reads ids and numbers from either.

    Parameters
    ----------
    names : what to call the first columns if the file has no header. The rest are "3", "4", ...
    encoding : the encoding of a text file.
    sep, header : the separator, and whether there is a header; by default found from the rows.
    sheet : the sheet of a workbook; by default the only one that holds a table.
    """
    path = as_path(path)
    check_choice("value of header", header, (None, False, True))
    sep = {"tab": "\t", "\\t": "\t", "space": " "}.get(sep or "", sep)
    if sep is not None and not (
        isinstance(sep, str) and len(sep) == 1 and " " <= sep.expandtabs() <= "~"
    ):
        raise OptionError(
            f'sep= takes one character, such as ";", or "tab" or "space"; got {sep!r}.'
        )
    with reading(path, *BROKEN_WORKBOOK):
        if path.suffix.lower() in PARQUET:
            table = pd.read_parquet(path)
            return table.reset_index(drop=table.index.names == [None])
        if path.suffix.lower() in WORKBOOKS:
            return _parse(iter([_sheet_as_text(path, sheet)]), ",", header, names)
        with closing(_read_blocks(path, encoding)) as blocks:
            return _parse(blocks, sep, header, names)


def _parse(
    blocks: Iterator[str], sep: str | None, header: bool | None, names: Sequence[str]
) -> pd.DataFrame:
    for head in accumulate(blocks):  # One block holds the first rows, unless comments fill it.
        if layout := find_layout(head, sep, header):
            return parse_rows(chain([without_preamble(head, layout)], blocks), layout, names)
    return pd.DataFrame(columns=list(names))


def as_path(path: FilePath) -> Path:
    """Refuse anything but a path, and expand its ~."""
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"This takes the path of a file, not a {type(path).__name__}.")
    return Path(path).expanduser()


def kind_of(path: Path) -> str:
    """Return the suffix that tells a file's format, whether or not it is compressed."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


@contextmanager
def reading(path: Path, *faults: type[Exception]) -> Iterator[None]:
    """Name the file in what goes wrong while it is read, including the given kinds of fault."""
    damage = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException, *faults)
    try:
        yield
    except DataError as error:
        raise DataError(f"{path}: {error}") from error
    except NetforecastError:
        raise
    except (OSError, *damage) as error:
        if getattr(error, "strerror", None):
            raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from error  # type: ignore[union-attr]
        raise DataError(
            f"{path} is damaged, or is not what its suffix says ({error}). Save or copy it again."
        ) from error


def read_text(path: Path, encoding: str) -> str:
    """Decode a file, compressed or not, with plain line ends and no byte-order mark."""
    return "".join(_read_blocks(path, encoding))


def _read_blocks(path: Path, encoding: str) -> Generator[str, None, None]:
    """Yield what `read_text` returns in blocks of whole lines, each small enough for the cache."""
    try:
        "".encode(encoding)
    except (LookupError, TypeError) as error:
        raise OptionError(f'Unknown encoding {encoding!r}; try "cp1252" or "utf-16".') from error
    remedy = 'Give its encoding, such as encoding="cp1252" or "utf-16", or save it as UTF-8 CSV.'
    wrong = f"not {encoding.upper()} text. {remedy}"
    opener, line = COMPRESSIONS.get(path.suffix.lower(), open), 1
    with opener(path, "rt", encoding=encoding, errors="surrogateescape") as file:
        try:
            while block := file.read(BLOCK_CHARACTERS) + file.readline():
                data = np.frombuffer(block.encode(), np.uint8)  # Escaped bytes raise here.
                if "\0" in block:
                    line += block.count("\n", 0, block.index("\0"))
                    raise DataError(f"Line {line} holds a NUL, so it is {wrong}")
                yield block.removeprefix("\ufeff") if line == 1 else block
                line += int(np.count_nonzero(data == ord("\n")))
        except UnicodeEncodeError as error:
            line += error.object.count("\n", 0, error.start)
            raise DataError(f"Line {line} is {wrong}") from error
        except UnicodeError as error:
            raise DataError(
                f'The file is {wrong} Without a byte-order mark, UTF-16 is "utf-16-le".'
            ) from error


def sheet_names(path: FilePath) -> list[str]:
    """Return the names of a workbook's sheets; another kind of file has none."""
    path = as_path(path)
    if path.suffix.lower() not in WORKBOOKS:
        return []
    with reading(path, *BROKEN_WORKBOOK), pd.ExcelFile(path, engine="openpyxl") as book:
        return list(map(str, book.sheet_names))


def _sheet_as_text(path: Path, sheet: str | None) -> str:
    sheets = pd.read_excel(
        path, sheet_name=None, header=None, dtype=object, keep_default_na=False, engine="openpyxl"
    )
    texts = {
        name: cells.to_csv(header=False, index=False, lineterminator="\n")
        for name, cells in sheets.items()
    }
    if sheet is not None:
        check_choice("sheet", sheet, texts)
        return texts[sheet]
    tables = [name for name, cells in sheets.items() if min(cells.shape) > 1]
    if len(tables) > 1:
        listed = ", ".join(map(repr, tables))
        raise DataError(
            f"The sheets {listed} each hold a table: choose one with sheet=, or save it apart."
        )
    return texts[tables[0] if tables else next(iter(texts))]
