"""Each paper's citations in a coming span of time, with intervals.

The rate model shares out the next paper's references. Over a year the rates themselves move, so
a count regression learns, from earlier spans of the same length, what followed such shares.
"""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, stats
from scipy.special import log_softmax

from netforecast.arrays import Floats, Ints
from netforecast.data.citations.history import DAY, CitationHistory
from netforecast.egocentric.design import Design
from netforecast.egocentric.online import Step
from netforecast.egocentric.prediction import stand_in_shares
from netforecast.egocentric.terms import Terms
from netforecast.errors import DataError, OptionError

_ORIGINS, _STAND_INS = 5, 100
_DISCOUNT = 0.85  # Of an origin, against the next.
_SMOOTHING = 0.3  # The same, for the level from which the total goes on growing.
_GROWTH_SD = 0.2  # In logs: what is assumed where one or two spans are all there is to go by.
_PRECISION, _SHRINK = 4.0, 0.5  # Of the priors: the model's shares as they are, and no growth.
_LEEWAY = 3  # In citations.
_SLACK = 0.1  # Of the step between times, since months and years differ in length.
_DAYS = {"Y": 365.25, "M": 365.25 / 12, "W": 7, "D": 1}


class _Origin(NamedTuple):
    """The papers at one past moment: their predictors, the citations that followed, a weight."""

    predictors: Floats
    counts: Ints
    weight: float


def span_on_clock(history: CitationHistory, span: Any) -> float:
    """Read a number in the times' own unit or, with dates, a length such as "1Y" or "90D"."""
    typed = re.fullmatch(r"(\d*\.?\d+)? ?([YMWD])", span) if isinstance(span, str) else None
    length = np.nan
    if history.dated and typed:
        length = float(typed[1] or 1) * _DAYS[typed[2]] * DAY
    elif not history.dated and isinstance(span, int | float | np.number):
        length = float(span)
    if not 0 < length < np.inf:
        wanted = (
            'dates: give "1Y", "6M" or "90D"' if history.dated else "numbers: give 1 for a year"
        )
        raise OptionError(f"span={span!r} does not suit times that are {wanted}.")
    _check_whole_steps(history, span, length)
    return length


def _check_whole_steps(history: CitationHistory, span: Any, length: float) -> None:
    """Refuse a span that cuts evenly spaced times unevenly, as half a year does with years."""
    gap = history.usual_gap(history.n_papers)
    steps, gaps = length / gap, np.diff(np.unique(history.clock)) / gap
    is_even = np.mean(abs(gaps - 1) < _SLACK) > 0.5
    if is_even and abs(round(steps) / steps - 1) > _SLACK / 2:
        raise DataError(
            f"span={span!r} is {steps:.2g} of the steps between this history's times, and "
            "citations are known only by whole steps. Give a whole number of them."
        )


def forecast_counts(terms: Terms, step: Step, span: float, level: float) -> pd.DataFrame:
    """Return each paper's `expected` and `median` citations, and an interval's two ends."""
    history, design = terms.history, Design(terms)
    end, origins = history.clock[-1], []
    for back in range(_ORIGINS, 0, -1):
        moment = end - back * span
        counts = _received(history, moment, moment + span)[: _known(history, moment)]
        if counts.any() and len(counts) > history.citers[0]:
            predictors = _predictors(design, step, moment, span)
            origins.append(_Origin(predictors, counts, _DISCOUNT ** (back - 1)))
    if not origins or not _received(history, end - span, end).any():
        raise DataError(
            "The forecast learns from earlier spans of the same length, and this history has none "
            "with citations in and before it. Give a span that is shorter than the history, and no "
            "shorter than the step between its times."
        )
    params = _fit_shares(origins)
    total, growth_variance = _total(origins)
    means = total * np.exp(log_softmax(_predictors(design, step, end, span) @ params))
    means = np.minimum(means, _ceilings(history, span, means))
    dispersion = (1 + _dispersion(origins, params, means)) * np.exp(growth_variance) - 1
    law = _negative_binomial(means, dispersion)
    lower, upper = _interval(law, level)
    median = law.median().astype(np.int64).clip(lower, upper)
    return pd.DataFrame({"expected": means, "median": median, "lower": lower, "upper": upper})


def _known(history: CitationHistory, moment: float) -> int:
    slack = _SLACK * history.usual_gap(history.n_papers)
    return int(history.clock.searchsorted(moment + slack, "right"))


def _received(history: CitationHistory, after: float, through: float) -> Ints:
    first, last = history.starts[[_known(history, after), _known(history, through)]]
    return np.bincount(history.cited[first:last], minlength=history.n_papers)


