"""Estimation and the stepwise choice of an ARIMA model, compiled. The search is fable's."""

import math

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.kernels import LEAN, kernel
from netforecast.timeseries.likelihood import (
    AR,
    CONDITIONAL,
    EXACT,
    MA,
    MAX_ORDER,
    Flag,
    Record,
    evaluate,
    internal,
    invert,
    roots_outside,
)

# What the kernel has to find: the whole model (by our rules or fable's), its coefficients, nothing.
CHOOSE, CHOOSE_AS_FABLE, ESTIMATE, FILTER = range(4)

KPSS_CRITICAL = 0.463  # at 5%
LONGEST_EXACT_SEARCH = 150
MAX_TERMS = 6
ROOT_MARGIN = 1.01

TOLERANCE = 1e-5  # of the deviance
NUDGE = 1e-7  # for the gradient
LONGEST_STEP = 0.3  # a longer one can leap over a maximum to the unit circle
# A rival is out of reach if the fall in deviance that the next step promises, times OPTIMISM,
# with SLACK for each coefficient past the first, would not beat it.
OPTIMISM, SLACK = 4.0, 2.0

# Changes of (p, q, constant). The first four are the starting models, counted from (0, 0);
# the others lead to the neighbours of the best model so far, nearest first.
STARTS = 4
MOVES = np.array(
    [
        *[(0, 0, 0), (1, 0, 0), (0, 1, 0), (2, 2, 0)],
        *[(-1, 0, 0), (0, -1, 0), (0, 0, 1), (0, 1, 0), (1, 0, 0)],
        *[(-1, -1, 0), (-1, 0, 1), (-1, 1, 0), (0, -1, 1)],
        *[(0, 1, 1), (1, -1, 0), (1, 0, 1), (1, 1, 0)],
    ]
)


@internal
def _kpss(series: Floats, lags: int) -> float:
    """Return the KPSS statistic against a constant level; NaN for a constant series."""
    n, mean = len(series), 0.0
    for t in range(n):
        mean += series[t]
    mean /= n
    running = wander = long_run = 0.0
    for t in range(n):
        deviation = series[t] - mean
        running += deviation
        wander += running * running
        long_run += deviation * deviation
        for lag in range(1, (lags if lags < t else t) + 1):
            long_run += 2 * (1 - lag / (lags + 1)) * deviation * (series[t - lag] - mean)
    return wander / (n * long_run)


@internal
def _update_curvature(size: int, scratch: Record) -> None:
    """Apply the BFGS update for the last step and the turn that the gradient took over it."""
    inverse, step, turn, image = scratch.inverse_hessian, scratch.step, scratch.turn, scratch.origin
    curvature = length = 0.0
    for i in range(size):
        total = 0.0
        for j in range(size):
            total += inverse[i, j] * turn[j]
        image[i] = total
        curvature += step[i] * turn[i]
        length += total * turn[i]
    if curvature > 0:
        for i in range(size):
            along = (1 + length / curvature) * step[i] - image[i]
            for j in range(size):
                inverse[i, j] += (along * step[j] - step[i] * image[j]) / curvature


@internal
def _minimise(
    model: Record, series: Floats, errors: Floats, exact: Flag, target: float, scratch: Record
) -> float:
    """Lower the deviance by BFGS, and give up once the target is clearly out of reach."""
    p, size, coefficients = model.p, model.p + model.q, model.coefficients
    inverse, gradient, step = scratch.inverse_hessian, scratch.gradient, scratch.step
    for i in range(size):
        for j in range(size):
            inverse[i, j] = (i == j) / (2 * len(series))
    deviance = evaluate(model, series, errors, exact, scratch)
    for iteration in range(100):
        for i in range(size):
            slot = i if i < p else i - p + MAX_ORDER
            value = coefficients[slot]
            coefficients[slot] = value + NUDGE
            slope = (evaluate(model, series, errors, exact, scratch) - deviance) / NUDGE
            coefficients[slot] = value
            scratch.turn[i], gradient[i] = slope - gradient[i], slope
        if iteration:
            _update_curvature(size, scratch)
        promise = length = 0.0
        for i in range(size):
            total = 0.0
            for j in range(size):
                total -= inverse[i, j] * gradient[j]
            step[i], scratch.origin[i] = total, coefficients[i if i < p else i - p + MAX_ORDER]
            promise -= total * gradient[i]
            length += total * total
        if not TOLERANCE < promise < math.inf:
            break
        if deviance - OPTIMISM * promise - SLACK * (size - 1) > target:
            break
        shrink = 1.0 if length < LONGEST_STEP**2 else LONGEST_STEP / math.sqrt(length)
        while True:
            for i in range(size):
                step[i] *= shrink
                coefficients[i if i < p else i - p + MAX_ORDER] = scratch.origin[i] + step[i]
            promise *= shrink
            trial = evaluate(model, series, errors, exact, scratch)
            if trial < deviance - 0.05 * promise:
                break
            if promise < TOLERANCE:
                return trial
            shrink = 0.4
        deviance = trial
    return deviance


