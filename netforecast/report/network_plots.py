"""Pictures of networks: a snapshot, a forecast beside the last snapshot, and several horizons."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D

from netforecast.arrays import Floats, Ints
from netforecast.core.forecast import Forecast
from netforecast.data.keys import pack
from netforecast.data.periods import positions_between
from netforecast.data.series import GraphSeries
from netforecast.errors import OptionError
from netforecast.report import style
from netforecast.report.layout import stress_layout
from netforecast.report.observed import forecast_at
from netforecast.report.scene import Frame, Scene, frame_of, oriented
from netforecast.report.style import BLUE, GREY, INK, ORANGE, RED, Panels

SQUARE = (4.4, 4.7)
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
_ARROW: dict[str, Any] = {"width": 0.004, "headwidth": 5, "headlength": 6, "headaxislength": 6}
_MOST_TICKS = 30
# A letter's share of a panel's width and height, by which names are kept apart.
_LETTER = 0.02, 0.05


def plot_snapshot(
    series: GraphSeries,
    *,
    time: Any = None,
    view: str | None = None,
    around: Hashable = None,
    size: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one snapshot, by default the last."""
    t = series.last_recorded
    if time is not None:
        positions = range(len(series))[positions_between(series.times, series.step, time, time)]
        if len(positions) != 1 or series.missing[positions[0]]:
            raise OptionError(f"time must name one recorded snapshot, such as {series.times[t]}.")
        t = positions[0]
    frames = [Frame(str(series.times[t]), {"kept": oriented(series, series.edges_at(t).pairs)})]
    return _draw(Scene(series, frames, view, around, size), frames, ax)


def plot_network(
    forecast: Forecast,
    *,
    view: str | None = None,
    around: Hashable = None,
    size: int | None = None,
    ax: Panels | None = None,
) -> Any:
    """Draw the last snapshot and the forecast on one layout; on a single axes, both in one."""
    series = forecast.series
    frames = [both := frame_of(forecast, f"Forecast for {forecast.time}")]
    if not isinstance(ax, Axes):
        kept, dropped, new = both.edges.values()
        last = f"Last snapshot, {series.times[series.last_recorded]}"
        frames = [
            Frame(last, {"kept": kept, "dropped": dropped}),
            Frame(both.title, {"kept": kept, "new": new}, both.newcomers),
        ]
    return _draw(Scene(series, frames, view, around, size), frames, ax)


def plot_horizons(
    result: Any,
    *,
    h: int | Sequence[int] | None = None,
    view: str | None = None,
    around: Hashable = None,
    size: int | None = None,
    ax: Panels | None = None,
) -> Any:
    """Draw the forecasts of several horizons in a row, on one layout; by default 1, 3 and 5."""
    forecasts = [forecast_at(result, step) for step in style.chosen(h, (1, 3, 5), ax)]
    frames = [frame_of(each, f"h = {each.h}: {each.time}") for each in forecasts]
    return _draw(Scene(result.series, frames, view, around, size), frames, ax)


def _draw(scene: Scene, frames: Sequence[Frame], ax: Panels | None) -> Any:
    used = style.panels(ax, len(frames), SQUARE)
    points = None
    if scene.view == "links":
        points = stress_layout(pack(*scene.ends(scene.pairs)), len(scene.nodes))
    for each, frame in zip(used, frames, strict=True):
        style.title(each, "\n".join(filter(None, [frame.title, scene.caption])))
        if not len(scene.nodes):
            style.note(each, "No edges.")
        elif points is None:
            _matrix(each, scene, frame)
        else:
            _links(each, scene, frame, points)
    return style.drawn(used)


def _key(frame: Frame, looks: dict[str, dict[str, Any]], **more: Any) -> dict[str, Line2D]:
    """Name each status that occurs, with its count in the whole graph."""
    return {
        f"{len(pairs):,} {status if len(frame.edges) > 1 else 'edges'}": Line2D(
            [], [], **looks[status], **more
        )
        for status, pairs in frame.edges.items()
        if len(pairs) or status == "kept"
    }


