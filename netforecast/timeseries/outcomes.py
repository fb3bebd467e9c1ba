"""A predictive distribution, held as a fixed number of equally likely outcomes."""

import numpy as np
from scipy.special import stdtrit

from netforecast.arrays import Floats

OUTCOMES = 1_000
_FREEDOM = 8
_STREAMS = 8

STANDARD = stdtrit(_FREEDOM, (np.arange(OUTCOMES) + 0.5) / OUTCOMES)
"""The rising outcomes of a standardised error, Student's t with eight degrees of freedom."""

INDEPENDENT = np.random.default_rng(0).permuted(np.tile(STANDARD, (_STREAMS, 1)), axis=1)
"""The same in unrelated orders, a row for each source of error."""

_DITHER = (np.arange(OUTCOMES) * (np.sqrt(5) - 1) / 2 % 1).clip(1e-6, 1 - 1e-6)


def with_mean(outcomes: Floats, mean: float) -> Floats:
    """Scale non-negative outcomes to a mean."""
    now = outcomes.mean()
    return outcomes * (mean / now) if now > 1e-12 else np.full(OUTCOMES, float(mean))


def correlated(rising: Floats, correlation: float, stream: int) -> Floats:
    """Reorder outcomes so that their ranks have about this correlation with `STANDARD`."""
    latent = correlation * STANDARD + np.sqrt(max(1 - correlation**2, 0)) * INDEPENDENT[stream]
    outcomes = np.empty(OUTCOMES)
    outcomes[np.argsort(latent)] = rising
    return outcomes


def whole(outcomes: Floats) -> Floats:
    """Round up as often as the fractions say, which keeps the mean, and any order between rows."""
    return np.floor(outcomes + _DITHER)
