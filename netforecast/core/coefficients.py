"""What every fit with coefficients offers: estimates, errors, tests and a tidy table."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from netforecast.arrays import Floats
from netforecast.core.covariance import Covariance
from netforecast.errors import OptionError, check_choice, check_share

COLUMNS = ["estimate", "std_err", "statistic", "df", "p", "lower", "upper"]


@dataclass(frozen=True, eq=False)
class Estimates:
    """Coefficients by term, and how sure they are.

    Attributes
    ----------
    spread : each term's standard deviation over the cases; 0 for an intercept.
    facts : what a paper prints under the coefficients, such as {"Observations": 1200}.
    """

    terms: pd.Index
    params: Floats
    covariance: Covariance
    spread: Floats
    facts: dict[str, float | str]


class Coefficients:
    """The base of a fit with coefficients, which has only to give `_estimates`.

    A term with a variance of 0 could not be estimated: its error, test and interval are NaN.
    """

    @property
    def _estimates(self) -> Estimates:
        raise NotImplementedError

    @property
    def params(self) -> pd.Series:
        """The coefficients."""
        return self._by_term(self._estimates.params)

    @property
    def bse(self) -> pd.Series:
        """The coefficients' standard errors."""
        variances = np.diag(self._estimates.covariance.matrix)
        return self._by_term(np.sqrt(np.where(variances > 0, variances, np.nan)))

    @property
    def tvalues(self) -> pd.Series:
        """The coefficients over their standard errors."""
        return self.params / self.bse

    @property
    def pvalues(self) -> pd.Series:
        """The p-values of two-sided tests that each coefficient is 0."""
        df = self._estimates.covariance.df
        return self._by_term(2 * stdtr(df, -self.tvalues.abs().to_numpy()))

    @property
    def facts(self) -> dict[str, float | str]:
        """What a paper prints under the coefficients, such as the number of observations."""
        return dict(self._estimates.facts)

    def cov_params(self) -> pd.DataFrame:
        """Return the covariance of the coefficients."""
        terms = self._estimates.terms
        return pd.DataFrame(self._estimates.covariance.matrix, terms, terms, copy=True)

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return the `lower` and `upper` ends of intervals that cover with chance 1 - alpha."""
        check_share("alpha", alpha)
        margin = self.bse * stdtrit(self._estimates.covariance.df, 1 - alpha / 2)
        return pd.DataFrame({"lower": self.params - margin, "upper": self.params + margin})

    def tidy(self, alpha: float = 0.05, *, per_sd: bool = False) -> pd.DataFrame:
        """Tabulate each term's estimate, std_err, statistic, df, p, lower and upper.

        Parameters
        ----------
        alpha : the intervals cover with chance 1 - alpha.
        per_sd : give the effect of one standard deviation of each term, not of one unit. Terms
            that do not vary, such as the intercept, are then left out.
        """
        spread = self._estimates.spread
        df = self._by_term(self._estimates.covariance.df)
        columns = [self.params, self.bse, self.tvalues, df, self.pvalues, self.conf_int(alpha)]
        table = pd.concat(columns, axis=1).set_axis(COLUMNS, axis=1)
        if per_sd:
            table[["estimate", "std_err", "lower", "upper"]] *= spread[:, None]
        return table[spread > 0] if per_sd else table

    def wald_test(self, terms: "Hashable | Iterable[Hashable] | Coefficients") -> pd.Series:
        """Test that some coefficients are all 0, with the fit's own covariance.

        Name the terms, or give a nested fit: the terms that it lacks are tested. Unlike a
        likelihood ratio, the test stays valid where cases depend on each other.

        Returns
        -------
        Wald's chi-square `statistic`, its `pvalue`, `df` and `df_denom`.
        """
        own = self._estimates.terms.tolist()
        if isinstance(terms, Coefficients):
            nested = terms.params.index.tolist()
            tested = [term for term in own if term not in nested]
            if not set(nested) < set(own):
                raise OptionError("A nested fit has some, but not all, of this fit's terms.")
        elif isinstance(terms, str | tuple) or not isinstance(terms, Iterable):
            tested = [terms]
        else:
            tested = list(terms)
        for term in tested or [None]:
            check_choice("term", term, own)
        rows = np.array([term in tested for term in own]) & self.bse.notna().to_numpy()
        if not rows.any():
            raise OptionError("None of these terms could be estimated, so none can be tested.")
        params = np.nan_to_num(self._estimates.params)
        test = self._estimates.covariance.wald_test(params, np.eye(len(own))[rows])
        return pd.Series(test._asdict())

    def _by_term(self, values: Floats) -> pd.Series:
        return pd.Series(values, self._estimates.terms, copy=True)
