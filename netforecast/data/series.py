"""The one data type that every graph model reads."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pandas as pd

from netforecast.arrays import Ints, Mask, Pairs
from netforecast.data.event_log import EventLog
from netforecast.data.graph_maker import GraphMaker
from netforecast.data.io.archive import UNSHARED, Saveable, saveable
from netforecast.data.keys import pack, pack_edges, unpack
from netforecast.data.records import Records
from netforecast.data.slicing import ByTime, by_position
from netforecast.data.unobserved import UnobservedTies
from netforecast.data.zones import Zone
from netforecast.errors import DataError, check_choice
from netforecast.presentation import Presentable, Summary

if TYPE_CHECKING:
    import networkx as nx

GRAPH_OPTIONS = ("times", "cumulative", "directed", "bipartite", "closed", "weight")


@saveable
@dataclass(frozen=True, eq=False, repr=False)
class GraphSeries(Presentable, Saveable):
    """Snapshots of one network at equally spaced times, oldest first.

    Attributes
    ----------
    times : the period of each snapshot.
    step : what, added to a time, gives the next.
    labels : each node's label, by code. Codes follow the first snapshot, then the label.
    first_seen : the snapshot in which each node is first present; it never decreases.
    records : each period's own events, also where the series is cumulative.
    missing : the snapshots that were not recorded. They hold no events and are not zeros.
    cumulative : whether a snapshot holds every edge up to its period.
    directed : whether (a, b) differs from (b, a). Never set in a bipartite series.
    sides : in a bipartite series, 0 for each source and 1 for each target.
    absences : sorted `pack(snapshot, code)` of nodes that a list of graphs leaves out again.
    attributes : node attributes, indexed by the snapshot from which they hold and by code.
    partial_first : whether the data cover the first period only in part.
    notes : what the reader set aside, a sentence each.
    unobserved : the ties that adjacency matrices mark as not observed or impossible.
    pair_attributes : covariates of pairs, indexed by the snapshot from which they hold and by pair.
    known : the covariates that are known in advance. Only they have values past the last snapshot.
    zone : the local clock, if `times` follow one.
    log : the events that were cut, for `extend`. Some may come after the last snapshot, so a slice
        has none, and nor has the series in a saved fit, forecast or backtest.
    """

    times: pd.Index
    step: Any
    labels: pd.Index
    first_seen: Ints
    records: Records
    missing: Mask
    cumulative: bool = False
    directed: bool = False
    sides: Ints | None = None
    absences: Pairs | None = None
    attributes: pd.DataFrame | None = None
    partial_first: bool = False
    notes: tuple[str, ...] = ()
    unobserved: UnobservedTies | None = None
    pair_attributes: pd.DataFrame | None = None
    known: tuple[Hashable, ...] = ()
    zone: Zone | None = None
    log: EventLog | None = field(default=None, metadata=UNSHARED)

    @classmethod
    def from_events(cls, events: pd.DataFrame, **options: Any) -> GraphSeries:
        """Cut a table with a row for each event into snapshots. Loops are dropped and counted.

        Parameters
        ----------
        events : the table. In place of times it may have a column of amounts for each period.
        source, target, time : its columns; by default those with these names or usual synonyms.
        until : a column of ends, which makes each row a spell: an event in every period from
            `time` on. It ends before a number or a time of day, with a date, and never if blank.
        period : a calendar period ("D", "W", "M", "Q", "Y"), a duration ("4h") or, where times
            are plain numbers, a number in their unit.
        cumulative : whether a snapshot holds every edge so far, not only its own period's.
        directed : whether (a, b) differs from (b, a).
        bipartite : whether sources and targets are separate sets, labelled ("source", id) and
            ("target", id).
        closed : declares a closed cohort: every node belongs from the start, and none will arrive.
        weight : a column to sum on each edge, or "count" to count its events.
        start, end : the first and last time that the data cover. "2002-02" is the whole month.
        missing : what was not recorded: a time, a (from, through) tuple, or a list of these.
        duplicates : "keep" counts exactly repeated rows as events; "drop" drops them.
        unusable : "drop" leaves out and counts the rows that lack an id, a time or an amount.
        nodes : a table of attributes or its path, with a column "node" and, if they change, "time".
        pairs : likewise of covariates of pairs, with a source, a target and perhaps a time.
        zone : a name such as "Europe/Paris", whose clock cuts the periods. By default, times with
            a zone are cut by their own clock into periods under a day, and otherwise in UTC.
        unit : "s", "ms" or "us", to read numbers as Unix times.
        dayfirst, time_format, decimal : how dates and numbers are spelled, where that is in doubt.

        Examples
        --------
        >>> events = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "time": [0, 2]})
        >>> [list(graph.edges) for graph in GraphSeries.from_events(events, period=1)]
        [[('a', 'b')], [], [('b', 'c')]]
        """
        from netforecast.data.build.events import series_from_events, with_tables
        from netforecast.data.build.options import EventOptions

        checked = EventOptions.checked(options)
        return with_tables(series_from_events(events, checked), checked)

    @classmethod
    def from_groups(
        cls, groups: pd.DataFrame, *, members: Hashable = "members", sep: str = ";", **options: Any
    ) -> GraphSeries:
        """Link the members of each group, such as the authors of a paper.

        Parameters
        ----------
        groups : a table with a row for each group.
        members : its column of lists, or of text with `sep` between the ids.
        source : a column, such as the sender of a mail, to link to each member instead.
        max_size : groups with more members, by default 100, are left out with a warning.
        **options : those of `from_events`.

        Examples
        --------
        >>> papers = pd.DataFrame({"authors": ["Ng; Li; Wu", "Ng; Li"], "year": [2020, 2021]})
        >>> series = GraphSeries.from_groups(papers, members="authors", period=1)
        >>> [graph.number_of_edges() for graph in series]
        [3, 1]
        """
        return cls.from_events(groups, **{"members": members, "member_sep": sep, **options})

    @classmethod
    def from_graphs(
        cls,
        graphs: Iterable[Any],
        *,
        times: Iterable[Any] | None = None,
        cumulative: bool = False,
        directed: bool | None = None,
        bipartite: bool = False,
        closed: bool = False,
        weight: str | None = None,
        nodes: Any = None,
        pairs: Any = None,
        **unknown: Any,
    ) -> GraphSeries:
        """Make a series of NetworkX or igraph graphs, with their nodes' attributes.

        Parameters
        ----------
        graphs : the snapshots, oldest first; None for one that was not recorded.
        times : numbers, dates or periods; by default 0, 1, ... Their gaps must be multiples of the
            shortest, and the times skipped count as not recorded.
        cumulative : declares that each graph holds all the edges of the one before.
        directed : by default as the graphs are; False sets their directions aside.
        bipartite : takes sides from the node attribute "bipartite" ("type" in igraph).
        weight : the edge attribute that holds amounts, or "count" to count parallel edges.
        closed, nodes, pairs : as in `from_events`.

        Examples
        --------
        >>> import networkx as nx
        >>> series = GraphSeries.from_graphs([nx.path_graph(n) for n in (2, 3)], times=[1990, 1995])
        >>> series.time_after(1), series.n_nodes
        (np.int64(2000), 3)
        """
        from netforecast.data.build.attributes import with_node_table
        from netforecast.data.build.covariates import with_pair_table
        from netforecast.data.build.graphs import series_from_graphs

        for name in unknown:
            check_choice("option", name, (*GRAPH_OPTIONS, "nodes", "pairs"))
        series = series_from_graphs(
            graphs,
            times=times,
            cumulative=cumulative,
            directed=directed,
            bipartite=bipartite,
            closed=closed,
            weight=weight,
        )
        return with_pair_table(with_node_table(series, nodes), pairs)

    @classmethod
    def from_matrices(cls, waves: Iterable[Any], **options: Any) -> GraphSeries:
        """Make a series of adjacency matrices, in which NaN is a tie that was not observed.

        Parameters
        ----------
        waves : arrays, sparse matrices or labelled DataFrames, oldest first; None for one that
            was not recorded. Rows are sources. Loops are dropped and counted.
        directed : by default, whether any matrix is asymmetric.
        bipartite : whether rows and columns are separate sets.
        weight : any name, such as "weight", keeps the cells as amounts.
        impossible : the code of a tie that cannot exist, such as RSiena's 10.
        nodes : a table of attributes, as in `from_events`. It gives its ids to unlabelled rows,
            and its times to the waves if it has one for each.
        times, cumulative, closed, pairs : as in `from_graphs`.

        Examples
        --------
        >>> wave = np.array([[0, 1, np.nan], [0, 0, 1], [10, 0, 0]])
        >>> series = GraphSeries.from_matrices([wave], impossible=10)
        >>> list(series[0].edges), len(series.unobserved_at(0))
        ([(0, 1), (1, 2)], 2)
        """
        from netforecast.data.build.matrices import series_from_matrices

        for name in options:
            check_choice("option", name, (*GRAPH_OPTIONS, "nodes", "pairs", "impossible"))
        return series_from_matrices(waves, **options)

    def extend(self, events: Any, *, overlap: str = "refuse", **options: Any) -> GraphSeries:
        """Add later events, and return the series that reading all of them at once would give.

        The rows of a partial last period were kept, and count once that period is whole.

        Parameters
        ----------
        events : a table like the one that was read, or its path. It may be empty.
        overlap : what to do with rows that come before the latest one held, or have the source,
            the target and the time of one held. "refuse" them; "replace" the rows held by those
            that match, and add the others; or "add" them all, as different events.
        **options : `end`; `start`, to leave out earlier rows of this table; more `missing`
            periods, `nodes` or `pairs`; and any columns or spellings that have changed.

        Examples
        --------
        >>> events = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "time": [0, 1]})
        >>> series = GraphSeries.from_events(events[:1], period=1).extend(events[1:])
        >>> [list(graph.edges) for graph in series]
        [[('a', 'b')], [('b', 'c')]]
        """
        from netforecast.data.build.extension import extended

        return extended(self, events, overlap, options)

    def summary(self) -> Summary:
        """Tell the series' kind and sizes, what its reader set aside, and what would keep that."""
        from netforecast.data.description import describe

        return describe(self)

    @property
    def loc(self) -> ByTime:
        """Select by time, both ends included: a slice gives a series, and one period its graph."""
        return ByTime(self)

    @property
    def n_nodes(self) -> int:
        """The number of nodes ever seen."""
        return len(self.labels)

    @property
    def weighted(self) -> bool:
        """Whether edges carry amounts."""
        return self.records.weights is not None

    @property
    def bipartite(self) -> bool:
        """Whether sources and targets are separate sets."""
        return self.sides is not None

    @property
    def is_complete(self) -> bool:
        """Whether the state of every tie is known, in the snapshots that were recorded."""
        return not self.unobserved or bool(self.unobserved.impossible.all())

    @property
    def impossible(self) -> Pairs:
        """The sorted pairs whose tie was impossible in the last snapshot, and so will be."""
        ties = self.unobserved
        return ties.at(self.last_recorded, impossible=True) if ties else np.zeros(0, np.int64)

    @property
    def last_recorded(self) -> int:
        """The position of the last snapshot that is not missing."""
        return int(np.flatnonzero(~self.missing)[-1])

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[nx.Graph]:
        return (self[t] for t in range(len(self)))

    @overload
    def __getitem__(self, position: int) -> nx.Graph: ...
    @overload
    def __getitem__(self, position: slice) -> GraphSeries: ...
    def __getitem__(self, position: int | slice) -> nx.Graph | GraphSeries:
        try:
            t = range(len(self))[position]
        except TypeError as error:
            raise DataError(
                f"A series is indexed by position, not by {position!r}. "
                "To select by time, use series.loc[...]."
            ) from error
        except IndexError:
            raise IndexError(f"There is no snapshot {position} among {len(self)}.") from None
        if isinstance(t, range):
            return by_position(self, t)
        edges = self.edges_at(t)
        data = {} if edges.weights is None else {"weight": edges.weights}
        maker = GraphMaker(self.attributes_at(t), self.directed)
        return maker.build(self.labels, self.present_at(t), edges.pairs, data)

    def time_after(self, h: int) -> Any:
        """Return the time h periods after the last snapshot."""
        return self.times[-1] + h * self.step

    def known_at(self, t: int) -> int:
        """Count the nodes seen up to snapshot t, whose codes are the smallest."""
        return int(np.searchsorted(self.first_seen, t, side="right"))

    def present_at(self, t: int) -> Ints:
        """Return the codes of the nodes present in snapshot t."""
        codes = np.arange(self.known_at(t))
        if self.absences is None:
            return codes
        rows = slice(*np.searchsorted(self.absences, pack(np.array([t, t + 1]), np.array(0))))
        return np.delete(codes, unpack(self.absences[rows])[1])

    def edges_at(self, t: int) -> Records:
        """Return the edges of snapshot t, sorted by pair; a cumulative one has all up to t."""
        if self.cumulative:
            return self.records.between(0, t + 1).merged_through(t)
        return self.records.between(t, t + 1)

    def unobserved_at(self, t: int) -> Pairs:
        """Return the sorted pairs whose tie in snapshot t was not observed, or was impossible."""
        return np.zeros(0, np.int64) if self.unobserved is None else self.unobserved.at(t)

    def unanswered_at(self, t: int) -> Pairs:
        """Return those of them whose tie was possible, so that its state is unknown."""
        return self.unobserved.at(t, impossible=False) if self.unobserved else np.zeros(0, np.int64)

    def attributes_at(self, t: int) -> pd.DataFrame:
        """Return the attributes last recorded up to snapshot t, a row for every code."""
        codes = pd.RangeIndex(self.n_nodes)
        if self.attributes is None:
            return pd.DataFrame(index=codes)
        known = self.attributes[self.attributes.index.get_level_values(0) <= t].droplevel(0)
        return known[~known.index.duplicated(keep="last")].reindex(codes)

    def pair(self, source: Ints, target: Ints) -> Pairs:
        """Pack codes as this series stores pairs: if undirected, with the smaller code first."""
        return pack_edges(source, target, self.directed)

    def count_pairs(self, n: int) -> int:
        """Count the pairs that could be edges among the first n nodes."""
        if self.sides is not None:
            targets = int(self.sides[:n].sum())
            return targets * (n - targets)
        return n * (n - 1) // (1 if self.directed else 2)

    def codes(self, nodes: Iterable[Hashable]) -> Ints:
        """Return the codes of labels, and refuse those that the series has never seen."""
        listed = list(nodes)
        if not all(isinstance(node, Hashable) for node in listed):
            raise DataError("A node's label is a string, a number or a tuple of them, not a list.")
        wanted = pd.Index(listed, tupleize_cols=False, dtype=object)
        codes = self.labels.astype(object).get_indexer(wanted)
        if (codes < 0).any():
            raise DataError(
                f"Unknown node {wanted[codes < 0][0]!r}. The series has labels such as "
                f"{', '.join(map(repr, self.labels[:3].tolist()))}."
            )
        return codes


def check_is_series(value: Any, taker: str) -> None:
    """Refuse anything but a series, in the name of the function or model that was given it."""
    if not isinstance(value, GraphSeries):
        raise DataError(
            f"{taker} takes a GraphSeries, not a {type(value).__name__}. Make one with "
            "read_series, GraphSeries.from_events or GraphSeries.from_graphs."
        )
