"""Which of a table's first rows is its header."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from netforecast.data.io.columns import VALUE, matching_columns, plain_name
from netforecast.errors import DataError

SAMPLE_ROWS = 40

Rows = dict[int, list[str]]
"""The first rows that hold anything, by the number of their last line."""


class Layout(NamedTuple):
    """The header's cells if any, the titles, the lines before the data, and the rows' width."""

    names: list[str] | None
    titles: list[int]
    skip: int
    width: int


@dataclass(frozen=True)
class HeaderRule:
    """What tells a header.

    Attributes
    ----------
    keys : the roles that a header names, each with the user's name or number for it, or None.
    header : whether there is one, if the user has said.
    bare : whether files of this suffix usually have none.
    """

    keys: Mapping[str, Hashable | None]
    header: bool | None = None
    bare: bool = False

    def is_named(self, cells: list[str]) -> bool:
        """Tell whether cells name the key columns. A single value among them is a row's time."""
        plain = [plain_name(cell) for cell in cells if cell and not VALUE.fullmatch(cell)]
        is_row = _filled(cells) - len(plain) == 1
        return (len(plain) > 0 and _filled(cells) > 1 and not is_row) and all(
            matching_columns(plain, role) or (name is not None and plain_name(name) in plain)
            for role, name in self.keys.items()
        )

    def layout(self, rows: Rows) -> Layout:
        """Find the header, and pass over titles only where one follows them."""
        if not rows:
            return Layout(None, [], 0, 1)
        line = None if self.header is False else self._named_line(rows)
        named = line is not None
        if line is None:
            line = next((n for n, cells in rows.items() if _filled(cells) > 1), min(rows))
        below = [cells for n, cells in rows.items() if n > line]
        if not (named or self._is_header(rows, line, below)):
            return Layout(None, [], 0, _usual_width(rows.values()))
        names = rows[line]
        width = max(_usual_width(below), max(i + 1 for i, name in enumerate(names) if name))
        if not named and _lacks_row_names(names, below):
            names = ["", *names]
        return Layout(names, [n for n in rows if n < line], line, width)

    def _named_line(self, rows: Rows) -> int | None:
        line = next((n for n, cells in rows.items() if self.is_named(cells)), None)
        if line is None:
            return None
        width = len(rows[line])
        for n, cells in rows.items():
            if n < line and len(cells) == width and _filled(cells) >= min(3, width):
                if self.header:
                    return n
                raise DataError(
                    f"Line {line} looks like the header, but line {n} is as full as a row. "
                    f"{shown(rows.values())} Give skip={line - 1} to pass over titles."
                )
        return line

    def _is_header(self, rows: Rows, line: int, below: list[list[str]]) -> bool:
        """Judge a first row that does not name the key columns."""
        cells = rows[line]
        if self.header is not None:
            return self.header
        numbered = any(str(name).isdecimal() for name in self.keys.values())
        if not numbered and (_lacks_row_names(cells, below) or _has_corner(cells)):
            return True
        if any(map(VALUE.fullmatch, cells)):
            return False
        if not any(VALUE.fullmatch(cell) for row in below for cell in row):
            return not (numbered or self.bare)
        if numbered and not any(matching_columns(cells, role) for role in ("time", "weight")):
            raise DataError(
                f"Line {line} could be a header or a row. {shown(rows.values())} "
                "Give header=True if it names the columns."
            )
        return True


def shown(rows: Iterable[Iterable[object]]) -> str:
    """Show the first rows in a sentence, as they were split."""
    first = (" | ".join(map(str, row))[:80] for row, _ in zip(rows, range(3), strict=False))
    return f"The first rows are {', '.join(map(repr, first))}."


def commented_names(comments: list[str], width: int, rule: HeaderRule) -> list[str] | None:
    """Read the names that SNAP writes in the last comment, or that KONECT's first implies."""
    if rule.header is False:
        return None
    if comments and re.match(r"% (sym|asym|bip)\b", comments[0]):
        return ["source", "target", "weight", "time"][:width]
    for separator in (r"\s*[\t;,|]\s*", r"\s+") if comments else ():
        cells = re.split(separator, comments[-1].strip("#% \t\r\n"))
        if len(cells) == width and rule.is_named(cells):
            return cells
    return None


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _usual_width(rows: Iterable[list[str]]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _lacks_row_names(cells: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row has distinct names for all columns but the first, as R writes them."""
    fits = all(len(row) == len(cells) + 1 and row[-1] for row in below)
    return len(below) > 0 and fits and len(set(cells)) == len(cells) > 2


def _has_corner(cells: list[str]) -> bool:
    """Tell whether a row is like ",1,2,3" over a matrix: a corner, and then distinct names."""
    is_corner = not cells[0] or bool(matching_columns(cells[:1], "node"))
    return is_corner and len(set(cells[1:]) - {""}) == len(cells) - 1 > 2