def _links(ax: Axes, scene: Scene, frame: Frame, points: Floats) -> None:
    linked = np.zeros(len(points), bool)
    for status, pairs in frame.edges.items():
        source, target = scene.ends(pairs)
        linked[source] = linked[target] = True
        segments = np.stack([points[source], points[target]], axis=1)
        ax.add_collection(LineCollection(list(segments), label=status, zorder=1, **_LINES[status]))
        if scene.series.directed and len(source):
            _arrowheads(ax, points[source], points[target], _LINES[status]["color"])
    known, key = scene.nodes < scene.series.n_nodes, _key(frame, _LINES)
    size = float(np.clip(42 / np.sqrt(len(points)), 3.5, 7))
    for side, marker in enumerate("os"):
        for shown, fill in ((linked, INK), (~linked, "white")):
            dots = points[known & shown & (scene.sides == side)]
            ax.plot(*dots.T, marker, ms=size, mfc=fill, mec=INK, mew=0.5)
    if count := len(frame.newcomers):
        arrived = points[np.isin(scene.nodes, frame.newcomers)]
        (key[f"{count:,} new node{'s' * (count > 1)}"],) = ax.plot(*arrived.T, ms=size, **_NEW_NODE)
    _name_nodes(ax, scene, points)
    ax.set(xlim=(-0.07, 1.07), ylim=(-0.04, 1.08))
    ax.set_axis_off()
    style.legend(ax, key, gap=0.2)


def _arrowheads(ax: Axes, start: Floats, end: Floats, colour: str) -> None:
    along = end - start
    heads = 0.028 * along / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    places = start + 0.65 * along
    ax.quiver(*places.T, *heads.T, color=colour, angles="xy", scale_units="xy", scale=1, **_ARROW)


def _name_nodes(ax: Axes, scene: Scene, points: Floats) -> None:
    """Name the first nodes, passing over any whose name would run into another's."""
    most = len(points) if len(points) <= 30 else 8
    boxes = np.zeros((0, 3))
    for code, (x, y) in zip(scene.nodes, points, strict=True):
        if code >= scene.series.n_nodes or len(boxes) == most:
            continue
        name = style.short(scene.series.labels[code], 14)
        half = _LETTER[0] * (len(name) * (1 if name.isascii() else 1.7) + 1) / 2
        x = float(np.clip(x, half - 0.07, 1.07 - half))
        apart = (abs(boxes[:, 0] - x) > boxes[:, 2] + half) | (abs(boxes[:, 1] - y) > _LETTER[1])
        if apart.all():
            boxes = np.vstack([boxes, [x, y, half]])
            backing = {"fc": "white", "ec": "none", "alpha": 0.8, "pad": 0.6}
            ax.text(x, y + 0.022, name, ha="center", size=8, parse_math=False, bbox=backing)


def _matrix(ax: Axes, scene: Scene, frame: Frame) -> None:
    series, places = scene.series, np.arange(len(scene.nodes))
    rows = places[scene.sides == 0]
    columns = places[scene.sides == 1] if series.bipartite else places
    cells = np.zeros((len(rows), len(columns)), bool)
    size = float(np.clip(230 / np.sqrt(cells.size), 2.4, 7))
    for status, pairs in frame.edges.items():
        row, column = scene.ends(pairs)
        if not (series.directed or series.bipartite):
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
    two_sided = series.directed or series.bipartite
    ax.set_ylabel(f"{'sources' if two_sided else 'nodes'}, busiest first")
    ax.xaxis.set(label_position="top", ticks_position="top")
    ax.set_xlabel(f"{'targets' if two_sided else 'nodes'}, busiest first")
    ax.set_yticks(*_ticks(scene, rows), parse_math=False, size=7)
    ax.set_xticks(*_ticks(scene, columns), parse_math=False, size=7, rotation=90)
    ax.tick_params(length=0)
    style.legend(ax, _key(frame, _CELLS, ls=""), gap=0.4)


def _ticks(scene: Scene, places: Ints) -> tuple[list[int], list[str]]:
    if len(places) > _MOST_TICKS:
        return [], []
    labels, codes = scene.series.labels, scene.nodes[places]
    names = [style.short(labels[code], 12) if code < len(labels) else "(new)" for code in codes]
    return list(range(len(places))), names
