"""A forecast in words: its totals, and how its one best graph stands to them."""

import numpy as np
import pandas as pd

from netforecast.core.forecast import Forecast, LinkForecast
from netforecast.data.keys import contains
from netforecast.data.series import GraphSeries
from netforecast.fluxbalance.forecast import FluxForecast
from netforecast.presentation import format_number
from netforecast.report import observed
from netforecast.report.page import Section, picture
from netforecast.report.style import short
from netforecast.report.wording import count, percentage

_ROWS = observed.TOTALS | {"new_edges": "New edges", "new_nodes": "New nodes"}
_LITTLE_CHANGE = 0.01
_STRETCH, _FADED = 7, 0.1


def answer_section(forecast: Forecast, cautions: list[str]) -> Section:
    """Give the totals in a sentence, in fan charts and in a table."""
    series, level = forecast.series, observed.level_of(forecast)
    totals = _written_totals(forecast, level)
    names = [name for name in observed.main_totals(series) if name in totals.index]
    ranged = "upper" in totals
    opening = f"For {forecast.time}, {count(forecast.h, 'period')} ahead,"
    if isinstance(forecast, LinkForecast) and not isinstance(forecast, FluxForecast):
        sentences = [
            *_likeliest(forecast, opening),
            "The model forecasts links among known nodes only.",
        ]
    else:
        sentences = _totals_in_words(totals, opening, level, series.cumulative)
    sentences += cautions or _fading(series)
    if getattr(forecast, "scenario", None) is not None:
        sentences.append("This supposes the scenario that is given under the settings.")
    caption = "The latest snapshots and the forecast" + (
        ", with its prediction intervals." if ranged else ", which has no intervals."
    )
    heading = f"Expected totals, with {level * 100:g}% prediction intervals" if ranged else "Totals"
    fans = picture(forecast, "totals", caption, len(names))
    return Section("The answer", sentences, [fans], {heading: totals.rename(index=_ROWS)})


def best_graph_sentences(forecast: Forecast) -> list[str]:
    """Say what the graph changes. Its size is left to the totals, which are means of all graphs."""
    kept = int(contains(forecast.last_edges, forecast.chosen).sum())
    last, added = len(forecast.last_edges), len(forecast.chosen) - kept
    sentences = [
        f"The one best graph keeps {'all' if kept == last else f'{kept:,}'} of the last snapshot's "
        f"{count(last, 'edge')}, and adds {added:,}."
    ]
    expected = observed.intervals(forecast, observed.level_of(forecast))["mean"].round()
    if gap := len(forecast.chosen) - expected["edges"]:
        sentences.append(
            f"That is {count(abs(gap), 'edge')} {'more' if gap > 0 else 'fewer'} than the "
            "forecast, which is a mean over all the graphs that may come."
        )
    if added < expected.get("new_edges", 0) + min(gap, 0):
        sentences.append(
            "More new edges than that are expected, but most of them could fall on many pairs, "
            "and this graph takes only the likeliest."
        )
    return sentences


def barely_changes(forecast: Forecast) -> bool:
    """Tell whether a growing graph is forecast to stay nearly as it is."""
    changes = np.setxor1d(forecast.last_edges, forecast.chosen, assume_unique=True)
    return forecast.series.cumulative and len(changes) < _LITTLE_CHANGE * len(forecast.last_edges)


def _written_totals(forecast: Forecast, level: float) -> pd.DataFrame:
    """Write each total once, for the sentence and the table to share."""
    series, totals = forecast.series, observed.intervals(forecast, level)
    last = {
        name: observed.observed_total(series, name)[series.last_recorded]
        for name in totals.index.intersection(list(observed.TOTALS))
    }
    columns = {"last snapshot": pd.Series(last), "forecast": totals["mean"]}
    table = pd.DataFrame(columns).join(totals[["lower", "upper"]]).dropna(axis=1, how="all")
    rows = [name for name in _ROWS if name in table.index and table.loc[name].round().any()]
    written = {
        name: table.loc[name].map(
            format_number if name == "total_weight" else "{:,.0f}".format, na_action="ignore"
        )
        for name in dict.fromkeys(["edges", *observed.main_totals(series), *rows])
        if name in table.index and not (series.cumulative and name == "active_nodes")
    }
    return pd.DataFrame(written).T


def _totals_in_words(totals: pd.DataFrame, opening: str, level: float, growing: bool) -> list[str]:
    def figures(name: str, noun: str = "") -> str:
        row = totals.loc[name]
        value = f"{row['forecast']}{noun}{'s' * (bool(noun) and row['forecast'] != '1')}"
        if "upper" not in row:
            return value
        return f"{value} ({level * 100:g}% interval: {row['lower']} to {row['upper']})"

    last = totals["last snapshot"]
    edges = f"{figures('edges', ' edge')}, after {last['edges']} in the last snapshot"
    if growing and "new_edges" in last:
        edges = f"{figures('new_edges', ' new edge')}, on top of {last['edges']}"
    sentences = [f"{opening} the forecast is {edges}."]
    if "total_weight" in last:
        weight = figures("total_weight")
        sentences.append(f"The total weight is {weight}, after {last['total_weight']}.")
    return sentences


def _fading(series: GraphSeries) -> list[str]:
    """Say so if the network has all but died, which leaves a forecast little to tell."""
    recorded = ~series.missing
    edges = pd.Series(observed.observed_total(series, "edges")[recorded], series.times[recorded])
    activity = edges.diff() if series.cumulative else edges
    means = activity.rolling(_STRETCH).mean().dropna()
    if means.empty or not (latest := activity.iloc[-_STRETCH:].max()) < _FADED * means.max():
        return []
    busy = np.flatnonzero(means > means.max() / 2)
    if means.iloc[busy[0] : busy[-1] + 1].min() < _FADED * means.max():
        return []  # It has come back from such a lull before, as after a night or a holiday.
    state, verb = ("stopped growing", "added") if series.cumulative else ("died out", "had")
    return [
        f"This network has nearly {state}: none of its last {_STRETCH} snapshots {verb} more than "
        f"{count(latest, 'edge')}, against {means.max():,.0f} on average in the {_STRETCH} through "
        f"{means.idxmax()}. To see a forecast of its busy time, end the data then."
    ]


def _likeliest(forecast: LinkForecast, opening: str) -> list[str]:
    return [
        f"{opening} the likeliest new link joins {short(link.source)} to {short(link.target)}, "
        f"with a probability of {percentage(link.probability)}."
        for table in forecast.likeliest_new_links().values()
        for link in table[:1].itertuples()
    ]
