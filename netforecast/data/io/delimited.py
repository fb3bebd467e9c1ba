"""Splitting delimited text into columns of integers and of text, with Arrow's CSV parser."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from netforecast.arrays import Mask
from netforecast.data.io.cells import GUARDED, TEXT, as_integers, joined_text, trimmed, typed_column
from netforecast.data.io.layout import COMMENT, Layout, join_dates
from netforecast.errors import DataError
from netforecast.threads import threaded_map


@dataclass(frozen=True)
class _Block:
    """Some rows, split. `skipped` and `ragged` are those that have the wrong width."""

    text: str
    columns: list[pa.Array]
    skipped: list[int]
    ragged: pyarrow.csv.InvalidRow | None = None


def parse_rows(texts: Iterable[str], layout: Layout, names: Sequence[str]) -> pd.DataFrame:
    """Make the table that `read_table` describes, from blocks of the lines below the header."""
    parts, numbers, first_line, marked = [], [], layout.skip + 1, False
    first_in_file = first_line  # Unlike `first_line`, it counts each line of a quoted value.
    for block in threaded_map(partial(_split, layout), _whole_rows(texts, layout.sep)):
        lines = _checked_lines(block, layout, first_line, first_in_file)
        rows = len(lines) + len(block.skipped)
        first_line += rows
        first_in_file += block.text.count("\n") if '"' in block.text else rows
        cells, lines = _without_empty_rows(block.columns, lines)
        parts.append(cells)
        numbers.append(lines)
        marked = marked or _has_marked_line(block.text)
    columns = [list(column) for column in zip(*parts, strict=True)]
    lines = numbers[0].append(numbers[1:]).rename("line")
    if marked:
        _refuse_doubtful_comments([*map(joined_text, columns[:2])], lines)
    table = _named(columns, layout, names)
    table.index = lines
    table.attrs.update(sep=layout.sep, header=layout.header is not None)
    return table


def _named(columns: list[list[pa.Array]], layout: Layout, names: Sequence[str]) -> pd.DataFrame:
    """Make a table of the columns that have a name or a value."""
    headers = [re.sub(f"^'(?={GUARDED})", "", name) for name in layout.header or names]
    headers += [""] * (layout.width - len(headers))
    used = [
        i
        for i, column in enumerate(columns)
        if headers[i] or any(_filled(cells).any() for cells in column)
    ]
    if layout.header and used[-1] >= len(layout.header):
        raise DataError(
            f"The header has {len(layout.header)} names and the rows have {layout.width} fields. "
            f"Name every column, and put quotes around values that hold {layout.sep!r}."
        )
    table = pd.DataFrame({i: typed_column(columns[i]) for i in used}, copy=False)
    table.columns = pd.Index([headers[i] or str(i + 1) for i in used])
    return table


def _whole_rows(blocks: Iterable[str], sep: str) -> Iterator[str]:
    """Join each block that may end within quotes to the next."""
    waiting, may_be_quoted = [], False
    for block in blocks:
        waiting.append(block)
        if (last := block.rfind('"')) >= 0:  # After any other character, no quote opens a value.
            may_be_quoted = block[last - 1 : last] in f'\n\t "{sep}'
        if not may_be_quoted:
            yield "".join(waiting)
            waiting.clear()
    if waiting:
        yield "".join(waiting)


def _has_marked_line(body: str) -> bool:
    # A search for one character is many times faster than one for two.
    return any(mark in body and (body[0] == mark or f"\n{mark}" in body) for mark in "#%")


def _tidy(body: str, sep: str) -> str:
    """Make comments empty lines, and separators single."""

    def outside_quotes(pattern: str, replacement: str) -> str:
        if '"' not in body:
            return re.sub(f"(?m){pattern}", replacement, body)
        quoted = rf'(?<![^\n {re.escape(sep)}])"[^"]*(?:""[^"]*)*"'
        return re.sub(f"(?m)({quoted})|{pattern}", lambda match: match[1] or replacement, body)

    if _has_marked_line(body):
        body = outside_quotes(f"^{COMMENT}", "")
    if sep == " ":
        if "\t" in body or "  " in body:
            body = outside_quotes(r"[ \t]{2,}|\t", " ")
        body = body.replace(" \n", "\n").replace("\n ", "\n").strip(" ")
        return join_dates(body) if ":" in body else body
    if '"' in body and " " in body and f"{sep} " in body:
        return outside_quotes(f'(?<={re.escape(sep)}) +(?=")', "")
    return body


def _split(layout: Layout, text: str) -> _Block:
    text = _tidy(text, layout.sep)
    data = (text if text.endswith("\n") else text + "\n").encode()
    names = [str(i) for i in range(layout.width)]
    skipped: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def wrong_width(row: pyarrow.csv.InvalidRow) -> str:
        if row.text[:1] in "#%" or not row.text.replace(layout.sep, "").strip():
            skipped.append(row.number - 1)
            return "skip"
        ragged.append(row)
        return "error"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            # Only on one thread does Arrow know the numbers of the rows that it cannot split.
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=min(len(data) + 1, 1 << 30)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.sep,
                newlines_in_values='"' in text,
                ignore_empty_lines=False,
                invalid_row_handler=wrong_width,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        if ragged:
            return _Block(text, [], skipped, ragged[0])
        raise
    columns = (c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns)
    return _Block(text, [*map(as_integers, columns)], skipped)


def _checked_lines(block: _Block, layout: Layout, first_line: int, first_in_file: int) -> pd.Index:
    """Number a block's rows, and refuse it if a row is ragged or a quote is out of place."""
    if block.ragged is not None:
        raise _ragged_error(block.ragged, layout, first_line)
    rows = len(block.columns[0]) + len(block.skipped)
    lines = pd.RangeIndex(first_line, first_line + rows)
    lines = lines.delete(block.skipped) if block.skipped else lines
    if '"' in block.text:
        runs_to_end = len(lines) and str(block.columns[-1][-1]).endswith("\n")
        if runs_to_end and block.text.count('"') % 2:
            raise DataError(
                f"Line {lines[-1]} opens a quote that is never closed. Close or delete it."
            )
        if block.text.count("\n", 0, -1) >= rows:
            _refuse_stray_quotes(block.text, layout, first_in_file)
    return lines


