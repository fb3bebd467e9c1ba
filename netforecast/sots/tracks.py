"""Each pair's two time series: its similarity by the tendency walk, and its occurrence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.data.keys import locate, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import LimitError
from netforecast.limits import MAX_SOTS_VALUES
from netforecast.pairs.attributes import Attributes
from netforecast.pairs.neighbours import both_ways
from netforecast.pairs.walks import tendency_similarity
from netforecast.progress import track
from netforecast.timeseries.var import Panel

VARIABLES = ["similarity", "occurrence"]
SIMILARITY, OCCURRENCE = range(2)


@dataclass(frozen=True, eq=False)
class Tracks:
    """The pairs that were linked or similar in some periods, and their two series.

    Attributes
    ----------
    periods : the positions of those snapshots in the series. A missing one keeps its place: it is
        never fitted to, and where a forecast needs it as a lag, the one before stands in.
    pairs : the pairs, sorted.
    panel : their series. A pair is explained only after the period that first lists it: before,
        its presence in the panel would give away that a link or a similarity is to come.
    """

    periods: Ints
    pairs: Pairs
    panel: Panel

    @cached_property
    def largest(self) -> float:
        """The largest value in any series."""
        return float(self.panel.values.max(initial=0))

    def through(self, t: int) -> Panel:
        """Return the series as they stood after snapshot t."""
        length = np.searchsorted(self.periods, t, side="right")
        missing = self.panel.missing
        missing = None if missing is None else missing[:length]
        return Panel(self.panel.values[:, :length], self.panel.starts, missing)

    def find(self, pairs: Pairs, t: int) -> tuple[Ints, Mask]:
        """Return the rows of those pairs that were listed by snapshot t, and which they are."""
        rows, found = locate(pairs, self.pairs)
        found[found] = self.periods[self.panel.starts[rows[found]] - 1] <= t
        return rows[found], found


def build_tracks(
    series: GraphSeries, periods: Ints, attributes: Attributes, tendency: float
) -> Tracks:
    """Walk each period's graph, and lay out log(1 + s / mean s) and log(1 + count) by pair."""
    walked, counted = [], []
    for t in track(periods, "Walking"):
        edges = series.records.between(t, t + 1)
        pull = tendency * attributes.at(t).mean(edges.pairs)
        walked.append(_possible(series, *tendency_similarity(edges.pairs, edges.counts, pull)))
        counted.append((edges.pairs, edges.counts))
    typical = sum(s.sum() for _, s in walked) / max(sum(len(s) for _, s in walked), 1)
    pairs = union(*(listed for listed, _ in walked + counted))
    check_values(len(pairs), len(periods))
    values = np.zeros((len(pairs), len(periods), 2), np.float32)
    starts = np.empty(len(pairs), np.int64)
    for position in reversed(range(len(periods))):
        for variable, column, unit in [(SIMILARITY, walked, typical), (OCCURRENCE, counted, 1)]:
            listed, amounts = column[position]
            rows = np.searchsorted(pairs, listed)
            values[rows, position, variable] = np.log1p(amounts / unit)
            starts[rows] = position + 1
    missing = series.missing[periods]
    for before in np.flatnonzero(missing[1:]):
        values[:, before + 1] = values[:, before]
    return Tracks(periods, pairs, Panel(values, starts, missing))


def check_values(pairs: int, periods: int) -> None:
    """Refuse to lay out more pairs by more periods than the limit allows."""
    if pairs * periods > MAX_SOTS_VALUES:
        raise LimitError(
            f"{pairs:,} pairs over {periods:,} periods are past the limit of "
            f"{MAX_SOTS_VALUES:,} values. Use a smaller window."
        )


def _possible(series: GraphSeries, pairs: Pairs, similarity: Floats) -> tuple[Pairs, Floats]:
    """Turn unordered pairs into those that can be edges of the series."""
    source, target = unpack(pairs)
    if series.sides is not None:
        across = series.sides[source] != series.sides[target]
        return pairs[across], similarity[across]
    return both_ways(series, source, target), np.tile(similarity, 1 + series.directed)
