"""Simulated graphs as users get them: a sequence whose items are built when asked for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, overload

from netforecast.core.labels import FutureGraphs
from netforecast.fluxbalance.simulate.simulator import Draw, Simulator

if TYPE_CHECKING:
    import networkx as nx


class Simulations(Sequence["nx.Graph"]):
    """Plausible future graphs. Each is built when asked for, and is the same every time."""

    def __init__(self, simulator: Simulator, draws: Sequence[int] | Sequence[Draw]) -> None:
        self._simulator, self._draws = simulator, draws
        self._graphs = FutureGraphs(simulator.series)

    def __len__(self) -> int:
        return len(self._draws)

    @overload
    def __getitem__(self, position: int) -> nx.Graph: ...
    @overload
    def __getitem__(self, position: slice) -> Simulations: ...
    def __getitem__(self, position: int | slice) -> nx.Graph | Simulations:
        if isinstance(position, slice):
            return Simulations(self._simulator, self._draws[position])
        draw = self._draws[position]
        draw = draw if isinstance(draw, Draw) else self._simulator.draw(draw)
        data = {} if draw.weights is None else {"weight": draw.weights}
        return self._graphs.build(draw.new_sides, draw.nodes, draw.edges, data)

    def __repr__(self) -> str:
        return f"<{len(self):,} simulated graphs>"
