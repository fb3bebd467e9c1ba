"""Where the table lies in a text file: its separator, its header and its first row."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from netforecast.data.io.columns import SYNONYMS, matching_columns, plain_name

SEPARATORS = ("\t", ";", ",", "|", " ")
SAMPLE_ROWS = 40
LONGEST_LINE = 100_000
KNOWN_NAMES = frozenset(" ".join(SYNONYMS.values()).split())
NUMBER_OR_DATE = re.compile(r"[+-]?\d[\d.,:/ TZeE+-]*(?:[AP]M|UTC)?|.*\b\d\d?\b.*\b\d{4}\b.*")
COMMENT = r"[#%](?:[ \t#%].*)?$"
"""A mark with a word right after it may be an id, such as a hashtag."""

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    """The separator, the header's cells if any, the lines before the data, and the rows' width."""

    sep: str
    header: list[str] | None
    skip: int
    width: int


def find_layout(text: str, sep: str | None, header: bool | None) -> Layout | None:
    """Work out the layout from a file's first rows; None if it has none."""
    head = text[:LONGEST_LINE]
    tried = [sep] if sep else [each for each in SEPARATORS if each in head or each == ","]
    samples = {each: _sample(_lines(text), each) for each in tried}
    samples = {each: rows for each, rows in samples.items() if rows}
    if not samples:
        return None
    sep = _best_separator(samples)
    rows = samples[sep]
    width = _usual_width(rows)
    first = _first_row(rows, width)
    cells, following = rows[first][1], rows[first + 1 :]
    if header or (header is None and _is_header(cells, following)):
        width = _usual_width(following) if following else len(cells)
        # Rows that all end early are the fault, unless the header only has a separator too many.
        width = max(width, max(i + 1 for i, cell in enumerate(cells) if cell))
        return Layout(sep, cells, rows[first][0], width)
    skip = rows[first][0] - 1
    return Layout(sep, _commented_header(text, skip, sep, width), skip, width)


def without_preamble(text: str, layout: Layout) -> str:
    """Drop the titles and the header."""
    return text[re.match(f"(?:.*\n?){{{layout.skip}}}", text).end() :]  # type: ignore[union-attr]


def _lines(text: str) -> Iterator[str]:
    """Yield the lines one by one, each cut to a length that the csv module takes."""
    return (match[0][:LONGEST_LINE] for match in re.finditer(r".*\n|.+", text))


def _sample(lines: Iterable[str], sep: str) -> list[Row]:
    """Return the first rows that hold anything, each with the number of its last line."""
    lines = (re.sub(f"^{COMMENT}", "", line) for line in lines)
    if sep == " ":
        lines = (join_dates(" ".join(line.split())) for line in lines)
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    sample: list[Row] = []
    with suppress(csv.Error):  # An open quote, or the wrong separator, makes one endless cell.
        sample.extend(islice((row for row in rows if any(row[1])), SAMPLE_ROWS))
    return sample


def join_dates(text: str) -> str:
    """Tie each date to its time of day, where spaces also separate the columns."""
    return re.sub(r"(?<=\d{4}-\d\d-\d\d) (?=\d\d:\d\d)", "T", text)


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(len(cells) for _, cells in rows)
    return max(counts, key=lambda width: (width > 1, counts[width], width))


def _best_separator(samples: dict[str, list[Row]]) -> str:
    regular = {}
    for sep, rows in samples.items():
        width = _usual_width(rows)
        regular[sep] = [cells for _, cells in rows if len(cells) == width > 1]
    most = max(map(len, regular.values()))

    def merit(sep: str) -> tuple[bool, float]:
        # Split at its spaces, a line with another separator is no header, whatever its words.
        rows = [row for row in regular[sep] if sep != " " or not set("".join(row)) & set(";,|")]
        # A share, not a count: prose split at its spaces also holds words such as "node".
        names = max((_known_names(cells) / len(cells) for cells in rows), default=0.0)
        return 2 * len(regular[sep]) >= most, names

    return max(samples, key=merit)


def _known_names(cells: list[str]) -> int:
    return sum(not cell.isdigit() and plain_name(cell) in KNOWN_NAMES for cell in cells)


def _has_values(cells: list[str]) -> bool:
    return any(NUMBER_OR_DATE.fullmatch(cell) for cell in cells)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _first_row(rows: list[Row], width: int) -> int:
    """Pass over titles and remarks, but never over anything that looks like a row of data."""
    full = max(_filled(cells) for _, cells in rows if len(cells) == width)
    for position, (_, cells) in enumerate(rows):
        if _filled(cells) == full and (_has_values(cells) or _recurs(cells, rows[position + 1 :])):
            break
        named = _known_names(cells) >= 2 or (
            _filled(cells) > 1 and plain_name(cells[0]) in ("node", "id")
        )
        if named and abs(len(cells) - width) <= 1 and not _has_values(cells):
            return position
    for position, (_, cells) in enumerate(rows):
        if _filled(cells) >= min(2, full) and (len(cells) == width or _has_values(cells[:1])):
            return position
    return 0


def _is_header(cells: list[str], following: list[Row]) -> bool:
    if _has_values(cells):
        # As in "node,0,1,2" or ",0,1,2" over a matrix.
        return bool(matching_columns(cells[:1], "node")) or cells[:3] == ["", "0", "1"]
    named = _known_names(cells) >= 2 and min(map(len, cells[:2])) > 1
    return named or not _recurs(cells, following)


def _recurs(cells: list[str], following: list[Row]) -> bool:
    """Tell whether a row's first cells turn up in later rows, as ids do and names do not."""
    return any(set(cells[:2]) & set(later[:2]) - {""} for _, later in following if later != cells)


def _commented_header(text: str, skip: int, sep: str, width: int) -> list[str] | None:
    """Read the names in a comment such as SNAP's "# FromNodeId ToNodeId"."""
    above = [line for line in islice(_lines(text), skip) if line.strip()]
    for separator in (sep, None) if above else ():
        cells = [cell.strip() for cell in above[-1].lstrip("#% ").split(separator)]
        if len(cells) == width and all(matching_columns(cells, r) for r in ("source", "target")):
            return cells
    if above and re.match(r"% (sym|asym|bip)\b", above[0]):  # KONECT's files have these columns.
        return ["source", "target", "weight", "time"][:width]
    return None
