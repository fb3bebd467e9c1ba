"""Pictures of networks: a snapshot, a forecast beside the last snapshot, and several horizons."""

from collections.abc import Hashable, Sequence
from typing import Any

from matplotlib.axes import Axes

from netforecast.core.forecast import Forecast
from netforecast.data.periods import positions_between
from netforecast.data.series import GraphSeries
from netforecast.errors import OptionError
from netforecast.report import style
from netforecast.report.drawing import draw
from netforecast.report.groups import Groups
from netforecast.report.observed import forecast_at
from netforecast.report.selection import Panel, Selection, oriented, panel_of
from netforecast.report.style import Panels


def plot_snapshot(
    series: GraphSeries,
    *,
    time: Any = None,
    by: Hashable = None,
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
    panels = [Panel(str(series.times[t]), {"kept": oriented(series, series.edges_at(t).pairs)})]
    groups = Groups.of(series, by, t)
    return draw(Selection(series, panels, groups, view, around, size), panels, ax)


def plot_network(
    forecast: Forecast,
    *,
    by: Hashable = None,
    view: str | None = None,
    around: Hashable = None,
    size: int | None = None,
    ax: Panels | None = None,
) -> Any:
    """Draw the last snapshot and the forecast on one layout; on a single axes, both in one."""
    series = forecast.series
    panels = [both := panel_of(forecast, f"Forecast for {forecast.time}")]
    if not isinstance(ax, Axes):
        kept, dropped, new = both.edges.values()
        last = f"Last snapshot, {series.times[series.last_recorded]}"
        panels = [
            Panel(last, {"kept": kept, "dropped": dropped}),
            Panel(both.title, {"kept": kept, "new": new}, both.newcomers),
        ]
    groups = Groups.of(series, by, len(series) - 1)
    return draw(Selection(series, panels, groups, view, around, size), panels, ax)


def plot_horizons(
    result: Any,
    *,
    h: int | Sequence[int] | None = None,
    by: Hashable = None,
    view: str | None = None,
    around: Hashable = None,
    size: int | None = None,
    ax: Panels | None = None,
) -> Any:
    """Draw the forecasts of several horizons in a row, on one layout; by default 1, 3 and 5."""
    forecasts = [forecast_at(result, step) for step in style.chosen(h, (1, 3, 5), ax)]
    panels = [panel_of(each, f"h = {each.h}: {each.time}") for each in forecasts]
    groups = Groups.of(result.series, by, len(result.series) - 1)
    return draw(Selection(result.series, panels, groups, view, around, size), panels, ax)
