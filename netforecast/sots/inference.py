"""How similarity and occurrence drive each other, by the VAR that pools all pairs."""

from functools import cached_property
from statistics import NormalDist

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from netforecast.arrays import Floats
from netforecast.data.keys import unpack
from netforecast.errors import check_share, check_whole
from netforecast.limits import MAX_HORIZON
from netforecast.sots.dynamics import term_names
from netforecast.sots.tracks import OCCURRENCE, SIMILARITY, VARIABLES, Tracks
from netforecast.timeseries.var import Var

FEWEST_NODES = 30
_NUDGE = 1e-6


class PooledVar:
    """The pooled VAR of similarity and occurrence, with its standard errors and tests.

    The errors allow for any dependence within a pair's series, and between pairs that share a
    node. With fewer than 30 nodes they cannot be trusted, and are NaN.

    Examples
    --------
    >>> import netforecast as nf
    >>> pooled = nf.SOTS(lags=1).fit(nf.simulate_linear(seed=0)).pooled
    >>> pooled.params.index.tolist()
    ['const', 'L1.similarity', 'L1.occurrence']
    >>> pooled.granger.columns.tolist()
    ['chi2', 'df', 'p']
    """

    def __init__(self, tracks: Tracks, var: Var) -> None:
        self._tracks = tracks
        self._var = var
        self.lags = var.lags
        self.nobs = var.nobs

    @property
    def params(self) -> pd.DataFrame:
        """The coefficients, a column for each equation."""
        return self._by_term(self._var.params)

    @property
    def bse(self) -> pd.DataFrame:
        """Their standard errors."""
        return self._by_term(np.sqrt(np.maximum(np.diag(self._cov), 0)))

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
        """Wald tests that one series' lags do not help predict the other."""
        tests = {
            f"{VARIABLES[cause]} -> {VARIABLES[effect]}": self._var.granger(
                cause, effect, self._cov
            )
            for cause, effect in [(SIMILARITY, OCCURRENCE), (OCCURRENCE, SIMILARITY)]
        }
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
        gradient = (nudged - response) / _NUDGE
        variance = np.maximum(np.einsum("ir,ij,jr->r", gradient, self._cov, gradient), 0)
        margin = NormalDist().inv_cdf((1 + level) / 2) * np.sqrt(variance)
        return pd.DataFrame(
            {"response": response, "lower": response - margin, "upper": response + margin},
            pd.MultiIndex.from_product(
                [VARIABLES, VARIABLES, range(steps + 1)], names=["cause", "effect", "step"]
            ),
        ).sort_index()

    def describe(self) -> tuple[list[str], dict[str, pd.DataFrame]]:
        """Return the sentences and the tables of a summary."""
        columns = {}
        for name in VARIABLES:
            columns[name], columns[f"{name} s.e."] = self.params[name], self.bse[name]
        sentences = [f"The pooled VAR explains {self.nobs:,} periods of pairs."]
        if np.isfinite(self.residual_correlation):
            sentences[0] += f" Its residuals have a correlation of {self.residual_correlation:.2f}."
        tables = {f"Pooled VAR({self.lags}), a column for each equation": pd.DataFrame(columns)}
        if np.isnan(self._cov).any():
            return [*sentences, f"Standard errors and tests need {FEWEST_NODES} nodes."], tables
        sentences.append("Standard errors allow for repeated pairs and for shared nodes.")
        return sentences, {**tables, "Granger tests": self.granger}

    @cached_property
    def _cov(self) -> Floats:
        ends = np.column_stack(unpack(self._tracks.pairs)).ravel()
        if np.count_nonzero(np.bincount(ends)) < FEWEST_NODES:
            return np.full((self._var.params.size,) * 2, np.nan)
        nodes = csr_array((np.ones(len(ends)), ends, np.arange(0, len(ends) + 1, 2)))
        return self._var.params_cov(self._tracks.panel, nodes)

    def _by_term(self, values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values.reshape(-1, 2), term_names(VARIABLES, self.lags), VARIABLES)
