"""R's netseer as a model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from netforecast.arrays import Pairs
from netforecast.core.forecast import Forecast
from netforecast.core.model import Fit, Model, check_horizon
from netforecast.data.keys import pack, unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError
from netforecast.fluxbalance.netseer.model import NetseerPreset
from netforecast.presentation import Summary
from netforecast.r.bridge import TIME_LIMIT, Reply, RError, call, check_time_limit

# fable only suggests feasts and urca, and without them silently fits no ARIMA model.
PACKAGES = ["netseer", "feasts", "urca"]


@dataclass(frozen=True, kw_only=True)
class Netseer(Model):
    """The installed R package netseer, run in a child process.

    Parameters
    ----------
    weights_opt : by default the installed version's: 6 in 0.1.1 and 8 in 0.1.2.
    weights_param, conf_level1, conf_level2, formulation : as in its `predict_graph`.
    time_limit : the seconds that one forecast may take.

    Examples
    --------
    >>> import netforecast as nf
    >>> models = {"R": nf.r.Netseer(weights_opt=6), "ours": nf.FluxBalance()}
    >>> nf.backtest(models, nf.simulate_linear(), origins=2).summary()  # doctest: +SKIP
    """

    weights_opt: int | None = None
    weights_param: float = 0.001
    conf_level1: float | None = None
    conf_level2: float = 90
    formulation: int = 2
    time_limit: float = TIME_LIMIT

    def __post_init__(self) -> None:
        check_time_limit(self.time_limit)
        NetseerPreset(**self.options)

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `predict_graph` that are set."""
        options = {name: value for name, value in asdict(self).items() if value is not None}
        del options["time_limit"]
        return options

    def fit(self, series: GraphSeries) -> "NetseerFit":
        """Check the series. R runs only for a forecast, since netseer has no step of fitting."""
        self.check_series(series, least=3, refuse=("directed", "bipartite", "unobserved"))
        if series.missing.any():
            raise DataError(
                "R's netseer cannot take a series with missing snapshots. "
                "Slice the series after the last of them, or use FluxBalance.netseer()."
            )
        return NetseerFit(self, series)


class NetseerFit(Fit):
    """A series that is ready for R's netseer."""

    model: Netseer

    def __init__(self, model: Netseer, series: GraphSeries) -> None:
        self.model = model
        self.series = series

    def forecast(self, h: int = 1) -> "NetseerForecast":
        """Run netseer, and raise `RError` if it gives no graph."""
        reply = self.run(h)
        if reply.failure:
            raise RError(f"netseer gave no forecast. {reply.failure}")
        return NetseerForecast(self, h, reply.values)

    def run(self, h: int) -> Reply:
        """Run netseer, and return what each of the stages that it finished gave."""
        check_horizon(h)
        series = self.series
        # Codes follow the order of arrival, so they are netseer's positions less one.
        graphs = [
            describe(series.edges_at(t).pairs, series.known_at(t)) for t in range(len(series))
        ]
        arguments = {name: float(value) for name, value in {**self.model.options, "h": h}.items()}
        time_limit = self.model.time_limit
        return call("run_netseer", PACKAGES, time_limit, graphs=graphs, arguments=arguments)

    def summary(self) -> Summary:
        """Name the model and the data."""
        series = self.series
        return Summary(
            repr(self.model),
            [f"R will be given {len(series):,} snapshots of {series.n_nodes:,} nodes."],
        )


class NetseerForecast(Forecast):
    """A graph from R's netseer, under the user's labels.

    Attributes
    ----------
    version : that of netseer.
    lower, upper : with `conf_level1`, the forecasts at the ends of the node count's interval.
    """

    saved_attributes = ("version", "lower", "upper")

    def __init__(
        self, fit: NetseerFit, h: int, values: Mapping[str, Any], name: str = "graph_mean"
    ) -> None:
        super().__init__(fit.model, fit.series, h)
        self.version = values["version"][0]
        self.chosen = np.sort(pairs_of(values[name]))
        self.new_sides = np.zeros(values[name]["size"][0] - fit.series.n_nodes, np.int64)
        self.lower, self.upper = (
            NetseerForecast(fit, h, values, end) if name == "graph_mean" and end in values else None
            for end in ("graph_lower", "graph_upper")
        )


def describe(pairs: Pairs, size: int) -> dict[str, Any]:
    """Describe a graph to `build_graph` in R/graphs.R."""
    source, target = unpack(pairs)
    return {"size": size, "source": (source + 1).tolist(), "target": (target + 1).tolist()}


def pairs_of(description: Mapping[str, Any]) -> Pairs:
    """Return the edges of an undirected graph that R has described, in R's order."""
    ends = np.array([description["source"], description["target"]], np.int64) - 1
    return pack(*np.sort(ends, axis=0))
