"""Plots of an embedding fit: the nodes in two dimensions, who moved, training and outliers."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from netforecast.embeddings.numerics import unit_rows
from netforecast.embeddings.result import Embedding, Trained, positions
from netforecast.embeddings.series_embedding import SeriesEmbedding
from netforecast.embeddings.taoa_fit import TAOAFit
from netforecast.embeddings.training import WARM_UP
from netforecast.errors import DataError, check_whole
from netforecast.report import style
from netforecast.report.style import COLOURS, MARKERS

_HATCHES = ("", "//", "..", "xx")


def plot_embedding(
    fit: Embedding,
    *,
    groups: Mapping[Any, Any] | pd.Series | None = None,
    annotate: Iterable[Hashable] = (),
    time: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the nodes' unit vectors along their first two principal components.

    Parameters
    ----------
    groups : a class for each node. The seven largest get their own markers.
    annotate : the nodes to name.
    time : the snapshot; by default the last.
    """
    table = fit.at(time)
    vectors = unit_rows(table.to_numpy(np.float64))
    vectors -= vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    points = vectors @ axes[:, [-1, -2]]
    named = positions(table.index, annotate)
    look: dict[str, Any] = {"s": np.clip(10_000 / len(points), 4, 36), "linewidths": 0}
    look["rasterized"] = len(points) > 2_000

    ax = style.axes(ax)
    if groups is None:
        ax.scatter(*points.T, color=COLOURS[0], alpha=0.7, **look)
    else:
        _scatter_groups(ax, points, _classes(table.index, groups), look)
    for row in named:
        name = style.short(table.index[row])
        ax.annotate(name, points[row], (3, 3), textcoords="offset points", parse_math=False)
    shares = variances[[-1, -2]] / max(variances.sum(), 1e-30)
    ax.set_xlabel(f"first component ({shares[0]:.0%} of the variance)")
    ax.set_ylabel(f"second component ({shares[1]:.0%})")
    style.title(ax, f"The vectors of {len(points):,} nodes")
    return ax


def plot_clusters(
    fit: Embedding, *, n_clusters: int | None = None, time: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw the vectors as `plot_embedding` does, with a marker for each of `fit.clusters()`."""
    clusters = fit.clusters(n_clusters, time).map("cluster {}".format)
    return plot_embedding(fit, groups=clusters, time=time, ax=ax)


def plot_moved(
    fit: SeriesEmbedding, *, start: Any = None, end: Any = None, k: int = 15, ax: Axes | None = None
) -> Axes:
    """Draw the distances of the k nodes that moved most between two times; see `fit.moved`."""
    moved = fit.moved(start, end, k)
    ax = style.axes(ax)
    ax.barh(np.arange(len(moved)), moved["distance"], color=COLOURS[0])
    style.rows(ax, [style.short(node, 20) for node in moved["node"]])
    ax.set_xlabel("distance (0: near the same nodes; 1: near unrelated ones)")
    style.title(ax, "Who moved most")
    return ax


def plot_training(fit: Trained, *, ax: Axes | None = None) -> Axes:
    """Draw the AUC on validation links by epoch, and mark the epoch that was kept."""
    scores = fit.training["validation"]
    ax = style.axes(ax)
    ax.axvspan(0, min(WARM_UP, len(scores) - 1), color="0.92", label="warm-up")
    ax.plot(scores, color=COLOURS[0], marker=".")
    ax.plot(scores[fit.training["kept"]], "o", color="black", fillstyle="none", ms=11, label="kept")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="epoch", ylabel="AUC on validation links")
    style.title(ax, "Training")
    style.legend(ax, gap=4)
    return ax


def plot_outliers(fit: TAOAFit, *, k: int = 15, time: Any = None, ax: Axes | None = None) -> Axes:
    """Draw the k highest outlier scores of a snapshot, split into their causes."""
    check_whole("k", k)
    causes = fit.outliers_at(time).head(k).drop(columns="score")
    widths = causes / causes.shape[1]
    lefts, rows = widths.cumsum(axis=1) - widths, np.arange(len(widths))
    ax = style.axes(ax)
    for name, colour, hatch in zip(widths, COLOURS, _HATCHES, strict=False):
        ax.barh(
            rows, widths[name], left=lefts[name], fc=colour, ec="white", hatch=hatch, label=name
        )
    style.rows(ax, [style.short(node, 20) for node in widths.index])
    ax.set_xlabel("outlier score (an average node has 1)")
    style.title(ax, "Likeliest outliers")
    style.legend(ax, gap=4)
    return ax


def _classes(nodes: pd.Index, groups: Any) -> pd.Series:
    if not isinstance(groups, Mapping | pd.Series):
        raise DataError("groups must map each node to its class, as a dict or a Series does.")
    given = {node: str(name) for node, name in groups.items() if not pd.isna(name)}
    classes = pd.Series([given.get(node) for node in nodes], dtype=object)
    if classes.isna().all():
        raise DataError(f"groups names none of the nodes, such as {nodes[:3].tolist()}.")
    return classes


def _scatter_groups(ax: Axes, points: np.ndarray, classes: pd.Series, look: dict[str, Any]) -> None:
    names = sorted(classes.value_counts().index[: len(COLOURS)])
    handles = [
        ax.scatter(*points[classes == name].T, color=colour, marker=marker, alpha=0.8, **look)
        for name, colour, marker in zip(names, COLOURS, MARKERS, strict=False)
    ]
    if (rest := ~classes.isin(names)).any():
        handles.append(ax.scatter(*points[rest].T, color="0.75", marker=".", zorder=0, **look))
        names.append("others")
    entries = dict(zip(names, handles, strict=True))
    style.legend(ax, entries, gap=4, markerscale=np.sqrt(36 / look["s"]))
