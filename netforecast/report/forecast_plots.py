"""Plots of a series' sizes, and of a forecast's totals, degrees and likeliest links."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from netforecast.arrays import Floats
from netforecast.core.forecast import Forecast, LinkForecast
from netforecast.core.model import check_horizon
from netforecast.core.saved import SavedForecast
from netforecast.data.keys import contains, unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import OptionError, check_choice, check_whole
from netforecast.evaluation.abilities import HasIntervals
from netforecast.pairs.history import ends, node_sums
from netforecast.pairs.ranking import largest
from netforecast.report import observed, style
from netforecast.report.observed import TOTALS
from netforecast.report.style import BLUE, INK, Panels

_FIT_HORIZON = 5
_MOST_STEPS = 7  # Every day of a week.
_MOST_MARKERS, _MOST_BOLD = 60, 400


def plot_size(
    series: GraphSeries, *, totals: str | Sequence[str] | None = None, ax: Panels | None = None
) -> Any:
    """Draw the numbers of edges and nodes over time, and any total weight."""
    names = _totals(series, totals, ax)
    used = style.panels(ax, len(names))
    for each, name in zip(used, names, strict=True):
        _history(each, series.times, observed.observed_total(series, name))
        style.count_axis(each, whole=name != "total_weight")
        style.title(each, TOTALS[name])
    return style.drawn(used)


def plot_totals(
    result: Any,
    *,
    totals: str | Sequence[str] | None = None,
    h: int | None = None,
    history: int | None = None,
    ax: Panels | None = None,
) -> Any:
    """Draw fan charts of the totals, from the last `history` snapshots to h periods ahead."""
    series = result.series
    names = _totals(series, totals, ax)
    path = _path(result, h)
    levels = sorted({0.5, observed.level_of(path[-1])}, reverse=True)
    tables = {level: [observed.intervals(step, level) for step in path] for level in levels}
    recent = _recent(history, path[-1].h)
    used = style.panels(ax, len(names))
    for each, name in zip(used, names, strict=True):
        bands = {
            level: pd.concat([table.reindex([name]) for table in steps])
            for level, steps in tables.items()
        }
        _fan(each, observed.observed_total(series, name), recent, path, bands)
        style.count_axis(each, whole=name != "total_weight")
        style.title(each, TOTALS[name])
    return style.drawn(used)


def plot_degree(
    result: Any,
    *,
    node: Hashable = None,
    h: int | None = None,
    history: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the fan chart of a node's degree; by default that of the last snapshot's busiest."""
    series = result.series
    if node is None:
        code = int(node_sums(series.edges_at(series.last_recorded).pairs, series.n_nodes).argmax())
    else:
        (code,) = series.codes([node])
    path = _path(result, h)
    band = pd.concat([step.nodes.iloc[[code]] for step in path]).rename(columns={"degree": "mean"})
    recent, ax = _recent(history, path[-1].h), style.axes(ax)
    level = observed.level_of(path[-1])
    _fan(ax, observed.observed_degree(series, code), recent, path, {level: band})
    style.count_axis(ax)
    style.title(ax, f"Degree of {style.short(series.labels[code])}")
    return ax


def plot_distribution(result: GraphSeries | Forecast, *, ax: Axes | None = None) -> Axes:
    """Draw how many nodes have at least each degree, in the last snapshot and in any forecast."""
    series = result if isinstance(result, GraphSeries) else result.series
    graphs = {"last snapshot": series.edges_at(series.last_recorded).pairs}
    if isinstance(result, Forecast):
        graphs["forecast"] = result.chosen
    ax, lines = style.axes(ax), {}
    style.title(ax, "Degree distribution")
    for (name, pairs), (colour, dashes) in zip(
        graphs.items(), ((INK, ":"), (BLUE, "-")), strict=False
    ):
        if len(pairs):
            counts = np.bincount(np.bincount(np.concatenate(unpack(pairs))))[1:]
            degrees, at_least = np.arange(len(counts)) + 1, np.cumsum(counts[::-1])[::-1]
            steps = np.r_[0.8, degrees], np.r_[at_least[0], at_least]
            (lines[name],) = ax.step(*steps, color=colour, ls=dashes)
    if not lines:
        style.note(ax, "No edges.")
        return ax
    ax.set(xscale="log", yscale="log", xlabel="degree", ylabel="nodes with at least that degree")
    ax.set(xlim=(0.8, max(ax.get_xlim()[1], 11)), ylim=(0.8, max(ax.get_ylim()[1], 11)))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
        axis.set_minor_formatter(NullFormatter())
    style.legend(ax, lines, gap=4)
    return ax


