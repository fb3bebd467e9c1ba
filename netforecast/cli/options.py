"""The options that the commands share. The readers' keep the names that they have in Python."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import netforecast as nf
from netforecast.errors import check_whole
from netforecast.limits import MAX_HORIZON

if TYPE_CHECKING:
    from netforecast.data.series import GraphSeries

EXAMPLE = "example:"
SPELLING = Parameter(group="Spelling")
Flag = Annotated[bool | None, Parameter(negative="")]
LENGTH = Parameter(name=["--k", "--top"])
"""The length of a list, under the name that it has in Python and under a plainer one."""
Output = Annotated[Path | None, Parameter(alias="-o")]
Input = Annotated[
    str,
    Parameter(help="A table of events, a folder of snapshots, a saved series, or example:flights."),
]
Horizon = Annotated[int, Parameter(help="How many periods after the last snapshot to forecast.")]


@dataclass(frozen=True, kw_only=True)
class SpellingOptions:
    """How any table is spelt.

    Parameters
    ----------
    unit
        Read numbers as Unix times in this unit.
    dayfirst
        Whether 03/04/2020 is the 3rd of April.
    time_format
        The spelling of the times, such as %Y%m%d.
    decimal
        The decimal mark, where 1,234 leaves it in doubt.
    encoding
        The encoding of text files; by default UTF-8.
    sep
        The separator of the columns: one character, "tab" or "space".
    header
        Whether the table has a header.
    skip
        The number of lines to pass over at the top.
    sheet
        The sheet of a workbook.
    """

    unit: Annotated[Literal["s", "ms", "us"] | None, SPELLING] = None
    dayfirst: Annotated[bool | None, SPELLING] = None
    time_format: Annotated[str | None, SPELLING] = None
    decimal: Annotated[str | None, SPELLING] = None
    encoding: Annotated[str | None, SPELLING] = None
    sep: Annotated[str | None, SPELLING] = None
    header: Annotated[bool | None, SPELLING] = None
    skip: Annotated[int | None, SPELLING] = None
    sheet: Annotated[str | None, SPELLING] = None


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class ReadOptions(SpellingOptions):
    """How to read the input.

    Parameters
    ----------
    period
        The length of a snapshot: D, W, M, Q, Y, a duration such as 4h or, where the times are
        plain numbers, a number.
    source
        The column of sources, by name or number; by default source, from, sender or the like.
    target
        The column of targets.
    time
        The column of times.
    until
        The column of ends, which makes each row a spell.
    members
        A column of lists, such as authors. They are linked to each other, or from --source.
    member_sep
        What separates the members; by default a semicolon.
    max_size
        The most members of a group that is kept; by default 100.
    matrix
        Whether a folder holds adjacency matrices, where its files leave that in doubt.
    impossible
        The code in a matrix for a tie that cannot exist, such as 10.
    cumulative
        Let each snapshot hold every edge so far.
    directed
        Keep the edges' directions.
    bipartite
        Treat sources and targets as separate sets.
    closed
        Declare a closed cohort: every node belongs from the start, and none will arrive.
    weight
        A column to sum on each edge, or "count" to count its events.
    start
        The first time that the data cover.
    end
        The last time that the data cover; 2002-02 is the whole month.
    zone
        The time zone whose clock cuts the periods, such as Europe/Paris.
    missing
        A time that was not recorded, or a range FROM..THROUGH. Repeat it for several.
    duplicates
        What to do with exactly repeated rows; by default they are kept.
    unusable
        What to do with rows that lack an id, a time or an amount; by default they are refused.
    nodes
        A table of node attributes, with a column "node".
    pairs
        A table of covariates of pairs, with the columns source and target.
    """

    period: str | None = None
    source: str | None = None
    target: str | None = None
    time: str | None = None
    until: str | None = None
    members: str | None = None
    member_sep: str | None = None
    max_size: int | None = None
    matrix: bool | None = None
    impossible: float | None = None
    cumulative: bool | None = None
    directed: bool | None = None
    bipartite: Flag = None
    closed: Flag = None
    weight: str | None = None
    start: str | None = None
    end: str | None = None
    zone: str | None = None
    missing: list[str] | None = None
    duplicates: Literal["keep", "drop"] | None = None
    unusable: Literal["refuse", "drop"] | None = None
    nodes: Path | None = None
    pairs: Path | None = None

    def options(self) -> dict[str, Any]:
        """Return the options that were typed, as Python takes them."""
        options = given(self)
        if self.missing:
            options["missing"] = [tuple(m.split("..")) if ".." in m else m for m in self.missing]
        return options

    def series(self, input: str) -> "GraphSeries":
        """Read a file, a folder or a bundled example such as example:flights."""
        if input.startswith(EXAMPLE):
            return nf.example(input.removeprefix(EXAMPLE), **self.options())
        return nf.read_series(input, **self.options())

    def inputs(self, input: str) -> list[Path]:
        """List what is read, which no output may overwrite."""
        paths = [] if input.startswith(EXAMPLE) else [Path(input)]
        return [*paths, *filter(None, (self.nodes, self.pairs))]


DEFAULTS = ReadOptions()


def given(options: Any) -> dict[str, Any]:
    """Return the options of a group that were typed, so that the others keep Python's defaults."""
    return {name: value for name, value in vars(options).items() if value is not None}


def check_horizon(horizon: int) -> None:
    """Refuse a bad horizon before the input is read."""
    check_whole("horizon", horizon, limit=MAX_HORIZON)
