"""The SOTS model: its options, and the checks of its input."""

from dataclasses import dataclass

from netforecast.core.calendar import Calendar
from netforecast.core.model import Model
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, check_between, check_choice, check_whole
from netforecast.sots.fit import SOTSFit
from netforecast.sots.inference import COV_TYPES

DYNAMICS = ("bivariate", "univariate", "occurrence")
_STRONGEST_TENDENCY = 50
_STRONGEST_SHRINKAGE = 1e12


@dataclass(frozen=True, kw_only=True)
class SOTS(Model):
    """Forecast new and recurring links from each pair's similarity and occurrence time series.

    A random walk that leans towards frequent partners with similar attributes gives each pair a
    similarity s in each period. With C its number of events, z = (log(1 + s / mean s), log(1 + C))
    follows z[t] = c + A[1] z[t-1] + ... + A[p] z[t-p] + e[t]. The link learner, trained at
    earlier origins, turns the forecast of z into a probability. This reconstructs a method of which
    only an abstract is available; docs/sots.md has the details.

    A cumulative series is taken by its additions. Weighted series are refused.

    Parameters
    ----------
    dynamics : "bivariate", the VAR; "univariate", a smoothed blend of the two series; or
        "occurrence", an autoregression that leaves the similarity out.
    lags : the order p; by default, the one up to 4 with the least BIC.
    shrinkage : how strongly a pair's coefficients are drawn to the pooled ones; 0 for not at all.
    tendency : how strongly the walk prefers similar nodes; 0 ignores the attributes altogether.
    window : how many of the latest periods the two series cover.
    context : whether the probability also uses the pair's recency, its nodes' activity, their
        shared neighbours and their attributes. Most of the gain over simpler models is from these.
    cov_type : "cluster" tests the VAR with a constant for each pair and period, and clustered
        errors; "nonrobust" gives the classical tests. Forecasts are the same under both.

    Examples
    --------
    >>> import netforecast as nf
    >>> fit = nf.SOTS().fit(nf.simulate_linear(seed=0))
    >>> fit.forecast(h=1).links.columns.tolist()
    ['source', 'target', 'probability', 'expected_count', 'new', 'first']
    """

    dynamics: str = "bivariate"
    lags: int | None = None
    shrinkage: float = 50.0
    tendency: float = 1.0
    window: int = 24
    context: bool = True
    cov_type: str = "cluster"

    def __post_init__(self) -> None:
        check_choice("dynamics", self.dynamics, DYNAMICS)
        check_choice("context", self.context, (True, False))
        check_choice("cov_type", self.cov_type, COV_TYPES)
        if self.lags is not None:
            check_whole("lags", self.lags)
        check_whole("window", self.window, least=(self.lags or 1) + 1)
        check_between("shrinkage", self.shrinkage, 0, _STRONGEST_SHRINKAGE)
        check_between("tendency", self.tendency, 0, _STRONGEST_TENDENCY)

    def fit(self, series: GraphSeries) -> SOTSFit:
        """Walk each period's graph and fit the pairs' time series."""
        self._check(series)
        return SOTSFit(self, Calendar.of(series))

    def fit_within(self, calendar: Calendar) -> SOTSFit:
        self._check(calendar.series)
        return SOTSFit(self, calendar)

    def _check(self, series: GraphSeries) -> None:
        least = (self.lags or 1) + 1
        self.check_series(series, least, refuse=("weighted",))
        first = series.records.snapshot[0]
        if (~series.missing[first:]).sum() < least:
            raise DataError(
                f"SOTS needs at least {least} snapshots from the first edge on, which is at "
                f"{series.times[first]}. Use a shorter period, or more data."
            )
