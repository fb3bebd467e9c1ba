"""Automatic exponential smoothing of one non-seasonal series, by the rules of fable's `ETS()`."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from netforecast.arrays import Floats
from netforecast.errors import DataError
from netforecast.kernels import kernel

SHORTEST = 5
LEAST_SMOOTHING, MOST_SMOOTHING = 1e-4, 0.9999
LEAST_DAMPING, MOST_DAMPING = 0.8, 0.98
MAX_EVALUATIONS = 2000

# Which of (alpha, beta, phi, initial level, initial slope) each kind of trend estimates.
FREE = {"N": [0, 3], "A": [0, 1, 3, 4], "Ad": [0, 1, 2, 3, 4]}


@dataclass(frozen=True)
class EtsFit:
    """A fitted model, with the level and slope that it has reached at the end of the series."""

    error: str
    trend: str
    alpha: float
    beta: float
    phi: float
    level: float
    slope: float
    sigma2: float
    aicc: float

    @property
    def name(self) -> str:
        """The model in Hyndman's notation: error, trend, season."""
        return f"ETS({self.error},{self.trend},N)"

    def forecast(self, h: int) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation at steps 1 to h."""
        damped_steps = np.cumsum(self.phi ** np.arange(1, h + 1))
        mean = self.level + self.slope * damped_steps
        echo = (self.alpha + self.beta * damped_steps) ** 2
        shock, variance = np.empty((2, h))
        for step in range(h):
            inherited = echo[:step] @ shock[:step][::-1]
            shock[step] = self.sigma2 * (mean[step] ** 2 + inherited if self.error == "M" else 1)
            variance[step] = shock[step] + inherited
        return mean, np.sqrt(variance)


def auto_ets(values: ArrayLike) -> EtsFit:
    """Choose by AICc among additive and relative errors with no, a linear or a damped trend.

    Parameters
    ----------
    values : at least five finite numbers, oldest first.

    Examples
    --------
    >>> fit = auto_ets([12, 19, 31, 40, 48, 61, 70, 79, 92, 100, 109, 121])
    >>> fit.name, fit.forecast(2)[0].round()
    ('ETS(A,A,N)', array([130., 140.]))
    """
    series = np.array(values, np.float64)
    if series.ndim != 1 or len(series) < SHORTEST or not np.isfinite(series).all():
        raise DataError(f"ETS needs one series of at least {SHORTEST} finite numbers.")
    if not np.diff(series, 2).any():
        slope = series[1] - series[0]
        return EtsFit("A", "A" if slope else "N", 1, 0, 1, series[-1], slope, 0, -math.inf)
    kinds = itertools.product(FREE, "AM" if series.min() > 0 else "A")
    fits = (_fit(series, e, trend) for trend, e in kinds if len(FREE[trend]) + 2 < len(series))
    return min(fits, key=lambda fit: fit.aicc)


def _fit(series: Floats, error: str, trend: str) -> EtsFit:
    free, parameters, relative = FREE[trend], _first_guess(series, trend), error == "M"

    def deviance(point: Floats) -> float:
        parameters[free] = point
        alpha, beta, phi = parameters[:3].tolist()
        allowed = (
            LEAST_SMOOTHING <= alpha <= MOST_SMOOTHING
            and (trend == "N" or LEAST_SMOOTHING <= beta <= alpha)
            and (trend != "Ad" or LEAST_DAMPING <= phi <= MOST_DAMPING)
        )
        value = _smooth(series, parameters, relative)[0] if allowed else math.inf
        return value if math.isfinite(value) else math.inf

    parameters[free] = _simplex_search(deviance, parameters[free])
    best, squares, level, slope = _smooth(series, parameters, relative)
    n, count = len(series), len(free) + 1
    aicc = best + 2 * count * n / (n - count - 1)
    alpha, beta, phi = parameters[:3]
    return EtsFit(error, trend, alpha, beta, phi, level, slope, squares / (n - len(free)), aicc)


def _first_guess(series: Floats, trend: str) -> Floats:
    head = series[:10]
    alpha = LEAST_SMOOTHING + 0.2 * (MOST_SMOOTHING - LEAST_SMOOTHING)
    if trend == "N":
        return np.array([alpha, 0, 1, head.mean(), 0])
    beta = LEAST_SMOOTHING + 0.1 * (alpha - LEAST_SMOOTHING)
    phi = LEAST_DAMPING + 0.99 * (MOST_DAMPING - LEAST_DAMPING) if trend == "Ad" else 1
    slope, level = np.polyfit(np.arange(1, len(head) + 1), head, 1)
    return np.array([alpha, beta, phi, level, slope])


@kernel(error_model="numpy")
def _smooth(
    series: Floats, parameters: Floats, relative: bool
) -> tuple[float, float, float, float]:
    """Return the deviance up to a constant, the squared errors, and the last level and slope."""
    alpha, beta, phi, level, slope = parameters
    squares = log_scale = 0.0
    for value in series:
        slope *= phi
        expected = level + slope
        error = value - expected
        level, slope = expected + alpha * error, slope + beta * error
        if relative:
            error /= expected
            log_scale += math.log(abs(expected))
        squares += error * error
    return len(series) * math.log(squares) + 2 * log_scale, squares, level, slope


def _simplex_search(cost: Callable[[Floats], float], start: Floats) -> Floats:
    """Minimise by Nelder and Mead's method, in the variant that R uses.

    The search often halts short of the optimum. SciPy's variant halts elsewhere, and its
    forecasts would then differ from fable's.
    """
    points = start + 0.1 * np.abs(start).max() * np.eye(len(start) + 1, len(start), k=-1)
    costs = [cost(point) for point in points]
    tolerance = math.sqrt(np.finfo(float).eps) * abs(costs[0])
    evaluations, best = len(points), 0
    while evaluations <= MAX_EVALUATIONS:
        best, worst = costs.index(min(costs)), costs.index(max(costs))
        if costs[worst] <= costs[best] + tolerance:
            break
        centre = (points.sum(0) - points[worst]) / len(start)
        mirrored = 2 * centre - points[worst]
        mirrored_cost = cost(mirrored)
        improved = mirrored_cost < costs[worst]
        share = 2 if mirrored_cost < costs[best] else 0.5
        if improved:
            points[worst], costs[worst] = mirrored, mirrored_cost
        second = share * points[worst] + (1 - share) * centre
        second_cost = cost(second)
        evaluations += 2
        if second_cost < costs[worst]:
            points[worst], costs[worst] = second, second_cost
        elif not improved:
            points = (points - points[best]) / 2 + points[best]
            costs = [cost(point) for point in points]
            evaluations += len(start)
    return points[best]
