"""One forecast beside another: the difference by pair, by node and by group."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from netforecast.arrays import Floats
from netforecast.core.saved import SavedForecast
from netforecast.data.keys import union
from netforecast.errors import OptionError
from netforecast.fluxbalance.tables import expected_amounts, sum_by_group
from netforecast.pairs.history import ends
from netforecast.presentation import Presentable, Summary, format_number

if TYPE_CHECKING:
    from netforecast.fluxbalance.forecast import FluxForecast

_SHOWN = 5


class Comparison(Presentable):
    """Expected amounts or, without weights, expected edges, under a scenario and its baseline.

    Each table has the columns baseline, scenario and difference, the largest changes first.
    """

    def __init__(self, forecast: FluxForecast, baseline: FluxForecast) -> None:
        if isinstance(baseline, SavedForecast):
            baseline = baseline.remake()
        if not isinstance(baseline, type(forecast)):
            raise OptionError("versus takes another FluxBalance forecast, such as fit.forecast().")
        ours, theirs = forecast.series, baseline.series
        same_kind = (ours.directed, ours.weighted) == (theirs.directed, theirs.weighted)
        if not (same_kind and ours.labels.equals(theirs.labels) and forecast.time == baseline.time):
            raise OptionError(
                "versus compares forecasts of one series for one period. Make both from the same "
                "fit, with the same h."
            )
        self.forecast, self.baseline, self.series = forecast, baseline, ours
        self.measure = "amount" if ours.weighted else "edges"
        self._pairs = union(forecast.pairs, baseline.pairs)
        self._expected = [expected_amounts(each, self._pairs) for each in (baseline, forecast)]

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The candidates of either forecast, by source and target."""
        labels = [self.series.labels[end] for end in ends(self.series, self._pairs)]
        index = pd.MultiIndex.from_arrays(labels, names=["source", "target"])
        return _differences(index, *self._expected)

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """The known nodes' strengths or, without weights, their degrees."""
        column, n = "strength" if self.series.weighted else "degree", self.series.n_nodes
        before, after = (each.nodes[column].iloc[:n] for each in (self.baseline, self.forecast))
        return _differences(before.index, before.to_numpy(), after.to_numpy())

    def groups(self, by: Hashable) -> pd.DataFrame:
        """Sum `pairs` between the groups of a node attribute."""
        before, after = (sum_by_group(self.series, by, self._pairs, e) for e in self._expected)
        return _differences(before.index, before.to_numpy(), after.to_numpy())

    def summary(self) -> Summary:
        """Give the change in the total, and the pairs and nodes that change most."""
        row = "total_weight" if self.series.weighted else "edges"
        before, after = (each.intervals()["mean"][row] for each in (self.baseline, self.forecast))
        changes = self.pairs["difference"].to_numpy()
        sentences = [
            f"The expected total is {format_number(after)}, against {format_number(before)} in the "
            f"baseline. Listed pairs lose {format_number(np.abs(changes[changes < 0]).sum())}, and "
            f"others gain {format_number(changes[changes > 0].sum())}.",
            "None of this is causal: the model has seen no intervention.",
        ]
        tables = {
            "Pairs that change most": self.pairs.head(_SHOWN),
            "Nodes that change most": self.nodes.head(_SHOWN),
        }
        title = f"Expected {self.measure} in {self.forecast.time}, against a baseline"
        return Summary(title, sentences, tables)


def _differences(index: pd.Index, before: Floats, after: Floats) -> pd.DataFrame:
    table = pd.DataFrame(
        {"baseline": before, "scenario": after, "difference": after - before}, index
    )
    return table.iloc[np.argsort(-np.abs(after - before), kind="stable")]