def _refuse_stray_quotes(body: str, layout: Layout, first_line: int) -> None:
    """Refuse two stray quotes, which would make one value of all the rows between them."""
    sep = re.escape(layout.sep)
    row = rf"(?:[^{sep}\n]+{sep}){{{layout.width - 1}}}[^{sep}\n]+"
    # Text that really runs over lines leaves the file ragged if the quotes are ignored.
    regular = layout.width > 2 and all(re.fullmatch(row, x) for x in body.split("\n") if x)
    for quoted in re.finditer(rf'(?<![^\n{sep}])"[^"]*(?:""[^"]*)*"([^\n{sep}]*)', body):
        if "\n" in quoted[0] and (regular or quoted[1].strip()):
            first, last = (first_line + body.count("\n", 0, at) for at in quoted.span())
            raise DataError(
                f"Line {first} opens a quote that runs to line {last}, over what look like rows. "
                "Close or delete it."
            )


def _ragged_error(row: pyarrow.csv.InvalidRow, layout: Layout, first_line: int) -> DataError:
    return DataError(
        f"Line {first_line + row.number - 1} has {row.actual_columns} fields where others have "
        f"{layout.width}: {row.text[:80]!r}. Complete or delete it, and put quotes around "
        f"values that hold {layout.sep!r}. If that is not the separator, give sep=."
    )


def _filled(cells: pa.Array) -> Mask:
    return pc.binary_length(trimmed(cells.cast(TEXT))).to_numpy() > 0


def _without_empty_rows(
    columns: list[pa.Array], lines: pd.Index
) -> tuple[list[pa.Array], pd.Index]:
    if any(cells.type != TEXT for cells in columns) or (filled := _filled(columns[0])).all():
        return columns, lines
    filled = np.any([filled, *map(_filled, columns[1:])], axis=0)
    return [as_integers(cells.filter(filled)) for cells in columns], lines[filled]


def _refuse_doubtful_comments(columns: list[pa.ChunkedArray], lines: pd.Index) -> None:
    """Refuse rows such as "#7,8,2020" where 7 is an id and nothing else suggests hashtags."""
    first, *second = (pc.match_substring_regex(c, "^[#%]").to_numpy() for c in columns)
    if not first.any() or np.any(second):
        return
    bare = pc.utf8_slice_codeunits(columns[0].filter(first), 1)
    ids = pa.chunked_array([chunk for column in columns for chunk in column.chunks])
    if pc.all(pc.is_in(bare, ids)).as_py():
        raise DataError(
            f"Line {lines[first][0]} could be a comment or a row. Put a space after its first "
            "character if it is a comment, or quotes around the id if it is a row."
        )
