"""Coefficients and their intervals, of one fit or of several side by side."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes

from netforecast.core.tables import CoefficientTable, coefficient_table
from netforecast.report import style

_MOST_ROWS = 20


def plot_fit(
    fit: Any, *, terms: Sequence[str] | None = None, per_sd: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw each term's effect with its 95% interval; of many terms, the twenty clearest."""
    table = coefficient_table(fit, terms=terms, per_sd=per_sd)
    return plot_table(table, ax=ax) if terms is not None else _draw(table, _MOST_ROWS, ax)


def plot_table(table: CoefficientTable, *, ax: Axes | None = None) -> Axes:
    """Draw every model's estimates with their 95% intervals, but for intercepts."""
    return _draw(table, None, ax)


def _draw(table: CoefficientTable, most: int | None, ax: Axes | None) -> Axes:
    rows = table.table.dropna(subset="estimate")
    is_intercept = rows.index.get_level_values("term").str.contains("(?:^|: )[Ii]ntercept$")
    rows = rows if is_intercept.all() else rows[~is_intercept]
    if most is not None and len(rows) > most:
        rows = rows[rows["statistic"].abs().rank(method="first", ascending=False) <= most]
    terms, models = rows.index.unique("term"), list(table.facts)
    height = max(1.6 + 0.14 * len(terms) * (1 + len(models)), 2.5)
    (ax,), drawn = style.panels(ax, 1, (6.5, min(height, 30))), {}
    style.rows(ax, [style.short(term, 44) for term in terms])
    for place, (model, look) in enumerate(zip(models, cycle(style.LINES), strict=False)):
        own = rows[rows.index.get_level_values("model") == model].droplevel("model")
        heights = terms.get_indexer(own.index) + 0.7 * ((place + 0.5) / len(models) - 0.5)
        ax.hlines(heights, own["lower"], own["upper"], color=look["color"])
        (drawn[model],) = ax.plot(own["estimate"], heights, look["marker"], color=look["color"])
    ax.axvline(0, color=style.GREY, linewidth=0.8, zorder=0)
    ax.set(xlabel=f"effect of one {'standard deviation' if table.per_sd else 'unit'}")
    style.title(ax, "Coefficients, with 95% intervals")
    if len(models) > 1:
        style.legend(ax, drawn, gap=4)
    return ax
