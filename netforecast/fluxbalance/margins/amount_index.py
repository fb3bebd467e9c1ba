"""What all amounts have in common: an index of their logs, and its forecast."""

from typing import NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.core.calendar import Calendar

_SMOOTHING, _HUBER = 0.6, 0.1
_SIZE_POWER = 0.75
_CHECKS, _MEMORY, _SHARPNESS = 24, 0.9, 4
_FEW = 3


class IndexForecast(NamedTuple):
    """The index in the period forecast, and the errors of the same forecast in the past."""

    value: float
    errors: Floats


def log_index(calendar: Calendar, snapshots: dict[int, tuple[np.ndarray, Floats]]) -> Floats:
    """Chain the robust mean changes of pairs' log amounts, given as (pairs, logs) by snapshot.

    Each pair is compared with its own smoothed level, so which pairs are linked hardly matters.
    """
    index, now = np.full(len(calendar.series), np.nan), 0.0
    levels = np.full(len(calendar.history.pairs), np.nan)
    for t, (pairs, logs) in snapshots.items():
        ids = np.searchsorted(calendar.history.pairs, pairs)
        before = levels[ids]
        if (known := np.isfinite(before)).any():
            changes, sizes = (logs - before)[known], (logs + before)[known] / 2
            # As in Törnqvist's index, both periods weigh alike, or it would drift.
            weights = np.exp(_SIZE_POWER * (sizes - sizes.max()))
            now = np.average(changes, weights=weights)
            for _ in range(3):
                now = np.average(changes, weights=weights / np.abs(changes - now).clip(_HUBER))
        index[t] = now
        levels[ids] = np.where(known, before + _SMOOTHING * (logs - now - before), logs - now)
    return index


def forecast_index(calendar: Calendar, index: Floats, h: int) -> IndexForecast:
    """Combine simple rules, each weighted by a negative power of its recent absolute error."""
    lead, steps, cycle = calendar.lead(h), calendar.steps(h), calendar.season.length
    if calendar.series.partial_first and calendar.last > 0:
        index = np.r_[np.nan, index[1:]]
    rules = _rules(index[: calendar.last + 1], steps, cycle)
    origins = [t for t in calendar.origins(h, _CHECKS) if np.isfinite(index[t] + index[t + lead])]
    if not origins:
        return IndexForecast(float(rules[0]), np.zeros(1))
    errors = np.array([index[t + lead] - _rules(index[: t + 1], lead, cycle) for t in origins])
    losses = _MEMORY ** np.arange(len(errors))[::-1] @ np.abs(errors) + 1e-9
    weights = (losses.min() / losses) ** _SHARPNESS
    weights /= weights.sum()
    return IndexForecast(float(weights @ rules), errors @ weights * np.sqrt(max(steps / lead, 1)))


def _drift(past: Floats, ages: Ints) -> float:
    """Return the mean growth a period, times t^2 / (1 + t^2) for its t statistic."""
    if len(ages) < _FEW:
        return 0.0
    gaps, growth = np.diff(ages), (past[0] - past[-1]) / ages[-1]
    variance = np.sum((np.diff(past) + growth * gaps) ** 2 / gaps) / (len(gaps) - 1) / ages[-1]
    return float(growth**3 / (growth**2 + variance + 1e-300))


def _rules(index: Floats, steps: int, cycle: int) -> Floats:
    """Forecast by levels with a drift and, in a season, by earlier cycles and the change since."""
    past = index[::-1]
    ages = np.flatnonzero(np.isfinite(past))
    drift = steps * _drift(past[ages], ages)
    short, long = (np.average(past[ages], weights=decay**ages) for decay in (0.5, 0.85))
    rules = [past[0] + drift, short + drift, long]
    if cycle == 1:
        return np.array(rules)

    def change(cycles: int, periods: int) -> float:
        changes = past[: -cycles * cycle] - past[cycles * cycle :]
        changes = changes[np.isfinite(changes)][:periods]
        return float(np.median(changes)) if len(changes) else 0.0

    in_phase = past[-steps % cycle :: cycle]
    cycles = np.flatnonzero(np.isfinite(in_phase))[:_FEW]
    if len(cycles) == 0:
        return np.array(rules + rules[:1] * 5)
    updated, latest = [in_phase[k] + change(k + 1, _FEW) for k in cycles], in_phase[cycles[0]]
    rules += [latest, np.median(in_phase[cycles]), latest + change(cycles[0] + 1, cycle)]
    return np.array([*rules, updated[0], np.median(updated)])
