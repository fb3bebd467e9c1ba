"""The Gaussian likelihood of one ARMA model, compiled.

The filter is Kalman's in Chandrasekhar's form, which updates three short vectors in place of a
covariance matrix. The vectors are tuples, so that they live in registers.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numba import njit

from netforecast.arrays import Floats
from netforecast.kernels import LEAN

MAX_ORDER = 5

MODEL = np.dtype(
    [
        ("p", "i8"),
        ("d", "i8"),
        ("q", "i8"),
        ("constant", "i8"),
        ("coefficients", "f8", 2 * MAX_ORDER),  # AR, then MA, each padded with zeros
        ("mean", "f8"),  # of the differenced series
        ("aicc", "f8"),
        # What the filter leaves behind:
        ("deviance", "f8"),  # -2 log-likelihood
        ("squares", "f8"),  # the sum of the squared, standardised innovations
        ("mean_error", "f8"),  # the best mean less `mean`
        ("variance", "f8"),  # of the next innovation, in units of sigma2
        ("state", "f8", MAX_ORDER),
        ("gain", "f8", MAX_ORDER),
        ("change", "f8", MAX_ORDER),
    ],
    align=True,
)
SCRATCH = np.dtype(
    [
        ("levinson", "f8", (MAX_ORDER, MAX_ORDER)),
        ("ar_covariance", "f8", 2 * MAX_ORDER + 1),
        ("covariance", "f8", MAX_ORDER + 1),
        ("origin", "f8", 2 * MAX_ORDER),
        ("gradient", "f8", 2 * MAX_ORDER),
        ("turn", "f8", 2 * MAX_ORDER),
        ("step", "f8", 2 * MAX_ORDER),
        ("inverse_hessian", "f8", (2 * MAX_ORDER, 2 * MAX_ORDER)),
        ("tried", "i8", (MAX_ORDER + 1, MAX_ORDER + 1, 2)),
    ],
    align=True,
)

# NumPy's booleans, because numba compiles a function anew for each literal True and False.
EXACT, CONDITIONAL = np.True_, np.False_
MA, AR = np.True_, np.False_

Flag: TypeAlias = bool | np.bool_
Record: TypeAlias = Any
Vector: TypeAlias = tuple[float, float, float, float, float]

# Only compiled code calls these functions. Without Python wrappers they compile in half the time.
internal = njit(no_cpython_wrapper=True, fastmath={"contract"}, **LEAN)  # type: ignore[call-overload]


@internal
def roots_outside(model: Record, part: Flag, radius: float, scratch: Record) -> bool:
    """Tell whether the AR or the MA polynomial has no root within the radius.

    This is Levinson's recursion run backwards. Row k of `scratch.levinson` is left holding the
    autoregression of order k + 1.
    """
    table = scratch.levinson
    order, first, scale = (model.q, MAX_ORDER, -1.0) if part == MA else (model.p, 0, 1.0)
    for j in range(order):
        scale *= radius
        table[order - 1, j] = scale * model.coefficients[first + j]
    for k in range(order - 1, -1, -1):
        partial = table[k, k]
        if not abs(partial) < 1:
            return False
        for j in range(k):
            table[k - 1, j] = (table[k, j] + partial * table[k, k - 1 - j]) / (1 - partial**2)
    return True


@internal
def _start_stationary(model: Record, scratch: Record) -> None:
    """Set the filter's variance, gain and change from the autocovariances of the process."""
    p, q, coefficients = model.p, model.q, model.coefficients
    table, pure, covariance = scratch.levinson, scratch.ar_covariance, scratch.covariance
    reach = p if p > q else q
    unexplained = 1.0
    for k in range(p):
        unexplained *= 1 - table[k, k] ** 2
    pure[0] = 1 / unexplained
    for lag in range(1, reach + q + 1):
        order, total = lag if lag < p else p, 0.0
        for j in range(order):
            total += table[order - 1, j] * pure[lag - 1 - j]
        pure[lag] = total
    for lag in range(reach + 1):
        total = 0.0
        for i in range(q + 1):
            inner = pure[abs(lag - i)]
            for j in range(q):
                inner += coefficients[MAX_ORDER + j] * pure[abs(lag - i + j + 1)]
            total += inner * coefficients[MAX_ORDER + i - 1] if i else inner
        covariance[lag] = total
    model.variance = covariance[0]
    for k in range(reach):
        total = covariance[k + 1]
        for j in range(k):
            total -= coefficients[j] * covariance[k - j]
        model.change[k] = total
        model.gain[k] = total - coefficients[k] * model.variance


