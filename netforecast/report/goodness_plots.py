"""Plots of a goodness of fit: each distribution, observed against simulated."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from netforecast.errors import check_choice
from netforecast.evaluation.goodness import GoodnessOfFit
from netforecast.report import style
from netforecast.report.style import BLUE, INK, Panels

_TITLES = {
    "degree": "Nodes, by degree",
    "shared partners": "Edges, by shared partners",
    "distance": "Pairs, by distance",
    "mixing": "% of edges: observed (simulated)",
}


def plot_goodness(
    fit: GoodnessOfFit, *, statistics: str | Sequence[str] | None = None, ax: Panels | None = None
) -> Any:
    """Draw each statistic's observed shares in their simulated bands, averaged over the origins."""
    held = fit.table["statistic"].unique().tolist()
    names = style.chosen(statistics, held, ax)
    for name in names:
        check_choice("statistic", name, held)
    used = style.panels(ax, len(names))
    for each, name in zip(used, names, strict=True):
        rows = fit.table[fit.table["statistic"] == name]
        means = rows.groupby("value", sort=False)[["observed", "mean", "lower", "upper"]].mean()
        if name == "mixing":
            _mixing_matrix(each, means)
        else:
            _distribution(each, means, fit.level)
        style.title(each, _TITLES[name])
    return style.drawn(used)


def _distribution(ax: Axes, means: pd.DataFrame, level: float) -> None:
    places = np.arange(len(means))
    band = ax.bar(places, means["upper"] - means["lower"], 0.6, means["lower"], color="#C9DEEC")
    (simulated,) = ax.plot(places, means["mean"], "_", color=BLUE, ms=10, mew=1.5)
    (observed,) = ax.plot(places, means["observed"], "-o", color=INK, lw=1.2, ms=3)
    ax.set_xticks(places, means.index.str.replace("-", "-\n"), size=8)
    ax.set_ylim(bottom=0)
    ax.yaxis.set_major_formatter(style.percent)
    style.legend(ax, {"observed": observed, "simulated": simulated, f"{level * 100:g}%": band})


def _mixing_matrix(ax: Axes, means: pd.DataFrame) -> None:
    columns, rows = (sorted(set(groups)) for groups in zip(*means.index, strict=True))
    shares, size = np.full((len(rows), len(columns)), np.nan), 9 if len(columns) < 6 else 6
    for (first, second), cell in means.iterrows():
        x, y = columns.index(first), rows.index(second)
        shares[y, x] = cell["observed"]
        text = f"{100 * cell['observed']:.1f}\n({100 * cell['mean']:.1f})"
        ax.text(x, y, text, ha="center", va="center", size=size, color=INK)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=2 * np.nanmax(shares), aspect="auto")
    look: dict[str, Any] = {"size": size + 1, "parse_math": False}
    down, across = ([style.short(name, 20) for name in names] for names in (rows, columns))
    ax.set_yticks(range(len(rows)), down, **look)
    ax.set_xticks(range(len(columns)), across, rotation=45, ha="right", **look)
