"""Move probabilities, all by the same log odds, until they add up to a given total."""

import numpy as np

from netforecast.arrays import Floats
from netforecast.core.logistic import expit, logit

_STEP, _SHIFTS = 0.5, 40
_GRID = np.arange(-30, 30 + _STEP, _STEP)
_CHANCES = expit(_GRID + _GRID[:, None])


def shift_to_total(log_odds: Floats, total: float, weights: Floats) -> float:
    """Return the shift s for which the sum of weights * expit(log_odds + s) is the total.

    Nothing becomes certain or impossible: the sum keeps a little way from its two ends.

    >>> round(shift_to_total(np.zeros(4), 3, np.ones(4)), 4) == round(np.log(3), 4)
    np.True_
    """
    most = weights.sum()
    if most <= 0:
        return 0.0
    margin = min(1e-3, most / 4)
    goal = logit(np.clip(total, margin, most - margin) / most)
    shift, low, high = 0.0, -60.0, 60.0
    for _ in range(60):
        chance = expit(log_odds + shift)
        weighted = chance * weights
        share = weighted.sum() / most
        miss = logit(share) - goal
        if abs(miss) < 1e-6:
            break
        low, high = (low, shift) if miss > 0 else (shift, high)
        slope = (weighted * (1 - chance)).sum() / most / max(share * (1 - share), 1e-300)
        shift -= miss / max(slope, 1e-9)
        if not low < shift < high:
            shift = (low + high) / 2
    return float(shift)


def rake(
    values: Floats, floor: Floats | float, ceiling: Floats | float, total: float, room: float = 1e-6
) -> Floats:
    """Move values within their bounds so that they add up to a total, or as nearly as they can.

    Each starts at least the share `room` inside its bounds, so that it is able to move.

    >>> rake(np.array([1.0, 5.0]), 1.0, np.array([1.0, 9.0]), 7).round(4)
    array([1., 6.])
    """
    floor = np.minimum(np.broadcast_to(floor, values.shape), ceiling)
    width, wanted = ceiling - floor, total - floor.sum()
    if not 1e-9 < wanted < width.sum() - 1e-9:
        return floor + width * (wanted > 1e-9)
    log_odds = logit(np.clip((values - floor) / np.maximum(width, 1e-300), room, 1 - room))
    return floor + width * expit(log_odds + shift_to_total(log_odds, wanted, width))


def mixed_over(outcomes: Floats, log_odds: Floats, weights: Floats) -> Floats:
    """Return the mean of weights * expit(log_odds + s), s making the sum each outcome in turn.

    No pair can be nearly certain while the total may be nearly nothing. The mean is taken on a
    grid of log odds, so the pairs are read only twice.

    >>> mixed_over(np.repeat([0.0, 1.0], 20), np.array([9.0, -9.0]), np.ones(2)).round(2)
    array([0.5, 0. ])
    """
    if not (outcomes.any() and weights.any()):
        return np.zeros(len(weights))
    place = (log_odds.clip(_GRID[0], _GRID[-1] - 1e-9) - _GRID[0]) / _STEP
    cell = place.astype(np.int64)
    part = place - cell
    above = np.bincount(cell + 1, weights * part, len(_GRID))
    mass = np.bincount(cell, weights, len(_GRID)) + above - np.roll(above, -1)
    totals = np.sort(outcomes).reshape(_SHIFTS, -1).mean(axis=1)
    shifts = np.interp(logit(totals / mass.sum()), logit(_CHANCES @ mass / mass.sum()), _GRID)
    mixed = logit(expit(_GRID + shifts[:, None]).mean(axis=0))
    log_odds = mixed[cell] + part * np.diff(mixed)[cell]
    return weights * expit(log_odds + shift_to_total(log_odds, outcomes.mean(), weights))
