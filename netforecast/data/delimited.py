"""Splitting delimited text into columns of integers and of text, with Arrow's CSV parser."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from netforecast.arrays import Ints
from netforecast.data.layout import COMMENT, Layout, join_dates
from netforecast.errors import DataError

GUARDED = r"[=+\-@'\s]"
"""What the cells start with that `write_table` puts an apostrophe before."""
SMALLEST_BY_LENGTH = np.array([0, 0, *(10**power for power in range(1, 19)), 2**63 - 1])

Columns = list[pa.ChunkedArray]


def parse_rows(text: str, layout: Layout, names: Sequence[str]) -> pd.DataFrame:
    """Make the table that `read_table` describes."""
    body = _tidy(text, layout)
    columns, lines = _without_empty_rows(*_split(body, layout))
    if "#" in body or "%" in body:
        _refuse_doubtful_comments(body, columns, lines)
    headers = [re.sub(f"^'(?={GUARDED})", "", name) for name in layout.header or names]
    headers += [""] * (layout.width - len(headers))
    used = [i for i, column in enumerate(columns) if headers[i] or _filled(column).any()]
    if layout.header and used[-1] >= len(layout.header):
        raise DataError(
            f"The header has {len(layout.header)} names and the rows have {layout.width} fields. "
            f"Name every column, and put quotes around values that hold {layout.sep!r}."
        )
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        typed = pool.map(partial(_typed, has_apostrophes="'" in body), (columns[i] for i in used))
    table = pd.DataFrame(dict(enumerate(typed)), copy=False)
    table.columns = pd.Index([headers[i] or str(i + 1) for i in used])
    table.index = lines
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


def _split(body: str, layout: Layout) -> tuple[Columns, pd.Index]:
    """Split the rows into columns of text, and number their lines."""
    data = pa.scalar(body if body.endswith("\n") else body + "\n", pa.large_string()).as_buffer()
    names = [str(i) for i in range(layout.width)]
    skipped: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def wrong_width(row: pyarrow.csv.InvalidRow) -> str:
        if row.text[:1] in "#%" or not row.text.replace(layout.sep, "").strip():
            skipped.append(row.number - 1)
            return "skip"
        ragged.append(row)
        return "error"

    def read(handler: Any = None, **options: Any) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, **options),
            pyarrow.csv.ParseOptions(
                delimiter=layout.sep,
                newlines_in_values='"' in body,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )

    try:
        table = read()
    except pa.ArrowInvalid:
        try:  # Only on one thread does Arrow know the numbers of the rows that it cannot split.
            table = read(wrong_width, use_threads=False, block_size=min(len(data) + 1, 1 << 30))
        except pa.ArrowInvalid as error:
            raise _ragged_error(ragged[0], layout) if ragged else error from None
    lines = pd.RangeIndex(layout.skip + 1, layout.skip + 1 + len(table) + len(skipped), name="line")
    lines = lines.delete(skipped) if skipped else lines
    if len(table) and table.columns[-1][-1].as_py().endswith("\n") and body.count('"') % 2:
        raise DataError(f"Line {lines[-1]} opens a quote that is never closed. Close or delete it.")
    if '"' in body and body.count("\n", 0, -1) >= len(table) + len(skipped):
        _refuse_stray_quotes(body, layout)
    return table.columns, lines


def _refuse_stray_quotes(body: str, layout: Layout) -> None:
    """Refuse two stray quotes, which would make one value of all the rows between them."""
    sep = re.escape(layout.sep)
    row = rf"(?:[^{sep}\n]+{sep}){{{layout.width - 1}}}[^{sep}\n]+"
    # Text that really runs over lines leaves the file ragged if the quotes are ignored.
    regular = layout.width > 2 and all(re.fullmatch(row, x) for x in body.split("\n") if x)
    for quoted in re.finditer(rf'(?<![^\n{sep}])"[^"]*(?:""[^"]*)*"([^\n{sep}]*)', body):
        if "\n" in quoted[0] and (regular or quoted[1].strip()):
            first, last = (layout.skip + 1 + body.count("\n", 0, at) for at in quoted.span())
            raise DataError(
                f"Line {first} opens a quote that runs to line {last}, over what look like rows. "
                "Close or delete it."
            )


def _ragged_error(row: pyarrow.csv.InvalidRow, layout: Layout) -> DataError:
    return DataError(
        f"Line {layout.skip + row.number} has {row.actual_columns} fields where others have "
        f"{layout.width}: {row.text[:80]!r}. Complete or delete it, and put quotes around "
        f"values that hold {layout.sep!r}. If that is not the separator, give sep=."
    )


def _filled(column: pa.ChunkedArray) -> np.ndarray:
    return pc.binary_length(pc.utf8_trim_whitespace(column)).to_numpy() > 0


def _without_empty_rows(columns: Columns, lines: pd.Index) -> tuple[Columns, pd.Index]:
    if pc.all(pc.ascii_is_alnum(columns[0])).as_py():
        return columns, lines
    filled = np.any([_filled(column) for column in columns], axis=0)
    if filled.all():
        return columns, lines
    return [column.filter(filled) for column in columns], lines[filled]


def _refuse_doubtful_comments(body: str, columns: Columns, lines: pd.Index) -> None:
    """Refuse rows such as "#7,8,2020" where 7 is an id and nothing else suggests hashtags."""
    first, *second = (pc.match_substring_regex(c, "^[#%]").to_numpy() for c in columns[:2])
    if not first.any() or np.any(second) or not re.search("(?m)^[#%]", body):
        return
    bare = pc.utf8_slice_codeunits(columns[0].filter(first), 1)
    ids = pa.chunked_array([chunk for column in columns[:2] for chunk in column.chunks])
    if pc.all(pc.is_in(bare, ids)).as_py():
        raise DataError(
            f"Line {lines[first][0]} could be a comment or a row. Put a space after its first "
            "character if it is a comment, or quotes around the id if it is a row."
        )


def _typed(cells: pa.ChunkedArray, has_apostrophes: bool) -> Any:
    """Return int64 if every cell is a plain integer, or each is one with ".0"; or else text."""
    if (numbers := _plain_integers(cells)) is not None:
        return numbers
    text = pc.utf8_trim_whitespace(cells)
    pointed = all(pc.all(pc.ends_with(part, ".0")).as_py() for part in (text[:1], text))
    if (
        numbers := _plain_integers(pc.utf8_slice_codeunits(text, 0, -2) if pointed else text)
    ) is not None:
        return numbers
    if has_apostrophes:
        guarded = pc.match_substring_regex(cells, rf"(?s)^'(?:{GUARDED}|.*\s$)")
        text = pc.if_else(guarded, pc.utf8_slice_codeunits(cells, 1), text)
    return pd.arrays.ArrowStringArray(text.cast(pa.large_string()))


def _plain_integers(cells: pa.ChunkedArray) -> Ints | None:
    """Return the cells as integers if that loses nothing, as it would for 007."""
    try:
        cells[:100].cast(pa.int64())  # A failing cast of the whole column is slow.
        numbers = cells.cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    padded = numbers < SMALLEST_BY_LENGTH.take(pc.binary_length(cells).to_numpy(), mode="clip")
    if (
        padded.any()
        and not pc.all(pc.match_substring_regex(cells.filter(padded), "^-[1-9]")).as_py()
    ):
        return None
    return numbers
