"""The covariance of the coefficients, from score residuals summed by cited and by citing paper.

The residual of paper j in event e is (y - m)(x - μ), where m is j's expected number of citations
and μ is the mean of x under the model: that of R's `coxph` with Breslow's ties.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.core.covariance import Covariance, sandwich
from netforecast.egocentric.design import Design
from netforecast.egocentric.newton import invert
from netforecast.egocentric.online import MEMORY, Step, design_after
from netforecast.egocentric.terms import Terms
from netforecast.progress import track

_LEAST_WEIGHT = 0.01
# The jackknife leaves out only the clusters whose absence could matter.
_LEAST_LEVERAGE, _MOST_HEAVY_PAPERS, _EVENTS_FOR_LEVERAGE = 0.01, 300, 50


class _Event(NamedTuple):
    """One risk set: the terms in use, their values about the mean, and m and y - m, weighted."""

    rows: Ints
    centred: Floats
    expected: Floats
    residuals: Floats
    loglik: float


def event_weights(training: Ints, steps: Sequence[Step]) -> tuple[Ints, Floats]:
    """Return the events behind the last step's estimates, and how much each still counts."""
    events = np.arange(training[0], steps[-1].stop)
    batch = np.searchsorted([step.stop for step in steps], events, "right")
    weights = MEMORY ** (len(steps) - 1.0 - batch)
    return events[weights >= _LEAST_WEIGHT], weights[weights >= _LEAST_WEIGHT]


def covariance_and_loglik(
    terms: Terms, training: Ints, steps: Sequence[Step], cov_type: str
) -> tuple[Covariance, float]:
    """Return the covariance of the last step's estimates, and their weighted log-likelihood."""
    bread, k = classical(steps[-1]), len(terms.names)
    events, weights = event_weights(training, steps)
    heavy = np.empty(0, np.int64)
    if cov_type == "cluster":
        heavy = _heavy_papers(terms, steps, events, weights, bread)
    by_cited, by_citing = np.zeros((k, terms.history.n_papers)), np.zeros((len(events), k))
    by_pair, shares, loglik = np.zeros((k, k)), np.zeros((len(heavy), k, k)), 0.0
    informations = {}
    for number, event in enumerate(_replay(terms, steps, events, weights)):
        rows, centred, expected = event[:3]
        scores = centred * event.residuals
        by_cited[rows, : len(expected)] += scores
        by_citing[number, rows] = scores.sum(axis=1)
        by_pair[np.ix_(rows, rows)] += scores @ scores.T
        loglik += event.loglik
        if cov_type == "cluster":
            roots, own = centred * np.sqrt(expected), np.zeros((k, k))
            own[np.ix_(rows, rows)] = roots @ roots.T
            if (own * bread).sum() > _LEAST_LEVERAGE:
                informations[by_cited.shape[1] + number] = own
            at_risk = roots.T[heavy[heavy < len(expected)]]
            shares[: len(at_risk), rows[:, None], rows] += at_risk[:, :, None] * at_risk[:, None]
    if cov_type == "nonrobust":
        return Covariance(bread), loglik
    informations |= dict(zip(heavy, shares, strict=True))
    left_out = informations.items() if cov_type == "cluster" else None
    return sandwich(bread, np.vstack([by_cited.T, by_citing]), _rows_of(by_pair), left_out), loglik


def classical(step: Step) -> Floats:
    """Invert the information, with zeros for a term that has not varied."""
    varied = np.diag(step.information) > 0
    return invert(step.information) * np.outer(varied, varied)


def _heavy_papers(
    terms: Terms, steps: Sequence[Step], events: Ints, weights: Floats, bread: Floats
) -> Ints:
    """Find the cited papers of high leverage, from a sample of the events."""
    stride = len(events) // _EVENTS_FOR_LEVERAGE + 1
    leverages = np.zeros(terms.history.n_papers)
    for rows, centred, expected, *_ in _replay(terms, steps, events[::stride], weights[::stride]):
        squares = (bread[np.ix_(rows, rows)] @ centred * centred).sum(axis=0)
        leverages[: len(expected)] += stride * expected * squares
    largest = np.argsort(-leverages, kind="stable")[:_MOST_HEAVY_PAPERS]
    return np.sort(largest[leverages[largest] > _LEAST_LEVERAGE])


def _replay(terms: Terms, steps: Sequence[Step], events: Ints, weights: Floats) -> Iterator[_Event]:
    """Yield the events at the last coefficients, each with the topics as perceived in its day."""
    history, design, done = terms.history, Design(terms), 0
    for place, event in enumerate(track(events, "Summing residuals")):
        while steps[done].stop <= event:
            design_after(design, [steps[done]])
            done += 1
        paper = history.citers[event]
        rows, values = design.values(design.citer(paper))
        # About the first paper, a constant term is exactly 0.
        values -= values[:, :1].copy()
        linear = steps[-1].params[rows] @ values
        linear -= linear.max()
        total = (shares := np.exp(linear)).sum()
        values -= (values @ shares / total)[:, None]
        cited, weight = history.references(paper), weights[place]
        expected = shares * (weight * len(cited) / total)
        residuals = -expected
        residuals[cited] += weight
        loglik = weight * (linear[cited] - np.log(total)).sum()
        yield _Event(rows, values, expected, residuals, loglik)


def _rows_of(products: Floats) -> Floats:
    """Return rows R with R'R equal to some sums of products, whatever the terms' units."""
    scale = np.sqrt(np.diag(products))
    safe = np.where(scale > 0, scale, 1)
    sizes, directions = np.linalg.eigh(products / np.outer(safe, safe))
    return (directions * np.sqrt(sizes.clip(0))).T * scale
