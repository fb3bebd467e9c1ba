"""Scores of probabilities and intervals, for which no one has to list every pair."""

import numpy as np

from netforecast.arrays import Floats

BIN_EDGES = np.r_[0, 0.0001, 0.001, 0.003, 0.01, 0.03, np.arange(1, 11) / 10]
"""The bins of a calibration table. Most pairs are unlikely, so the low bins are narrow."""
LEAST_PROBABILITY = 1e-12


class Tally:
    """How the cases that happened rank among those that did not, which are added in batches.

    The memory grows with the positives alone, and a block of tied negatives costs as one does.

    Parameters
    ----------
    positives : the probabilities that were given to the cases that happened.

    Examples
    --------
    >>> tally = Tally(np.array([0.9, 0.1]))
    >>> tally.add_negatives(np.array([0.5]))
    >>> tally.add_negatives(np.array([0.1]), copies=3)
    >>> tally.auc, tally.average_precision
    (0.6875, 0.666...)
    """

    def __init__(self, positives: Floats) -> None:
        self._positives = np.sort(positives)
        self._negatives = 0.0
        self._negatives_below = np.zeros(len(positives))
        self._negatives_up_to = np.zeros(len(positives))
        self._squared_error = float(np.square(1 - self._positives).sum())
        self._nats = float(nats(self._positives).sum())
        cases, expected = _binned(self._positives, np.ones(len(positives)))
        self.bins = np.array([cases, expected, cases])
        """The cases, the sum of their probabilities, and the positives, in each bin."""

    def add_negatives(self, probabilities: Floats, copies: Floats | float = 1) -> None:
        """Count cases that did not happen, each as so many copies."""
        order = np.argsort(probabilities)
        rising, weights = probabilities[order], np.broadcast_to(copies, len(order))[order]
        running = np.append(0.0, np.cumsum(weights))
        self._negatives += running[-1]
        self._negatives_below += running[np.searchsorted(rising, self._positives, "left")]
        self._negatives_up_to += running[np.searchsorted(rising, self._positives, "right")]
        self._squared_error += float((weights * np.square(rising)).sum())
        self._nats += float((weights * nats(1 - rising)).sum())
        self.bins[:2] += _binned(rising, weights)

    @property
    def auc(self) -> float:
        """The chance that a positive outranks a negative, a tie counting as half."""
        beaten = (self._negatives_below + self._negatives_up_to).sum() / 2
        return ratio(beaten, len(self._positives) * self._negatives)

    @property
    def average_precision(self) -> float:
        """The mean, over the positives, of the precision among the cases at least as likely."""
        found = len(self._positives) - np.searchsorted(self._positives, self._positives)
        return mean(found / (found + self._negatives - self._negatives_below))

    @property
    def brier(self) -> float:
        """The mean squared difference between probability and outcome."""
        return ratio(self._squared_error, len(self._positives) + self._negatives)

    @property
    def log_loss(self) -> float:
        """The mean of minus the natural log of the probability given to what happened."""
        return ratio(self._nats, len(self._positives) + self._negatives)


def interval_score(lower: float, upper: float, actual: float, level: float) -> float:
    """Return the width plus 2 / (1 - level) times any miss (Gneiting and Raftery 2007)."""
    return upper - lower + 2 / (1 - level) * max(lower - actual, actual - upper, 0.0)


def relative_error(forecast: float, actual: float) -> float:
    """Return abs(forecast / actual - 1), or NaN where the actual value is zero."""
    return abs(ratio(forecast, actual) - 1)


def ratio(part: float, whole: float) -> float:
    """Divide, giving NaN where the whole is zero."""
    return float(part / whole) if whole else np.nan


def mean(values: Floats) -> float:
    """Average, giving NaN where there are no values."""
    return ratio(values.sum(), len(values))


def nats(probability: Floats | float) -> Floats:
    """Return minus the log of the probability of what happened, with a floor under it."""
    return -np.log(np.maximum(probability, LEAST_PROBABILITY))


def _binned(rising: Floats, weights: Floats) -> Floats:
    cuts = np.append(np.searchsorted(rising, BIN_EDGES[:-1]), len(rising))
    sums = (np.append(0.0, np.cumsum(values)) for values in (weights, weights * rising))
    return np.array([np.diff(running[cuts]) for running in sums])
