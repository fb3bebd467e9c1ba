"""How little one forecast expected a snapshot, its nodes and its edges."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from netforecast.arrays import Floats, Ints
from netforecast.core.forecast import LinkForecast
from netforecast.core.metrics import LEAST_PROBABILITY, nats
from netforecast.data.keys import contains, union, unpack
from netforecast.evaluation.abilities import HasIntervals, HasWeights
from netforecast.evaluation.scores import Outcome, expected_weight
from netforecast.pairs.history import node_sums
from netforecast.pairs.ranking import largest

Columns = dict[str, np.ndarray]


class Total(NamedTuple):
    """A snapshot's total, with the mean and the variance that its forecast gave it."""

    actual: float
    expected: float
    variance: float = 0.0
    guard: float = 1.0
    """What is added before taking logs, since a total may be zero."""

    @property
    def residual(self) -> float:
        """The log of the total over its expectation."""
        return np.log((max(self.actual, 0) + self.guard) / (max(self.expected, 0) + self.guard))

    @property
    def noise(self) -> float:
        """About the standard deviation of the residual, if chance alone moved it."""
        return np.sqrt(self.variance) / (max(self.expected, 0) + self.guard)


class Surprise(NamedTuple):
    """One snapshot's totals by name, and the columns of its most surprising nodes and edges."""

    totals: dict[str, Total]
    nodes: Columns
    edges: Columns


def measure_surprise(forecast: LinkForecast, outcome: Outcome, top: int) -> Surprise:
    """Compare a forecast with what happened. A cumulative series is judged by what it gained."""
    series = forecast.series
    held = outcome.last.pairs if series.cumulative else outcome.last.pairs[:0]
    before = node_sums(held, series.n_nodes)
    expected = _expected_degrees(forecast) - before
    hidden = outcome.unobserved
    expected -= node_sums(hidden, series.n_nodes, forecast.probability_by_code(hidden))
    degree = node_sums(outcome.edges, series.n_nodes) - before
    chances = forecast.probability_by_code(outcome.edges)
    return Surprise(
        _totals(forecast, outcome, chances, len(held)),
        _nodes(degree, expected, top),
        _edges(forecast, outcome, chances, expected, top),
    )


def _totals(
    forecast: LinkForecast, outcome: Outcome, chances: Floats, held: int
) -> dict[str, Total]:
    series = forecast.series
    # The last entry stands for all the unlisted pairs.
    p = np.r_[forecast.probabilities, forecast.background]
    hidden, listed = outcome.unobserved, ~contains(outcome.unobserved, forecast.pairs)
    copies = np.r_[listed, series.count_pairs(series.n_nodes) - listed.sum() - len(hidden)]
    linked = np.r_[contains(outcome.edges, forecast.pairs), 0]
    linked[-1] = len(outcome.edges) - linked.sum()
    if_present, if_absent, variances = nats(p), nats(1 - p), copies * p * (1 - p)

    intervals = forecast.intervals() if isinstance(forecast, HasIntervals) else None
    edges = (copies * p).sum()
    if intervals is not None:
        edges = intervals.at["edges", "mean"] - forecast.probability_by_code(hidden).sum()
    totals = {
        "edges": Total(len(outcome.actual.pairs) - held, edges - held, variances.sum()),
        "log_loss": Total(
            nats(chances).sum() + ((copies - linked) * if_absent).sum(),
            (copies * (p * if_present + (1 - p) * if_absent)).sum(),
            (variances * (if_present - if_absent) ** 2).sum(),
        ),
    }
    if isinstance(forecast, HasWeights) and outcome.last.weights is not None:
        so_far = outcome.last.weights.sum() if series.cumulative else 0.0
        weight = expected_weight(forecast, outcome, intervals) - so_far
        typical = float(np.abs(series.records.weights).mean()) or 1.0  # type: ignore[arg-type]
        actual = outcome.totals["total_weight"] - so_far
        totals["weight"] = Total(actual, weight, typical**2 * variances.sum(), typical)
    return totals


def _expected_degrees(forecast: LinkForecast) -> Floats:
    series = forecast.series
    partners: Ints | int = (series.n_nodes - 1) * (2 if series.directed else 1)
    if series.sides is not None:
        partners = np.bincount(series.sides, minlength=2)[1 - series.sides]
    extra = node_sums(forecast.pairs, series.n_nodes, forecast.probabilities - forecast.background)
    return extra + partners * forecast.background


def _nodes(degree: Floats, expected: Floats, top: int) -> Columns:
    expected = np.maximum(expected, LEAST_PROBABILITY)
    deviance = 2 * (xlogy(degree, degree / expected) - degree + expected)
    codes = largest(deviance, top)
    return {
        "code": codes,
        "surprise": np.sqrt(deviance[codes]),
        "degree": degree[codes].astype(np.int64),
        "expected_degree": expected[codes],
    }


def _edges(
    forecast: LinkForecast, outcome: Outcome, chances: Floats, activity: Floats, top: int
) -> Columns:
    edges = outcome.edges
    # Unlisted pairs tie; of those, a link between quiet nodes is the odder.
    source, target = unpack(edges)
    came = np.lexsort((activity[source] * activity[target], chances))[:top]
    came = came[chances[came] < 1]
    absent = ~contains(union(edges, outcome.unobserved), forecast.pairs)
    went = largest(forecast.probabilities * absent, top)
    probability = np.r_[chances[came], forecast.probabilities[went]]
    present = np.arange(len(probability)) < len(came)
    return {
        "pair": np.r_[edges[came], forecast.pairs[went]],
        "surprise": nats(np.where(present, probability, 1 - probability)),
        "present": present,
        "probability": probability,
    }
