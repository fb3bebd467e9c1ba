"""The specification of a flux-balance forecast."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from netforecast.core.calendar import Calendar
from netforecast.core.links import LinkFit
from netforecast.core.model import Model
from netforecast.data.series import GraphSeries
from netforecast.errors import (
    DataError,
    FallbackWarning,
    OptionError,
    check_choice,
    check_share,
    check_whole,
    warn,
)
from netforecast.fluxbalance.fit import FluxFit
from netforecast.fluxbalance.fitted import FittedLinks
from netforecast.fluxbalance.margins.degrees import DegreeModels
from netforecast.fluxbalance.planners import ByProbability, ByScheme, Planner
from netforecast.fluxbalance.schemes import SCHEMES, Scheme, SchemeLinks
from netforecast.timeseries.arima import SHORTEST


@dataclass(frozen=True, kw_only=True)
class FluxBalance(Model):
    """Forecast a whole graph, new nodes included: first its degrees, then its edges.

    With a variable u for each candidate edge, its weight w and the incidence matrix S::

        maximise w'u   subject to   S u <= degree bounds,   edges of each kind <= their forecast

    Parameters
    ----------
    weights : "fitted" learns each candidate's probability from the series' past. The fixed
        schemes are "uniform", "binary", "proportional", "linear", "harmonic", "exponential" and
        "last". A function gives what an occurrence of an edge is worth at each age, from 0 in the
        last snapshot. A link model, such as `SOTS()`, supplies its probabilities.
    level : the coverage of the degrees' intervals, whose upper ends are their bounds.
    edge_bound : whether the numbers of edges are bounded. Without, every degree fills its bound.
    season : the periods in a cycle; 1 for none; or two cycles, such as (24, 168). By default they
        are found in the data.
    detect_outages : whether an empty or collapsed period that the rest of the series makes
        incredible is treated as missing. False takes every period literally.
    engine : "numba", or "pmdarima" for the same table a few thousand times more slowly.

    Examples
    --------
    >>> import netforecast as nf
    >>> series = nf.simulate_linear(seed=0)
    >>> forecast = nf.FluxBalance(weights="harmonic").fit(series).forecast(h=1)
    >>> len(forecast.graph) - len(series[-1])
    5

    References
    ----------
    Kandanaarachchi, Xu and Westerlund, "Predicting the structure of dynamic graphs",
    arXiv:2401.04280.
    """

    weights: str | Callable[[int], float] | Model = "fitted"
    level: float = 0.9
    edge_bound: bool = True
    season: int | tuple[int, ...] | None = None
    detect_outages: bool = True
    engine: str = "numba"

    def __post_init__(self) -> None:
        if not (isinstance(self.weights, Model) or callable(self.weights)):
            check_choice("weights", self.weights, ("fitted", *SCHEMES))
        check_share("level", self.level)
        check_choice("edge_bound", self.edge_bound, (True, False))
        check_choice("engine", self.engine, ("numba", "pmdarima"))
        check_choice("value of detect_outages", self.detect_outages, (True, False))
        if self.season is not None:
            cycles = self.season if isinstance(self.season, tuple) else (self.season,)
            for cycle in cycles:
                check_whole("season", cycle)
            if any(longer % shorter for shorter, longer in pairwise(sorted(cycles))):
                raise OptionError(f"Of season={cycles}, each cycle must divide the longer ones.")

    @staticmethod
    def netseer(**options: Any) -> Model:
        """Follow the rules of R's netseer, under its own option names; see `NetseerPreset`."""
        from netforecast.fluxbalance.netseer.model import NetseerPreset

        return NetseerPreset(**options)

    def fit(self, series: GraphSeries) -> FluxFit:
        """Fit the model to a series of at least two snapshots, of any kind."""
        self.check_series(series, least=2)
        check_amounts(series)
        calendar = Calendar.of(series, self.season, self.detect_outages)
        degrees = DegreeModels(calendar, self.engine)
        if len(calendar.recorded) < SHORTEST:
            warn(
                f"ARIMA needs {SHORTEST} snapshots and the series has {len(calendar.recorded)}, so "
                "each degree, or its trend, is carried on. A shorter period would give it more.",
                FallbackWarning,
            )
        return FluxFit(self, calendar, degrees, self._planner(degrees), self.level)

    def _planner(self, degrees: DegreeModels) -> Planner:
        weights, calendar = self.weights, degrees.calendar
        if weights == "fitted":
            return ByProbability(FittedLinks(self, degrees), self.edge_bound)
        if not isinstance(weights, Model):
            return ByScheme(SchemeLinks(Scheme(weights=weights), calendar), self.edge_bound)
        link_fit = weights.fit_within(calendar)
        if not isinstance(link_fit, LinkFit):
            raise OptionError(f"weights= takes a link model such as SOTS(), not {weights!r}.")
        return ByProbability(link_fit, self.edge_bound)


def check_amounts(series: GraphSeries) -> None:
    """Refuse negative weights."""
    if series.records.weights is not None and (series.records.weights < 0).any():
        raise DataError(
            "FluxBalance forecasts amounts, and some weights are negative. Use "
            'weight="count", a column without negative values, or no weight.'
        )
