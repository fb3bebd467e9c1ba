"""One-step residuals, and whether they still hold a pattern."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from netforecast.arrays import Floats
from netforecast.presentation import Presentable, Summary

_MOST_LAGS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Diagnostics(Presentable):
    """Residuals by time, and a Ljung-Box test of each series.

    Attributes
    ----------
    total_residuals, degree_residuals : a column for each total, and one for each node.
    totals, degrees : a row for each of those columns, with its mean, sd and test.
    """

    total_residuals: pd.DataFrame
    degree_residuals: pd.DataFrame
    totals: pd.DataFrame
    degrees: pd.DataFrame

    def summary(self) -> Summary:
        """Report the totals' tests, and the nodes whose residuals are most autocorrelated."""
        tested = self.degrees.dropna(subset="p_value")
        if tested.empty:
            sentence = "No degree series is long and varied enough for a Ljung-Box test."
            return Summary("One-step residuals", [sentence], {"Totals": self.totals})
        sentence = (
            f"Of {len(tested):,} degree series with enough residuals to test, "
            f"{(tested['p_value'] < 0.05).sum():,} fail the Ljung-Box test at the 5% level; "
            f"about {0.05 * len(tested):,.0f} would by chance."
        )
        tables = {"Totals": self.totals, "Worst degree series": tested.nsmallest(5, "p_value")}
        return Summary("One-step residuals", [sentence], tables)


def ljung_box(residuals: pd.DataFrame, fitted: Floats | int = 0) -> pd.DataFrame:
    """Test each column: Q = n (n + 2) sum of r_k^2 / (n - k) up to min(10, n / 5) lags.

    `fitted` is the number of ARMA coefficients, which the degrees of freedom lose; at least one
    more lag than that is used.
    """
    values = residuals.to_numpy().T
    n = np.isfinite(values).sum(axis=1)
    mean = np.nansum(values, axis=1) / np.maximum(n, 1)
    centred = np.nan_to_num(values - mean[:, None])
    squares = (centred**2).sum(axis=1)
    lags = np.maximum(np.minimum(n // 5, _MOST_LAGS), np.add(fitted, 1))
    testable = (n >= 5) & (n > lags) & (squares > 1e-12)
    statistic = np.where(testable, 0.0, np.nan)
    for lag in range(1, lags.max(initial=0) + 1):
        rows = testable & (lags >= lag)
        r = (centred[rows, lag:] * centred[rows, :-lag]).sum(axis=1) / squares[rows]
        statistic[rows] += n[rows] * (n[rows] + 2) * r**2 / (n[rows] - lag)
    columns = {
        "residuals": n,
        "mean": np.where(n > 0, mean, np.nan),
        "sd": np.where(n > 1, np.sqrt(squares / np.maximum(n - 1, 1)), np.nan),
        "lags": lags,
        "ljung_box": statistic,
        "p_value": chdtrc(lags - fitted, statistic),
    }
    return pd.DataFrame(columns, index=residuals.columns)
