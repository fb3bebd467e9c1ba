"""Maximising the partial likelihood by Newton's method with step halving."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.data.io.archive import saveable
from netforecast.egocentric.design import Design
from netforecast.egocentric.sums import Sums
from netforecast.errors import DataError, SolverError, warn

_MAX_STEPS, _MAX_HALVINGS = 40, 40
_TOLERANCE, _ROUNDING, _SURPRISE = 1e-10, 1e-11, 0.25
# Both are in log rate ratios for one standard deviation of a term within the risk sets.
_PRIOR_SD, _LARGEST_ERROR = 2.5, 10.0
_PILOT_EVENTS, _PILOT_SHARE, _PILOT_RUNS = 200, 0.02, 20


class Prior(NamedTuple):
    """A normal prior on the coefficients."""

    mean: Floats
    precision: Floats

    def log_density(self, params: Floats) -> float:
        """Return the log density, up to a constant."""
        return -(params - self.mean) @ self.precision @ (params - self.mean) / 2


@saveable
@dataclass(frozen=True, eq=False)
class Estimate:
    """The outcome of training.

    Attributes
    ----------
    params, llf : the coefficients, and the log-likelihood there.
    information : minus the Hessian, with the prior's precision if one was needed.
    spread : each term's standard deviation within the risk sets, 0 for a constant term.
    log_totals : log Σ exp(x'b) at each event.
    penalised : whether the likelihood had no clear maximum, so that a weak prior was used.
    """

    params: Floats
    llf: float
    information: Floats
    spread: Floats
    log_totals: Floats
    penalised: bool


def estimate(design: Design, events: Ints) -> Estimate:
    """Find the maximum likelihood estimate or, where there is none, a weakly penalised one."""
    terms = design.terms
    zero = np.zeros(len(terms.names))
    null = design.sums(zero, events)
    variance = np.diag(null.information) / terms.history.sizes[events].sum()
    spread = np.sqrt(np.maximum(variance, 0))
    if not spread.any():
        raise DataError("No statistic differs between the papers at risk. Train on later events.")
    weak = Prior(zero, weak_precision(spread, terms.topic_rows))
    start, sums = zero, null
    if len(events) > _PILOT_EVENTS:
        start = _pilot(design, events, weak)
        sums = design.sums(start, events)

    flat = Prior(zero, np.diag(1.0 * (spread == 0)))
    params, best, converged = maximise(design, events, flat, start, sums)
    determined = converged and _is_determined(best.information, spread)
    information = best.information
    if not determined:
        params, best, converged = maximise(design, events, weak, start, sums)
        information = best.information + weak.precision
        if not converged:
            raise SolverError("The fit did not converge. Use fewer statistics, or more events.")
    result = Estimate(params, best.llf, information, spread, best.log_totals, not determined)
    if remarks := caveats(result, terms.names):
        warn(" ".join(remarks))
    return result


def _pilot(design: Design, events: Ints, prior: Prior) -> Floats:
    """Take the early steps, which are far off and often halved, on a sample of the events.

    The sample grows with the events, so that no more steps remain on a long history. It comes in
    runs, since a jump between events costs nearly as much as all the events that it skips.
    """
    length = int(max(min(_PILOT_EVENTS, len(events) / 6), _PILOT_SHARE * len(events)) / _PILOT_RUNS)
    runs = np.array_split(events, _PILOT_RUNS)
    sample = np.concatenate([run[len(run) // 2 :][:length] for run in runs])
    sums, tolerance = design.sums(prior.mean, sample), 0.1 * len(sample) / _PILOT_EVENTS
    return maximise(design, sample, prior, prior.mean, sums, tolerance)[0]


def caveats(result: Estimate, names: list[str]) -> list[str]:
    """Say what training could not estimate in the usual way."""
    sentences = []
    if constant := [name for name, sd in zip(names, result.spread, strict=True) if sd == 0]:
        sentences.append(f"Left at 0, as they did not vary in training: {', '.join(constant)}.")
    if result.penalised:
        sentences.append(
            "The training events do not determine every coefficient, so a weak prior keeps them "
            "finite. Train on more events, or use fewer statistics."
        )
    return sentences


def weak_precision(spread: Floats, topics: slice) -> Floats:
    """Return the precision of a prior that matters only where the data say next to nothing."""
    variance = spread**2
    if len(variance[topics]):
        # A topic that is rare in training varies little there, yet may be common later.
        variance[topics] = np.maximum(variance[topics], variance[topics].mean())
    return np.diag(np.where(variance > 0, variance, 1.0) / _PRIOR_SD**2)


def maximise(
    design: Design,
    events: Ints,
    prior: Prior,
    params: Floats,
    sums: Sums,
    tolerance: float = _TOLERANCE,
) -> tuple[Floats, Sums, bool]:
    """Climb from `params`, whose sums are given; return the end, its sums and if it is the top."""
    for _ in range(_MAX_STEPS):
        step, promised = _newton_step(prior, params, sums)
        if promised < tolerance:
            return params, sums, True
        params, sums, _ = _halve(partial(design.sums, events=events), prior, params, sums, step)
    return params, sums, False


def revise(design: Design, events: Ints, prior: Prior, sums: Sums) -> tuple[Floats, Floats]:
    """Take a Newton step from the prior's mean, and another if the first did not go as promised.

    `sums` are those at the mean. Return the coefficients, and the events' information.
    """
    likelihood = partial(design.sums, events=events, derivatives=False)
    step, promised = _newton_step(prior, prior.mean, sums)
    params, _, gained = _halve(likelihood, prior, prior.mean, sums, step)
    if abs(gained - promised) > _SURPRISE * promised:
        sums = design.sums(params, events)
        params, *_ = _halve(likelihood, prior, params, sums, _newton_step(prior, params, sums)[0])
    return params, sums.information


def _newton_step(prior: Prior, params: Floats, sums: Sums) -> tuple[Floats, float]:
    """Return the step, and what it would gain if the objective were quadratic."""
    gradient = sums.score - prior.precision @ (params - prior.mean)
    step = invert(sums.information + prior.precision) @ gradient
    return step, gradient @ step / 2


def _halve(
    sums_at: Callable[[Floats], Sums], prior: Prior, params: Floats, sums: Sums, step: Floats
) -> tuple[Floats, Sums, float]:
    """Halve a step until it loses nothing; return where it leads, the sums there and the gain."""
    before = sums.llf + prior.log_density(params)
    for _ in range(_MAX_HALVINGS):
        trial = sums_at(params + step)
        gained = trial.llf + prior.log_density(params + step) - before
        if gained >= -_ROUNDING * abs(before):
            return params + step, trial, gained
        step = step / 2
    return params, sums, 0.0


def invert(information: Floats) -> Floats:
    """Invert an information matrix, whatever the terms' units, leaving singular directions out."""
    diagonal = np.diag(information)
    scale = np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
    scales = scale[:, None] * scale
    return np.linalg.pinv(information / scales, 1e-12, hermitian=True) / scales


def _is_determined(information: Floats, spread: Floats) -> bool:
    """Tell whether no combination of the varying terms has a huge standard error."""
    varying = np.flatnonzero(spread)
    standard = information[np.ix_(varying, varying)] / np.outer(spread[varying], spread[varying])
    return bool(np.linalg.eigvalsh(standard)[0] > _LARGEST_ERROR**-2)
