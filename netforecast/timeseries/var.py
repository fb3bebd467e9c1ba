"""Vector autoregressions of many short series, each shrunk towards the fit that pools them all.

The model is z[t] = c + A[1] z[t-1] + ... + A[p] z[t-p] + e[t]. Coefficients are laid out as in
statsmodels: a column for each equation, and rows for the constant, then each lag's variables.
"""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Ints, Mask
from netforecast.kernels import kernel
from netforecast.threads import run_chunks

_CHUNK = 2048
_COLLINEAR = 1e-10
_EXPLODED = 1e6


@dataclass(frozen=True, eq=False)
class Panel:
    """Series that share their periods and their variables.

    Attributes
    ----------
    values : shaped (series, periods, variables).
    starts : each series' first period to be explained. Earlier periods serve only as lags.
    missing : the periods that were not observed, if any. No fit reads their values.
    """

    values: Floats
    starts: Ints
    missing: Mask | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Ints) -> "Panel":
        return Panel(self.values[rows], self.starts[rows], self.missing)

    def explained(self, lags: int) -> Mask:
        """Tell which periods were observed, together with so many before them."""
        periods = np.arange(self.values.shape[1])
        gaps = np.where(False if self.missing is None else self.missing, periods, -1)
        return periods - np.maximum.accumulate(gaps) > lags

    def moments(self, lags: int, pooled: bool = False) -> Floats:
        """Sum w w' over the periods, where w = (1, z[t-1], ..., z[t-lags], z[t]).

        The result has a matrix for each series or, if `pooled`, their one sum.
        """
        size = 1 + (lags + 1) * self.values.shape[2]
        sums = np.zeros((1 if pooled else len(self), size, size))
        values = np.ascontiguousarray(self.values, np.float64)
        starts = np.maximum(self.starts, lags, dtype=np.int64)
        _add_moments(values, starts, self.explained(lags), lags, np.ones(size), sums)
        return sums[0] if pooled else sums

    def pooled_moments(self, lags: int) -> Floats:
        """Sum the moments of all series, a chunk at a time."""
        starts = range(0, max(len(self), 1), _CHUNK)
        return np.sum([self[i : i + _CHUNK].moments(lags, pooled=True) for i in starts], axis=0)


@dataclass(frozen=True, eq=False)
class Var:
    """The least-squares fit to all series of a panel at once.

    Attributes
    ----------
    moments : the panel's pooled moments.
    params : the coefficients. Where regressors are collinear, the smallest that fit.
    residual_cov : the covariance of the residuals, by maximum likelihood.

    Examples
    --------
    >>> halving = 8 * 0.5 ** np.arange(5.0).reshape(1, 5, 1)
    >>> panel = Panel(halving, starts=np.zeros(1, int))
    >>> Var.fit(panel, lags=1).forecast(panel, h=1, shrinkage=0).round(3)
    array([[0.25]])
    """

    moments: Floats
    params: Floats
    residual_cov: Floats

    @classmethod
    def fit(cls, panel: Panel, lags: int) -> "Var":
        """Fit one model of this order to every series."""
        return cls.solve(panel.pooled_moments(lags), panel.values.shape[2])

    @classmethod
    def solve(cls, moments: Floats, k: int) -> "Var":
        """Fit k variables from their pooled moments."""
        params = _inverse(moments[:-k, :-k]) @ moments[:-k, -k:]
        squares = moments[-k:, -k:] - moments[-k:, :-k] @ params
        return cls(moments, params, squares / max(moments[0, 0], 1))

    @property
    def lags(self) -> int:
        """The order p."""
        return (len(self.params) - 1) // self.params.shape[1]

    @property
    def nobs(self) -> int:
        """The number of periods explained, over all series."""
        return int(self.moments[0, 0])

    def own_params(self, panel: Panel, shrinkage: float) -> Floats:
        """Return each series' coefficients, (D'D + shrinkage I)^-1 (D'Y + shrinkage params).

        Without shrinkage, a coefficient that a series cannot determine keeps its pooled value.
        """
        moments = panel.moments(self.lags)
        changes = self._normal_residuals(moments)
        _solve_in_place(moments, float(shrinkage), changes)
        return self.params + changes

    def forecast(self, panel: Panel, h: int, shrinkage: float) -> Floats:
        """Forecast each series h periods ahead with its own coefficients: (series, variables)."""
        result = np.empty((len(panel), self.params.shape[1]))

        def fill(rows: slice) -> None:
            part = panel[rows]
            result[rows] = extend(part.values, self.own_params(part, shrinkage), h)[:, -1]

        run_chunks(fill, len(panel), _CHUNK, "Forecasting pairs")
        return result

    @property
    def params_cov(self) -> Floats:
        """The classical covariance of `params.ravel()`."""
        k = self.params.shape[1]
        variances = self.residual_cov * self.nobs / max(self.nobs - len(self.params), 1)
        return np.kron(_inverse(self.moments[:-k, :-k]), variances)

    def impulse_responses(self, steps: int, params: Floats | None = None) -> Floats:
        """Follow a unit rise in each variable for 0 to `steps` periods: (step, effect, cause)."""
        k = self.params.shape[1]
        slopes = (self.params if params is None else params).copy()
        slopes[0] = 0
        impulses = np.zeros((k, self.lags, k))
        impulses[:, -1] = np.eye(k)
        paths = extend(impulses, np.broadcast_to(slopes, (k, *slopes.shape)), steps)
        return np.concatenate([np.eye(k)[None], paths.transpose(1, 2, 0)])

    def _normal_residuals(self, moments: Floats) -> Floats:
        """Return D'(Y - D params) for each series."""
        k = self.params.shape[1]
        products = moments.reshape(-1, moments.shape[2]) @ np.vstack([-self.params, np.eye(k)])
        return np.ascontiguousarray(products.reshape(len(moments), len(self.moments), k)[:, :-k])


