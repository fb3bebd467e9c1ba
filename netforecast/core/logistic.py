"""Penalised logistic regression by Newton's method, for fits that must take milliseconds."""

from dataclasses import dataclass, field

import numpy as np

from netforecast.arrays import Floats, Mask

_MOST_STEPS = 30
_TOLERANCE = 0.1


def expit(log_odds: Floats) -> Floats:
    """Turn log odds into probabilities."""
    return 1 / (1 + np.exp(-np.minimum(np.maximum(log_odds, -35), 35)))


def logit(probability: Floats | float) -> Floats:
    """Turn probabilities into finite log odds."""
    inside = np.minimum(np.maximum(probability, 1e-15), 1 - 1e-15)
    return np.log(inside) - np.log1p(-inside)


@dataclass(frozen=True, eq=False)
class Logistic:
    """A fitted regression: the intercept first, then a slope for each feature.

    Attributes
    ----------
    left_out : each case's log odds had it been left out of the fit, after one Newton step.
    """

    params: Floats
    left_out: Floats = field(default_factory=lambda: np.zeros(0))

    def log_odds(self, features: Floats) -> Floats:
        """Return the linear predictor of features shaped (features, cases)."""
        return self.params[0] + np.einsum("f,fc->c", self.params[1:], features)

    def predict(self, features: Floats) -> Floats:
        """Return the probability of each case."""
        return expit(self.log_odds(features))


def fit_logistic(
    features: Floats,
    outcome: Mask | Floats,
    weights: Floats | None = None,
    ridge: float = 1.0,
    least_spread: float = 0.0,
    offset: Floats | None = None,
    leave_out: bool = False,
) -> Logistic:
    """Regress an outcome on features shaped (features, cases), in the features' precision.

    Slopes of standardised features have a normal prior of precision `ridge`, and the intercept a
    weak one, so separated or constant outcomes give finite estimates. `weights` are inverse
    sampling rates, and an outcome may be a probability. A feature is never scaled by less than
    `least_spread`, lest one that barely varies get a steep slope. An `offset` is added to the log
    odds, and must be added to predictions too. `leave_out` asks for `left_out`.

    The fit is for prediction. Coefficients that are reported come from `core.glm`.
    """
    k, n = features.shape
    if n == 0:
        return Logistic(np.zeros(k + 1))
    weights = np.ones(n) if weights is None else weights
    real = np.result_type(features, np.float32).type
    centre = features.mean(axis=1, dtype=float).astype(real)
    design = np.empty((k + 1, n), real)
    design[0] = 1
    np.subtract(features, centre[:, None], out=design[1:])
    spread = np.sqrt(np.einsum("fc,fc->f", design[1:], design[1:]) / n)
    spread = np.where(spread < 1e-9, np.inf, np.maximum(spread, least_spread))
    design[1:] *= (1 / spread).astype(real)[:, None]
    precision, prior = np.full(k + 1, float(ridge)), np.zeros(k + 1)
    precision[0] = min(ridge, 1) / 100
    events, others = weights * outcome, weights - weights * outcome
    if offset is None:
        prior[0] = logit((events.sum() + 0.5) / (weights.sum() + 1))

    def loss(beta: Floats) -> tuple[float, Floats, Floats]:
        log_odds = np.einsum("f,fc->c", beta.astype(real), design).astype(float)
        if offset is not None:
            log_odds += offset
        fitted = expit(log_odds)
        likelihood = (events * np.log(fitted) + others * np.log(1 - fitted)).sum()
        return precision @ (beta - prior) ** 2 / 2 - likelihood, log_odds, fitted

    beta, penalty, scaled = prior, np.diag(precision), np.empty_like(design)
    value, log_odds, fitted = loss(beta)
    for _ in range(_MOST_STEPS):
        expected = weights * fitted
        residuals, variances = (events - expected).astype(real), expected * (1 - fitted)
        gradient = np.einsum("fc,c->f", design, residuals) - precision * (beta - prior)
        np.multiply(design, np.sqrt(variances, dtype=real), out=scaled)
        information = scaled @ scaled.T + penalty
        step = np.linalg.solve(information, gradient)
        while (trial := loss(beta + step))[0] > value + _TOLERANCE:
            step /= 2
        beta = beta + step
        value, log_odds, fitted = trial
        if gradient @ step < _TOLERANCE:
            break

    slopes = beta[1:] / spread
    params = np.concatenate([[beta[0] - slopes @ centre], slopes])
    if not leave_out:
        return Logistic(params)
    np.matmul(np.linalg.inv(information).astype(real), design, out=scaled)
    reach, residuals = np.einsum("fc,fc->c", scaled, design), events - weights * fitted
    return Logistic(params, log_odds - reach * residuals / np.maximum(1 - reach * variances, 1e-3))
