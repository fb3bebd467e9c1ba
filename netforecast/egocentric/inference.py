"""The rate model and its estimates, as statsmodels' own kinds of object."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.base.model import (
    LikelihoodModel,
    LikelihoodModelResults,
    LikelihoodResultsWrapper,
)
from statsmodels.iolib import summary2

from netforecast.arrays import Floats, Ints
from netforecast.egocentric.design import Design
from netforecast.egocentric.newton import invert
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

    def results_at(self, params: Floats, information: Floats, llf: float) -> Any:
        """Return `RateResults` for a known estimate, wrapped to give labelled pandas values."""
        varied = np.diag(information) > 0
        covariance = invert(information) * np.outer(varied, varied)
        return LikelihoodResultsWrapper(RateResults(self, params, covariance, llf))

    @cached_property
    def _design(self) -> Design:
        return Design(self.terms)

    def _sums(self, params: Floats) -> Sums:
        return self._design.sums(np.array(params, np.float64), self.events)


class RateResults(LikelihoodModelResults):
    """Estimates with statsmodels' tests, such as `t_test` and `wald_test`."""

    def __init__(self, model: RateModel, params: Floats, covariance: Floats, llf: float) -> None:
        super().__init__(model, params.copy(), covariance, use_t=False)
        self._llf = llf
        self.nobs = int(model.endog.sum())
        self.df_model = int(np.count_nonzero(np.diag(covariance)))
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
        """Return the likelihood-ratio statistic against a nested model, its p-value and df."""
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
        return statistic, float(stats.chi2.sf(statistic, df)), df

    def summary(self, alpha: float = 0.05) -> Any:
        """Return statsmodels' table of the estimates."""
        table = summary2.Summary()
        table.add_title("Egocentric rate model")
        facts = {"Citations:": self.nobs, "Log-likelihood:": self.llf, "AIC:": self.aic}
        table.add_dict({name: f"{value:,.10g}" for name, value in facts.items()})
        table.add_df(summary2.summary_params(self, alpha=alpha, use_t=False), float_format="%.4g")
        return table