@internal
def _estimate(
    model: Record, series: Floats, errors: Floats, exact: Flag, rival: float, scratch: Record
) -> float:
    """Fit a model from its present coefficients, and return its AICc.

    That is infinite if the model is no better than its rival, has more parameters than the
    series can bear, or has a root near the unit circle.
    """
    n, count = len(series), model.p + model.q + model.constant + 1
    if n <= count + 1:
        return math.inf
    penalty = 2 * count * n / (n - count - 1)
    model.mean = series[0] * model.constant
    aicc = _minimise(model, series, errors, exact, rival - penalty, scratch) + penalty
    if not (-math.inf < aicc < rival and roots_outside(model, AR, ROOT_MARGIN, scratch)):
        return math.inf
    model.mean += model.mean_error
    if exact and not roots_outside(model, MA, 1.0, scratch):
        invert(model, scratch)
    return aicc if roots_outside(model, MA, ROOT_MARGIN, scratch) else math.inf


@internal
def _search(
    best: Floats,
    trial: Record,
    series: Floats,
    errors: Floats,
    exact: Flag,
    as_fable: bool,
    scratch: Record,
) -> None:
    """Walk to a better neighbour until there is none, leaving the model in `best[0]`."""
    tried, d = scratch.tried, trial.d
    highest = (len(series) + d) // 3
    highest = highest if highest < MAX_ORDER else MAX_ORDER
    for p in range(MAX_ORDER + 1):
        for q in range(MAX_ORDER + 1):
            tried[p, q, 0] = p > highest or q > highest or p + q > MAX_TERMS
            tried[p, q, 1] = tried[p, q, 0] or d == 2
    leader = best[0]
    leader.aicc = math.inf
    move = 0
    while move < len(MOVES):
        p, q, constant = MOVES[move, 0], MOVES[move, 1], int(d < 2)
        if move >= STARTS:
            p, q, constant = p + leader.p, q + leader.q, MOVES[move, 2] ^ leader.constant
        elif p > highest:
            p = q = highest
        move += 1
        if not (0 <= p <= MAX_ORDER and 0 <= q <= MAX_ORDER) or tried[p, q, constant]:
            continue
        tried[p, q, constant] = 1
        trial.p, trial.q, trial.constant = p, q, constant
        # R's least-squares start is slow, and rules some models out. Only a winner has to pass it.
        for from_squares in range(2 if exact and as_fable else 1):
            for k in range(2 * MAX_ORDER):
                trial.coefficients[k] = 0.0
            if from_squares:
                _estimate(trial, series, errors, CONDITIONAL, math.inf, scratch)
            trial.aicc = _estimate(trial, series, errors, exact, leader.aicc, scratch)
            if trial.aicc == math.inf:
                break
        if trial.aicc < leader.aicc:
            best[0] = trial
            move = move if move < STARTS else STARTS


@internal
def _difference(values: Floats, d: int, buffer: Floats) -> int:
    """Write the differenced values to the head of the buffer, and return their number."""
    for t in range(len(values)):
        buffer[t] = values[t]
    for done in range(d):
        for t in range(len(values) - done - 1):
            buffer[t] = buffer[t + 1] - buffer[t]
    return len(values) - d


@kernel(**LEAN)
def fit_rows(
    values: Floats,
    starts: Ints,
    task: int,
    models: Floats,
    errors: Floats,
    buffer: Floats,
    spare_model: Floats,
    spare_scratch: Floats,
) -> None:
    """Complete each row's model and write its one-step errors. A failure has infinite AICc."""
    trial, scratch = spare_model[0], spare_scratch[0]
    choose, as_fable = task < ESTIMATE, task == CHOOSE_AS_FABLE
    for row in range(len(values)):
        model, levels = models[row], values[row, starts[row] :]
        for d in range(2 if choose else 0):
            n = _difference(levels, d, buffer)
            # fable's test has more lags, and is put to the differences even if the levels pass.
            lags = 4 * (n / 100) ** 0.25 if as_fable else 3 * math.sqrt(n) / 13
            if (as_fable or model.d == d) and _kpss(buffer[:n], int(lags)) > KPSS_CRITICAL:
                model.d = d + 1
        series = buffer[: _difference(levels, model.d, buffer)]
        out = errors[row, starts[row] + model.d :]
        approximate = choose and len(levels) > LONGEST_EXACT_SEARCH
        trial.d = model.d
        if approximate:
            _search(models[row:], trial, series, out, CONDITIONAL, as_fable, scratch)
        if task == ESTIMATE:
            _estimate(model, series, out, CONDITIONAL, math.inf, scratch)
        if approximate or task == ESTIMATE:
            model.aicc = _estimate(model, series, out, EXACT, math.inf, scratch)
        if choose and not (approximate and model.aicc < math.inf):
            _search(models[row:], trial, series, out, EXACT, as_fable, scratch)
        model.deviance = evaluate(model, series, out, EXACT, scratch)
