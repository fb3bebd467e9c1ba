"""Simulations as users get them: sequences whose items are built when asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

import numpy as np
import pandas as pd

from netforecast.core.labels import FutureGraphs, labels_with_newcomers
from netforecast.data.series import GraphSeries
from netforecast.errors import check_whole
from netforecast.fluxbalance.simulate.simulator import Draw
from netforecast.limits import MAX_SIMULATIONS
from netforecast.pairs.history import ends
from netforecast.progress import track

if TYPE_CHECKING:
    import networkx as nx

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False, repr=False)
class _Lazy(Sequence[Item], Generic[Item]):
    """Each item is the same every time. `draw` gives it in codes, by its number."""

    series: GraphSeries
    graphs: FutureGraphs
    draw: Callable[[int], Any]
    numbers: range

    @classmethod
    def of(cls, make: Callable[[], Any], n: int, n_jobs: int | None) -> Self:
        """Make a simulator, and leave its draws for later unless workers are to make them now."""
        check_whole("n", n, limit=MAX_SIMULATIONS)
        simulator = make()
        draw = simulator.draw
        if n_jobs != 1:
            from netforecast.parallel import parallel_map

            draw = parallel_map(
                type(simulator).draw, simulator, range(n), n_jobs, "Simulating"
            ).__getitem__
        return cls(simulator.series, FutureGraphs(simulator.series), draw, range(n))

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, position: int) -> Item: ...
    @overload
    def __getitem__(self, position: slice) -> Self: ...
    def __getitem__(self, position: int | slice) -> Item | Self:
        if isinstance(position, slice):
            return replace(self, numbers=self.numbers[position])
        return self._item(self.draw(self.numbers[position]))

    def _item(self, drawn: Any) -> Item:
        raise NotImplementedError

    def _graph(self, draw: Draw) -> nx.Graph:
        data = {} if draw.weights is None else {"weight": draw.weights}
        return self.graphs.build(draw.new_sides, draw.nodes, draw.edges, data)


class Simulations(_Lazy["nx.Graph"]):
    """Plausible future graphs."""

    def _item(self, drawn: Draw) -> nx.Graph:
        return self._graph(drawn)

    def __repr__(self) -> str:
        return f"<{len(self):,} simulated graphs>"


class Paths(_Lazy[list["nx.Graph"]]):
    """Plausible futures, each a list of consecutive graphs."""

    def to_frame(self) -> pd.DataFrame:
        """Return one table of events: path, time, source, target and any weight.

        Examples
        --------
        >>> import netforecast as nf
        >>> events = nf.FluxBalance().fit(nf.simulate_linear(seed=0)).simulate(2, 3).to_frame()
        >>> events.columns.tolist(), events["time"].unique().tolist()
        (['path', 'time', 'source', 'target'], [20, 21])
        """
        series, tables = self.series, []
        if not self.numbers:
            return pd.DataFrame(
                columns=["path", "time", "source", "target", *["weight"] * series.weighted]
            )
        for number in track(self.numbers, "Simulating"):
            path = self.draw(number)
            labels = labels_with_newcomers(series, path[-1].new_sides)
            for step, draw in enumerate(path, 1):
                source, target = ends(series, draw.edges, draw.new_sides)
                time = pd.Index([series.time_after(step)]).repeat(len(source))
                columns = {"path": np.full(len(source), number), "time": time}
                columns |= {"source": labels[source], "target": labels[target]}
                tables.append(
                    pd.DataFrame(columns | ({"weight": draw.weights} if series.weighted else {}))
                )
        return pd.concat(tables, ignore_index=True)

    def _item(self, drawn: list[Draw]) -> list[nx.Graph]:
        return [self._graph(draw) for draw in drawn]

    def __repr__(self) -> str:
        return f"<{len(self):,} simulated paths>"
