"""Papers in order of time, and the earlier papers that each one cites."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.data.io.archive import Saveable, saveable
from netforecast.data.io.columns import match_ids
from netforecast.data.io.files import FilePath
from netforecast.data.io.times import date_span
from netforecast.data.keys import unpack
from netforecast.data.labels import label_index
from netforecast.data.periods import as_number
from netforecast.errors import DataError, warn
from netforecast.presentation import Presentable, Summary

if TYPE_CHECKING:
    from scipy import sparse

Table: TypeAlias = pd.DataFrame | FilePath
DAY = 86_400e6
"""A day on the clock of a dated history."""


def on_clock(times: np.ndarray) -> Floats:
    """Turn times into floats: microseconds for dates, and otherwise the numbers themselves."""
    return (times.view(np.int64) if times.dtype.kind == "M" else times).astype(np.float64)


@saveable
@dataclass(frozen=True, eq=False, repr=False)
class CitationHistory(Presentable, Saveable):
    """A growing citation network. An *event* is a paper that cites at least one earlier paper.

    An *outside* work is known only from references. It counts as a paper whose time is that of
    its first citations. These build its statistics, but only later ones are modelled.

    Attributes
    ----------
    labels : each paper's label, by code. Codes follow the time, then the label.
    times : each paper's date or number.
    pairs : the citations, as sorted `pack(citing, cited)`.
    attributes : the papers' other columns, by code; "title" and "text" hold their words.
    topics : each paper's topic proportions, by code, if the user gave them.
    notes : what the reader set aside, a sentence each.
    """

    labels: pd.Index
    times: pd.Index
    pairs: Pairs
    attributes: pd.DataFrame
    topics: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def from_frames(
        cls, citations: Table, papers: Table, topics: Table | None = None, **options: Any
    ) -> CitationHistory:
        """Make a history from two tables, each a DataFrame or the path of a file.

        Citations that are repeated, or of the paper itself, or of a same-time, later or unknown
        paper, are left out and counted in one warning.

        Parameters
        ----------
        citations : a row for each citation: `source` (citing) and `target` (cited).
        papers : a row for each paper: `node`, `time` and, if there are any, `title`, `text`,
            `authors` (parted by semicolons), `venue` and covariates. Times are dates or numbers,
            such as years.
        topics : topic proportions, indexed by node or with a column `node`.
        **options : `source`, `target`, `node`, `time` and `text` name columns whose headers are
            unusual. `unit`, `dayfirst`, `time_format`, `decimal`, `encoding`, `sep` and `header`
            are as in `read_series`. Of a workbook's sheets, the one read is `sheet` if it has
            that, or else the one called "citations", "papers" or "topics", or its only table.

        Examples
        --------
        >>> papers = pd.DataFrame({"node": ["a", "b", "c"], "time": [2001, 2002, 2003]})
        >>> citations = pd.DataFrame({"source": ["b", "c", "c"], "target": ["a", "a", "b"]})
        >>> history = CitationHistory.from_frames(citations, papers)
        >>> history.n_papers, history.n_events, len(history.pairs)
        (3, 2, 3)
        """
        from netforecast.data.citations.tables import read_history

        history = read_history(citations, papers, topics, None, options)
        return history._warned_of(history.notes)

    @classmethod
    def from_export(
        cls, export: Table | Sequence[Table], *, outside: bool = True, **options: Any
    ) -> CitationHistory:
        """Make a history, by year, from an export of Web of Science, Scopus or OpenAlex.

        References are matched by DOI, or else by author, year and page, title or venue. The
        summary gives the share that matched.

        Parameters
        ----------
        export : a file, a folder or list of files, or a DataFrame with the database's columns.
        outside : whether the works that are cited but not exported join the risk set, each after
            the year of its first citation.
        **options : `encoding`, `sep`, `skip` and `sheet`, as in `read_series`.

        Examples
        --------
        >>> small = "Small H, 1973, J AM SOC INFORM SCI, V24, P265"
        >>> export = {"UT": ["a", "b"], "PY": [2001, 2002], "DI": ["10.1000/a", ""]}
        >>> export["CR"] = [small, f"{small}; Ames J, 2001, NATURE, DOI 10.1000/A"]
        >>> history = CitationHistory.from_export(pd.DataFrame(export))
        >>> history.n_papers, int(history.outside.sum()), history.sizes.tolist()
        (3, 1, [2])
        """
        from netforecast.data.citations.matching import read_export

        return read_export(export, outside, options)

    @classmethod
    def simulate(cls, papers: int = 300, *, seed: int = 0) -> CitationHistory:
        """Make up a dated history with text, in which papers cite within their field.

        >>> CitationHistory.simulate(100).n_papers
        100
        """
        from netforecast.data.citations.simulator import simulate_frames

        return cls.from_frames(*simulate_frames(papers, seed))

    def extend(
        self, citations: Table, papers: Table, topics: Table | None = None, **options: Any
    ) -> CitationHistory:
        """Return this history with later papers added, given as in `from_frames`."""
        from netforecast.data.citations.tables import read_history

        history = read_history(citations, papers, topics, self, options)
        return history._warned_of(history.notes[len(self.notes) :])

    def until(self, time: Any) -> CitationHistory:
        """Return the history up to and including a time; "2003" is the whole year."""
        count = self.papers_between(None, time, "time")[1]
        if count <= self.citers[0]:
            raise DataError(f"Nothing is cited by {time}; the first is at {self.event_times[0]}.")
        return CitationHistory(
            self.labels[:count],
            self.times[:count],
            self.pairs[: self.starts[count]],
            self.attributes.iloc[:count],
            None if self.topics is None else self.topics.iloc[:count],
        )

    def to_frames(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the citations and the papers, as `from_frames` takes them."""
        ends = {"source": self.labels[self.citing], "target": self.labels[self.cited]}
        papers = pd.DataFrame({"node": self.labels, "time": self.times})
        return pd.DataFrame(ends), pd.concat([papers, self.attributes], axis=1)

    def summary(self) -> Summary:
        """Say what the history holds, and what was set aside."""
        first, last = self.show_times([0, -1])
        holds = ["text"] * self.has_text
        holds += [] if self.topics is None else [f"{self.topics.shape[1]} topics"]
        holds += [f"the column {name!r}" for name in self.covariates if name != "outside"]
        outside = self.outside.sum()
        sentences = [
            f"{self.n_papers - outside:,} papers from {first} to {last}"
            + (f", and {outside:,} outside works" if outside else "")
            + f". {self.n_events:,} of the papers make {self.sizes.sum():,} citations of earlier "
            + ("papers, or of works cited earlier." if outside else "ones."),
            *([f"The papers have {', '.join(holds)}."] if holds else []),
        ]
        return Summary("Citation history", [*sentences, *self.notes])

    @property
    def n_papers(self) -> int:
        """The number of papers."""
        return len(self.labels)

    @property
    def n_events(self) -> int:
        """The number of papers that cite."""
        return len(self.citers)

    @property
    def event_times(self) -> pd.Index:
        """The time of each event."""
        return self.times[self.citers]

    @property
    def dated(self) -> bool:
        """Whether the times are dates."""
        return isinstance(self.times, pd.DatetimeIndex)

    @property
    def covariates(self) -> pd.DataFrame:
        """The papers' columns that are not text."""
        return self.attributes.drop(columns=["title", "text"], errors="ignore")

    @cached_property
    def text(self) -> list[str]:
        """Each paper's title and text, joined."""
        parts = [self.attributes[name] for name in ("title", "text") if name in self.attributes]
        return [" ".join(words).strip() for words in zip(*parts, strict=True)]

    @property
    def has_text(self) -> bool:
        """Whether any paper has words."""
        return any(self.text)

    @cached_property
    def clock(self) -> Floats:
        """Each paper's time as a float."""
        return on_clock(self.times.to_numpy())

    @cached_property
    def citing(self) -> Ints:
        """The citing paper of each citation."""
        return unpack(self.pairs)[0].astype(np.uint32)

    @cached_property
    def cited(self) -> Ints:
        """The cited paper of each citation."""
        return unpack(self.pairs)[1].astype(np.uint32)

    @cached_property
    def starts(self) -> Ints:
        """Where each paper's references begin among the citations, and where the last ones end."""
        return np.r_[0, np.bincount(self.citing, minlength=self.n_papers).cumsum()]

    @cached_property
    def first_citations(self) -> Mask:
        """Whether each citation is among those that made an outside work known."""
        return (self.clock[self.citing] == self.clock[self.cited]) & (self.citing != self.cited)

    @cached_property
    def outside(self) -> Mask:
        """Whether each paper is known only from references."""
        return np.bincount(self.cited[self.first_citations], minlength=self.n_papers) > 0

    @cached_property
    def stops(self) -> Ints:
        """Where each paper's citations of papers at risk end. Any first citations follow them."""
        firsts = np.bincount(self.citing[self.first_citations], minlength=self.n_papers)
        return self.starts[1:] - firsts

    @cached_property
    def citers(self) -> Ints:
        """The paper of each event."""
        return np.flatnonzero(self.stops - self.starts[:-1])

    @cached_property
    def sizes(self) -> Ints:
        """The number of papers at risk that each event cites."""
        return (self.stops - self.starts[:-1])[self.citers]

    @cached_property
    def reference_matrix(self) -> sparse.csr_array:
        """A 1 wherever the row's paper cites the column's, which was at risk."""
        from scipy import sparse

        cited = self.cited[~self.first_citations]
        starts = np.r_[0, np.cumsum(self.stops - self.starts[:-1])]
        return sparse.csr_array((np.ones(len(cited)), cited, starts), (self.n_papers,) * 2)

    @cached_property
    def first_citers(self) -> sparse.csr_array:
        """For each outside work, a row that averages over the papers that made it known."""
        from scipy import sparse

        works, citers = self.cited[self.first_citations], self.citing[self.first_citations]
        shares = 1 / np.bincount(works)[works]
        return sparse.csr_array((shares, (works, citers)), (self.n_papers,) * 2)

    def references(self, paper: int) -> Ints:
        """Return the codes of the papers at risk that a paper cites."""
        return self.cited[self.starts[paper] : self.stops[paper]]

    def codes(self, papers: Sequence[Hashable]) -> Ints:
        """Return the codes of some labels, refusing any that is unknown."""
        codes = match_ids(pd.Series(label_index(papers), name="paper"), self.labels)
        if (codes < 0).any():
            raise DataError(
                f"There is no paper {papers[int(codes.argmin())]!r}; "
                f"the labels are like {self.labels[~self.outside].tolist()[-1]!r}."
            )
        return codes

    def first_of_time(self, event: int) -> int:
        """Return the first event that has the same time as this one."""
        return int(self.citers.searchsorted(self.clock.searchsorted(self._clock_at(event))))

    def next_cut(self, count: int) -> int:
        """Raise a count of events until it divides no time, or lower it to the total."""
        if not 0 < count < self.n_events:
            return min(count, self.n_events)
        papers = self.clock.searchsorted(self._clock_at(count - 1), "right")
        return int(self.citers.searchsorted(papers))

    def usual_gap(self, papers: int) -> float:
        """Return the median step between distinct times of the first so many papers."""
        gaps = np.diff(self.clock[:papers])
        return float(np.median(gaps[gaps > 0]))

    def papers_between(self, first: Any, last: Any, option: str) -> tuple[int, int]:
        """Count the papers before `first`, and those through `last`. None leaves an end open."""
        start = 0 if first is None else self._papers_around(first, option)[0]
        return start, self.n_papers if last is None else self._papers_around(last, option)[1]

    def show_papers(self, papers: Sequence[Hashable]) -> list[str]:
        """Name some papers by their titles, and by their labels where they have none."""
        titles = self.attributes.get("title", pd.Series("", range(self.n_papers)))
        return [titles[code] or str(self.labels[code]) for code in self.codes(papers)]

    def show_times(self, papers: Any) -> list[str]:
        """Write some papers' times for a sentence."""
        times = self.times[papers]
        return list(times.strftime("%Y-%m-%d")) if self.dated else [f"{t:.15g}" for t in times]

    def _warned_of(self, notes: Sequence[str]) -> CitationHistory:
        if notes:
            warn(" ".join(notes))
        return self

    def _clock_at(self, event: int) -> float:
        return self.clock[self.citers[event]]

    def _papers_around(self, time: Any, option: str) -> Sequence[int]:
        if self.dated:
            whole_year = isinstance(time, numbers.Integral)
            span = date_span(str(time) if whole_year else time, option)
            return self.clock.searchsorted(span).tolist()
        if not isinstance(time, numbers.Real) or np.isnan(float(time)):
            raise DataError(f"The papers' times are numbers, so {option} cannot take {time!r}.")
        tick = float(as_number(time) or time)
        return [int(self.clock.searchsorted(tick, side)) for side in ("left", "right")]


def check_is_history(value: Any, user: str) -> None:
    """Refuse anything but a `CitationHistory`."""
    if not isinstance(value, CitationHistory):
        raise DataError(
            f"{user} takes a CitationHistory, not a {type(value).__name__}. Make one with "
            "from_export or from_frames, or add new tables to one with its extend."
        )
