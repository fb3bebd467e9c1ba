"""A fitted flux-balance model, which strings the stages of a forecast together."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from netforecast.core.calendar import Calendar
from netforecast.core.coefficients import Coefficients
from netforecast.core.learner import LinkLearner
from netforecast.core.model import Fit, Model, check_horizon
from netforecast.data.build.covariates import with_future
from netforecast.errors import OptionError, check_whole, warn
from netforecast.fluxbalance.diagnostics import Diagnostics, ljung_box
from netforecast.fluxbalance.distribution import Distribution, reconcile
from netforecast.fluxbalance.forecast import FluxForecast
from netforecast.fluxbalance.margins.degrees import DegreeModels
from netforecast.fluxbalance.margins.model import MarginModels, Margins
from netforecast.fluxbalance.planners import Planner
from netforecast.fluxbalance.scenario import USUAL_ARRIVALS, Arrivals, Scenario
from netforecast.fluxbalance.simulate.paths import PathSimulator
from netforecast.fluxbalance.simulate.sequences import Paths
from netforecast.fluxbalance.simulate.simulator import Simulator
from netforecast.fluxbalance.summaries import cautions, summarise_fit
from netforecast.fluxbalance.tables import intervals
from netforecast.fluxbalance.weights import Weights
from netforecast.presentation import Summary
from netforecast.progress import track


class FluxFit(Fit):
    """The models of a series' degrees, totals and links. What depends on h is fitted on demand.

    A forecast runs one way: calendar, margins, link probabilities, distribution, best graph.
    """

    def __init__(
        self,
        model: Model,
        calendar: Calendar,
        degrees: DegreeModels,
        planner: Planner,
        level: float,
    ) -> None:
        self.model, self.series, self.calendar, self.level = model, calendar.source, calendar, level
        self.degrees, self.planner = degrees, planner
        self.margin_models = MarginModels(calendar, degrees)
        self._latest: dict[tuple[int, Arrivals], Distribution] = {}

    def forecast(
        self, h: int = 1, scenario: Scenario | None = None, *, nodes: Any = None, pairs: Any = None
    ) -> FluxForecast:
        """Forecast the whole graph h periods after the last snapshot.

        Parameters
        ----------
        scenario : conditions on the forecast.
        nodes, pairs : tables of the future values of covariates that the series holds. The model
            is fitted anew, to learn how these columns bear on the period in which they hold.

        Examples
        --------
        >>> import netforecast as nf
        >>> forecast = nf.FluxBalance().fit(nf.simulate_linear(seed=0)).forecast(h=3)
        >>> forecast.time, len(forecast.graph)
        (np.int64(22), 140)
        """
        if nodes is not None or pairs is not None:
            check_horizon(h)
            series = with_future(self.series, h, nodes, pairs)
            return self.model.fit(series).forecast(h, scenario)
        self._check(h)
        return FluxForecast(self, h, scenario)

    def path(self, h: int, level: float = 0.9) -> pd.DataFrame:
        """Tabulate each total and its interval for horizons 1 to h, without solving for graphs.

        Examples
        --------
        >>> import netforecast as nf
        >>> path = nf.FluxBalance().fit(nf.simulate_linear(seed=0)).path(2)
        >>> path.loc[path["total"] == "nodes", ["h", "mean"]].to_numpy().tolist()
        [[1.0, 130.0], [2.0, 135.0]]
        """
        self._check(h)
        parts = []
        for step in track(range(1, h + 1), "Forecasting totals"):
            table = intervals(*self._usual(step), level)
            parts.append(table.reset_index(names="total"))
        path = pd.concat(parts, keys=range(1, h + 1), names=["h"]).reset_index(0)
        path.insert(1, "time", [self.series.time_after(step) for step in path["h"]])
        return path.reset_index(drop=True)

    def simulate(self, h: int = 1, n: int = 100, seed: int = 0, n_jobs: int | None = 1) -> Paths:
        """Draw joint futures: n paths, each a list of the next h graphs.

        Each step by itself is a draw from `forecast(step)`. Along a path, edges last, first-time
        links recur and totals wander as they did in the past, and newcomers keep their labels.

        Parameters
        ----------
        seed, n_jobs : as in a forecast's `simulate`.

        Examples
        --------
        >>> import netforecast as nf
        >>> paths = nf.FluxBalance().fit(nf.simulate_linear(seed=0)).simulate(h=3, n=10)
        >>> [len(graph) for graph in paths[0]]
        [130, 135, 140]
        """
        self._check(h)
        check_whole("seed", seed, least=0)

        def simulator() -> PathSimulator:
            steps = track(range(1, h + 1), "Preparing the steps")
            each = [Simulator(*self._usual(step), seed) for step in steps]
            return PathSimulator(self.margin_models, each, seed)

        return Paths.of(simulator, n, n_jobs)

    @cached_property
    def node_models(self) -> pd.DataFrame:
        """Each node's ARIMA model, or its fallback and the reason; if directed, out and then in."""
        return self.degrees.arima.table().set_axis(self._slot_labels)

    def effects(self, h: int = 1, *, cov_type: str = "cluster") -> pd.DataFrame:
        """Return each feature's effect on the log odds of a link, with its standard error.

        There is a regression for each kind of pair. By default, errors are clustered by both nodes
        of a pair; `cov_type` is as in `NetworkRegression`. `tidy` adds the tests and intervals.
        """
        return self.tidy(h=h, cov_type=cov_type)[["estimate", "std_err"]]

    def tidy(
        self, alpha: float = 0.05, *, per_sd: bool = False, h: int = 1, cov_type: str = "cluster"
    ) -> pd.DataFrame:
        """Tabulate the link model's terms, with their tests and intervals.

        Parameters
        ----------
        alpha : the intervals cover with chance 1 - alpha.
        per_sd : give the effect of one standard deviation of each term, not of one unit.
        h, cov_type : as in `effects`. A regression given as `weights=` has its own.
        """
        check_horizon(h)
        link_fit = self.planner.link_fit
        if isinstance(link_fit, LinkLearner):
            return link_fit.effects(h, alpha, per_sd=per_sd, cov_type=cov_type)
        if not isinstance(link_fit, Coefficients):
            raise OptionError('Only weights="fitted", or a regression, estimates effects.')
        if (h, cov_type) != (1, "cluster"):
            raise OptionError("A regression's effects are one step ahead, with its own cov_type=.")
        return link_fit.tidy(alpha, per_sd=per_sd)

    def diagnostics(self) -> Diagnostics:
        """Return the one-step residuals of the totals and the degrees, with Ljung-Box tests.

        Examples
        --------
        >>> import netforecast as nf
        >>> checks = nf.FluxBalance().fit(nf.simulate_exponential(seed=0)).diagnostics()
        >>> checks.totals.index.tolist()
        ['edges', 'new_nodes']
        """
        times, degrees, models = self.series.times, self.degrees, self.margin_models
        totals = {"edges": models.edges.residuals, "new_nodes": models.presence.arrivals.residuals}
        by_total = pd.DataFrame(totals, times).dropna(how="all")
        by_node = (degrees.arima.residuals() * degrees.factors).T
        by_node[self.calendar.series.missing[degrees.times]] = np.nan
        residuals = pd.DataFrame(by_node, times[degrees.times], self._slot_labels)
        fitted = (self.node_models["p"] + self.node_models["q"]).to_numpy()
        return Diagnostics(by_total, residuals, ljung_box(by_total), ljung_box(residuals, fitted))

    def summary(self) -> Summary:
        """Describe the data, the degree models and the fitted decay and effects."""
        return summarise_fit(self)

    def margins(self, h: int, arrivals: Arrivals = USUAL_ARRIVALS) -> Margins:
        """Forecast the totals, the nodes and the degrees, each by its own model."""
        return self.margin_models.forecast(h, *arrivals)

    def distribution(self, h: int, arrivals: Arrivals = USUAL_ARRIVALS) -> Distribution:
        """Return the predictive distribution. The latest is kept, as scenarios ask for it again."""
        key = h, arrivals
        distribution = self._latest.get(key)
        if distribution is None:
            distribution = reconcile(self.margins(h, arrivals), self.planner.link_fit)
            self._latest = {key: distribution}
        return distribution

    def _usual(self, h: int) -> tuple[Distribution, Weights | None]:
        usual = self.distribution(h)
        return usual, Weights.of(self.margin_models, usual) if self.series.weighted else None

    def _check(self, h: int) -> None:
        check_horizon(h)
        for caution in cautions(self.calendar, h):
            warn(caution)

    @property
    def _slot_labels(self) -> pd.Index:
        labels = self.series.labels.rename("node")
        if not self.series.directed:
            return labels
        return pd.MultiIndex.from_product([["out", "in"], labels], names=["degree", "node"])
