"""Plots of a SOTS fit and of one of its pairs."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from netforecast.sots.fit import SOTSFit
from netforecast.sots.results import PairFit
from netforecast.sots.tracks import VARIABLES

# The colours differ in lightness, and the lines in marker too, so grey print keeps them apart.
_STYLES: dict[str, dict] = {
    "similarity": {"color": "#E69F00", "marker": "s"},
    "occurrence": {"color": "#005A8E", "marker": "o"},
    "blend": {"color": "black", "marker": "^"},
}


def plot_impulse_responses(
    fit: SOTSFit, *, steps: int = 10, level: float = 0.95, ax: Axes | None = None
) -> Axes:
    """Draw how each series answers a unit rise in the other, with pointwise intervals."""
    responses = fit.pooled.impulse_responses(steps, level)
    ax = ax or plt.subplots(layout="constrained")[1]
    for cause, effect in (VARIABLES, VARIABLES[::-1]):
        path, style = responses.loc[cause, effect], _STYLES[effect]
        ax.plot(path["response"], label=f"{effect}, after a rise in {cause}", **style)
        ax.fill_between(path.index, path["lower"], path["upper"], fc=style["color"], alpha=0.2)
    ax.axhline(0, color="grey", linewidth=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="periods after a unit rise", ylabel=f"response, with {level:.0%} interval")
    ax.set_title("Impulse responses of the pooled VAR")
    _legend_above_data(ax)
    return ax


def plot_pair(pair: PairFit, *, h: int = 3, ax: Axes | None = None) -> Axes:
    """Draw a pair's two series and, dashed, their forecasts for h periods."""
    past, future = pair.table, pair.forecast(h).drop(columns="probability")
    ax = ax or plt.subplots(layout="constrained")[1]
    for name in VARIABLES:
        ax.plot(past[name].to_numpy(), label=name, **_STYLES[name])
    for name, values in future.items():
        ahead = len(past) + np.arange(h)
        ax.plot(ahead, values, "--", fillstyle="none", label=f"{name}, forecast", **_STYLES[name])
    times = dict(enumerate(map(str, [*past.index, *future.index])))
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda position, _: times.get(position, "")))
    for label in ax.get_xticklabels():
        label.set(rotation=20, horizontalalignment="right")
    ax.set_ylabel("log(1 + value)")
    ax.set_title(f"{pair.source} and {pair.target}", parse_math=False)
    _legend_above_data(ax)
    return ax


def _legend_above_data(ax: Axes) -> None:
    bottom, top = ax.get_ylim()
    ax.set_ylim(top=top + 0.25 * (top - bottom))
    ax.legend(
        frameon=False, loc="upper left", ncols=(len(ax.get_legend_handles_labels()[1]) + 1) // 2
    )
