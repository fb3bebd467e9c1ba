"""The netseer preset in the one pipeline: its own bounds and candidates make the plan."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from netforecast.arrays import Floats
from netforecast.data.keys import pack
from netforecast.data.series import GraphSeries
from netforecast.errors import LimitError
from netforecast.fluxbalance.degrees import Degrees
from netforecast.fluxbalance.fit import FluxFit
from netforecast.fluxbalance.forecast import FluxForecast
from netforecast.fluxbalance.netseer.bounds import Bounds, NetseerModels
from netforecast.fluxbalance.netseer.candidates import (
    check_count,
    hubs_and_weights,
    known_candidates,
)
from netforecast.fluxbalance.plan import Plan
from netforecast.fluxbalance.scenario import Scenario
from netforecast.fluxbalance.totals import Sizes
from netforecast.limits import MAX_PRESET_DEGREES
from netforecast.presentation import Summary

if TYPE_CHECKING:
    from netforecast.fluxbalance.netseer.model import NetseerPreset


class PresetForecast(FluxForecast):
    """The graph by netseer's rules. Probabilities and intervals are netforecast's own."""

    fit: PresetFit

    @cached_property
    def lower(self) -> PresetForecast | None:
        """With `conf_level1`, the forecast at the lower end of the node count's interval."""
        return self._at_end(1)

    @cached_property
    def upper(self) -> PresetForecast | None:
        """With `conf_level1`, the forecast at the upper end of the node count's interval."""
        return self._at_end(2)

    def summary(self) -> Summary:
        """Say what the graph will be, and why its size is not the expected one."""
        summary = super().summary()
        note = "netseer's rules fill upper bounds, so the graph's edges tend to be too many."
        return replace(summary, sentences=[*summary.sentences, note])

    def _at_end(self, end: int) -> PresetForecast | None:
        fit = self.fit
        if fit.preset.conf_level1 is None:
            return None
        arrivals = fit.models.new_nodes(fit.timeline.steps(self.h), fit.preset.conf_level1)[end]
        return PresetForecast(fit, self.h, replace(self.scenario or Scenario(), arrivals=arrivals))


class PresetFit(FluxFit):
    """netseer's time-series models of a series, and its candidates among the known nodes."""

    forecast_type = PresetForecast
    keeps_lasting_edges = False

    def __init__(self, preset: NetseerPreset, series: GraphSeries) -> None:
        if series.n_nodes * len(series) > MAX_PRESET_DEGREES:
            raise LimitError(
                f"netseer's rules model every node's whole history, and {series.n_nodes:,} nodes "
                f"in {len(series):,} snapshots are past the limit of {MAX_PRESET_DEGREES:,} "
                "degrees. Use a longer period, or FluxBalance()."
            )
        super().__init__(preset, series)  # type: ignore[arg-type]
        self.preset = preset
        self._known = known_candidates(self.timeline, preset.weights_opt, preset.weights_param)
        self.degrees = Degrees(self.timeline, preset.engine, whole=True)
        self.models = NetseerModels(self.degrees)

    def bounds(self, h: int) -> Bounds:
        """Return the number of newcomers and the bounds, h periods ahead."""
        return self.models.bounds(self.timeline.steps(h), self.preset.conf_level2)

    def plan(self, h: int, arrivals: int | None = None, reallocate: bool = False) -> Plan:
        """Weight netseer's candidates under its bounds, which the arrivals do not move."""
        bounds = self.bounds(h)
        plan = self.plan_within(bounds if arrivals is None else replace(bounds, new_nodes=arrivals))
        return plan if self.preset.formulation == 2 else replace(plan, edge_bounds=np.zeros(0))

    def plan_within(self, bounds: Bounds) -> Plan:
        """Add the newcomers' candidates, and impose these bounds on degrees and edges."""
        preset, (pairs, weights), degrees = self.preset, self._known, bounds.all_degrees
        last_degrees = self.degrees.values[:, -1]
        hubs, hub_weights = hubs_and_weights(
            pairs, weights, last_degrees, preset.weights_opt, preset.weights_param, degrees.min()
        )
        check_count(len(pairs) + len(hubs) * bounds.new_nodes)
        newcomers = self.series.n_nodes + np.arange(bounds.new_nodes)
        pairs = np.r_[pairs, pack(hubs[:, None], newcomers).ravel()]
        weights = np.r_[weights, np.repeat(hub_weights, bounds.new_nodes)]
        order = np.argsort(pairs, kind="stable")
        return Plan(
            self.series,
            pairs[order],
            weights[order],
            required=np.zeros(len(pairs), bool),
            new_sides=np.zeros(bounds.new_nodes, np.int64),
            degree_bounds=degrees[None].astype(float),
            edge_bounds=np.array([bounds.edges], float),
        )

    def newcomer_degrees(self, plan: Plan, sizes: Sizes) -> Floats:
        """Return the newcomers' bound, which is their forecast degree rounded up."""
        return plan.degree_bounds[:, self.series.n_nodes :]

    def summary(self) -> Summary:
        """Describe the data and name the models."""
        summary, models = super().summary(), self.models
        nodes = "a straight line" if models.node_fit is None else models.node_fit.name
        edges = models.edge_fit.table()["model"].item()
        rules = f"{self.preset!r} forecasts the node count by {nodes}, and the edges by {edges}."
        return replace(summary, sentences=[summary.sentences[0], rules])
