"""Penalised logistic regression by Newton's method, for fits that must take milliseconds."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Mask

_MAX_STEPS = 30
_TOLERANCE = 1e-3


def expit(log_odds: Floats) -> Floats:
    """Turn log odds into probabilities."""
    return 1 / (1 + np.exp(-np.clip(log_odds, -35, 35)))


def logit(probability: Floats | float) -> Floats:
    """Turn probabilities into finite log odds."""
    inside = np.clip(probability, 1e-15, 1 - 1e-15)
    return np.log(inside) - np.log1p(-inside)


@dataclass(frozen=True, eq=False)
class Logistic:
    """A fitted regression: the intercept first, then a slope for each feature."""

    params: Floats
    bse: Floats

    def log_odds(self, features: Floats) -> Floats:
        """Return the linear predictor of features shaped (features, cases)."""
        return self.params[0] + np.einsum("f,fc->c", self.params[1:], features)

    def predict(self, features: Floats) -> Floats:
        """Return the probability of each case."""
        return expit(self.log_odds(features))


def fit_logistic(
    features: Floats,
    outcome: Mask,
    weights: Floats | None = None,
    ridge: float = 1.0,
    least_spread: float = 0.0,
) -> Logistic:
    """Regress an outcome on features shaped (features, cases).

    Slopes of standardised features have a normal prior of precision `ridge`, and the intercept a
    weak one, so separated or constant outcomes give finite estimates. `weights` are inverse
    sampling rates, and the standard errors are sandwich estimates that allow for them. A feature is
    never scaled by less than `least_spread`, lest one that barely varies get a steep slope.
    """
    k, n = features.shape
    if n == 0:
        return Logistic(np.zeros(k + 1), np.full(k + 1, np.nan))
    weights = np.ones(n) if weights is None else weights
    centre = features.mean(axis=1)
    design = np.ones((k + 1, n))
    np.subtract(features, centre[:, None], out=design[1:])
    spread = np.sqrt(np.einsum("fc,fc->f", design[1:], design[1:]) / n)
    spread = np.where(spread < 1e-9, np.inf, np.maximum(spread, least_spread))
    design[1:] /= spread[:, None]
    precision = np.r_[ridge / 100, np.full(k, ridge)]
    prior = np.r_[logit((weights @ outcome + 0.5) / (weights.sum() + 1)), np.zeros(k)]

    def loss(beta: Floats) -> tuple[float, Floats]:
        fitted = expit(beta @ design)
        likelihood = weights @ np.log(np.where(outcome, fitted, 1 - fitted))
        return precision @ (beta - prior) ** 2 / 2 - likelihood, fitted

    beta = prior
    value, fitted = loss(beta)
    for _ in range(_MAX_STEPS):
        gradient = design @ (weights * (outcome - fitted)) - precision * (beta - prior)
        scaled = design * np.sqrt(weights * fitted * (1 - fitted))
        information = scaled @ scaled.T + np.diag(precision)
        step = np.linalg.solve(information, gradient)
        if gradient @ step < _TOLERANCE:
            beta = beta + step
            break
        while (trial := loss(beta + step))[0] > value:
            step /= 2
        beta = beta + step
        value, fitted = trial

    to_original = np.diag(np.r_[1, 1 / spread])
    to_original[0, 1:] = -centre / spread
    bread = to_original @ np.linalg.inv(information)
    scores = design * (weights * (outcome - fitted))
    variance = np.einsum("ij,jk,ik->i", bread, scores @ scores.T + np.diag(precision), bread)
    return Logistic(to_original @ beta, np.sqrt(variance))
