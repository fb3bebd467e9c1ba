"""The rate model and its estimates, as statsmodels' own kinds of object."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc
from statsmodels.base.model import (
    LikelihoodModel,
    LikelihoodModelResults,
    LikelihoodResultsWrapper,
)
from statsmodels.iolib import summary2

from netforecast.arrays import Floats, Ints
from netforecast.core.covariance import Covariance
from netforecast.egocentric.design import Design
from netforecast.egocentric.sums import Sums
from netforecast.egocentric.terms import Terms
from netforecast.errors import DataError


class RateModel(LikelihoodModel):
    """The partial likelihood of some events, with Breslow's rule for a paper's tied citations."""

    def __init__(self, terms: Terms, events: Ints) -> None:
        self.terms, self.events = terms, events
        self.start_params = np.zeros(len(terms.names))
        super().__init__(pd.Series(terms.history.sizes[events], name="citations"))
        self.data.xnames = terms.names

    def loglike(self, params: Floats) -> float:
        """Return the log partial likelihood."""
        return self._sums(params).llf

    def score(self, params: Floats) -> Floats:
        """Return the gradient of `loglike`."""
        return self._sums(params).score

    def hessian(self, params: Floats) -> Floats:
        """Return the second derivatives of `loglike`."""
        return -self._sums(params).information

    def results_at(self, params: Floats, bread: Floats, covariance: Covariance, llf: float) -> Any:
        """Return `RateResults` for a known estimate, wrapped to give labelled pandas values."""
        return LikelihoodResultsWrapper(RateResults(self, params, bread, covariance, llf))

    @cached_property
    def _design(self) -> Design:
        return Design(self.terms)

    def _sums(self, params: Floats) -> Sums:
        return self._design.sums(np.array(params, np.float64), self.events)


class RateResults(LikelihoodModelResults):
    """Estimates with statsmodels' tests, such as `t_test` and `wald_test`."""

    def __init__(
        self, model: RateModel, params: Floats, bread: Floats, covariance: Covariance, llf: float
    ) -> None:
        super().__init__(model, params.copy(), covariance.matrix, use_t=False)
        self._bread, self._covariance, self._llf = bread, covariance, llf
        self.nobs = int(model.endog.sum())
        self.df_model = int(np.count_nonzero(np.diag(bread)))
        self.df_resid = self.nobs - self.df_model

    @property
    def llf(self) -> float:
        """The log partial likelihood."""
        return self._llf

    @property
    def aic(self) -> float:
        """Akaike's criterion, counting the coefficients that could be estimated."""
        return 2 * (self.df_model - self.llf)

    @property
    def bse(self) -> Floats:
        """The standard errors; missing for a term that has not varied."""
        variances = np.diag(self.normalized_cov_params)
        return np.sqrt(np.where(variances > 0, variances, np.nan))

    def compare_lr_test(self, restricted: "RateResults") -> tuple[float, float, int]:
        """Return the likelihood-ratio statistic against a nested model, its p-value and df.

        With clustered errors the statistic is a weighted sum of chi-squares, and the p-value is
        Rao and Scott's (1984) second-order one. The weights compare the two covariances.
        """
        own, other = self.model, restricted.model
        if not np.array_equal([own.events, own.endog], [other.events, other.endog]):
            raise DataError("The fits must train on the same events: give both build= and train=.")
        df = self.df_model - restricted.df_model
        if df < 1 or not own.terms.includes(other.terms):
            raise DataError(
                "The restricted fit must have some, but not all, of this fit's statistics, with "
                "the same recent= and topics. Compare other fits by their aic."
            )
        statistic = max(2 * (self.llf - restricted.llf), 0.0)
        variances = np.diag(self._bread)
        tested = ~np.isin(own.terms.names, other.terms.names) & (variances > 0)
        contrasts = np.eye(len(tested))[tested] / np.sqrt(variances[tested, None])
        classical, robust = contrasts @ self._bread @ contrasts.T, self._covariance.of(contrasts)
        effects = np.linalg.pinv(classical, hermitian=True) @ robust.matrix
        total = np.trace(effects)
        df_num = total**2 / np.trace(effects @ effects)
        if np.isinf(df_denom := robust.df.mean() * df_num):
            return statistic, float(chdtrc(df_num, df_num * statistic / total)), df
        return statistic, float(fdtrc(df_num, df_denom, statistic / total)), df

    def summary(self, alpha: float = 0.05) -> Any:
        """Return statsmodels' table of the estimates."""
        table = summary2.Summary()
        table.add_title("Egocentric rate model")
        facts = {"Citations:": self.nobs, "Log-likelihood:": self.llf, "AIC:": self.aic}
        table.add_dict({name: f"{value:,.10g}" for name, value in facts.items()})
        table.add_df(summary2.summary_params(self, alpha=alpha, use_t=False), float_format="%.4g")
        return table
