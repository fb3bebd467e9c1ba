"""From a link model's scores to probabilities."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Mask
from netforecast.core.logistic import Logistic, fit_logistic, logit

_LEAST_SLOPE = 1e-3


@dataclass(frozen=True, eq=False)
class Calibration:
    """A rising map from scores to probabilities, and the mean probability of an unlisted pair.

    Without a `curve`, the scores are probabilities already. Where `propensity` is given, by slot,
    an unlisted pair's probability is roughly in proportion to the product at its ends.
    """

    background: float
    curve: Logistic | None = None
    propensity: Floats | None = None

    def __call__(self, scores: Floats) -> Floats:
        return scores if self.curve is None else self.curve.predict(_log_scores(scores))


def background_rate(links: float, pairs: float) -> float:
    """Estimate the chance of a link from the links seen on so many unlisted pairs."""
    return (links + 0.5) / (pairs + 1) if pairs > 0 else 0.0


def calibrate(scores: Floats, linked: Mask, background: float) -> Calibration:
    """Fit Platt's curve, logit p = a + b log(score), to held-back outcomes."""
    features = _log_scores(scores)
    curve = fit_logistic(features, linked)
    if curve.params[1] < _LEAST_SLOPE:
        # The outcomes do not bear the scores out, but the model's ranking must survive.
        middle = features.mean() if len(scores) else 0.0
        rate = logit((linked.sum() + 0.5) / (len(linked) + 1))
        curve = Logistic(np.array([rate - _LEAST_SLOPE * middle, _LEAST_SLOPE]))
    return Calibration(background, curve)


def _log_scores(scores: Floats) -> Floats:
    return np.log(np.asarray(scores, np.float64) + 1e-12)[None]
