"""One calendar for every model: which periods were observed, and how they repeat."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.core.imputation import completed
from netforecast.data.periods import period_edges
from netforecast.data.series import GraphSeries
from netforecast.errors import OptionError
from netforecast.pairs.history import History
from netforecast.timeseries.outages import find_outages
from netforecast.timeseries.seasons import Season, estimate_season, find_cycles

_CALENDAR_CYCLES = {"Q": 4, "M": 12, "W": 52, "B": 5}
_LONGEST_CYCLE = 60
_ORIGINS = 8
_LEADS_SEARCHED = 400
_DAY = pd.Timedelta(days=1)


@dataclass(frozen=True, eq=False)
class Calendar:
    """A series with its outages set aside, and its season. Time is never closed up.

    Attributes
    ----------
    source : the user's series.
    series : the same, with its outages emptied and marked as missing. A cumulative series stays
        as it is, since its edges last; only the counts of its outages are not used. Ties that were
        not observed are imputed, and stay marked, so that a `RiskSet` leaves them out.
    outages : the periods found to be outages.
    chances : if any ties were imputed, the chances of each period's `unanswered_at`.

    Examples
    --------
    >>> import netforecast as nf
    >>> import networkx as nx
    >>> graphs = [nx.gnm_random_graph(50, 0 if t == 6 else 200, t) for t in range(9)]
    >>> calendar = Calendar.of(nf.GraphSeries.from_graphs(graphs))
    >>> np.flatnonzero(calendar.outages), calendar.origins(h=1, most=3)
    (array([6]), array([3, 4, 7]))
    """

    source: GraphSeries
    series: GraphSeries
    history: History
    outages: Mask
    season: Season
    chances: list[Floats] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        source: GraphSeries,
        season: int | tuple[int, ...] | None = None,
        detect_outages: bool = True,
    ) -> "Calendar":
        """Find the outages, and the cycles unless `season` gives their lengths (1 for none)."""
        given = None if season is None else _checked_cycles(source, season)
        series, chances = completed(source)
        sizes = _masked(source, np.bincount(series.records.snapshot, minlength=len(source)))
        cycles = find_cycles(sizes, _cycle_lengths(source)) if given is None else given
        outages = np.zeros(len(source), bool)
        if detect_outages:
            kinds = period_kinds(source, len(source))
            outages = find_outages(sizes, estimate_season(sizes, cycles), kinds)
        if outages.any() and not source.cumulative:
            records = series.records.select(~outages[series.records.snapshot])
            series = replace(source, records=records, missing=source.missing | outages)
        calendar = cls(source, series, History(series), outages, Season(), chances)
        counts = calendar.counts(calendar.activity, calendar.history.growing)
        if given is None:
            if not np.array_equal(counts, sizes, equal_nan=True):
                cycles = find_cycles(counts, _cycle_lengths(source))
            cycles = cycles or calendar._cycles_beyond_the_counts()
        return replace(calendar, season=estimate_season(counts, cycles))

    @cached_property
    def recorded(self) -> Ints:
        """The positions of the snapshots that models may read."""
        return np.flatnonzero(~self.series.missing)

    @property
    def last(self) -> int:
        """The position of the last of them."""
        return int(self.recorded[-1])

    @cached_property
    def last_edges(self) -> Pairs:
        """Its sorted edges."""
        return self.edges(self.last)

    @property
    def latest_edges(self) -> Pairs:
        """The same or, where the series ends in a collapse, the few edges that were left."""
        source = self.source
        return (
            source.edges_at(source.last_recorded).pairs if len(self.collapse) else self.last_edges
        )

    @cached_property
    def activity(self) -> Floats:
        """The edges of each snapshot or, where no edge has ever gone, those that it adds."""
        if self.history.growing:
            return self.history.first_links.astype(float)
        return np.bincount(self.series.records.snapshot, minlength=len(self.series)).astype(float)

    @property
    def collapse(self) -> Ints:
        """The outages that nothing follows, which may thus be a real change."""
        sound = ~self.outages & ~self.source.missing & (self.activity > 0)
        since = int(np.flatnonzero(sound).max(initial=0))
        return since + np.flatnonzero(self.outages[since:])

    def edges(self, t: int) -> Pairs:
        """Return the sorted edges of a snapshot."""
        if self.series.cumulative:
            return self.history.pairs[self.history.first_linked <= t]
        return self.series.records.pairs[self.series.records.rows(t, t + 1)]

    def counts(self, values: Floats, additions: bool = False) -> Floats:
        """Blank the values of periods that were not observed whole.

        Additions are blanked in the first snapshot and after a gap too, where they hold a backlog.
        """
        counts = np.where(self.outages, np.nan, _masked(self.source, values))
        if not additions:
            return counts
        unseen = self.source.missing | self.outages
        counts[: self.recorded[0] + 1] = np.nan
        without_backlog = np.where(np.r_[True, unseen[:-1]], np.nan, counts)
        return without_backlog if np.isfinite(without_backlog).any() else counts

    def target(self, h: int) -> int:
        """Return the position of the period forecast."""
        return len(self.series) - 1 + h

    def steps(self, h: int) -> int:
        """Count the periods from the last snapshot that may be read to the one forecast."""
        return self.target(h) - self.last

    def lead(self, h: int) -> int:
        """Return the distance nearest to `steps(h)` that the history can check, in its phase."""
        steps = self.steps(h)
        seen = ~self.series.missing[: self.last + 1][-steps - _LEADS_SEARCHED :]
        if np.count_nonzero(seen[steps:] & seen[:-steps]) >= 2:
            return steps
        times = self.recorded[-_LEADS_SEARCHED:]
        leads, cases = np.unique(times - times[:, None], return_counts=True)
        out_of_phase = (leads - steps) % self.season.length != 0
        order = np.lexsort((np.abs(leads - steps), cases < 2, out_of_phase, leads < 1))
        return max(int(leads[order[0]]), 1)

    def origins(self, h: int, most: int = _ORIGINS) -> Ints:
        """Return the latest snapshots that were recorded, and again `lead(h)` periods on."""
        seen, lead = ~self.series.missing, self.lead(h)
        return np.flatnonzero(seen[lead:] & seen[:-lead])[-most:]

    def in_phase(self, origin: int, lead: int, cycle: int | None = None) -> Ints:
        """Return the recorded snapshots up to an origin in its target's phase, the latest first."""
        cycle = cycle or self.season.length
        times = np.arange(origin - -lead % cycle, -1, -cycle)
        return times[~self.series.missing[times]]

    def is_unseen(self, h: int) -> bool:
        """Tell whether no period like the one forecast was recorded: no Saturday or Sunday, say."""
        target = self.target(h)
        kinds = period_kinds(self.source, target + 1)
        shortest = min(self.season.cycles, default=1)
        alike = (kinds[self.recorded] == kinds[target]) & ((self.recorded - target) % shortest == 0)
        return not alike.any()

    def _cycles_beyond_the_counts(self) -> tuple[int, ...]:
        """A cycle may show only in the weights, or in who is linked to whom."""
        records, lengths = self.series.records, _cycle_lengths(self.source)
        signals = [] if records.weights is None else [np.abs(records.weights)]
        if not self.history.growing:
            in_last = np.zeros(len(self.history.pairs))
            in_last[self.history.ids[records.rows(self.last, self.last + 1)]] = 1
            signals.append(in_last[self.history.ids] * (records.snapshot < self.last))
        for signal in signals:
            sums = self.counts(np.bincount(records.snapshot, signal, len(self.series)))
            stop = records.snapshot[signal > 0].max(initial=0) + 1
            if cycles := find_cycles(sums[:stop], lengths):
                return cycles
        return ()


