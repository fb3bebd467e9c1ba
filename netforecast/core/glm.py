"""Logistic and Poisson regressions on pairs, solved exactly, for coefficients that are reported."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.core.covariance import Covariance, clustered, dyadic, sandwich
from netforecast.data.keys import unpack
from netforecast.errors import SolverError

_MOST_STEPS = 100
_CONVERGED, _NEARLY_CONVERGED = 1e-9, 1e-4  # Twice the log likelihood that a step may yet gain.
_RUNNING_AWAY = 0.2
_COLLINEAR = 1e-11


@dataclass(frozen=True, eq=False)
class Sample:
    """The cases of a regression.

    Attributes
    ----------
    design : shaped (terms, cases).
    weights : how many cases each stands for.
    pairs, periods : whom and when each case concerns, by which errors are clustered.
    """

    design: Floats
    outcome: Floats
    weights: Floats
    pairs: Pairs
    periods: Ints

    def select(self, rows: Mask) -> "Sample":
        """Keep some cases."""
        return Sample(*(values[..., rows] for values in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Glm:
    """A fitted regression.

    Attributes
    ----------
    sample : the cases that bear on the estimates: all but those that are predicted perfectly.
    slopes : finite coefficients, by which to predict.
    basis : the terms that are no combination of earlier ones on the sample.
    separating : the terms whose estimates are infinite.
    linear : the linear predictor of each case.
    """

    sample: Sample
    poisson: bool
    ridge: Floats
    slopes: Floats
    basis: Mask
    separating: Mask
    linear: Floats

    @property
    def params(self) -> Floats:
        """The estimates; NaN for a term that has none, or no finite one."""
        return np.where(self.basis & ~self.separating, self.slopes, np.nan)

    def predict(self, design: Floats) -> Floats:
        """Return the probability, or the expected amount, of each case."""
        return _mean_and_variance(self.slopes @ design, self.poisson)[0]

    def covariance(self, cov_type: str, by_period: Mask) -> Covariance:
        """Estimate the covariance in one of the ways of `COV_TYPES`.

        Terms marked `by_period` vary only between periods, whose shocks strike all pairs alike.
        By default, their errors are clustered by period too.
        """
        sample, k = self.sample, len(self.basis)
        if not self.basis.any():
            return Covariance(np.zeros((k, k)))
        design, weights = np.ascontiguousarray(sample.design[self.basis].T), sample.weights
        mean, variance = _mean_and_variance(self.linear, self.poisson)
        root = design * np.sqrt(weights * variance)[:, None]
        bread = np.linalg.inv(root.T @ root + np.diag(self.ridge[self.basis]))
        scores = np.multiply(design, (weights * (sample.outcome - mean))[:, None], out=design)
        if cov_type == "nonrobust":
            sampling = sandwich(bread, scores * np.sqrt((1 - 1 / weights).clip(0))[:, None])
            covariance = Covariance(bread + sampling.estimate)
        elif cov_type == "HC0":
            covariance = sandwich(bread, scores)
        else:
            corrected = root if cov_type == "cluster" else None
            covariance = dyadic(bread, scores, *unpack(sample.pairs), corrected)
            if corrected is not None and by_period[self.basis].any():
                periods = clustered(bread, scores, sample.periods, root)
                covariance = covariance.widened(periods, by_period[self.basis])
        known = ~self.separating
        if cov_type in ("cluster", "CR0"):
            known &= ~_of_one_node(sample)
        return covariance.of(np.diag(known.astype(float))[:, self.basis])


def fit_glm(sample: Sample, poisson: bool = False, ridge: Floats | None = None) -> Glm:
    """Maximise the weighted likelihood, less half of `ridge @ slopes**2`, by Newton's method.

    With `poisson` it is a pseudo-likelihood, which asks only that the log of the mean be linear.

    Examples
    --------
    >>> x, ties = np.array([[1.0] * 6, [0, 0, 0, 0, 1, 1]]), np.array([1.0, 0, 0, 0, 1, 0])
    >>> fit = fit_glm(Sample(x, ties, np.ones(6), np.arange(6), np.zeros(6, int)))
    >>> np.exp(fit.params).round(6).tolist()
    [0.333333, 3.0]
    """
    k, outcome, weights = len(sample.design), sample.outcome, sample.weights
    ridge = np.zeros(k) if ridge is None else ridge
    basis = _independent(sample.design @ sample.design.T + np.diag(ridge))[0]
    glm = Glm(sample, poisson, ridge, np.zeros(k), basis, np.zeros(k, bool), np.zeros(len(outcome)))
    if not basis.any():
        return glm
    design, penalty = sample.design if basis.all() else sample.design[basis], ridge[basis]
    unit = outcome[outcome > 0].mean() if outcome.any() else 1.0  # Amounts come in any unit.

    def newton_step(variance: Floats, gradient: Floats) -> Floats:
        root = design * np.sqrt(weights * variance)
        information = root @ root.T + np.diag(penalty)
        scale = np.sqrt(np.diag(information)).clip(1e-150)
        return np.linalg.lstsq(information / np.outer(scale, scale), gradient / scale)[0] / scale

    def loss(slopes: Floats, linear: Floats) -> float:
        cumulant = _mean_and_variance(linear, True)[0] if poisson else _softplus(linear)
        return weights @ (cumulant - outcome * linear) + penalty @ slopes**2 / 2

    # Start halfway between each outcome and their mean, where rare ties are not far off.
    guess = (outcome + (weights @ outcome + unit / 2) / (weights.sum() + 1)) / 2
    linear = np.log(guess) if poisson else logit(guess)
    variance = _mean_and_variance(linear, poisson)[1]
    slopes = newton_step(variance, design @ (weights * (variance * linear + outcome - guess)))
    value = loss(slopes, linear := slopes @ design)
    for _ in range(_MOST_STEPS):
        mean, variance = _mean_and_variance(linear, poisson)
        gradient = design @ (weights * (outcome - mean)) - penalty * slopes
        step = newton_step(variance, gradient)
        change, gain, size = step @ design, gradient @ step / unit, 1.0
        no_worse = value + 1e-9 * abs(value)
        while (trial := loss(slopes + size * step, linear + size * change)) > no_worse:
            size /= 2
        slopes, linear, value = slopes + size * step, linear + size * change, trial
        if gain < _NEARLY_CONVERGED:
            glm.slopes[basis] = slopes
            # Where the likelihood has stopped rising but cases still move, it has no maximum.
            staying = np.abs(change) < _RUNNING_AWAY
            if not staying.all() and (separated := _separated(glm, staying)):
                return separated
            if gain < _CONVERGED:
                return replace(glm, linear=linear)
    raise SolverError("The regression did not converge. Take logs of terms with extreme values.")


def moments(values: Floats, weights: Floats) -> tuple[float, float]:
    """Return the weighted mean and standard deviation of the finite values."""
    finite = np.isfinite(values)
    if not finite.any():
        return 0.0, 0.0
    values, weights = values[finite], weights[finite] / weights[finite].sum()
    mean = float(weights @ values)
    return mean, float(np.sqrt(weights @ (values - mean) ** 2)) * bool(np.ptp(values))


def varies_by_period(values: Floats, periods: Ints) -> bool:
    """Tell whether values, grouped by period, differ between periods and never within one."""
    seen = np.isfinite(values)
    changes = np.flatnonzero(np.diff(values[seen]))
    return len(changes) > 0 and bool(np.diff(periods[seen])[changes].all())


def _separated(glm: Glm, staying: Mask) -> Glm | None:
    """Refit without the cases that run away, if some combination of terms singles them out."""
    rest = glm.sample.select(staying)
    design = rest.design[glm.basis]
    separating = np.zeros(len(glm.basis), bool)
    separating[glm.basis] = _independent(design @ design.T + np.diag(glm.ridge[glm.basis]))[1]
    if not separating.any():
        return None
    refit = fit_glm(rest, glm.poisson, glm.ridge)
    separating |= refit.separating
    slopes = np.where(separating, glm.slopes, refit.slopes)
    return replace(refit, slopes=slopes, separating=separating)


def _mean_and_variance(linear: Floats, poisson: bool) -> tuple[Floats, Floats]:
    """Return the mean and the variance that go with a linear predictor."""
    mean = np.exp(np.minimum(linear, 300)) if poisson else expit(linear)
    return mean, mean if poisson else mean * (1 - mean)


def _softplus(values: Floats) -> Floats:
    # Several times faster than np.logaddexp.
    return np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))


def _independent(gram: Floats) -> tuple[Mask, Mask]:
    """Mark the columns that earlier ones do not span, and all with a part in any dependence."""
    k, scale = len(gram), np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), 1))
    swept, recipes = gram / np.outer(scale, scale), np.eye(k)
    kept = np.zeros(k, bool)
    for j in range(k):
        if swept[j, j] > _COLLINEAR:
            kept[j], shares = True, swept[j + 1 :, j] / swept[j, j]
            swept[j + 1 :] -= np.outer(shares, swept[j])
            recipes[j + 1 :] -= np.outer(shares, recipes[j])
    return kept, np.abs(recipes[~kept]).sum(axis=0) > 1e-6


def _of_one_node(sample: Sample) -> Mask:
    """Mark terms that are 0 but on one node's pairs: one cluster cannot tell their variance."""
    source, target = unpack(sample.pairs)
    marks = []
    for used in sample.design != 0:
        ends = source[used.argmax()], target[used.argmax()]
        marks.append(any(not (used & (source != end) & (target != end)).any() for end in ends))
    return np.array(marks)
