"""The one place where a tabular file becomes a DataFrame."""

import bz2
import gzip
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from netforecast.data.layout import COMMENT, Layout, find_layout, join_dates
from netforecast.errors import DataError, NetforecastError, OptionError, check_choice

FilePath: TypeAlias = str | os.PathLike[str]
TABLE_OPTIONS = ("encoding", "sep", "header", "sheet")
COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
GUARDED = r"[=+\-@'\s]"
"""What the cells start with that `write_table` puts an apostrophe before."""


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
    that 007 and NA survive. `netforecast.data.columns` reads ids and numbers from either.

    Parameters
    ----------
    names : what to call the first columns if the file has no header. The rest are "3", "4", ...
    encoding : the encoding of a text file.
    sep, header : the separator, and whether there is a header; by default found from the rows.
    sheet : the sheet of a workbook; by default the only one that holds a table.
    """
    path = as_path(path)
    sep = {"tab": "\t", "\\t": "\t", "space": " "}.get(sep or "", sep)
    if sep is not None and not (
        isinstance(sep, str) and len(sep) == 1 and " " <= sep.expandtabs() <= "~"
    ):
        raise OptionError(
            f'sep= takes one character, such as ";", or "tab" or "space"; got {sep!r}.'
        )
    with reading(path, KeyError, SyntaxError):  # The last two come from broken workbooks.
        if path.suffix.lower() in PARQUET:
            table = pd.read_parquet(path)
            return table.reset_index(drop=table.index.names == [None])
        if path.suffix.lower() in WORKBOOKS:
            text, sep = _sheet_as_text(path, sheet), ","
        else:
            text = read_text(path, encoding)
        layout = find_layout(text, sep, header)
        if layout is None:
            return pd.DataFrame(columns=list(names))
        return _parse(text, layout, names)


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
    with COMPRESSIONS.get(path.suffix.lower(), open)(path, "rb") as file:
        data = file.read()
    remedy = 'Give its encoding, such as encoding="cp1252" or "utf-16", or save it as UTF-8 CSV.'
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DataError(f"Line {line} is not {encoding.upper()} text. {remedy}") from error
    except (LookupError, TypeError) as error:
        raise OptionError(f'Unknown encoding {encoding!r}; try "cp1252" or "utf-16".') from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise DataError(f"Line {line} holds a NUL, so it is not {encoding.upper()} text. {remedy}")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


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
        raise DataError(f"The sheets {listed} each hold a table: choose one with sheet=.")
    return texts[tables[0] if tables else next(iter(texts))]


def _parse(text: str, layout: Layout, names: Sequence[str]) -> pd.DataFrame:
    body = _tidy(text, layout)
    cells, lines = _split(body, layout)
    columns = [pc.utf8_trim_whitespace(column) for column in cells]
    if pc.any(pc.equal(columns[0], "")).as_py():
        filled = np.any([np.asarray(pc.not_equal(column, "")) for column in columns], axis=0)
        cells, columns = ([column.filter(filled) for column in each] for each in (cells, columns))
        lines = lines[filled]
    if "'" in body:
        columns = [_unguarded(*versions) for versions in zip(cells, columns, strict=True)]
    if "#" in body or "%" in body:
        _refuse_doubtful_comments(body, columns, lines)

    headers = [re.sub(f"^'(?={GUARDED})", "", name) for name in layout.header or names]
    headers += [""] * (layout.width - len(headers))
    used = [
        i
        for i, column in enumerate(columns)
        if headers[i] or pc.any(pc.not_equal(column, "")).as_py()
    ]
    if layout.header and used[-1] >= len(layout.header):
        raise DataError(
            f"The header has {len(layout.header)} names and the rows have {layout.width} fields. "
            f"Name every column, and put quotes around values that hold {layout.sep!r}."
        )
    table = pd.DataFrame({i: _typed(columns[i]) for i in used}, copy=False)
    table.columns = pd.Index([headers[i] or str(i + 1) for i in used])
    table.index = pd.Index(lines, name="line")
    table.attrs.update(sep=layout.sep, header=layout.header is not None)
    return table


def _tidy(text: str, layout: Layout) -> str:
    """Return the rows of data, with comments made empty lines and single separators."""
    body = text[re.match(f"(?:.*\n?){{{layout.skip}}}", text).end() :]  # type: ignore[union-attr]
    sep = re.escape(layout.sep)

    def outside_quotes(pattern: str, replacement: str) -> str:
        if '"' not in body:
            return re.sub(f"(?m){pattern}", replacement, body)
        quoted = rf'(?<![^\n {sep}])"[^"]*(?:""[^"]*)*"'
        return re.sub(f"(?m)({quoted})|{pattern}", lambda match: match[1] or replacement, body)

    if "#" in body or "%" in body:
        body = outside_quotes(f"^{COMMENT}", "")
    if layout.sep == " ":
        if "\t" in body or "  " in body:
            body = outside_quotes(r"[ \t]{2,}|\t", " ")
        body = body.replace(" \n", "\n").replace("\n ", "\n").strip(" ")
        return join_dates(body) if ":" in body else body
    return outside_quotes(f'(?<={sep}) +(?=")', "") if '"' in body else body


def _split(body: str, layout: Layout) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Split the rows into columns of text, and number their lines."""
    skipped: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def wrong_width(row: pyarrow.csv.InvalidRow) -> str:
        if row.text[:1] in "#%" or not row.text.replace(layout.sep, "").strip():
            skipped.append(row.number - 1)
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(i) for i in range(layout.width)]
    data = (body if body.endswith("\n") else body + "\n").encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
            pyarrow.csv.ParseOptions(
                delimiter=layout.sep,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=wrong_width,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise
        row = ragged[0]
        raise DataError(
            f"Line {layout.skip + row.number} has {row.actual_columns} fields where others have "
            f"{layout.width}: {row.text[:80]!r}. Complete or delete it, and put quotes around "
            f"values that hold {layout.sep!r}. If that is not the separator, give sep=."
        ) from error
    lines = np.delete(np.arange(len(table) + len(skipped)), skipped) + layout.skip + 1
    if len(table) and table.columns[-1][-1].as_py().endswith("\n") and body.count('"') % 2:
        raise DataError(f"Line {lines[-1]} opens a quote that is never closed. Close or delete it.")
    return table.columns, lines


def _unguarded(cells: pa.ChunkedArray, trimmed: pa.ChunkedArray) -> pa.ChunkedArray:
    guarded = pc.match_substring_regex(cells, f"(?s)^'(?:{GUARDED}|.*\\s$)")
    return pc.if_else(guarded, pc.utf8_slice_codeunits(cells, 1), trimmed)


def _refuse_doubtful_comments(body: str, columns: list[pa.ChunkedArray], lines: np.ndarray) -> None:
    """Refuse rows such as "#7,8,2020" where 7 is an id and nothing else suggests hashtags."""
    marked = [pc.match_substring_regex(column, "^[#%]") for column in columns[:2]]
    if (
        not re.search("(?m)^[#%]", body)
        or not pc.any(marked[0]).as_py()
        or (len(marked) > 1 and pc.any(marked[1]).as_py())
    ):
        return
    bare = pc.utf8_slice_codeunits(columns[0].filter(marked[0]), 1)
    ids = pa.chunked_array([chunk for column in columns[:2] for chunk in column.chunks])
    if pc.all(pc.is_in(bare, ids)).as_py():
        raise DataError(
            f"Line {lines[np.asarray(marked[0])][0]} could be a comment or a row. Put a space "
            "after its first character if it is a comment, or quotes around the id if it is a row."
        )


def _typed(column: pa.ChunkedArray) -> Any:
    """Return int64 if every cell is a plain integer, or each is one with ".0"; or else text."""
    plain = r"^(0|-?[1-9]\d{0,18})"
    if pc.all(pc.match_substring_regex(column[:100], plain + r"(\.0)?$")).as_py():
        pointed = (
            pc.all(pc.ends_with(column[:100], ".0")).as_py()
            and pc.all(pc.ends_with(column, ".0")).as_py()
        )
        digits = pc.utf8_slice_codeunits(column, 0, -2) if pointed else column
        with suppress(pa.ArrowInvalid):
            numbers = digits.cast(pa.int64())
            if numbers.cast(pa.large_string()).equals(digits):
                return numbers.to_numpy()
    return pd.arrays.ArrowStringArray(column)
