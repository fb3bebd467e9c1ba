"""The graphs of a picture, split by what changes, and the part of them that stays legible."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from netforecast.arrays import Ints, Pairs
from netforecast.core.forecast import Forecast
from netforecast.data.keys import contains, pack, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import OptionError, check_choice, check_whole
from netforecast.limits import MAX_DRAWN_NODES
from netforecast.pairs.history import ends, node_sums
from netforecast.report.excerpt import excerpt
from netforecast.report.groups import Groups

_WHOLE_NODES, _WHOLE_EDGES = 400, 2500
_EXCERPT_NODES, _MATRIX_NODES = 100, 200
_DENSE = 0.1


@dataclass(frozen=True, eq=False)
class Panel:
    """A title, sorted edges by status ("kept", "dropped", "new") and newcomers."""

    title: str
    edges: dict[str, Pairs]
    newcomers: Ints = field(default_factory=lambda: np.zeros(0, np.int64))


def panel_of(forecast: Forecast, title: str) -> Panel:
    """Split a forecast's edges and the last snapshot's by what happens to them."""
    series, sides = forecast.series, forecast.new_sides
    last, ahead = oriented(series, forecast.last_edges), forecast.chosen
    newcomers = series.n_nodes + np.arange(len(sides))
    if series.sides is not None:
        # As n + 2 k + side, a newcomer keeps its side in the pictures of all horizons.
        rank = np.where(sides == 1, np.cumsum(sides), np.cumsum(1 - sides)) - 1
        newcomers = series.n_nodes + 2 * rank + sides
        codes = np.r_[np.arange(series.n_nodes), newcomers]
        source, target = ends(series, ahead, sides)
        ahead = np.sort(pack(codes[source], codes[target]))
    kept = contains(last, ahead)
    edges = {"kept": ahead[kept], "dropped": last[~contains(ahead, last)], "new": ahead[~kept]}
    return Panel(title, edges, newcomers)


def oriented(series: GraphSeries, pairs: Pairs) -> Pairs:
    """Sort pairs of known nodes with, if they are bipartite, the source first."""
    return np.sort(pack(*ends(series, pairs)))


class Selection:
    """The nodes that all panels share.

    Attributes
    ----------
    view : "links" for dots and lines, or "matrix" for a cell a pair.
    nodes : the codes shown; in a matrix, by side, by group and then busiest first.
    sides, group_codes : the side and the group of each of them.
    caption : which part of the graph they are; empty for all of it.
    """

    def __init__(
        self,
        series: GraphSeries,
        panels: Sequence[Panel],
        groups: Groups,
        view: str | None,
        around: Hashable,
        size: int | None,
    ) -> None:
        check_choice("view", view, (None, "links", "matrix"))
        if size is not None:
            check_whole("size", size, least=2, limit=MAX_DRAWN_NODES)
        if around is not None and view == "matrix":
            raise OptionError('around= chooses an excerpt of view="links"; a matrix has none.')
        self.series, self.groups = series, groups
        self.pairs = union(*(pairs for panel in panels for pairs in panel.edges.values()))
        active = union(*unpack(self.pairs), *(panel.newcomers for panel in panels))
        n = max(series.n_nodes, int(active.max(initial=0)) + 1)
        active = active[np.argsort(-node_sums(self.pairs, n)[active], kind="stable")]
        sides = np.zeros(n, np.int64)
        if series.sides is not None:
            sides = np.r_[series.sides, np.arange(n - series.n_nodes) % 2]
        codes = np.r_[groups.codes, np.full(n - series.n_nodes, len(groups.names) - 1)]

        dense = around is None and self._is_dense(sides[active])
        self.view = view or ("matrix" if dense else "links")
        small = len(active) <= size if size else self._is_small(len(active))
        if self.view == "matrix":
            by_side = [active[sides[active] == side] for side in (0, 1)]
            busiest = np.concatenate([each[: size or _MATRIX_NODES] for each in by_side])
            self.nodes = busiest[np.lexsort((codes[busiest], sides[busiest]))]
            part = f"the {len(self.nodes):,} busiest nodes"
        elif small and around is None:
            self.nodes, part = active, ""
        else:
            changes = [p for each in panels for status, p in each.edges.items() if status != "kept"]
            changed = union(self.pairs[:0], *changes)
            centre = None if around is None else int(series.codes([around])[0])
            self.nodes = excerpt(self.pairs, changed, codes, size or _EXCERPT_NODES, centre)
            part = f"an excerpt of {len(self.nodes):,} node{'s' * (len(self.nodes) > 1)}"
        self.caption = part if len(self.nodes) < len(active) else ""
        self.sides, self.group_codes = sides[self.nodes], codes[self.nodes]
        self._place = np.full(n, -1)
        self._place[self.nodes] = np.arange(len(self.nodes))

    def ends(self, pairs: Pairs) -> tuple[Ints, Ints]:
        """Return the places in `nodes` of the ends of those pairs that are shown."""
        source, target = (self._place[end] for end in unpack(pairs))
        shown = (source >= 0) & (target >= 0)
        return source[shown], target[shown]

    def _is_small(self, nodes: int) -> bool:
        return nodes <= _WHOLE_NODES and len(self.pairs) <= _WHOLE_EDGES

    def _is_dense(self, sides: Ints) -> bool:
        n, targets = len(sides), int(sides.sum())
        possible = targets * (n - targets) if self.series.bipartite else n * (n - 1) / 2
        return len(self.pairs) > max(_DENSE * possible, 120)
