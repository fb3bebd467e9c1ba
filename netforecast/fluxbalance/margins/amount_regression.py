"""A location-scale regression of log amounts, whose errors keep their empirical shape."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from netforecast.arrays import Floats, Ints
from netforecast.timeseries.outcomes import OUTCOMES

_SIZE_POWER = 0.6
_PRIOR_CASES, _LEAST_PENALTY = 40, 1e-3
_ITERATIONS, _HUBER = 6, 0.03
_SCORING_STEPS, _LARGEST_LOG_RATIO = 2, 2.0
_BAND_CUTS = np.array([0.15, 0.3, 0.45, 0.6, 0.75, 0.9])
_REACH = 2
_LARGE_BANDS, _FEWEST_IN_A_BAND = 2, 60
_LEVELS = (np.arange(OUTCOMES) + 0.5) / OUTCOMES
_SCALES = np.geomspace(0.01, 5, 60)


@dataclass(frozen=True, eq=False)
class AmountRegression:
    """log amount = start + x'location + scale(x) e, where e has a distribution for each band.

    Attributes
    ----------
    location, log_scale : coefficients, the intercept's last.
    shared : the scale of the error that all amounts share, which adds to each one's own.
    cuts : what parts the bands, by the centre plus two scales, so that heavy tails lie together.
    errors : the rising outcomes of e in each band.
    limits : the least and the greatest error of each band, in logs, which no outcome exceeds.
    """

    location: Floats
    log_scale: Floats
    scale_range: Floats
    shared: float
    cuts: Floats
    errors: Floats
    limits: Floats

    @classmethod
    def fit(
        cls, features: Floats, start: Floats, logs: Floats, weights: Floats, shocks: Floats
    ) -> "AmountRegression":
        """Fit to features shaped (features, cases). `shocks` are past errors of the common index.

        The location is a ridge median regression in which large amounts count for more.
        """
        importance = weights * np.exp(_SIZE_POWER * (start - start.max()))
        location = _Ridge(features, importance).median(logs - start)
        centre = start + _linear(location, features)
        residuals = logs - centre
        log_scale = _Ridge(features, np.ones(len(logs))).log_mean(np.abs(residuals))
        fitted, shared = _linear(log_scale, features), float(np.abs(shocks).mean())
        residuals = residuals + np.resize(np.r_[shocks, -shocks], len(logs))
        scale = np.hypot(np.exp(fitted), shared)
        standard, reach = residuals / scale, centre + _REACH * scale

        cuts = np.quantile(reach, _BAND_CUTS)
        bands, errors, limits = np.searchsorted(cuts, reach), [], []
        for band in range(len(cuts) + 1):
            # A band with few cases borrows them all.
            rows = (bands == band) | ((bands == band).sum() < _FEWEST_IN_A_BAND)
            own = np.quantile(standard[rows], _LEVELS, weights=weights[rows], method="inverted_cdf")
            errors.append(own - np.median(own) * (band > len(cuts) - _LARGE_BANDS))
            limits.append([min(residuals[rows].min(), 0), max(residuals[rows].max(), 0)])
        scale_range = np.quantile(fitted, [0.001, 0.999])
        return cls(
            location, log_scale, scale_range, shared, cuts, np.array(errors), np.array(limits)
        )

    def predict(self, features: Floats, start: Floats) -> tuple[Floats, Floats, Ints]:
        """Return each log amount's centre, its scale and its band."""
        centre = start + _linear(self.location, features)
        own = np.exp(_linear(self.log_scale, features).clip(*self.scale_range))
        scale = np.hypot(own, self.shared)
        return centre, scale, np.searchsorted(self.cuts, centre + _REACH * scale)

    def log_moment(self, power: int, scale: Floats, bands: Ints) -> Floats:
        """Return log E exp(power x error), which is Duan's smearing factor for a power of 1."""
        moments = np.empty(len(scale))
        for band in np.unique(bands):
            errors = np.outer(_SCALES, self.errors[band]).clip(*self.limits[band])
            known = logsumexp(power * errors, axis=1) - np.log(OUTCOMES)
            moments[bands == band] = np.interp(
                scale[bands == band], np.r_[0, _SCALES], np.r_[0, known]
            )
        return moments


def _linear(params: Floats, features: Floats) -> Floats:
    return np.einsum("f,fc->c", params[:-1], features) + params[-1]


class _Ridge:
    """Ridge regressions on features that are standardised once, under the cases' weights."""

    def __init__(self, features: Floats, weights: Floats) -> None:
        self._weights = weights = (weights / weights.sum()).astype(np.float32)
        self._means = features @ weights
        self._design = design = np.ones((len(features) + 1, len(weights)), np.float32)
        np.subtract(features, self._means[:, None], out=design[:-1])
        self._spreads = np.sqrt(np.einsum("fc,fc,c->f", design, design, weights)) + 1e-3
        design /= self._spreads[:, None]
        penalty = _LEAST_PENALTY + _PRIOR_CASES * weights @ weights
        self._penalty = np.r_[np.full(len(features), penalty), 0]

    def median(self, values: Floats) -> Floats:
        """Fit by least squares, and then reweight towards the least absolute error."""
        params, residuals, working = np.zeros(len(self._design)), values, self._weights
        for _ in range(_ITERATIONS):
            params = self._step(params, self._gram(working), working * residuals)
            residuals = values - self._fitted(params)
            working = self._weights / np.abs(residuals).clip(_HUBER)
            working /= working.sum()
        return self._unstandardised(params)

    def log_mean(self, sizes: Floats) -> Floats:
        """Fit the log of the mean size, by Fisher scoring of a gamma regression."""
        logs, gram = np.log(sizes + 0.03 * sizes.mean() + 1e-4), self._gram(self._weights)
        params = self._step(np.zeros(len(gram)), gram, self._weights * (logs + 0.3))
        for _ in range(_SCORING_STEPS):
            ratios = np.exp(np.minimum(logs - self._fitted(params), _LARGEST_LOG_RATIO))
            params = self._step(params, gram, self._weights * (ratios - 1))
        return self._unstandardised(params)

    def _gram(self, weights: Floats) -> Floats:
        rooted = self._design * np.sqrt(weights, dtype=np.float32)
        return rooted @ rooted.T + np.diag(self._penalty)

    def _step(self, params: Floats, gram: Floats, weighted_residuals: Floats) -> Floats:
        """Take a Newton step, which also mends what single precision lost in the one before."""
        gradient = self._design @ weighted_residuals.astype(np.float32) - self._penalty * params
        return params + np.linalg.solve(gram, gradient)

    def _fitted(self, params: Floats) -> Floats:
        return params.astype(np.float32) @ self._design

    def _unstandardised(self, params: Floats) -> Floats:
        params = params / self._spreads
        return np.r_[params[:-1], params[-1] - params[:-1] @ self._means]
