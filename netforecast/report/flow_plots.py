"""Plots of amounts: the largest flows, the flows between groups, and a scenario's changes."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, PowerNorm
from matplotlib.ticker import EngFormatter, Formatter, MaxNLocator, StrMethodFormatter

from netforecast.data.series import GraphSeries
from netforecast.errors import OptionError, check_whole
from netforecast.fluxbalance.comparison import Comparison
from netforecast.fluxbalance.forecast import FluxForecast
from netforecast.fluxbalance.tables import expected_amounts, largest_flows, sum_by_group
from netforecast.report import style
from netforecast.report.groups import MOST_GROUPS
from netforecast.report.style import BLUE, GREY, INK


def plot_flows(forecast: FluxForecast, *, k: int = 12, ax: Axes | None = None) -> Axes:
    """Draw the k largest flows with their intervals, beside their last amounts."""
    check_whole("k", k)
    if not forecast.series.weighted:
        raise OptionError("The series has no amounts to draw; read it with weight=.")
    table, ax = largest_flows(forecast, k), style.axes(ax)
    places, name = np.arange(len(table)), f"{forecast.fit.level * 100:g}% interval"
    ax.hlines(places, table["lower"], table["upper"], BLUE, alpha=0.4, linewidth=5, label=name)
    ax.plot(table["median"], places, "o", color=BLUE, label="Median")
    ax.plot(table["last"], places, "|", color=INK, markersize=10, label="Last")
    return _finish_rows(ax, forecast.series, table.index, f"Largest flows in {forecast.time}")


def plot_matrix(
    forecast: FluxForecast, *, by: Hashable | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the expected flows between the largest groups of an attribute, or the largest nodes."""
    expected = expected_amounts(forecast, forecast.pairs)
    flows = sum_by_group(forecast.series, by, forecast.pairs, expected)
    what = "amounts" if forecast.series.weighted else "edges"
    return _matrix(style.axes(ax), forecast.series, flows, f"Expected {what}", signed=False)


def plot_changed_pairs(comparison: Comparison, *, k: int = 12, ax: Axes | None = None) -> Axes:
    """Draw the k pairs that change most, in the baseline and in the scenario."""
    return _changes(comparison, comparison.pairs, k, "Pairs that change most", ax)


def plot_changed_nodes(comparison: Comparison, *, k: int = 12, ax: Axes | None = None) -> Axes:
    """Draw the k nodes that change most, in the baseline and in the scenario."""
    return _changes(comparison, comparison.nodes, k, "Nodes that change most", ax)


def plot_changed_groups(
    comparison: Comparison, *, by: Hashable | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the differences between the groups, or the nodes, that change most."""
    changes = comparison.groups(by)["difference"]
    return _matrix(style.axes(ax), comparison.series, changes, "Scenario less baseline", True)


def _changes(
    comparison: Comparison, table: pd.DataFrame, k: int, title: str, ax: Axes | None
) -> Axes:
    check_whole("k", k)
    table, ax = table.head(k), style.axes(ax)
    places = np.arange(len(table))
    ax.hlines(places, table["baseline"], table["scenario"], GREY)
    ax.plot(table["baseline"], places, "s", color=INK, fillstyle="none", label="Baseline")
    ax.plot(table["scenario"], places, "o", color=BLUE, label="Scenario")
    return _finish_rows(ax, comparison.series, table.index, title)


def _amounts(largest: float) -> Formatter:
    return EngFormatter(sep="") if largest > 1e4 else StrMethodFormatter("{x:g}")


def _finish_rows(ax: Axes, series: GraphSeries, index: pd.Index, title: str) -> Axes:
    joint = " → " if series.directed or series.bipartite else " \N{EN DASH} "
    rows = index if isinstance(index, pd.MultiIndex) else ([node] for node in index)
    style.rows(ax, [joint.join(style.short(node, 14) for node in row) for row in rows])
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.xaxis.set_major_formatter(_amounts(ax.get_xlim()[1]))
    style.title(ax, title)
    style.legend(ax, gap=2)
    return ax


def _matrix(ax: Axes, series: GraphSeries, flows: pd.Series, title: str, signed: bool) -> Axes:
    if not (series.directed or series.bipartite):
        flows = pd.concat([flows, flows.swaplevel()])
        flows = flows[~flows.index.duplicated()]
    index, values = pd.MultiIndex.from_tuples(list(flows.index), names=[0, 1]), flows.to_numpy()
    sizes = [np.bincount(codes, np.abs(values)) for codes in index.codes]
    shown = [
        np.argsort(-size, kind="stable")[: min(MOST_GROUPS, np.count_nonzero(size))]
        for size in sizes
    ]
    row, column = (pd.Index(s).get_indexer(c) for s, c in zip(shown, index.codes, strict=True))
    cells, kept = np.zeros([max(len(s), 1) for s in shown]), (row >= 0) & (column >= 0)
    cells[row[kept], column[kept]] = values[kept]
    norm = CenteredNorm() if signed else PowerNorm(0.5, vmin=0)
    image = ax.imshow(cells, cmap="RdBu" if signed else "Blues", norm=norm, aspect="auto")
    ax.figure.colorbar(image, ax=ax, shrink=0.8, format=_amounts(np.abs(cells).max()))
    sources, targets = (
        [style.short(name, 20) for name in level[s]]
        for level, s in zip(index.levels, shown, strict=True)
    )
    style.rows(ax, sources)
    ax.set_xticks(range(len(targets)), targets, parse_math=False, fontsize="small", rotation=90)
    style.title(ax, title + "\nfrom row to column" * (series.directed or series.bipartite))
    return ax
