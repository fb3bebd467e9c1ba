"""Forecasts of the network's size: its nodes, its edges, and the edges that newcomers bring."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.data.keys import contains, pack, union
from netforecast.errors import LimitError
from netforecast.fluxbalance.timeline import Timeline
from netforecast.limits import MAX_NEWCOMERS_AND_EDGES
from netforecast.pairs.history import ends
from netforecast.timeseries.counts import Count, CountModel
from netforecast.timeseries.seasons import Season, estimate_season

_MEMORY = 0.7


@dataclass(frozen=True, eq=False)
class Sizes:
    """What the programme aims at, h periods ahead.

    A role is a source's (0) or a target's (1); an undirected graph of one kind of node has one.

    Attributes
    ----------
    new_nodes : the arrivals still present; `side_shares` divides them between the sides.
    attaching : the edges between a newcomer and a known node, by the newcomer's role.
    among_new : the edges between newcomers.
    active_share : the share of those who arrive by then that then has an edge.
    """

    h: int
    edges: Count
    new_nodes: Count
    side_shares: Floats
    attaching: Floats
    among_new: float
    active_share: float

    @property
    def among_known(self) -> float:
        """The edges between known nodes."""
        return max(self.edges.mean - self.attaching.sum() - self.among_new, 0.0)

    @property
    def active_newcomers(self) -> float:
        """The newcomers that have an edge."""
        degrees = self.attaching.sum() + 2 * self.among_new
        return min(self.active_share * self.new_nodes.mean, degrees)

    @property
    def new_sides(self) -> Ints:
        """The side of each newcomer in the forecast graph."""
        return self.sides_of(round(self.new_nodes.mean))

    def sides_of(self, arrivals: int) -> Ints:
        """Divide so many newcomers between the sides."""
        return (np.arange(arrivals) >= round(arrivals * self.side_shares[0])).astype(np.int64)


class Totals:
    """The models of a series' totals, each fitted when first needed."""

    def __init__(self, timeline: Timeline, engine: str) -> None:
        self.timeline, self._engine = timeline, engine
        self.models: dict[str, CountModel] = {}
        series = timeline.series
        self._arrivals = np.bincount(series.first_seen, minlength=len(series)).astype(float)

    def sizes(self, h: int, arrivals: int | None = None, reallocate: bool = False) -> Sizes:
        """Forecast the nodes and edges, or the edges that so many arrivals would bring."""
        timeline, series = self.timeline, self.timeline.series
        edges = self.forecast("edges", h, lambda: timeline.activity, timeline.history.growing)
        new_nodes = self._arrival_model().total(timeline.steps(h), timeline.target(h))
        worth = _MEMORY ** (timeline.last - series.first_seen + 100.0 * (series.first_seen == 0))
        sides = np.zeros(series.n_nodes, int) if series.sides is None else series.sides
        side_shares = np.bincount(sides, worth + 1e-300, 2)
        rates, active_share, edge_share, staying_share = self._newcomers(h)
        if timeline.drops_nodes:
            new_nodes = new_nodes.changed(staying_share).capped(self.nodes(h).mean)
        # The edges forecast must hold the newcomers' own, and leave known pairs theirs.
        room = edges.expected * (1 if timeline.history.growing else min(2 * edge_share, 1))
        if rates.sum() * new_nodes.mean > room + 1e-9:
            rates *= room / (rates.sum() * new_nodes.mean)
        if arrivals is not None:
            brought = rates.sum() * (arrivals - new_nodes.mean)
            if not reallocate or rates.sum() * arrivals > edges.expected:
                edges = edges.moved_to(max(edges.mean + brought, edges.certain))
            new_nodes = Count(0.0, certain=arrivals)
        # A dense graph's trend must not run past the pairs that there are.
        edges = edges.capped(
            series.count_pairs(series.n_nodes) + rates.sum() * new_nodes.quantile(0.95)
        )
        if new_nodes.mean * (1 + rates.sum()) > MAX_NEWCOMERS_AND_EDGES:
            raise LimitError(
                f"{new_nodes.mean:,.0f} new nodes and their edges are past the limit of "
                f"{MAX_NEWCOMERS_AND_EDGES:,} in one forecast. Ask for a nearer horizon."
            )
        *attaching, among_new = rates * new_nodes.mean
        shares = side_shares / side_shares.sum()
        return Sizes(h, edges, new_nodes, shares, np.array(attaching), among_new, active_share)

    def forecast(self, name: str, h: int, counts: Callable[[], Floats], summed: bool) -> Count:
        """Forecast a count of each snapshot or, if `summed`, the running sum of its additions."""
        timeline = self.timeline
        model = self._model(name, counts, timeline.first)
        if not summed:
            return model.level(timeline.steps(h), timeline.target(h))
        additions = model.total(timeline.steps(h), timeline.target(h))
        return replace(additions, certain=float(counts().sum()))

    def nodes(self, h: int) -> Count:
        """Forecast the nodes present, in a list of graphs that also loses nodes."""
        return self.forecast("nodes", h, lambda: self.timeline.present_nodes, summed=False)

    def new_edges(self, h: int) -> Count:
        """Forecast the edges that the last snapshot lacks, in a graph that also loses edges."""
        timeline, lead = self.timeline, self.timeline.lead(h)

        def counts() -> Floats:
            snapshot = timeline.series.records.snapshot
            records = pack(snapshot, timeline.history.ids)
            new = ~contains(records, records - (lead << 32))
            return np.bincount(snapshot, new, timeline.last + 1)

        model = self._model(f"new_edges over {lead}", counts, first=lead)
        return model.level(timeline.steps(h), timeline.target(h))

    def total_weight(self, h: int) -> Count:
        """Forecast the sum of all weights."""
        series, sums = self.timeline.series, self.timeline.amounts
        unit = np.median(sums[sums > 0]) / 1e4 if sums.any() else 1.0
        # Weights come in any unit, and the model's offset is meant for counts.
        count = self.forecast("total_weight", h, lambda: sums / unit, series.cumulative)
        count = replace(count, certain=count.certain * unit, most=count.most * unit)
        return count.changed(unit)

    def _model(self, name: str, counts: Callable[[], Floats], first: int) -> CountModel:
        if name not in self.models:
            values, positions = counts()[first:], self.timeline.positions[first:]
            season = self.timeline.season
            if len(values) >= 2 * season.length:
                season = estimate_season(values, positions, season.length)
            self.models[name] = CountModel(values, positions, season, self._engine)
        return self.models[name]

    def _arrival_model(self) -> CountModel:
        """Arrivals are too few for an index of their own, and take the shared one if it helps."""
        if "new_nodes" not in self.models:
            timeline = self.timeline
            seasons = [Season(), timeline.season][: 1 + (timeline.season.length > 1)]
            arrivals, positions = self._arrivals[1:], timeline.positions[1:]
            models = [CountModel(arrivals, positions, season, self._engine) for season in seasons]
            self.models["new_nodes"] = min(models, key=lambda m: np.abs(m.residuals()).sum())
        return self.models["new_nodes"]

    def _newcomers(self, h: int) -> tuple[Floats, float, float, float]:
        """Compare past snapshots with those a horizon before, the recent ones counting most.

        Returns a newcomer's edges to known nodes in each role and then to other newcomers, the
        share of newcomers that have any, the share of all edges that are theirs, and the share of
        arrivals that are still present.
        """
        timeline, series, lead = self.timeline, self.timeline.series, self.timeline.lead(h)
        edges, nodes, active, came = np.zeros(4), 0.0, 0.0, 0.0
        known = np.cumsum(self._arrivals).astype(int)
        arrived = np.flatnonzero(known[lead:] > known[:-lead])
        for t in arrived[-8:] + lead:
            (source, target), old = ends(series, timeline.edges(t)), known[t - lead]
            kind = (source >= old) + 2 * (target >= old)
            edges = _MEMORY * edges + np.bincount(kind, minlength=4)
            present = timeline.source.present_at(timeline.positions[t])
            nodes = _MEMORY * nodes + int((present >= old).sum())
            came = _MEMORY * came + known[t] - old
            active = _MEMORY * active + len(union(source[source >= old], target[target >= old]))
        staying = nodes / came if came else 1.0
        if nodes == 0:
            # Nobody has arrived yet, so a scenario's newcomers are taken to be like known nodes.
            edges[1:3], nodes, active = len(timeline.last_edges), series.n_nodes, series.n_nodes
        rates = (
            edges[1:] if series.directed or series.bipartite else np.r_[edges[1:3].sum(), edges[3]]
        )
        return rates / nodes, active / nodes, rates.sum() / (edges.sum() or 1), staying
