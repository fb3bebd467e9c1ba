"""What the past says of an amount: the level, season and volatility of its pair and its ends."""

from typing import NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.pairs.features import Features

_LEVEL_DECAY, _DECAY = 0.6, 0.85
_USUAL_CHANGE = 0.3


class Dynamics(NamedTuple):
    """Series of logs, described for one target.

    Attributes
    ----------
    level : the smoothed log; 0 for a series that was never seen.
    moves : other guesses at the target, and the season's part in them, less the level.
    volatility : the log of the smoothed absolute change, net of the season.
    occurrence : the smoothed share of periods in which it was seen.
    """

    level: Floats
    moves: Features
    volatility: Floats
    occurrence: Floats


def dynamics(logs: Floats, ages: Ints, cycle: int) -> Dynamics:
    """Describe logs shaped (periods, series), NaN if unseen, so many periods before the target."""
    seen, order = np.isfinite(logs).astype(np.float32), np.arange(len(logs), dtype=np.float32)

    def smoothed(values: Floats, decay: float) -> Floats:
        return decay**order @ values / np.maximum(decay**order @ seen, 1e-30)

    logs = np.where(seen > 0, logs, 0)
    level = smoothed(logs, _LEVEL_DECAY)
    logs, moves = (logs - level) * seen, Features()
    if cycle > 1:
        effects = _phase_effects(logs, seen, ages, cycle)
        coming, effects = effects[0], effects[1:] * seen
        rows = np.flatnonzero(ages % cycle == 0)[:3]
        latest = np.where(seen[rows[0]] > 0, logs[rows[0]], coming) if len(rows) else coming
        in_phase = np.where(seen[rows] > 0, logs[rows], latest) if len(rows) else latest[None]
        moves = {
            "season of the target": coming,
            "season in the level": smoothed(effects, _LEVEL_DECAY),
            "season of the last period": effects[0],
            "a cycle before": latest,
            "median in phase": _median_of_three(in_phase),
        }
        logs = (logs - effects + moves["season in the level"]) * seen
    moves |= {
        "last": logs[0],
        "last but one": logs[:2][-1],
        "median of three": _median_of_three(logs),
        "level, decay 0.8": smoothed(logs, 0.8),
        "level, decay 0.95": smoothed(logs, 0.95),
    }
    fading, both = _DECAY**order, seen[1:] * seen[:-1]
    changes = fading[:-1] @ (np.abs(np.diff(logs, axis=0)) * both)
    volatility = np.log((changes + _USUAL_CHANGE / 2) / (fading[:-1] @ both + 0.5) + 0.01)
    return Dynamics(level, moves, volatility, fading @ seen / fading.sum())


def _phase_effects(logs: Floats, seen: Floats, ages: Ints, cycle: int) -> Floats:
    """Average the departures from a moving mean by phase: the target's, then each period's."""
    near = (np.abs(ages[:, None] - ages) <= cycle // 2).astype(np.float32)
    departures = (logs - near @ logs / np.maximum(near @ seen, 1)) * seen
    alike = (np.r_[0, ages][:, None] - ages) % cycle == 0
    alike = (alike * _DECAY ** ((ages - ages[0]) // cycle)).astype(np.float32)
    squares = (departures - (alike @ departures / (alike @ seen + 0.3))[1:]) ** 2 * seen
    # A holiday is no season: what lies far from its phase's mean is weighted down.
    usual = squares.sum(axis=0) / np.maximum(seen.sum(axis=0), 1) + 1e-12
    weights = seen / np.maximum(squares / usual, 1)
    return alike @ (departures * weights) / (alike @ weights + 0.1)


def _median_of_three(rows: Floats) -> Floats:
    a, b, c = rows[np.arange(3) % len(rows)]
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
