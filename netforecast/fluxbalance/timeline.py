"""The recorded snapshots of a series, in a row, and their season."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import order_of_arrival, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import OptionError
from netforecast.pairs.history import History
from netforecast.timeseries.seasons import Season, estimate_season, find_season

_CALENDAR_CYCLES = {"Q": 4, "M": 12, "W": 52, "B": 5}
_LONGEST_CYCLE = 60
_ORIGINS = 8


class Timeline:
    """What every stage of a forecast reads.

    Attributes
    ----------
    source : the user's series.
    series : the same without its missing snapshots, whose gaps are closed up.
    positions : where each of those snapshots stands in the user's series.
    """

    def __init__(self, source: GraphSeries, season: int | None = None) -> None:
        self.source, self._season_length = source, season
        self.positions = np.flatnonzero(~source.missing)
        self.series = _without_gaps(source) if source.missing.any() else source
        self.history = History(self.series)
        self.last = len(self.positions) - 1
        if season is not None and season > 1 and len(self.positions) < 2 * season:
            raise OptionError(
                f"season={season} needs two whole cycles, and the series has "
                f"{len(self.positions)} snapshots. Use season=1 for none."
            )

    def target(self, h: int) -> int:
        """Return the position of the period forecast."""
        return len(self.source) - 1 + h

    def steps(self, h: int) -> int:
        """Count the periods from the last recorded snapshot to the one forecast."""
        return self.target(h) - int(self.positions[-1])

    def lead(self, h: int) -> int:
        """Return the distance nearest to h at which the history has something to learn from."""
        return max(min(self.steps(h), self.last - 1), 1)

    def origins(self, h: int, most: int = _ORIGINS) -> range:
        """Return the latest snapshots from which a forecast that far ahead can be checked."""
        stop = self.last + 1 - self.lead(h)
        return range(max(stop - most, 0), stop)

    def cycle_back(self, h: int) -> int:
        """Return how far before an origin lies the latest snapshot in its target's phase."""
        return -self.steps(h) % self.season.length

    def edges(self, t: int) -> Pairs:
        """Return the sorted edges of a snapshot."""
        if self.series.cumulative:
            return self.history.pairs[self.history.first_linked <= t]
        return self.series.records.pairs[self.series.records.rows(t, t + 1)]

    @cached_property
    def last_edges(self) -> Pairs:
        """The edges of the last snapshot."""
        return self.edges(self.last)

    @property
    def drops_nodes(self) -> bool:
        """Whether a list of graphs has ever left out a node that it had listed."""
        return self.source.absences is not None and len(self.source.absences) > 0

    @cached_property
    def first(self) -> int:
        """The first snapshot whose counts are comparable with the rest."""
        return int(self.history.growing or (self.series.partial_first and self.last > 2))

    @cached_property
    def activity(self) -> Floats:
        """The edges of each snapshot or, where the graph only grows, those that it adds."""
        if self.history.growing:
            return self.history.first_links.astype(float)
        return np.bincount(self.series.records.snapshot, minlength=self.last + 1).astype(float)

    @cached_property
    def active_nodes(self) -> Floats:
        """The nodes with an edge in each snapshot or, where the graph only grows, their first."""
        history, times = self.history, self.last + 1
        if not history.growing:
            nodes = (union(*unpack(self.edges(t))) for t in range(times))
            return np.fromiter(map(len, nodes), float)
        appearances = ((history.first_linked, end) for end in unpack(history.pairs))
        *_, first = order_of_arrival(self.series.n_nodes, appearances)
        return np.bincount(first, minlength=times).astype(float)

    @cached_property
    def present_nodes(self) -> Floats:
        """The nodes that each snapshot lists."""
        return np.array([len(self.source.present_at(t)) for t in self.positions.tolist()], float)

    @cached_property
    def amounts(self) -> Floats:
        """The weight of each period's own events."""
        records = self.series.records
        return np.bincount(records.snapshot, records.weights, self.last + 1)

    @cached_property
    def season(self) -> Season:
        """The index that all nodes share. A cycle may show in the edges, or only in the weights."""
        counts, positions = self.activity[self.first :], self.positions[self.first :]
        if self._season_length is not None:
            return estimate_season(counts, positions, self._season_length)
        lengths = _cycle_lengths(self.source)
        season = find_season(counts, positions, lengths)
        if season.length == 1 and self.series.weighted:
            amounts = 1e4 * self.amounts[self.first :] / (self.amounts.mean() or 1)
            return estimate_season(
                counts, positions, find_season(amounts, positions, lengths).length
            )
        return season


def _without_gaps(series: GraphSeries) -> GraphSeries:
    recorded = ~series.missing
    closed: Ints = np.minimum(np.cumsum(recorded) - recorded, recorded.sum() - 1)
    return replace(
        series,
        times=series.times[recorded],
        first_seen=closed[series.first_seen],
        records=replace(series.records, snapshot=closed[series.records.snapshot]),
        missing=series.missing[recorded],
        partial_first=series.partial_first and bool(recorded[0]),
        absences=None,
        attributes=None,
    )


def _cycle_lengths(series: GraphSeries) -> list[int]:
    """List the cycles that the period suggests; plain numbers suggest none, so all are tried."""
    times = series.times
    if isinstance(times, pd.PeriodIndex):
        cycle = _CALENDAR_CYCLES.get(times.freq.rule_code[0])
        if cycle:
            return [cycle // times.freq.n] if cycle % times.freq.n == 0 else []
        period = (times[0] + series.step).start_time - times[0].start_time
    elif isinstance(times, pd.DatetimeIndex):
        period = series.time_after(1) - times[-1]
    else:
        return list(range(2, _LONGEST_CYCLE + 1))
    cycles = (pd.Timedelta(hours=hours) / period for hours in (1, 24, 168, 8736))
    return [int(cycle) for cycle in cycles if cycle > 1 and cycle == int(cycle)]
