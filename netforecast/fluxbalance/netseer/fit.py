"""The preset's fit, and its graphs at the ends of the node count's interval."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from netforecast.core.calendar import Calendar
from netforecast.data.series import GraphSeries
from netforecast.errors import LimitError, OptionError
from netforecast.fluxbalance.fit import FluxFit
from netforecast.fluxbalance.forecast import FluxForecast
from netforecast.fluxbalance.margins.degrees import DegreeModels
from netforecast.fluxbalance.netseer.planner import ByNetseer
from netforecast.fluxbalance.scenario import Scenario
from netforecast.fluxbalance.tables import node_table
from netforecast.limits import MAX_PRESET_DEGREES
from netforecast.presentation import Summary

if TYPE_CHECKING:
    from netforecast.fluxbalance.netseer.model import NetseerPreset


class NetseerFit(FluxFit):
    """A fit that takes every period literally, without a season, and plans by netseer's rules."""

    model: NetseerPreset
    planner: ByNetseer

    def __init__(self, preset: NetseerPreset, series: GraphSeries) -> None:
        if series.n_nodes * len(series) > MAX_PRESET_DEGREES:
            raise LimitError(
                f"netseer's rules model every node's whole history, and {series.n_nodes:,} nodes "
                f"in {len(series):,} snapshots are past the limit of {MAX_PRESET_DEGREES:,} "
                "degrees. Use a longer period, or FluxBalance()."
            )
        calendar = Calendar.of(series, season=1, detect_outages=False)
        degrees = DegreeModels(calendar, "fable", whole=True)
        super().__init__(preset, calendar, degrees, ByNetseer(preset, degrees), preset.level)

    def forecast(
        self, h: int = 1, scenario: Scenario | None = None, **future: Any
    ) -> NetseerForecast:
        """Forecast the whole graph h periods after the last snapshot."""
        if future:
            raise OptionError(f"netseer's rules take no {', '.join(future)}. Use FluxBalance().")
        self._check(h)
        return NetseerForecast(self, h, scenario)


class NetseerForecast(FluxForecast):
    """The graph by netseer's rules. Probabilities and intervals are netforecast's own."""

    fit: NetseerFit

    @cached_property
    def lower(self) -> NetseerForecast | None:
        """With `conf_level1`, the forecast at the lower end of the node count's interval."""
        return self._at_end(1)

    @cached_property
    def upper(self) -> NetseerForecast | None:
        """With `conf_level1`, the forecast at the upper end of the node count's interval."""
        return self._at_end(2)

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """The table of nodes, with netseer's bound as `upper`."""
        bounds = self.constraints.degree_bounds[0].astype(int)
        table = node_table(self).assign(upper=bounds)
        table[["degree", "lower"]] = table[["degree", "lower"]].clip(upper=bounds, axis=0)
        return table

    def summary(self) -> Summary:
        """Say what the graph will be, and why its size is not the expected one."""
        summary = super().summary()
        note = "netseer's rules fill upper bounds, so the graph's edges tend to be too many."
        return replace(summary, sentences=[*summary.sentences, note])

    def _at_end(self, end: int) -> NetseerForecast | None:
        fit, level = self.fit, self.fit.model.conf_level1
        if level is None:
            return None
        arrivals = fit.planner.models.new_nodes(fit.calendar.steps(self.h), level)[end]
        return NetseerForecast(fit, self.h, replace(self.scenario or Scenario(), arrivals=arrivals))
