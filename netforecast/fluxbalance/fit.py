"""A fitted flux-balance model: the one pipeline from a series to a programme."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from netforecast.arrays import Floats
from netforecast.core.links import LinkFit
from netforecast.core.model import Model, check_horizon
from netforecast.data.keys import contains
from netforecast.data.series import GraphSeries
from netforecast.errors import OptionError
from netforecast.fluxbalance.degrees import DegreeForecast, Degrees
from netforecast.fluxbalance.departures import among_staying
from netforecast.fluxbalance.diagnostics import Diagnostics, ljung_box
from netforecast.fluxbalance.fitted import FittedLinks
from netforecast.fluxbalance.forecast import FluxForecast
from netforecast.fluxbalance.newcomers import attraction, newcomer_candidates, newcomer_degrees
from netforecast.fluxbalance.outlook import Outlook, expect
from netforecast.fluxbalance.plan import Plan
from netforecast.fluxbalance.prospect import Prospect
from netforecast.fluxbalance.scenario import Scenario
from netforecast.fluxbalance.schemes import Scheme, SchemeLinks
from netforecast.fluxbalance.summaries import summarise_fit
from netforecast.fluxbalance.timeline import Timeline
from netforecast.fluxbalance.totals import Sizes, Totals
from netforecast.presentation import Presentable, Summary
from netforecast.progress import track

if TYPE_CHECKING:
    from netforecast.fluxbalance.model import FluxBalance


class FluxFit(Presentable):
    """The models of a series' degrees, totals and links. What depends on h is fitted on demand.

    A preset overrides `plan`, and shares the programme, the solver and the result.
    """

    forecast_type = FluxForecast
    keeps_lasting_edges = True
    arima_share = 0.15
    """How far a node's links are pulled towards its own ARIMA forecast."""

    def __init__(self, model: FluxBalance, series: GraphSeries) -> None:
        self.model, self.series, self.level = model, series, model.level
        self.timeline = Timeline(series, model.season)
        self.totals = Totals(self.timeline, model.engine)
        self._outlooks: dict[tuple[int, int | None, bool], Outlook] = {}

    @cached_property
    def degrees(self) -> Degrees:
        """The ARIMA model of each degree."""
        return Degrees(self.timeline, self.model.engine)

    @cached_property
    def link_fit(self) -> LinkFit:
        """What weights the candidate edges."""
        weights = self.model.weights
        if weights == "fitted":
            return FittedLinks(self.model, self.timeline)
        if not isinstance(weights, Model):
            return SchemeLinks(Scheme(weights=weights), self.timeline)
        link_fit = weights.fit(self.series)
        if not isinstance(link_fit, LinkFit):
            raise OptionError(f"weights= takes a link model such as SOTS(), not {weights!r}.")
        return link_fit

    def forecast(self, h: int = 1, scenario: Scenario | None = None) -> FluxForecast:
        """Forecast the whole graph h periods after the last snapshot.

        Examples
        --------
        >>> import netforecast as nf
        >>> forecast = nf.FluxBalance().fit(nf.simulate_linear(seed=0)).forecast(h=3)
        >>> forecast.time, len(forecast.graph)
        (np.int64(22), 140)
        """
        check_horizon(h)
        if scenario is not None and not isinstance(scenario, Scenario):
            raise OptionError(f"scenario= takes a Scenario(...), not {scenario!r}.")
        return self.forecast_type(self, h, scenario)

    def path(self, h: int, level: float = 0.9) -> pd.DataFrame:
        """Tabulate each total and its interval for horizons 1 to h, without solving for graphs.

        Examples
        --------
        >>> import netforecast as nf
        >>> path = nf.FluxBalance().fit(nf.simulate_linear(seed=0)).path(2)
        >>> path.loc[path["total"] == "nodes", ["h", "mean"]].to_numpy().tolist()
        [[1.0, 130.0], [2.0, 135.0]]
        """
        check_horizon(h)
        parts = []
        for step in track(range(1, h + 1), "Forecasting totals"):
            outlook = self.outlook(step)
            table = Prospect(outlook, outlook, self.totals, self.degrees).intervals(level)
            parts.append(table.reset_index(names="total").assign(h=step))
        path = pd.concat(parts, ignore_index=True)
        path["time"] = [self.series.time_after(step) for step in path["h"]]
        return path[["h", "time", "total", "mean", "lower", "upper"]]

    @cached_property
    def node_models(self) -> pd.DataFrame:
        """Each node's ARIMA model, or its fallback and the reason; if directed, out and then in."""
        return self.degrees.arima.table().set_axis(self._slot_labels)

    def effects(self, h: int = 1) -> pd.DataFrame:
        """Return the fitted decay and effects for a horizon, with their standard errors."""
        check_horizon(h)
        if not isinstance(self.link_fit, FittedLinks):
            raise OptionError('Only weights="fitted" estimates effects.')
        return self.link_fit.effects(h)

    def diagnostics(self) -> Diagnostics:
        """Return the one-step residuals of the totals and the degrees, with Ljung-Box tests.

        Examples
        --------
        >>> import netforecast as nf
        >>> checks = nf.FluxBalance().fit(nf.simulate_exponential(seed=0)).diagnostics()
        >>> checks.totals.index.tolist()
        ['edges', 'new_nodes']
        """
        self.totals.sizes(1)
        times, degrees = self.series.times, self.degrees
        models = {name: self.totals.models[name] for name in ("edges", "new_nodes")}
        totals = pd.DataFrame(
            {name: pd.Series(m.residuals(), times[m.positions[1:]]) for name, m in models.items()}
        )
        recent = times[self.timeline.positions[degrees.first :]]
        by_node = (degrees.arima.residuals() * degrees.factors).T
        residuals = pd.DataFrame(by_node, recent, self._slot_labels)
        fitted = (self.node_models["p"] + self.node_models["q"]).to_numpy()
        return Diagnostics(totals, residuals, ljung_box(totals), ljung_box(residuals, fitted))

    def summary(self) -> Summary:
        """Describe the data, the degree models and the fitted decay and effects."""
        return summarise_fit(self)

    def outlook(self, h: int, arrivals: int | None = None, reallocate: bool = False) -> Outlook:
        """Return the link probabilities, reconciled with the totals and the degrees."""
        key = h, arrivals, reallocate and arrivals is not None
        if key not in self._outlooks:
            sizes = self.totals.sizes(*key)
            appeal, degrees = attraction(self.timeline, sizes), self.degrees.forecast(h)
            self._outlooks[key] = expect(
                self.timeline, self.link_fit, sizes, appeal, degrees, self.arima_share
            )
        return self._outlooks[key]

    def degree_forecast(self, h: int, outlook: Outlook | None = None) -> DegreeForecast:
        """Forecast the degrees: by ARIMA alone under a fixed scheme, otherwise with the links."""
        arima = self.degrees.forecast(h)
        if outlook is None and isinstance(self.link_fit, SchemeLinks):
            return arima
        return (outlook or self.outlook(h)).degree_forecast(arima)

    def newcomer_degrees(self, plan: Plan, sizes: Sizes) -> Floats:
        """Return the expected degree of each of a plan's newcomers."""
        return newcomer_degrees(self.series, sizes)

    def plan(self, h: int, arrivals: int | None = None, reallocate: bool = False) -> Plan:
        """Weight the candidates, and bound each degree and the edges of each kind."""
        series, timeline, link_fit = self.series, self.timeline, self.link_fit
        if isinstance(link_fit, SchemeLinks):
            sizes, pairs = self.totals.sizes(h, arrivals, reallocate), link_fit.candidates(h)
            scores, degrees = link_fit.score(pairs, h), self.degree_forecast(h)
            offered, chance = newcomer_candidates(series, sizes, attraction(timeline, sizes))
            uniform = self.model.weights == "uniform"
            chance = np.ones(len(chance)) if uniform else link_fit.unseen_weight * (1 + chance) / 2
        else:
            outlook = self.outlook(h, arrivals, reallocate)
            sizes, pairs, scores = outlook.sizes, outlook.pairs, outlook.probabilities
            degrees = self.degree_forecast(h, outlook)
            offered, chance = newcomer_candidates(series, sizes, outlook.attraction)

        places = np.searchsorted(pairs, offered)
        pairs, scores = np.insert(pairs, places, offered), np.insert(scores, places, chance)
        required = contains(timeline.last_edges, pairs) & timeline.history.growing
        arriving = newcomer_degrees(series, sizes)
        known = degrees.interval(self.level)[1].reshape(-1, series.n_nodes)
        bounds = np.hstack([known, np.ceil(arriving + np.sqrt(arriving) / 2 - 1e-6)])
        # Newcomers' edges go to known pairs only where, rounded, there are no newcomers.
        theirs = np.array([sizes.attaching.sum(), sizes.among_new]) * (len(sizes.new_sides) > 0)
        if len(sizes.new_sides) == 1:
            theirs = np.array([theirs.sum(), 0])
        theirs = np.diff(np.round(np.cumsum(theirs)), prepend=0)
        ours = max(round(sizes.edges.mean) - theirs.sum(), required.sum())
        edge_bounds = np.r_[ours, theirs] if self.model.edge_bound else np.zeros(0)
        plan = Plan(series, pairs, scores, required, sizes.new_sides, bounds, edge_bounds)
        if not timeline.drops_nodes:
            return plan
        staying = round(self.totals.nodes(h).mean) - len(self.totals.sizes(h).new_sides)
        return among_staying(plan, staying)

    @property
    def _slot_labels(self) -> pd.Index:
        labels = self.series.labels.rename("node")
        if not self.series.directed:
            return labels
        return pd.MultiIndex.from_product([["out", "in"], labels], names=["degree", "node"])
