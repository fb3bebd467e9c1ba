"""The regression that the link learner fits to each kind of pair, and its calibration curve."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Mask
from netforecast.core.logistic import Logistic, expit, fit_logistic

_RIDGE = 60.0
_FEW_EVENTS = 30
_LEAST_SPREAD = 0.25
_KNOTS = np.array([0.15, 0.5, 0.85])
_CURVE_RIDGE = 30.0
_LEAST_SLOPE = 0.2
_FEW_MISTAKES, _MOST_FITS = 0.2, 3


@dataclass(frozen=True, eq=False)
class Curve:
    """A rising, piecewise linear map from log odds to log odds."""

    knots: Floats
    intercept: float
    slopes: Floats

    @classmethod
    def fit(cls, log_odds: Floats, linked: Mask, weights: Floats) -> "Curve":
        """Fit the curve to log odds that did not see their own outcomes, starting from a line."""
        rising = np.sort(log_odds[linked] if linked.any() else log_odds)
        knots = rising[(_KNOTS * len(rising)).astype(int)]
        pieces = _pieces(log_odds, knots)
        bends = fit_logistic(pieces, linked, weights, _CURVE_RIDGE, 1.0, log_odds)
        slopes = np.maximum(1 + bends.params[1:], _LEAST_SLOPE)
        return cls(knots, bends.params[0] + knots[0], slopes)

    def __call__(self, log_odds: Floats) -> Floats:
        return self.intercept + np.einsum("k,kc->c", self.slopes, _pieces(log_odds, self.knots))


def _pieces(values: Floats, knots: Floats) -> Floats:
    """Split each value's distance from the first knot among the stretches between knots."""
    edges = np.array([-np.inf, *knots, np.inf])[:, None]
    return np.minimum(np.maximum(values, edges[:-1]), edges[1:]) - np.maximum(edges[:-1], knots[0])


@dataclass(frozen=True, eq=False)
class LinkRegression:
    """A ridge logistic regression that does not extrapolate, and is calibrated out of sample.

    Attributes
    ----------
    lowest, highest : the range of each feature in training, within which it is then held.
    """

    logistic: Logistic
    lowest: Floats
    highest: Floats
    curve: Curve

    @classmethod
    def fit(cls, features: Floats, linked: Mask, weights: Floats) -> "LinkRegression":
        """Fit features shaped (features, cases); a weight is the pairs that a case stands for."""
        events = min(weights[linked].sum(), weights[~linked].sum())
        # Features overlap and periods differ, so shrinking pays; but a few cases must count.
        ridge = _RIDGE * min((events + 1) / _FEW_EVENTS, 1)
        for _ in range(_MOST_FITS):
            logistic = fit_logistic(features, linked, weights, ridge, _LEAST_SPREAD, leave_out=True)
            # Where even cases left out are all but never mistaken, there is no noise to shrink.
            if weights[(logistic.left_out > 0) != linked].sum() >= _FEW_MISTAKES * events:
                break
            ridge /= 10
        curve = Curve.fit(logistic.left_out, linked, weights)
        return cls(logistic, features.min(1, keepdims=True), features.max(1, keepdims=True), curve)

    def predict(self, features: Floats) -> Floats:
        """Return the probability of each case."""
        within = np.clip(features, self.lowest, self.highest)
        return expit(self.curve(self.logistic.log_odds(within)))
