"""How the selected part of a network is drawn: as dots and lines, or as a matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D

from netforecast.arrays import Floats, Ints
from netforecast.report import style
from netforecast.report.selection import Panel, Selection
from netforecast.report.style import BLUE, GREY, INK, ORANGE, RED, Panels

_LINES: dict[str, dict[str, Any]] = {
    "kept": {"color": GREY, "linewidth": 0.9},
    "dropped": {"color": BLUE, "linewidth": 1.1, "linestyle": (0, (2, 1.6))},
    "new": {"color": RED, "linewidth": 1.8},
}
_CELLS: dict[str, dict[str, Any]] = {
    "kept": {"color": "#C5CAD0", "marker": "s"},
    "dropped": {"color": BLUE, "marker": "x"},
    "new": {"color": RED, "marker": "o"},
}
_NEW_NODE: dict[str, Any] = {"marker": "D", "mfc": ORANGE, "mec": INK, "mew": 0.6, "ls": ""}
_ARROW: dict[str, Any] = {"headwidth": 5, "headlength": 6, "headaxislength": 6}
_MOST_TICKS, _MOST_BOLD_LINES = 30, 60
_GRAVITY = 0.05
# A letter's share of a panel's width and height, by which names are kept apart.
_LETTER = 0.02, 0.05


def draw(shown: Selection, panels: Sequence[Panel], ax: Panels | None) -> Any:
    """Draw each panel's edges among the same nodes, in the same places."""
    used = style.panels(ax, len(panels), style.SQUARE)
    points = _layout(shown) if shown.view == "links" and len(shown.nodes) else None
    for each, panel in zip(used, panels, strict=True):
        style.title(each, "\n".join(filter(None, [panel.title, shown.caption])))
        if not len(shown.nodes):
            style.note(each, "No edges.")
        elif points is None:
            _matrix(each, shown, panel)
        else:
            _links(each, shown, panel, points)
    return style.drawn(used)


def _layout(shown: Selection) -> Floats:
    """Place the nodes in the unit square, by Fruchterman and Reingold's forces."""
    import networkx as nx

    n = len(shown.nodes)
    graph = nx.empty_graph(n)
    graph.add_edges_from(np.column_stack(shown.ends(shown.pairs)).tolist())
    # Weak ties to one hidden node keep the components from flying apart.
    nx.add_star(graph, [n, *range(n)], weight=_GRAVITY)
    points = np.array(list(nx.spring_layout(graph, iterations=100, seed=0).values()))[:n]
    scaled = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    # Ranks open up a crowded centre, which one long tail would otherwise squeeze.
    return (2 * scaled + (points.argsort(axis=0).argsort(axis=0) + 0.5) / n) / 3


def _edge_key(panel: Panel, looks: dict[str, dict[str, Any]], **more: Any) -> dict[str, Line2D]:
    """Name each status that occurs, with its count in the whole graph."""
    return {
        f"{len(pairs):,} {status if len(panel.edges) > 1 else 'edges'}": Line2D(
            [], [], **looks[status], **more
        )
        for status, pairs in panel.edges.items()
        if len(pairs) or status == "kept"
    }


def _legend(ax: Axes, shown: Selection, key: dict[str, Line2D]) -> None:
    """Put the key to the edges under the picture and, under that, any key to the groups."""
    groups, known = shown.groups, shown.nodes < shown.series.n_nodes
    style.legend(ax, key, gap=0.3)
    if groups.attribute is not None and known.any():
        ax.add_artist(ax.get_legend()).set_clip_on(False)  # type: ignore[arg-type]
        dots = {
            style.short(groups.names[code], 20): Line2D(
                [], [], c=groups.colours[code], marker="o", ls=""
            )
            for code in np.unique(shown.group_codes[known])
        }
        style.legend(ax, dots, gap=2.2, handlelength=1, handletextpad=0.3, labelspacing=0.2)


def _links(ax: Axes, shown: Selection, panel: Panel, points: Floats) -> None:
    linked = np.zeros(len(points), bool)
    for status, pairs in panel.edges.items():
        source, target = shown.ends(pairs)
        linked[source] = linked[target] = True
        segments = np.stack([points[source], points[target]], axis=1)
        thinning = float(np.clip(np.sqrt(_MOST_BOLD_LINES / max(len(source), 1)), 0.25, 1))
        look = _LINES[status] | {"linewidth": thinning * _LINES[status]["linewidth"]}
        ax.add_collection(LineCollection(list(segments), label=status, zorder=1, **look))
        if shown.series.directed and len(source):
            _arrowheads(ax, points[source], points[target], look["color"], max(thinning, 0.6))
    known, key = shown.nodes < shown.series.n_nodes, _edge_key(panel, _LINES)
    size = float(np.clip(50 / np.sqrt(len(points)), 3.5, 7))
    colours = np.array(shown.groups.colours)[shown.group_codes]
    fills, rims = np.where(linked, colours, "white"), np.where(linked, INK, colours)
    for side, marker in enumerate("os"):
        rows = known & (shown.sides == side)
        (x, y), widths = points[rows].T, np.where(linked[rows], 0.3, 0.7)
        ax.scatter(x, y, size**2, fills[rows], marker=marker, ec=rims[rows], lw=widths)
    if count := len(panel.newcomers):
        arrived = points[np.isin(shown.nodes, panel.newcomers)]
        (key[f"{count:,} new node{'s' * (count > 1)}"],) = ax.plot(*arrived.T, ms=size, **_NEW_NODE)
    _name_nodes(ax, shown, points)
    ax.set(xlim=(-0.07, 1.07), ylim=(-0.04, 1.08))
    ax.set_axis_off()
    _legend(ax, shown, key)