def period_kinds(series: GraphSeries, count: int) -> Ints:
    """Number the first periods by their time of day and by whether they fall on a weekend."""
    period = _duration(series)
    if period is None or period > _DAY:
        return np.zeros(count, np.int64)
    first = series.times[0]
    starts = getattr(first, "start_time", first).to_numpy() + np.arange(count) * period.to_numpy()
    # Periods shorter than an hour are alike within it; odd lengths drift through the day.
    hours = starts.astype("M8[h]").view(np.int64) % 24 * (_DAY % period == pd.Timedelta(0))
    return 2 * hours + ~np.is_busday(starts.astype("M8[D]"))


def _masked(series: GraphSeries, values: Floats) -> Floats:
    counts = np.where(series.missing, np.nan, values)
    if series.zone is not None:
        counts[series.zone.uneven(period_edges(series.times, series.step))] = np.nan
    if series.partial_first and np.isfinite(counts).sum() > 2:
        counts[0] = np.nan
    return counts


def _checked_cycles(series: GraphSeries, season: int | tuple[int, ...]) -> tuple[int, ...]:
    cycles = tuple(sorted(set(np.atleast_1d(season).tolist()) - {1}))
    if len(series) < 2 * max(cycles, default=0):
        raise OptionError(
            f"season={season} needs two whole cycles, and the series has {len(series)} "
            "snapshots. Use season=1 for none."
        )
    return cycles


def _duration(series: GraphSeries) -> pd.Timedelta | None:
    """Return the length of a period, unless it is a plain number or has a cycle of its own."""
    times = series.times
    if isinstance(times, pd.DatetimeIndex):
        return series.time_after(1) - times[-1]
    if isinstance(times, pd.PeriodIndex) and times.freq.rule_code[0] not in _CALENDAR_CYCLES:
        return (times[0] + series.step).start_time - times[0].start_time
    return None


def _cycle_lengths(series: GraphSeries) -> list[int]:
    """List the cycles that the period suggests; plain numbers suggest none, so all are tried."""
    times, period = series.times, _duration(series)
    if period is not None:
        cycles = (pd.Timedelta(hours=hours) / period for hours in (1, 24, 168, 8736))
        return [int(cycle) for cycle in cycles if cycle > 1 and cycle == int(cycle)]
    if isinstance(times, pd.PeriodIndex):
        cycle, rest = divmod(_CALENDAR_CYCLES[times.freq.rule_code[0]], times.freq.n)
        return [cycle] if cycle > 1 and not rest else []
    return list(range(2, _LONGEST_CYCLE + 1))