@internal
def _vector(x: Floats) -> Vector:
    return x[0], x[1], x[2], x[3], x[4]


@internal
def _shifted(x: Vector) -> Vector:
    return x[1], x[2], x[3], x[4], 0.0


@internal
def _plus(x: Vector, w: float, y: Vector) -> Vector:
    return x[0] + w * y[0], x[1] + w * y[1], x[2] + w * y[2], x[3] + w * y[3], x[4] + w * y[4]


@internal
def _settle(variance: float, gain: Vector, change: Vector) -> tuple[float, Vector, Vector]:
    """Take the filter one step towards its steady state."""
    if abs(change[0]) + abs(change[1]) + abs(change[2]) + abs(change[3]) + abs(change[4]) < 1e-20:
        return variance, gain, change
    ratio, later = -change[0] / variance, _shifted(change)
    return variance + ratio * change[0], _plus(gain, ratio, later), _plus(later, ratio, gain)


@internal
def evaluate(model: Record, series: Floats, errors: Floats, exact: Flag, scratch: Record) -> float:
    """Return -2 log-likelihood at the best variance and mean, and write the one-step errors.

    Unless `exact`, it is conditional on the first p values and on no earlier shocks. The exact
    one is infinite unless the model is stationary.
    """
    for k in range(MAX_ORDER):
        model.gain[k], model.change[k] = model.coefficients[MAX_ORDER + k], 0.0
    model.variance = 1.0
    if exact:
        if not roots_outside(model, AR, 1.0, scratch):
            return math.inf
        _start_stationary(model, scratch)
    ar, gain, change = _vector(model.coefficients), _vector(model.gain), _vector(model.change)
    variance, mean, given = model.variance, model.mean, 0 if exact else model.p
    # A series of ones is filtered alongside, which gives the mean by generalised least squares.
    state = unit_state = (0.0, 0.0, 0.0, 0.0, 0.0)
    squares, products, unit_squares, determinant = 0.0, 0.0, 1e-300, 1.0
    n = len(series)
    for t in range(n):
        value, precision = series[t] - mean, 1 / variance if t >= given else 0.0
        errors[t] = error = value - state[0]
        unit_error = 1 - unit_state[0]
        weight, unit_weight = error * precision, unit_error * precision
        squares += error * weight
        products += error * unit_weight
        unit_squares += unit_error * unit_weight
        state = _plus(_plus(_shifted(state), value, ar), weight, gain)
        unit_state = _plus(_plus(_shifted(unit_state), 1.0, ar), unit_weight, gain)
        determinant *= variance
        variance, gain, change = _settle(variance, gain, change)
    for k in range(MAX_ORDER):
        model.state[k], model.gain[k], model.change[k] = state[k], gain[k], change[k]
    model.variance = variance
    model.mean_error = products / unit_squares if model.constant else 0.0
    model.squares = squares - products * model.mean_error
    return n * (math.log(2 * math.pi * model.squares / (n - given)) + 1) + math.log(determinant)


@internal
def invert(model: Record, scratch: Record) -> None:
    """Swap the moving average for the invertible one that has the same likelihood.

    That is the one on which the filter's gain settles.
    """
    coefficients, covariance = model.coefficients, scratch.covariance
    variance = 1.0
    for k in range(MAX_ORDER):
        covariance[k] = total = coefficients[MAX_ORDER + k]
        variance += total * total
        for j in range(k):
            covariance[k - j - 1] += total * coefficients[MAX_ORDER + j]
    gain = change = _vector(covariance)
    for _ in range(400):
        variance, gain, change = _settle(variance, gain, change)
    for k in range(MAX_ORDER):
        coefficients[MAX_ORDER + k] = gain[k] / variance
