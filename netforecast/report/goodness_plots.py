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
    "mixing": "Edges by groups, %",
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
    ax.set_xticks(places, means.index, rotation=45 * (len(means) > 7))
    ax.set_ylim(bottom=0)
    ax.yaxis.set_major_formatter(style.percent)
    style.legend(ax, {"observed": observed, "simulated": simulated, f"{level * 100:g}%": band})


def _mixing_matrix(ax: Axes, means: pd.DataFrame) -> None:
    """Put the observed shares above the diagonal and the simulated below; both share it."""
    names = sorted({group for cell in means.index for group in cell})
    shares, size = np.zeros((len(names), len(names) + 1)), 9 if len(names) < 7 else 6
    for (first, second), row in means.iterrows():
        low, high = names.index(first), names.index(second)
        shares[low, high + 1], shares[high, low] = row["observed"], row["mean"]
    ax.imshow(
        np.sqrt(shares), cmap="Blues", vmin=0, vmax=1.6 * np.sqrt(shares.max()), aspect="auto"
    )
    for (row, column), share in np.ndenumerate(shares):
        ax.text(column, row, f"{100 * share:.1f}", ha="center", va="center", size=size, color=INK)
    steps = np.arange(2 * len(names))
    ax.plot(steps // 2 + 0.5, (steps + 1) // 2 - 0.5, color=INK, lw=1)
    labels = [style.short(name, 8) for name in names]
    ax.set_yticks(range(len(names)), labels, size=size + 1)
    ax.set_xticks(range(len(names)), labels, size=size + 1, rotation=45)
    ax.set_xlabel("simulated below the line; observed above, a column on")