def schwarz_criteria(panel: Panel, most: int) -> Floats:
    """Return the pooled fit's BIC for 1 to `most` lags, all explaining the same periods."""
    k = panel.values.shape[2]
    moments = panel.pooled_moments(most)
    nobs = max(moments[0, 0], 1)
    criteria = np.empty(most)
    for lags in range(1, most + 1):
        kept = np.r_[: 1 + k * lags, -k:0]
        fit = Var.solve(moments[np.ix_(kept, kept)], k)
        # A variable that is explained exactly favours no order.
        variances = np.maximum(np.linalg.eigvalsh(fit.residual_cov), _COLLINEAR)
        criteria[lags - 1] = np.log(variances).sum() + fit.params.size * np.log(nobs) / nobs
    return criteria


def extend(values: Floats, params: Floats, steps: int) -> Floats:
    """Continue each series by its own coefficients: (series, steps, variables)."""
    count, size, k = params.shape
    recent = values[:, ::-1][:, : (size - 1) // k].reshape(count, size - 1)
    paths = np.empty((count, steps, k))
    for step in range(steps):
        following = params[:, 0] + (recent[:, None] @ params[:, 1:])[:, 0]
        paths[:, step] = np.clip(following, -_EXPLODED, _EXPLODED)
        recent = np.concatenate([paths[:, step], recent[:, :-k]], axis=1)
    return paths


def _inverse(symmetric: Floats) -> Floats:
    return np.linalg.pinv(symmetric, rtol=_COLLINEAR, hermitian=True)


@kernel()
def _add_moments(
    values: Floats, starts: Ints, explained: Mask, lags: int, row: Floats, sums: Floats
) -> None:
    k, size = values.shape[2], len(row)
    for series in range(len(values)):
        own, total = values[series], sums[series % len(sums)]
        last_nonzero = -1
        for t in range(starts[series] - lags, len(own)):
            for j in range(k):
                if own[t, j] != 0.0:
                    last_nonzero = t
            if t < starts[series] or not explained[t]:
                continue
            if last_nonzero < t - lags:  # Most pairs are silent most of the time.
                total[0, 0] += 1.0
                continue
            for j in range(k):
                row[size - k + j] = own[t, j]
                for lag in range(lags):
                    row[1 + lag * k + j] = own[t - 1 - lag, j]
            for i in range(size):
                factor = row[i]
                if factor != 0.0:
                    for j in range(size):
                        total[i, j] += factor * row[j]


@kernel()
def _solve_in_place(matrices: Floats, ridge: float, right: Floats) -> None:
    """Solve (leading block + ridge I) x = right by elimination, with 0 for a dependent unknown."""
    size, k = right.shape[1], right.shape[2]
    for s in range(len(right)):
        least = 0.0
        for i in range(size):
            least = max(least, _COLLINEAR * matrices[s, i, i])
            matrices[s, i, i] += ridge
        for i in range(size):
            pivot = matrices[s, i, i]
            matrices[s, i, i] = 1 / pivot if pivot > least else 0.0
            for below in range(i + 1, size):
                factor = matrices[s, i, below] * matrices[s, i, i]
                if factor != 0.0:
                    for j in range(below, size):
                        matrices[s, below, j] -= factor * matrices[s, i, j]
                    for j in range(k):
                        right[s, below, j] -= factor * right[s, i, j]
        for i in range(size - 1, -1, -1):
            for j in range(k):
                total = right[s, i, j]
                for later in range(i + 1, size):
                    total -= matrices[s, i, later] * right[s, later, j]
                right[s, i, j] = total * matrices[s, i, i]
