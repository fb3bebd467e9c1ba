"""Everything uncertain about one forecast: its totals, its nodes' activity and its weights."""

from functools import cached_property

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.logistic import expit, logit
from netforecast.data.keys import unpack
from netforecast.errors import check_share
from netforecast.fluxbalance.amounts import Amounts
from netforecast.fluxbalance.degrees import Degrees
from netforecast.fluxbalance.outlook import Outlook, shift_to_total
from netforecast.fluxbalance.totals import Totals
from netforecast.pairs.history import node_sums
from netforecast.timeseries.counts import Count


class Prospect:
    """The distributions around an outlook; `usual` is the same outlook without its scenario."""

    def __init__(self, outlook: Outlook, usual: Outlook, totals: Totals, degrees: Degrees) -> None:
        self.outlook, self._usual = outlook, usual
        self._totals, self._degrees = totals, degrees
        self._timeline, self._h = outlook.timeline, outlook.sizes.h

    @cached_property
    def counts(self) -> dict[str, Count]:
        """The distribution of each total."""
        sizes = self.outlook.sizes
        active = self._active_nodes.moved_to(self.active.sum() + sizes.active_newcomers)
        counts = {
            "nodes": self._nodes(),
            "active_nodes": active,
            "edges": sizes.edges,
            "new_nodes": sizes.new_nodes,
            "new_edges": self._new_edges(),
        }
        if self._timeline.series.weighted:
            share = self._added_weight(self.outlook) / max(self._added_weight(self._usual), 1e-300)
            held = (self.outlook.probabilities * self.amounts.held(self.outlook.pairs)).sum()
            total = self._total_weight
            counts["total_weight"] = total.changed(share, held - total.certain)
        return counts

    def intervals(self, level: float) -> pd.DataFrame:
        """Tabulate the centre and the central interval of each total."""
        check_share("level", level)
        rows: dict[str, Floats] = {}
        for name, count in self.counts.items():
            lower, upper = (count.quantile((1 + sign * level) / 2) for sign in (-1, 1))
            if name != "total_weight":
                lower = min(round(lower), np.floor(count.mean + 1e-6))
                upper = max(round(upper), np.ceil(count.mean - 1e-6))
            rows[name] = np.array([count.mean, lower, upper])
        # Each total has its own model, but a part cannot exceed its whole.
        for part, whole in (("active_nodes", "nodes"), ("new_edges", "edges")):
            rows[part] = np.minimum(rows[part], rows[whole])
        rows["active_nodes"] = np.minimum(rows["active_nodes"], 2 * rows["edges"])
        return pd.DataFrame.from_dict(rows, "index", float, ["mean", "lower", "upper"])

    @cached_property
    def active(self) -> Floats:
        """Each known node's probability of having an edge."""
        chance = self._degrees.chance_active(self._h)
        free = chance < 1
        log_odds = logit(chance[free])
        total = self._active_nodes.mean - self._usual.sizes.active_newcomers - (~free).sum()
        chance[free] = expit(log_odds + shift_to_total(log_odds, total, np.ones(free.sum())))
        if self.outlook is not self._usual:
            now, usual = (_any_edge(outlook) for outlook in (self.outlook, self._usual))
            chance = np.where(now == 1, 1, np.minimum(chance * now / np.maximum(usual, 1e-300), 1))
        return chance

    @cached_property
    def amounts(self) -> Amounts:
        """The model of an edge's weight if it is present."""
        return Amounts(self._timeline, self._h)

    def mean_weights(self, pairs: Pairs) -> Floats:
        """Return each pair's mean weight if present, scaled to agree with the forecast total."""
        held = self.amounts.held(pairs)
        return held + (self.amounts.mean(pairs) - held) * self._weight_scale

    @cached_property
    def unlisted_pair(self) -> Pairs:
        """A pair with no past, which stands for newcomers' edges and those of unlisted pairs."""
        beyond = np.array([self._timeline.series.n_nodes])
        return self._timeline.series.pair(beyond, beyond + 1)

    def present(self, edges: Pairs, arrivals: int, count: int) -> Ints:
        """Return the newcomers, the edges' ends, and as many more nodes as make up the count."""
        source = self._timeline.source
        present = np.arange(source.n_nodes + arrivals) >= source.n_nodes
        for end in unpack(edges):
            present[end] = True
        others = self._staying[~present[self._staying]]
        if self._timeline.drops_nodes:
            others = others[: max(count - present.sum(), 0)]
        present[others] = True
        return np.flatnonzero(present)

    @cached_property
    def _staying(self) -> Ints:
        """The nodes last present that no scenario removes; if some may go, the busiest first."""
        source = self._timeline.source
        nodes = np.setdiff1d(source.present_at(source.last_recorded), self.outlook.removed, True)
        if not self._timeline.drops_nodes:
            return nodes
        return nodes[np.argsort(-self.active[nodes], kind="stable")]

    def _nodes(self) -> Count:
        timeline, source = self._timeline, self._timeline.source
        arrivals, removed = self.outlook.sizes.new_nodes, len(self.outlook.removed)
        if not timeline.drops_nodes:
            return arrivals.changed(1, source.n_nodes - removed)
        nodes = self._totals.nodes(self._h)
        extra = arrivals.mean - self._totals.sizes(self._h).new_nodes.mean
        return nodes.moved_to(max(nodes.mean + extra - removed, 0))

    @cached_property
    def _active_nodes(self) -> Count:
        timeline, first = self._timeline, self._degrees.first
        counts, growing = timeline.active_nodes, timeline.history.growing
        active = self._totals.forecast("active_nodes", self._h, lambda: counts, growing)
        if growing:
            return active
        # Its trend is its own, but edges never touch more nodes than they have lately done.
        reach = counts[first:] / np.maximum(timeline.activity[first:], 1)
        return active.moved_to(min(active.mean, reach.max() * self._usual.sizes.edges.mean))

    def _new_edges(self) -> Count:
        outlook, edges = self.outlook, self.outlook.sizes.edges
        if self._timeline.history.growing:
            return edges.changed(1, -float((outlook.probabilities[outlook.in_last] == 1).sum()))
        kept = outlook.probabilities[outlook.in_last].sum()
        return self._totals.new_edges(self._h).moved_to(max(edges.mean - kept, 0))

    @cached_property
    def _total_weight(self) -> Count:
        return self._totals.total_weight(self._h)

    @cached_property
    def _weight_scale(self) -> float:
        return self._total_weight.expected / (self._added_weight(self._usual) or 1)

    def _added_weight(self, outlook: Outlook) -> float:
        """Sum the unscaled expected weights, beyond what a cumulative series already holds."""
        unlisted = max(outlook.sizes.edges.mean - outlook.probabilities.sum(), 0)
        pairs = np.r_[outlook.pairs, self.unlisted_pair]
        added = self.amounts.mean(pairs) - self.amounts.held(pairs)
        return float((np.r_[outlook.probabilities, unlisted] * added).sum())


def _any_edge(outlook: Outlook) -> Floats:
    """Return each node's chance of an edge, were its edges independent."""
    n = outlook.timeline.series.n_nodes
    none = node_sums(outlook.pairs, n, np.log(np.maximum(1 - outlook.probabilities, 1e-300)))
    return 0.0 - np.expm1(none - outlook.unlisted_degrees.reshape(-1, n).sum(axis=0))