def _arrowheads(ax: Axes, start: Floats, end: Floats, colour: str, size: float) -> None:
    along = end - start
    heads = 0.028 * size * along / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    places, look = start + 0.65 * along, {"color": colour, "width": 0.004 * size, **_ARROW}
    ax.quiver(*places.T, *heads.T, angles="xy", scale_units="xy", scale=1, **look)


def _name_nodes(ax: Axes, shown: Selection, points: Floats) -> None:
    """Name the first nodes, passing over any whose name would run into another's."""
    most = len(points) if len(points) <= 30 else 8
    boxes = np.zeros((0, 3))
    for code, (x, y) in zip(shown.nodes, points, strict=True):
        if code >= shown.series.n_nodes or len(boxes) == most:
            continue
        name = style.short(shown.series.labels[code], 14)
        half = _LETTER[0] * (len(name) * (1 if name.isascii() else 1.7) + 1) / 2
        x = float(np.clip(x, half - 0.07, 1.07 - half))
        apart = (abs(boxes[:, 0] - x) > boxes[:, 2] + half) | (abs(boxes[:, 1] - y) > _LETTER[1])
        if apart.all():
            boxes = np.vstack([boxes, [x, y, half]])
            backing = {"fc": "white", "ec": "none", "alpha": 0.8, "pad": 0.6}
            ax.text(x, y + 0.022, name, ha="center", size=8, parse_math=False, bbox=backing)


def _matrix(ax: Axes, shown: Selection, panel: Panel) -> None:
    series, places = shown.series, np.arange(len(shown.nodes))
    rows = places[shown.sides == 0]
    columns = places[shown.sides == 1] if series.bipartite else places
    cells = np.zeros((len(rows), len(columns)), bool)
    size = float(np.clip(230 / np.sqrt(cells.size), 2.4, 7))
    two_sided = series.directed or series.bipartite
    for status, pairs in panel.edges.items():
        row, column = shown.ends(pairs)
        if not two_sided:
            row, column = np.r_[row, column], np.r_[column, row]
        column = column - columns[0]
        if status == "kept":
            cells[row, column] = True
        else:
            look = {"ms": size, "mew": size / 4 * (status == "dropped"), **_CELLS[status]}
            ax.plot(column, row, ls="", label=status, **look)
    shades = ListedColormap(["white", _CELLS["kept"]["color"]])
    ax.imshow(cells, cmap=shades, vmin=0, vmax=1, aspect="auto", interpolation="none")
    ax.spines[:].set(visible=True, color=GREY)
    order = "busiest first"
    if shown.groups.attribute is not None:
        order = f"by {style.short(shown.groups.attribute, 20)}"
        _colour_margins(ax, shown, rows, columns)
    ax.set_ylabel(f"{'sources' if two_sided else 'nodes'}, {order}", parse_math=False)
    ax.xaxis.set(label_position="top", ticks_position="top")
    ax.set_xlabel(f"{'targets' if two_sided else 'nodes'}, {order}", parse_math=False, labelpad=7)
    ax.set_yticks(*_ticks(shown, rows), parse_math=False, size=7)
    ax.set_xticks(*_ticks(shown, columns), parse_math=False, size=7, rotation=90)
    ax.tick_params(length=0, pad=5)
    _legend(ax, shown, _edge_key(panel, _CELLS, ls=""))


def _colour_margins(ax: Axes, shown: Selection, rows: Ints, columns: Ints) -> None:
    """Mark each group's rows and columns by a band along the matrix's edge."""
    for places, band in ((rows, ax.vlines), (columns, ax.hlines)):
        codes, sizes = np.unique(shown.group_codes[places], return_counts=True)
        last = np.cumsum(sizes) - 0.5
        colours = [shown.groups.colours[code] for code in codes]
        band(np.full(len(codes), -0.5), last - sizes, last, colours, lw=5, clip_on=False, zorder=3)


def _ticks(shown: Selection, places: Ints) -> tuple[list[int], list[str]]:
    if len(places) > _MOST_TICKS:
        return [], []
    labels, codes = shown.series.labels, shown.nodes[places]
    names = [style.short(labels[code], 12) if code < len(labels) else "(new)" for code in codes]
    return list(range(len(places))), names
