"""What all plots share: colours that survive grey print, axes, legends, and labels as text."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.dates import DateFormatter, YearLocator
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator

from netforecast.data.labels import is_sided
from netforecast.errors import OptionError

# After Okabe and Ito. No plot relies on colour alone: markers, dashes or widths differ too.
BLUE, ORANGE, RED, INK, GREY = "#005A8E", "#E69F00", "#D55E00", "#22272B", "#9AA1A8"
COLOURS = (BLUE, ORANGE, "#009E73", RED, "#CC79A7", "#56B4E9", INK)
MARKERS = "os^vDPX"
LINES: list[dict[str, Any]] = [
    {"color": colour, "marker": marker, "linestyle": dashes}
    for colour, marker, dashes in zip(COLOURS, MARKERS, cycle(["-", "--", ":", "-."]))
]
PANEL = (4.4, 3.4)
"""The size in inches of one plot among several."""
SQUARE = (4.4, 4.9)
"""That of a network's picture."""
_STEPS = [1, 2, 5, 10]

Panels = Axes | Sequence[Axes] | np.ndarray


def panels(ax: Panels | None, count: int, size: tuple[float, float] = PANEL) -> list[Axes]:
    """Return the user's axes, or a new figure's in rows of up to three."""
    if ax is None:
        import matplotlib.pyplot as plt

        columns = 2 if count == 4 else min(count, 3)
        rows = -(-count // columns)
        layout = ConstrainedLayoutEngine(wspace=0.06)
        figure = plt.figure(figsize=(size[0] * columns, size[1] * rows), layout=layout)
        ax = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    given = list(np.array(ax, object).ravel())
    if len(given) != count or not all(isinstance(each, Axes) for each in given):
        raise OptionError(
            f"This plot has {count} panel{'s' * (count > 1)}: give ax= that many matplotlib axes, "
            f"as from plt.subplots(1, {count}), or leave it out."
        )
    for each in given:
        each.spines[["top", "right"]].set_visible(False)
    return given


def axes(ax: Axes | None) -> Axes:
    """Return the user's axes, or a new figure's."""
    return panels(ax, 1, (6, 4))[0]


def drawn(used: Sequence[Axes]) -> Axes | np.ndarray:
    """Return one axes as itself and several as an array, as `plt.subplots` does."""
    return used[0] if len(used) == 1 else np.array(used, object)


def chosen(option: Any, default: Sequence[Any], ax: Panels | None) -> list[Any]:
    """List what gets a panel: the option's values, or as many defaults as there are axes."""
    if option is None:
        return list(default if ax is None else default[: np.size(np.array(ax, object))])
    values = list(option) if pd.api.types.is_list_like(option) else [option]
    if not values:
        raise OptionError("The list of what to draw is empty. Name something, or leave it out.")
    return values


def short(label: Any, most: int = 32) -> str:
    """Write a label on one line of limited length; a bipartite one without its side."""
    text = str(label[1] if is_sided(label) else label)
    text = "".join(" " if c < " " or c in "\x7f\ufffe\uffff" else c for c in text)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def title(ax: Axes, text: str) -> None:
    """Set a title that may hold users' labels."""
    ax.set_title(text, parse_math=False, fontsize="medium", fontweight="bold")


def legend(
    ax: Axes,
    entries: Mapping[Any, Any] | None = None,
    gap: float = 3.2,
    **options: Any,
) -> None:
    """Put a legend `gap` lines under the axes, where it hides no data."""
    if entries is None:
        entries = {
            name: handle for handle, name in zip(*ax.get_legend_handles_labels(), strict=True)
        }
    # A row holds about 62 letters, and a handle is as wide as seven.
    widths = [len(short(name, 48)) + 7 for name in entries]
    columns = len(widths) if sum(widths) <= 62 else min(62 // max(widths), 4)
    key = ax.legend(
        entries.values(),
        [""] * len(entries),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=gap,
        ncols=max(columns, 1),
        frameon=False,
        fontsize="small",
        columnspacing=1.2,
        **options,
    )
    # Set afterwards, since a legend hides a label that starts with an underscore.
    for text, name in zip(key.get_texts(), entries, strict=True):
        text.set(text=short(name, 48), parse_math=False)


def rows(ax: Axes, names: Sequence[str]) -> None:
    """Name the rows of a chart, from the top down."""
    ax.set_yticks(range(len(names)), names, parse_math=False, fontsize="small")
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)


def note(ax: Axes, text: str) -> None:
    """Say why there is nothing to draw, in place of empty axes."""
    ax.set_axis_off()
    ax.text(0.5, 0.5, text, ha="center", va="center", color="0.35", transform=ax.transAxes)


def places(times: Any) -> np.ndarray:
    """Return times as matplotlib takes them; a period is drawn at its start."""
    index = pd.Index(times)
    if isinstance(index, pd.PeriodIndex):
        return index.asfreq("s", "start").asi8.astype("datetime64[s]")
    return index.to_numpy()


def time_axis(ax: Axes, times: Any) -> None:
    """Give the horizontal axis a few ticks; dates are written in full, back from the last."""
    values = np.unique(places(times))
    if values.dtype.kind != "M":
        whole = bool((values % 1 == 0).all())
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=whole, min_n_ticks=1, steps=_STEPS))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.10g}"))
        return
    span, ticks = values[-1] - values[0], [values[-1]]
    if span > np.timedelta64(4 * 366, "D"):
        ax.xaxis.set_major_locator(YearLocator(int(span / np.timedelta64(5 * 366, "D")) + 1))
        ax.xaxis.set_major_formatter(DateFormatter("%Y"))
        return
    while (earlier := values[(values < ticks[-1]) & (values <= ticks[-1] - span / 3.5)]).size:
        ticks.append(earlier[-1])
    units = ("Y", "M", "D") if span > np.timedelta64(10, "D") else ("D", "m", "s")
    unit = next((u for u in units if (values == values.astype(f"M8[{u}]")).all()), units[-1])
    names = [str(tick.astype(f"M8[{unit}]")).replace("T", "\n") for tick in ticks]
    ax.set_xticks(ticks, names, fontsize="small")


def count_axis(ax: Axes, whole: bool = True) -> None:
    """Give the vertical axis a light grid and plain numbers."""
    ax.yaxis.set_major_locator(MaxNLocator(7, integer=whole, min_n_ticks=1, steps=_STEPS))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(value, 12):,.12g}"))
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)


def percent(share: float, _: Any = None) -> str:
    """Write a tick as a percentage."""
    return f"{100 * round(share, 12):.6g}%"


def borrow_fonts(ax: Axes) -> None:
    """Lend labels the installed fonts that have the letters which their own font lacks."""
    for text in ax.findobj(Text):
        if not text.get_text().isascii():
            own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
            lacking = {c for c in text.get_text() if not own.get_char_index(ord(c))}
            if lenders := sorted(filter(None, set(map(_family_with, lacking)))):
                text.set_fontfamily([*text.get_fontfamily(), *lenders])


@cache
def _family_with(letter: str) -> str | None:
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: font.name)
    regular = (f for f in fonts if f.weight == 400 and not f.name.startswith("Last Resort"))
    code = ord(letter)
    return next(
        (f.name for f in regular if font_manager.get_font(f.fname).get_char_index(code)), None
    )
