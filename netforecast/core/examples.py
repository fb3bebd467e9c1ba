"""Which of a series' past forecasts to learn from, and how busy the period forecast will be."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.core.calendar import Calendar
from netforecast.data.keys import unpack
from netforecast.data.risk import RiskSet

USUAL_EXAMPLES = 10
_FEWEST, _MOST = 4, 32
_FEW_LINKS, _MANY_LINKS = 200, 3_000
_VAST = 2_000_000  # With so many pairs, a further origin costs seconds and teaches little.
_OLDEST_WEIGHT = 0.3
_IN_PHASE = 4
_SIZE_DECAY, _SILENCE_DECAY = 0.5, 0.85
_PERIODS_ALIKE = 20


class Example(NamedTuple):
    """A forecast whose outcome is known: from this snapshot, so many periods ahead."""

    origin: int
    lead: int
    weight: float = 1.0

    @property
    def target(self) -> int:
        """The position of the snapshot forecast."""
        return self.origin + self.lead


def eventful(calendar: Calendar) -> Calendar:
    """Set aside the periods without events too, which say nothing of who links to whom.

    They keep their places, so a Monday is forecast from the Friday, three periods ahead.
    """
    series = calendar.series
    silent = calendar.activity == 0
    if calendar.history.growing:
        silent = np.logical_and.accumulate(silent)
    if not (silent & ~series.missing).any():
        return calendar
    return replace(calendar, series=replace(series, missing=series.missing | silent))


def learnable_lead(calendar: Calendar, h: int) -> int:
    """Return the lead to learn at: in the target's phase, and leaving its origins some history."""
    longest, cycle = max(2 * (calendar.last - calendar.recorded[0]) // 3, 1), calendar.season.length
    steps = calendar.steps(h)
    cycles_less = min(max(-((longest - steps) // cycle), 0), (steps - 1) // cycle)
    return calendar.lead(h - int(cycles_less) * cycle)


def choose_examples(
    calendar: Calendar, lead: int, usual: int = USUAL_EXAMPLES, earliest_target: int = 0
) -> list[Example]:
    """List the latest examples by rising origin, looking further back where links are few.

    An origin in the phase of the last snapshot counts as more recent than it is.
    Where the history holds too few of this lead, shorter leads in the same phase are pooled in.
    """
    recorded, found = ~calendar.series.missing, []
    for pooled in range(lead, 0, -calendar.season.length):
        origins = np.flatnonzero(recorded[pooled:] & recorded[:-pooled])[::-1]
        origins = origins[origins + pooled >= earliest_target]
        ages = np.arange(len(origins), dtype=float)
        for cycle in calendar.season.cycles:
            ages[(calendar.last - origins) % cycle == 0] /= _IN_PHASE
        found += [Example(int(t), pooled) for t in origins[np.argsort(ages, kind="stable")[:_MOST]]]
        if len(found) >= _FEWEST:
            break
    events = np.cumsum(_rarer_links(calendar)[[example.target for example in found]])
    few, many = np.searchsorted(events, [_FEW_LINKS, _MANY_LINKS * usual / USUAL_EXAMPLES]) + 1
    fewest = _FEWEST if len(calendar.history.pairs) < _VAST else _FEWEST // 2
    found = found[: max(fewest, few, min(many, usual))]
    fading = _OLDEST_WEIGHT ** (1 / max(len(found), usual))
    return sorted(example._replace(weight=fading**age) for age, example in enumerate(found))


def closest_examples(calendar: Calendar, h: int) -> Iterator[Example]:
    """Yield past forecasts, first those most like the one asked for, and then ever shorter ones.

    The best has the same lead, and a target that is in phase, has events, and is the latest.
    """
    lead = calendar.lead(h)
    targets = calendar.origins(h, max(calendar.season.length, _MOST)) + lead
    out_of_phase = (calendar.target(h) - targets) % calendar.season.length > 0
    order = np.lexsort((-targets, calendar.activity[targets] == 0, out_of_phase))
    yield from (Example(int(target) - lead, lead) for target in targets[order[:_FEWEST]])
    for origin in calendar.recorded[:-1][-lead:].tolist():
        yield Example(origin, calendar.last - origin)


def log_size(calendar: Calendar, targets: Ints, lead: int) -> Floats:
    """Return the log of some snapshots' edges or, if none goes, of those added over the lead."""
    if not calendar.history.growing:
        return np.log1p(calendar.activity[targets])
    edges = np.cumsum(calendar.activity)
    return np.log1p(edges[targets] - edges[np.maximum(targets - lead, 0)])


def expected_log_size(calendar: Calendar, h: int, lead: int) -> float:
    """Smooth `log_size` over the latest periods that are like the one forecast."""
    times, weights = _alike(calendar, h, _SIZE_DECAY)
    return float(weights @ log_size(calendar, times, lead) / weights.sum())


def chance_of_events(calendar: Calendar, h: int) -> float:
    """Smooth the share of the periods like the one forecast in which any edge was seen."""
    if calendar.history.growing:
        return 1.0
    times, weights = _alike(calendar, h, _SILENCE_DECAY)
    begun = times >= calendar.series.records.snapshot[0]
    empty = weights @ (begun & (calendar.activity[times] == 0))
    return float(1 - empty / (weights.sum() + 1e-3))


def chance_present(calendar: Calendar, h: int) -> Floats:
    """Give each node the share that was present so far ahead, of those that were as it is now."""
    series, lead = calendar.series, calendar.lead(h)
    if series.absences is None:
        return np.ones(series.n_nodes)
    counts = np.array([[1.0, 0.1], [0.0, 1.0]])  # By presence at an origin, and at its target.
    for t in calendar.origins(h).tolist():
        before, after = (RiskSet(series, u, series.known_at(t)).nodes for u in (t, t + lead))
        counts += np.bincount(2 * before + after, minlength=4).reshape(2, 2)
    present = RiskSet(series, calendar.last, series.n_nodes).nodes
    return (counts[:, 1] / counts.sum(axis=1))[present.astype(int)]


def _rarer_links(calendar: Calendar) -> Ints:
    """Count each snapshot's first links among known nodes, or its repeated links if fewer."""
    history, periods = calendar.history, len(calendar.series)
    known = calendar.series.first_seen[np.maximum(*unpack(history.pairs))] < history.first_linked
    first = np.bincount(history.first_linked[known], minlength=periods)
    return first if history.growing else np.minimum(first, calendar.activity - history.first_links)


def _alike(calendar: Calendar, h: int, decay: float) -> tuple[Ints, Floats]:
    """Return the latest snapshots in the target's phase of the longest cycle that has any."""
    cycles = calendar.season.length, *sorted(calendar.season.cycles, reverse=True), 1
    phases = (calendar.in_phase(calendar.last, calendar.steps(h), cycle) for cycle in cycles)
    times = next(times for times in phases if len(times))[:_PERIODS_ALIKE]
    return times, decay ** np.arange(len(times))