def plot_links(
    forecast: LinkForecast, *, k: int = 12, new: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw the k likeliest links; with `new`, only those that the last snapshot lacks."""
    check_whole("k", k)
    series, pairs = forecast.series, forecast.pairs
    chances = forecast.probabilities * ~(contains(forecast.last_edges, pairs) & bool(new))
    best = largest(chances, k)
    best = best[np.argsort(-chances[best], kind="stable")]
    ax = style.axes(ax)
    style.title(ax, f"Likeliest {'new ' * bool(new)}links")
    if not len(best):
        style.note(ax, "No such link is expected.")
        return ax
    joint = "\N{RIGHTWARDS ARROW}" if series.directed or series.bipartite else "\N{EN DASH}"
    named = zip(*(series.labels[end] for end in ends(series, pairs[best])), strict=True)
    style.rows(ax, [f"{style.short(a, 14)} {joint} {style.short(b, 14)}" for a, b in named])
    ax.barh(range(len(best)), chances[best], height=0.7, color=BLUE)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(style.percent)
    ax.set_xlabel("probability")
    return ax


def _totals(series: GraphSeries, totals: Any, ax: Panels | None) -> list[str]:
    names = style.chosen(totals, observed.main_totals(series), ax)
    for name in names:
        check_choice("total", name, TOTALS)
    if "total_weight" in names and not series.weighted:
        raise OptionError("The series has no weights to total; read it with weight=.")
    return names


def _path(result: Any, h: int | None) -> list[Any]:
    """Forecast a few horizons up to h, or h alone where there are no intervals to fan out."""
    h = getattr(result, "h", _FIT_HORIZON) if h is None else h
    check_horizon(h)
    last = observed.forecast_at(result, h)
    if not isinstance(last, HasIntervals) or isinstance(last, SavedForecast):
        return [last]
    steps = np.unique(np.linspace(1, h, _MOST_STEPS).round().astype(int))
    return [observed.forecast_at(last, step) for step in steps.tolist()]


def _recent(history: int | None, h: int) -> slice:
    history = max(16, 6 * h) if history is None else history
    check_whole("history", history)
    return slice(-history, None)


def _history(ax: Axes, times: pd.Index, values: Floats) -> Any:
    marker = "o" if len(times) <= _MOST_MARKERS else ""
    width = 1.3 if len(times) <= _MOST_BOLD else 0.4
    (line,) = ax.plot(style.places(times), values, color=INK, lw=width, marker=marker, ms=2.5)
    style.time_axis(ax, times)
    return line


def _fan(
    ax: Axes,
    values: Floats,
    recent: slice,
    path: Sequence[Forecast],
    bands: Mapping[float, pd.DataFrame],
) -> None:
    series = path[0].series
    entries = {"observed": _history(ax, series.times[recent], values[recent])}
    ahead = style.places([series.times[series.last_recorded], *(step.time for step in path)])
    style.time_axis(ax, np.r_[style.places(series.times[recent]), ahead[1:]])
    start = values[series.last_recorded]
    mean = np.r_[start, next(iter(bands.values()))["mean"]]
    if np.isfinite(mean[-1]):
        (entries["forecast"],) = ax.plot(ahead, mean, "--D", color=BLUE, ms=4, markevery=[-1])
    for (level, band), shade in zip(bands.items(), ("#C9DEEC", "#8DB8D6"), strict=False):
        if band["upper"].notna().all():
            sides = (np.r_[start, band[end]] for end in ("lower", "upper"))
            entries[f"{level * 100:g}%"] = ax.fill_between(ahead, *sides, color=shade, lw=0)
    style.legend(ax, entries)
