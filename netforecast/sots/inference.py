"""How similarity and occurrence drive each other, by a VAR whose slopes all pairs share."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import stdtrit

from netforecast.arrays import Floats, Pairs
from netforecast.core.coefficients import Estimates
from netforecast.core.covariance import Covariance, dyadic
from netforecast.data.keys import unpack
from netforecast.errors import check_share, check_whole
from netforecast.limits import MAX_HORIZON
from netforecast.sots.dynamics import term_names
from netforecast.sots.tracks import OCCURRENCE, SIMILARITY, VARIABLES
from netforecast.sots.within import Cases, WithinFit, fit_within
from netforecast.timeseries.var import Var

COV_TYPES = ("cluster", "nonrobust")
_NUDGE, _FLOOR = 1e-6, 0.5
_METHODS = {
    "cluster": "Each pair and each period has a constant of its own, and standard errors are "
    "clustered by period and by both nodes.",
    "nonrobust": "All pairs share one constant, and standard errors are classical. Lasting "
    "differences between pairs then count as effects.",
}


class PooledVar:
    """The VAR of similarity and occurrence over all pairs, with its standard errors and tests.

    By default, each pair and each period has its own constant, and errors may depend on each other
    within a period or where pairs share a node. `SOTS(cov_type="nonrobust")` gives least squares
    with one constant, and its classical errors.

    Examples
    --------
    >>> import netforecast as nf
    >>> pooled = nf.SOTS(lags=1).fit(nf.simulate_linear(seed=0)).pooled
    >>> pooled.params.index.tolist()
    ['const', 'L1.similarity', 'L1.occurrence']
    >>> pooled.granger.columns.tolist()
    ['chi2', 'df', 'p']
    """

    def __init__(self, cases: Cases, cov_type: str) -> None:
        moments = cases.sums[0].sum(axis=0)
        self.cov_type, self.lags, self.nobs = cov_type, cases.lags, int(moments[0, 0])
        if cov_type == "nonrobust":
            self._var = Var.solve(moments, len(VARIABLES))
            self._covariance = Covariance(self._var.params_cov)
        else:
            within = fit_within(cases)
            self._var = Var(moments, within.params, within.residual_cov)
            self._covariance = _clustered(within, cases.tracks.pairs)

    @property
    def params(self) -> pd.DataFrame:
        """The coefficients, a column for each equation."""
        return self._by_term(self._var.params)

    @property
    def bse(self) -> pd.DataFrame:
        """Their standard errors."""
        variances = np.diag(self._covariance.matrix)
        return self._by_term(np.sqrt(np.where(variances > 0, variances, np.nan)))

    @property
    def estimates(self) -> Estimates:
        """The coefficients by equation and term, which the fit's `tidy()` tabulates."""
        moments = self._var.moments[:-2, :-2] / max(self.nobs, 1)
        spread = np.sqrt(np.maximum(np.diag(moments) - moments[0] ** 2, 0))
        names = [VARIABLES, term_names(VARIABLES, self.lags)]
        order = np.arange(self._var.params.size).reshape(-1, 2).T.ravel()
        return Estimates(
            pd.MultiIndex.from_product(names, names=["equation", "term"]),
            self._var.params.ravel()[order],
            self._covariance.of(np.eye(len(order))[order]),
            np.tile(spread, 2),
            {"Observations": self.nobs},
        )

    @property
    def residual_correlation(self) -> float:
        """The correlation of the two equations' errors in one period."""
        cov = self._var.residual_cov
        return (
            float(cov[0, 1] / np.sqrt(cov[0, 0] * cov[1, 1]))
            if min(np.diag(cov)) > 1e-9
            else np.nan
        )

    @property
    def granger(self) -> pd.DataFrame:
        """Wald tests that one series' lags do not help predict the other.

        By default, p is that of chi2 / df under an F distribution that allows for few clusters.
        """
        params, tests = np.nan_to_num(self._var.params).ravel(), {}
        for cause, effect in (SIMILARITY, OCCURRENCE), (OCCURRENCE, SIMILARITY):
            tested = (1 + cause + 2 * np.arange(self.lags)) * 2 + effect
            test = self._covariance.wald_test(params, np.eye(len(params))[tested])
            name = f"{VARIABLES[cause]} -> {VARIABLES[effect]}"
            tests[name] = test.statistic, test.df, test.pvalue
        return pd.DataFrame.from_dict(tests, "index", columns=["chi2", "df", "p"])

    def impulse_responses(self, steps: int = 10, level: float = 0.95) -> pd.DataFrame:
        """Follow a unit rise in each series, with intervals by the delta method.

        The rows are indexed by cause, effect and step; the columns are response, lower and upper.
        """
        check_whole("steps", steps, limit=MAX_HORIZON)
        check_share("level", level)
        var = self._var
        response = var.impulse_responses(steps).T.ravel()
        nudges = _NUDGE * np.eye(var.params.size).reshape(-1, *var.params.shape)
        nudged = np.array([var.impulse_responses(steps, var.params + d).T.ravel() for d in nudges])
        margin = np.zeros(len(response))
        for row, gradient in enumerate(((nudged - response) / _NUDGE).T):
            if gradient.any():
                own = self._covariance.of(gradient[None])
                margin[row] = stdtrit(own.df[0], (1 + level) / 2) * np.sqrt(own.matrix[0, 0])
        return pd.DataFrame(
            {"response": response, "lower": response - margin, "upper": response + margin},
            pd.MultiIndex.from_product(
                [VARIABLES, VARIABLES, range(steps + 1)], names=["cause", "effect", "step"]
            ),
        ).sort_index()

    def describe(self) -> tuple[list[str], dict[str, pd.DataFrame]]:
        """Return the sentences and the tables of a summary."""
        if self.params.iloc[1:].isna().all(axis=None):
            return ["Pooled VAR: the series are too short, or too regular, for tests."], {}
        columns = {}
        for name in VARIABLES:
            columns[name], columns[f"{name} s.e."] = self.params[name], self.bse[name]
        sentences = [f"The pooled VAR explains {self.nobs:,} periods of pairs."]
        if np.isfinite(self.residual_correlation):
            sentences[0] += f" Its residuals have a correlation of {self.residual_correlation:.2f}."
        tables = {f"Pooled VAR({self.lags}), a column for each equation": pd.DataFrame(columns)}
        return [*sentences, _METHODS[self.cov_type]], {**tables, "Granger tests": self.granger}

    def _by_term(self, values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values.reshape(-1, 2), term_names(VARIABLES, self.lags), VARIABLES)


def _clustered(fit: WithinFit, pairs: Pairs) -> Covariance:
    """Add to the periods' covariance what shared nodes add to the pairs' own.

    A few periods may agree by luck, so no variance may fall far below the one clustered by pair.
    """
    source, target = unpack(pairs)
    by_nodes = dyadic(np.eye(fit.params.size), fit.by_pair, source, target)
    rows = np.r_[source, target], np.tile(np.arange(len(pairs)), 2)
    influence = np.vstack([fit.by_period, csr_array((np.ones(2 * len(pairs)), rows)) @ fit.by_pair])
    assert by_nodes.floor is not None
    estimate = fit.by_period.T @ fit.by_period + by_nodes.matrix - by_nodes.floor
    return Covariance(estimate, _FLOOR * by_nodes.floor, influence)
