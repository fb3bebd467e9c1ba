"""Plots of a SOTS fit and of one of its pairs."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from netforecast.report import style
from netforecast.sots.fit import SOTSFit
from netforecast.sots.results import PairFit
from netforecast.sots.tracks import VARIABLES

# The colours differ in lightness, and the lines in marker too, so grey print keeps them apart.
_STYLES: dict[str, dict] = {
    "similarity": {"color": style.ORANGE, "marker": "s"},
    "occurrence": {"color": style.BLUE, "marker": "o"},
    "blend": {"color": style.INK, "marker": "^"},
}


def plot_impulse_responses(
    fit: SOTSFit, *, steps: int = 10, level: float = 0.95, ax: Axes | None = None
) -> Axes:
    """Draw how each series answers a unit rise in the other, with pointwise intervals."""
    responses = fit.pooled.impulse_responses(steps, level)
    ax = style.axes(ax)
    for cause, effect in (VARIABLES, VARIABLES[::-1]):
        path, look = responses.loc[cause, effect], _STYLES[effect]
        ax.plot(path["response"], label=f"{effect}, after a rise in {cause}", **look)
        ax.fill_between(path.index, path["lower"], path["upper"], fc=look["color"], alpha=0.2)
    ax.axhline(0, color="grey", linewidth=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="periods after a unit rise", ylabel=f"response, with {level:.0%} interval")
    style.title(ax, "Impulse responses of the pooled VAR")
    style.legend(ax, gap=4)
    return ax


def plot_pair(pair: PairFit, *, h: int = 3, ax: Axes | None = None) -> Axes:
    """Draw a pair's two series and, dashed, their forecasts for h periods."""
    past, future = pair.table, pair.forecast(h).drop(columns="probability")
    ax = style.axes(ax)
    for name in VARIABLES:
        ax.plot(style.places(past.index), past[name], label=name, ms=4, **_STYLES[name])
    for name, values in future.items():
        look = {"fillstyle": "none", "linestyle": "--", "ms": 4, **_STYLES[name]}
        ax.plot(style.places(future.index), values, label=f"{name}, forecast", **look)
    style.time_axis(ax, past.index)
    ax.set_ylabel("log(1 + value)")
    style.title(ax, f"{style.short(pair.source, 18)} and {style.short(pair.target, 18)}")
    style.legend(ax)
    return ax
