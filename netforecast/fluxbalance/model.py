"""The specification of a flux-balance forecast."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from netforecast.core.model import Model
from netforecast.data.series import GraphSeries
from netforecast.errors import (
    DataError,
    FallbackWarning,
    check_choice,
    check_share,
    check_whole,
    warn,
)
from netforecast.fluxbalance.fit import FluxFit
from netforecast.fluxbalance.schemes import SCHEMES

Fit = TypeVar("Fit", bound=FluxFit)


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
    season : the periods in a cycle; 1 for none. By default it is found in the data.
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
    season: int | None = None
    engine: str = "numba"

    def __post_init__(self) -> None:
        if not (isinstance(self.weights, Model) or callable(self.weights)):
            check_choice("weights", self.weights, ("fitted", *SCHEMES))
        check_share("level", self.level)
        check_choice("edge_bound", self.edge_bound, (True, False))
        check_choice("engine", self.engine, ("numba", "pmdarima"))
        if self.season is not None:
            check_whole("season", self.season)

    @staticmethod
    def netseer(**options: Any) -> Model:
        """Follow the rules of R's netseer, under its own option names; see `NetseerPreset`."""
        from netforecast.fluxbalance.netseer.model import NetseerPreset

        return NetseerPreset(**options)

    def fit(self, series: GraphSeries) -> FluxFit:
        """Fit the model to a series of at least three snapshots, of any kind."""
        self.check_series(series, least=3)
        return checked(FluxFit(self, series))


def checked(fit: Fit) -> Fit:
    """Refuse what a new fit could not forecast, and warn once of its fallbacks."""
    series = fit.series
    if series.records.weights is not None and (series.records.weights < 0).any():
        raise DataError(
            "FluxBalance forecasts amounts, and some weights are negative. Use "
            'weight="count", a column without negative values, or no weight.'
        )
    fit.link_fit  # noqa: B018 - a link model's own refusals belong to this call.
    fell_back = fit.degrees.arima.fell_back.reshape(-1, series.n_nodes).any(axis=0)
    if fell_back.any():
        warn(
            f"{np.count_nonzero(fell_back):,} of {series.n_nodes:,} nodes had a history too "
            "short or too regular for ARIMA, and their last degree or trend was carried on; "
            "see fit.node_models.",
            FallbackWarning,
        )
    return fit
