"""The planner that bounds and weights the candidates by the rules of R's netseer."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from netforecast.data.keys import pack
from netforecast.fluxbalance.margins.degrees import DegreeModels
from netforecast.fluxbalance.netseer.bounds import Bounds, NetseerModels
from netforecast.fluxbalance.netseer.candidates import (
    check_count,
    hubs_and_weights,
    known_candidates,
)
from netforecast.fluxbalance.optimise.constraints import Constraints
from netforecast.fluxbalance.schemes import Scheme, SchemeLinks

if TYPE_CHECKING:
    from netforecast.fluxbalance.distribution import Distribution
    from netforecast.fluxbalance.fit import FluxFit
    from netforecast.fluxbalance.netseer.model import NetseerPreset
    from netforecast.fluxbalance.scenario import Arrivals


class ByNetseer:
    """netseer's time-series models of a series, and its candidates among the known nodes."""

    def __init__(self, preset: NetseerPreset, degrees: DegreeModels) -> None:
        self._preset, self._calendar = preset, degrees.calendar
        self._known = known_candidates(self._calendar, preset.weights_opt, preset.weights_param)
        self.models = NetseerModels(degrees)

    @cached_property
    def link_fit(self) -> SchemeLinks:
        return SchemeLinks(Scheme(weights=self._preset.weights), self._calendar)

    def bounds(self, h: int) -> Bounds:
        """Return the number of newcomers and the bounds, h periods ahead."""
        return self.models.bounds(self._calendar.steps(h), self._preset.conf_level2)

    def constraints(self, fit: FluxFit, h: int, arrivals: Arrivals) -> Constraints:
        """Weight netseer's candidates under its bounds, which the arrivals do not move."""
        bounds = self.bounds(h)
        if arrivals.number is not None:
            bounds = replace(bounds, new_nodes=arrivals.number)
        within = self.within(bounds)
        return within if self._preset.formulation == 2 else replace(within, edge_bounds=np.zeros(0))

    def following(self, distribution: Distribution, level: float) -> None:
        """netseer's rules fill upper bounds, and keep to no interval."""

    def within(self, bounds: Bounds) -> Constraints:
        """Add the newcomers' candidates, and impose these bounds on degrees and edges."""
        preset, (pairs, weights), degrees = self._preset, self._known, bounds.all_degrees
        series, last_degrees = self._calendar.series, self.models.degrees[:, -1]
        hubs, hub_weights = hubs_and_weights(
            pairs, weights, last_degrees, preset.weights_opt, preset.weights_param, degrees.min()
        )
        check_count(len(pairs) + len(hubs) * bounds.new_nodes)
        newcomers = series.n_nodes + np.arange(bounds.new_nodes)
        pairs = np.r_[pairs, pack(hubs[:, None], newcomers).ravel()]
        weights = np.r_[weights, np.repeat(hub_weights, bounds.new_nodes)]
        order = np.argsort(pairs, kind="stable")
        return Constraints(
            series,
            pairs[order],
            weights[order],
            required=np.zeros(len(pairs), bool),
            nodes=series.present_at(self._calendar.last),
            new_sides=np.zeros(bounds.new_nodes, np.int64),
            degree_bounds=degrees[None].astype(float),
            edge_bounds=np.array([bounds.edges], float),
        )

    def describe(self) -> str:
        models = self.models
        nodes = "a straight line" if models.node_fit is None else models.node_fit.name
        edges = models.edge_fit.table()["model"].item()
        return f"{self._preset!r} forecasts the node count by {nodes}, and the edges by {edges}."
