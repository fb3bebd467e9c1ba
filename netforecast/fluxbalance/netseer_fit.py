"""The netseer preset's fit and forecast: its bounds and candidates, handed to the programme."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Pairs
from netforecast.core.forecast import Forecast
from netforecast.core.model import check_horizon
from netforecast.data.keys import pack, unpack
from netforecast.data.series import GraphSeries
from netforecast.fluxbalance.netseer_bounds import Bounds, NetseerModels
from netforecast.fluxbalance.netseer_candidates import (
    check_count,
    hubs_and_weights,
    known_candidates,
)
from netforecast.fluxbalance.programme import Block, Programme
from netforecast.fluxbalance.solver import GOOD_GAP, solve
from netforecast.pairs.history import History, node_sums
from netforecast.presentation import Presentable, Summary

if TYPE_CHECKING:
    from netforecast.fluxbalance.netseer import NetseerPreset


class PresetFit(Presentable):
    """The time-series models of a series, and the candidates among its known nodes."""

    def __init__(self, model: NetseerPreset, series: GraphSeries) -> None:
        self.model = model
        self.series = series
        history = History(series)
        self._known = known_candidates(history, model.weights_opt, model.weights_param)
        self.models = NetseerModels(history)

    @cached_property
    def node_models(self) -> pd.DataFrame:
        """The model of each known node's degree, and why it fell back if it did."""
        return self.models.degree_fit.table().set_axis(self.series.labels.rename("node"))

    def forecast(self, h: int = 1) -> PresetForecast:
        """Forecast the graph h periods after the last snapshot."""
        check_horizon(h)
        return PresetForecast(self, h, self.bounds(h))

    def bounds(self, h: int) -> Bounds:
        """Return the number of newcomers and the bounds, h periods ahead."""
        return self.models.bounds(h, self.model.conf_level2)

    def candidates(self, bounds: Bounds) -> tuple[Pairs, Floats]:
        """Return the sorted candidates, those of the newcomers included, and their weights."""
        model, (pairs, weights) = self.model, self._known
        last_degrees, least = self.models.degrees[:, -1], int(bounds.all_degrees.min())
        hubs, hub_weights = hubs_and_weights(
            pairs, weights, last_degrees, model.weights_opt, model.weights_param, least
        )
        check_count(len(pairs) + len(hubs) * bounds.new_nodes)
        newcomers = self.series.n_nodes + np.arange(bounds.new_nodes)
        pairs = np.r_[pairs, pack(hubs[:, None], newcomers).ravel()]
        order = np.argsort(pairs, kind="stable")
        return pairs[order], np.r_[weights, np.repeat(hub_weights, bounds.new_nodes)][order]

    def summary(self) -> Summary:
        """Name the data and the models."""
        series, models = self.series, self.models
        nodes = "a straight line" if models.node_fit is None else models.node_fit.name
        counts = self.node_models["model"].value_counts().head(5).to_frame("nodes")
        return Summary(
            repr(self.model),
            [
                f"Fitted to {len(series):,} snapshots of {series.n_nodes:,} nodes, "
                f"from {series.times[0]} through {series.times[-1]}.",
                f"Node count: {nodes}. Edge count: {models.edge_fit.table()['model'].item()}.",
            ],
            {"Commonest degree models": counts},
        )


class PresetForecast(Forecast):
    """The best graph within some bounds.

    Attributes
    ----------
    solver : the status, the objective and the certified gap.
    """

    def __init__(self, fit: PresetFit, h: int, bounds: Bounds, good_gap: float = GOOD_GAP) -> None:
        super().__init__(fit.model, fit.series, h)
        self.fit = fit
        self.bounds = bounds
        pairs, weights = fit.candidates(bounds)
        blocks = {"degree": Block.of(unpack(pairs), bounds.all_degrees)}
        if fit.model.formulation == 2:
            blocks["edges"] = Block.of([np.zeros(len(pairs), np.int32)], np.array([bounds.edges]))
        allowed = np.ones(len(pairs), bool)
        solution = solve(Programme(weights, blocks, ~allowed, allowed), good_gap)
        self.chosen, self._scores = pairs[solution.chosen], weights[solution.chosen]
        self.new_sides = np.zeros(bounds.new_nodes, np.int64)
        self.solver = solution.report

    @cached_property
    def lower(self) -> PresetForecast | None:
        """With `conf_level1`, the forecast at the lower end of the node count's interval."""
        return self._at_end(1)

    @cached_property
    def upper(self) -> PresetForecast | None:
        """With `conf_level1`, the forecast at the upper end of the node count's interval."""
        return self._at_end(2)

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """Each node's degree in the graph, its upper bound, whether it is new, and its model."""
        count = len(self.labels)
        table = {
            "degree": node_sums(self.chosen, count).astype(np.int64),
            "upper": self.bounds.all_degrees,
            "new": np.arange(count) >= self.series.n_nodes,
            "model": [*self.fit.node_models["model"], *["newcomer"] * self.bounds.new_nodes],
        }
        return pd.DataFrame(table, self.labels.rename("node")).iloc[self.present]

    def summary(self) -> Summary:
        """Say what was forecast, and how far the solution can be trusted."""
        graph, solver = super().summary(), self.solver
        solved = (
            f"The edges were chosen from {solver.columns:,} candidates, up to the upper ends of "
            f"{self.fit.model.conf_level2:g}% intervals, so they tend to be too many. "
            f"The solution is {solver.status}, with a gap of {solver.gap:.2g}."
        )
        return Summary(graph.title, [*graph.sentences, solved])

    def _at_end(self, end: int) -> PresetForecast | None:
        if (level := self.fit.model.conf_level1) is None:
            return None
        new_nodes = self.fit.models.new_nodes(self.h, level)[end]
        return PresetForecast(self.fit, self.h, replace(self.bounds, new_nodes=new_nodes))

    def _edge_columns(self) -> dict[str, np.ndarray]:
        return {"score": self._scores, **super()._edge_columns()}