def _predictors(design: Design, step: Step, moment: float, span: float) -> Floats:
    """Describe the papers up to a moment, by the model's shares and by their own record."""
    history = design.terms.history
    size = _known(history, moment)
    citers = history.citers[: history.citers.searchsorted(size)]
    lately = citers[-max(int(np.sum(citers >= _known(history, moment - span))), _STAND_INS) :]
    stand_ins = lately[:: -(-len(lately) // _STAND_INS)]
    rates = np.zeros(size)
    for references, shares in stand_in_shares(design, step, stand_ins, size):
        rates += references * shares
    ages = np.maximum(moment - history.clock[:size], 0) / span
    counts = [_received(history, moment - n * span, moment)[:size] for n in (0.25, 1, 3, np.inf)]
    shares, newness = np.log(size * rates / np.sum(rates) + 1e-3), np.maximum(1 - ages, 0)
    columns = [
        shares,
        *np.log(np.array(counts) + 0.5),
        *np.log(np.array(counts[:2]) + 3),  # With these, large counts have a slope of their own.
        np.log(ages + 0.25),
        *(newness * each for each in (1, shares, np.log(counts[1] + 0.5))),
        *(newness**3 * each for each in (1, np.log(counts[0] + 0.5))),
        history.outside[:size],
    ]
    return np.column_stack(columns)


def _fit_shares(origins: list[_Origin]) -> Floats:
    """Fit a Poisson regression with an intercept for each origin, shrunk to the model's shares."""
    prior = np.eye(origins[0].predictors.shape[1])[0]

    def loss(params: Floats) -> tuple[float, Floats]:
        value, gradient = (
            _PRECISION * (params - prior) @ (params - prior) / 2,
            _PRECISION * (params - prior),
        )
        for predictors, counts, weight in origins:
            logs = log_softmax(predictors @ params)
            value -= weight * counts @ logs
            gradient -= weight * (counts - counts.sum() * np.exp(logs)) @ predictors
        return value, gradient

    return optimize.minimize(loss, prior, jac=True, method="L-BFGS-B").x


def _total(origins: list[_Origin]) -> tuple[float, float]:
    """Carry on the growth of the citations to known papers; return also its variance, in logs."""
    logs = np.log([origin.counts.sum() for origin in origins])
    growth, weights = np.diff(logs), np.array([origin.weight for origin in origins[1:]])
    mean = weights @ growth / (weights.sum() + _SHRINK)
    variance = (weights @ (growth - mean) ** 2 + _GROWTH_SD**2) / (weights.sum() + 1)
    ahead = np.arange(len(logs), 0, -1)
    return np.exp(np.average(logs + ahead * mean, weights=_SMOOTHING**ahead)), variance


def _ceilings(history: CitationHistory, span: float, means: Floats) -> Floats:
    """Allow each rank about the share that it had in the last span, so that no star runs away."""
    last = history.reference_matrix[_known(history, history.clock[-1] - span) :].sum(axis=0)
    by_rank = np.sort(last)[::-1] * means.sum() / max(last.sum(), 1)
    return by_rank[stats.rankdata(-means, "min") - 1] + _LEEWAY


def _dispersion(origins: list[_Origin], params: Floats, means: Floats) -> Floats:
    """Fit a * mean ** b to the past counts' squared coefficient of variation beyond Poisson's."""
    fitted = np.concatenate([c.sum() * np.exp(log_softmax(x @ params)) for x, c, _ in origins])
    counts = np.concatenate([origin.counts for origin in origins])

    def loss(point: Floats) -> float:
        law = _negative_binomial(fitted, np.exp(point[0]) * fitted ** point[1])
        return -law.logpmf(counts).mean()

    log_scale, power = optimize.minimize(loss, [-1.0, -0.3], bounds=[(-6, 3), (-1, 0)]).x
    return np.exp(log_scale) * means**power


def _negative_binomial(means: Floats, dispersion: Floats) -> Any:
    return stats.nbinom(1 / dispersion, 1 / (1 + dispersion * means))


def _interval(law: Any, level: float) -> tuple[Ints, Ints]:
    """Return whole numbers between which, inclusive, the probability is nearest to the level.

    With small counts, the usual quantiles would hold far more than the level.
    """
    lower = law.ppf((1 - level) / 2)
    target = law.cdf(lower - 1) + level
    upper = law.ppf(target)
    too_wide = law.cdf(upper) - target > target - law.cdf(upper - 1)
    return lower.astype(np.int64), np.maximum(upper - too_wide, lower).astype(np.int64)
