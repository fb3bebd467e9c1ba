"""Splitting delimited text into columns of text, with Arrow's CSV parser.

The text stays UTF-8 bytes, since each copy of a large file costs a tenth of the whole read.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from netforecast.data.io.cells import TEXT, Cells, joined, narrowed
from netforecast.data.io.header import SAMPLE_ROWS, HeaderRule, Layout, Rows, commented_names
from netforecast.errors import DataError
from netforecast.threads import threaded_map

SPACED = (".ncol", ".edges", ".edgelist", ".el")
"""The suffixes under which a space is a likelier separator than a comma."""
LONGEST_LINE = 100_000
"""How much of a line the csv module is shown."""


def split_text(text: bytes, sep: str | None, skip: int, rule: HeaderRule, suffix: str) -> Cells:
    """Split text below its header, and refuse it if a row is ragged or a quote is out of place."""
    if re.match(rb".*\r", text):  # The first line tells the line ends: a later CR may be a label's.
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if declared := re.match(rb'"?sep=([\t -~])\W*?\n', text):  # As Excel reads it.
        sep, skip = sep or declared[1].decode(), max(skip, 1)
    text = b"\n" * skip + text[_start_of(text, skip) :] + b"\n" * (text[-1:] != b"\n")
    sep = sep or _sniffed(text, rule, suffix)
    preamble = [x for x in takewhile(lambda line: line[0] in "#%\n", _lines(text)) if x != "\n"]
    marked = _marked_lines(text)
    text = _tidied(text, sep.encode(), has_marks=marked > 0)
    marked_rows = marked and _marked_lines(text)
    comments = marked - marked_rows - len(preamble)
    layout = rule.layout(_first_rows(text, sep))
    if layout.names is None:
        names = commented_names(preamble, layout.width, rule)
        layout = layout._replace(names=names, skip=len([*takewhile(str.isspace, _lines(text))]))
    columns, lines = _columns(text, sep, layout)
    if marked_rows:
        _refuse_doubtful_comments([end.cast(TEXT) for end in columns[:2]], lines)
    return Cells(columns, lines, layout, sep, max(comments, 0))


def _lines(text: bytes) -> Iterator[str]:
    return (line[:LONGEST_LINE].decode(errors="ignore") for line in io.BytesIO(text))


def _start_of(text: bytes, lines: int) -> int:
    return sum(map(len, islice(io.BytesIO(text), lines)))


def _sniffed(text: bytes, rule: HeaderRule, suffix: str) -> str:
    """Ask the sniffer about the header or, if no line names the columns, about the later rows."""
    head = "".join(islice(filter(re.compile(r"(?![#%]\s)\s*\S").match, _lines(text)), SAMPLE_ROWS))
    named = (
        line
        for split in (r"[\t;,|]", " ")
        for line in head.split("\n")
        if rule.is_named([cell.strip(' "') for cell in re.split(split, line)])
    )
    sample = re.sub(r'"[^"]*"|\{.*\}|\'', "x", next(named, head))  # Prose would outvote the rest.
    lines = re.sub(r" *([\t;,|]) *| +", lambda match: match[1] or " ", sample).strip().split("\n")
    if " " in lines[-1] and re.fullmatch(r"\d+\s\d+\s[\d\s.,+-]*", lines[-1]):
        return " "  # Numbers among spaces, and perhaps tabs or decimal commas.
    lines, sniffer = lines[(len(lines) - 1) // 2 :], csv.Sniffer()
    likely = "\t ;,|" if suffix in SPACED else "\t;,| "
    common = "".join(sep for sep in likely if 2 * sum(sep in line for line in lines) > len(lines))
    # Beside a likelier separator, spaces are part of the values, however regular they are.
    sniffer.preferred = list(common[:1] + common[1:].replace(" ", ""))
    with suppress(csv.Error):
        return sniffer.sniff("\n".join(lines), "".join(sniffer.preferred)).delimiter
    return common[:1] or {".csv": ",", ".tsv": "\t"}.get(suffix, " ")


def _marked_lines(text: bytes) -> int:
    # A search for one character is many times faster than one for two.
    return sum(text.count(b"\n" + m) + (text[:1] == m) for m in (b"#", b"%") if m in text)


def _quoted(separators: bytes) -> bytes:
    return rb'"(?<![^\n%s]")[^"]*(?:""[^"]*)*"' % re.escape(separators)


def _tidied(text: bytes, sep: bytes, has_marks: bool) -> bytes:
    """Outside quotes, make comments empty lines, and line ends and separators plain."""

    def replaced(text: bytes, pattern: bytes, by: bytes) -> bytes:
        if b'"' not in text:
            return re.sub(pattern, by, text)
        return re.sub(b"(%s)|%s" % (_quoted(sep + b" \t"), pattern), lambda m: m[1] or by, text)

    if b"\r" in text:
        text = replaced(text, rb"\r\n?", b"\n")
    if has_marks:  # "#python,#java,2020" is a row.
        comment = rb"\n[#%%](?:[ \t#%%].*|[^%s\n]*)(?=\n)" % re.escape(sep)
        text = replaced(b"\n" + text, comment, b"\n")[1:]
    if sep == b" ":
        if b"\t" in text or b"  " in text:
            text = replaced(text, rb"[ \t]{2,}|\t", b" ")
        text = text.replace(b" \n", b"\n").replace(b"\n ", b"\n").lstrip(b" ")
        if b":" in text:  # A date and its time of day are one value.
            text = re.sub(rb" (?<=\d{4}-\d\d-\d\d )(?=\d\d:\d\d)", b"T", text)
    elif b'"' in text and b" " in text and b' "' in text:  # The slowest search comes last.
        text = replaced(text, rb'(?<=%s) +(?=")' % re.escape(sep), b"")
    return text


def _first_rows(text: bytes, sep: str) -> Rows:
    reader = csv.reader(_lines(text), delimiter=sep)
    stripped = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    rows: Rows = {}
    with suppress(csv.Error):  # An open quote makes one endless cell, which is refused later.
        rows.update(islice((row for row in stripped if any(row[1])), SAMPLE_ROWS))
    return rows


def _columns(text: bytes, sep: str, layout: Layout) -> tuple[list[pa.ChunkedArray], pd.Index]:
    """Return the columns, and the line of each row."""
    names, start = [str(i) for i in range(layout.width)], _start_of(text, layout.skip)
    body: bytes | memoryview = memoryview(text)[start:]
    continued: list[int] = []
    if text.find(b'"', start) >= 0 and not _has_plain_quotes(pa.py_buffer(body), sep):
        body, continued = _settled_quotes(text[start:], sep.encode(), layout)
    misfits: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        misfits.append(row)
        return "skip"

    def parsed(handler: Any = None, **reading: Any) -> list[pa.ChunkedArray]:
        batches = pyarrow.csv.open_csv(
            pa.py_buffer(body or b"\n"),
            pyarrow.csv.ReadOptions(column_names=names, **reading),
            pyarrow.csv.ParseOptions(
                delimiter=sep,
                newlines_in_values=bool(continued),
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
        # Typed block by block, a column of integers is never held as text.
        blocks = list(threaded_map(lambda batch: [*map(narrowed, batch.columns)], batches))
        return [joined([block[i] for block in blocks]) for i in range(layout.width)]

    try:
        columns = parsed()
    except pa.ArrowInvalid:  # Only on one thread does Arrow number the rows that it cannot split.
        columns = parsed(set_aside, use_threads=False, block_size=min(len(body) + 1, 1 << 30))
    last = layout.skip + len(columns[0]) + len(misfits) + len(continued)
    lines: pd.Index = pd.RangeIndex(layout.skip + 1, last + 1)
    lines = lines.drop(continued) if continued else lines
    for row in misfits:
        if row.text.replace(sep, "").strip():
            raise _ragged(row, lines[row.number - 1], sep, layout)
    return columns, lines.delete([row.number - 1 for row in misfits]) if misfits else lines


def _has_plain_quotes(text: pa.Buffer, sep: str) -> bool:
    """Tell whether each value that opens a quote ends with it, on the same line."""
    ends = rf"\n\x{ord(sep):02x}"
    pattern = rf'^(?:(?:(?:"[^"\n]*")+|[^"{ends}][^{ends}]*)?[{ends}])*$'
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [*pa.array([0, len(text)]).buffers(), text])
    return pc.match_substring_regex(whole, pattern)[0].as_py()


def _settled_quotes(text: bytes, sep: bytes, layout: Layout) -> tuple[bytes, list[int]]:
    """Quote values such as `"Big" Al` whole, and refuse quotes that are open or swallow rows.

    Returns the text, and the lines that go on with a quoted value.
    """
    continued: list[int] = []
    like_rows, line, position, width = {}, layout.skip + 1, 0, layout.width

    def settled(value: re.Match[bytes]) -> bytes:
        nonlocal line, position
        quoted, rest = value.groups()
        is_open = rest[:1].isalnum() or rest.count(b'"') % 2
        if b"\n" not in quoted and not is_open:
            return b'"%s"' % value[0].replace(b'"', b'""') if rest.strip() else value[0]
        line, position = line + text.count(b"\n", position, value.start()), value.start()
        if (last := line + quoted.count(b"\n")) == line or not quoted.endswith(b'"'):
            raise DataError(
                f"Line {line} opens a quote that is never closed. Close or delete it, and write a "
                'quote within quotes as "", not with a backslash.'
            )
        continued.extend(range(line + 1, last + 1))
        record = text[text.rfind(b"\n", 0, position) + 1 : text.find(b"\n", value.end())]
        fits = [x.count(sep) + 1 == width for x in record.split(b"\n") if x.strip(sep + b" ")]
        like_rows[line, last] = record.count(b'"') == 2 and 2 * sum(fits) > len(fits)
        if rest.strip() or (like_rows[line, last] and sum(fits) > 3):
            raise _stray_quotes(line, last)
        return value[0]

    result = re.sub(rb"(%s?)([^\n%s]*)" % (_quoted(sep), re.escape(sep)), settled, text)
    if like_rows and all(like_rows.values()):
        raise _stray_quotes(*min(like_rows))
    return result, continued


def _stray_quotes(first: int, last: int) -> DataError:
    return DataError(
        f"Line {first} opens a quote that runs to line {last}, over what look like rows. Close or "
        "delete it or, if that is one value, put quotes around the row's other values too."
    )


def _ragged(row: pyarrow.csv.InvalidRow, line: int, sep: str, layout: Layout) -> DataError:
    may_be_title = layout.names is None and row.number == 1
    return DataError(
        f"Line {line} has {row.actual_columns} fields where others have {layout.width}: "
        f"{row.text[:80]!r}. Complete or delete it, and put quotes around values that hold "
        f"{sep!r}. If that is not the separator, give sep=."
        + f" If the line is a title, give skip={line}."
        * may_be_title
    )


def _refuse_doubtful_comments(ends: list[pa.ChunkedArray], lines: pd.Index) -> None:
    """Refuse rows such as "#7,8,2020" where 7 is an id and nothing else suggests hashtags."""
    first, *second = (pc.match_substring_regex(end, "^[#%]").to_numpy() for end in ends)
    bare = pc.utf8_slice_codeunits(ends[0].filter(first), 1)
    ids = pa.chunked_array([chunk for end in ends for chunk in end.chunks])
    if first.any() and not any(map(any, second)) and pc.all(pc.is_in(bare, ids)).as_py():
        raise DataError(
            f"Line {lines[first][0]} could be a comment or a row. Put a space after its first "
            "character if it is a comment, or quotes around the id if it is a row."
        )
