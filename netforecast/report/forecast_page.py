"""The sections of a forecast's report, from the answer down to the data."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from netforecast.core.forecast import Forecast, LinkForecast
from netforecast.data.description import collapse_warning
from netforecast.data.series import GraphSeries
from netforecast.errors import NetforecastError
from netforecast.evaluation.goodness import GoodnessOfFit, goodness_of_fit
from netforecast.fluxbalance.comparison import Comparison
from netforecast.fluxbalance.diagnostics import Diagnostics
from netforecast.fluxbalance.forecast import FluxForecast
from netforecast.fluxbalance.summaries import cautions, fallback_sentence
from netforecast.fluxbalance.tables import largest_flows
from netforecast.presentation import format_number
from netforecast.report import observed
from netforecast.report.answer import answer_section, barely_changes, best_graph_sentences
from netforecast.report.groups import Groups
from netforecast.report.page import TALL, Picture, Section, picture, summarised
from netforecast.report.record import track_record
from netforecast.report.style import SQUARE, short

_ORIGINS, _DRAWS, _MOST_EDGES = 3, 20, 20_000


def forecast_sections(forecast: Forecast) -> list[Section]:
    """Give the answer, the network, the model's record, its diagnostics and the data."""
    said = collapse_warning(forecast.series)
    if isinstance(forecast, FluxForecast):
        said = cautions(forecast.fit.calendar, forecast.h) or said
    # The first sentence gives the graph's size, which the page words in its own way.
    details = [sentence for sentence in forecast.summary().sentences[1:] if sentence not in said]
    return [
        *_flows(forecast),
        *_scenario(forecast),
        answer_section(forecast, said),
        _network(forecast),
        track_record(forecast),
        *_goodness(forecast),
        _diagnostics(forecast, details),
        data_section(forecast.series),
    ]


def network_picture(result: Forecast | GraphSeries, caption: str, panels: int) -> Picture:
    """Draw a network, and say so if only a part of it fits."""
    drawn = picture(result, "network", caption, panels, SQUARE)
    if any(title.endswith(" nodes") for title, _ in drawn.panels):
        return replace(drawn, caption=f"{caption} Part is drawn; the counts are of the whole.")
    return drawn


def data_section(series: GraphSeries) -> Section:
    """Say what the series holds and what its reader set aside, and draw its sizes."""
    summary = series.summary()
    caption = "The size of every snapshot."
    sizes = picture(series, "size", caption, len(observed.main_totals(series)), (4.4, 2.8))
    sentences = [f"{summary.title}.", *summary.sentences]
    return Section("The data, and what was set aside", sentences, [sizes])


def goodness_sections(fit: GoodnessOfFit) -> list[Section]:
    """Say and show how like the true graphs the simulated ones were."""
    summary, panels = fit.summary(), fit.table["statistic"].nunique()
    caption = "What came true, and what was simulated before it; means over those snapshots."
    pictures = [picture(fit, "goodness", caption, panels)]
    return [Section("Do its graphs look real?", summary.sentences, pictures, summary.tables)]


def residual_pictures(diagnostics: Diagnostics) -> list[Picture]:
    """Draw the totals' residuals, and the degrees' tests."""
    totals = "What the models of the totals missed, one period ahead. It should show no pattern."
    degrees = "A tall bar on the left would show patterns that the degrees' models miss."
    return [
        picture(diagnostics, "residuals", totals, len(diagnostics.totals), (4.4, 2.8)),
        picture(diagnostics, "pvalues", degrees),
    ]


def comparison_section(comparison: Comparison) -> Section:
    """Set a scenario beside its baseline, by pair, by node and by group."""
    by = _grouping(comparison.series)
    pictures = [
        picture(comparison, "pairs", "The pairs whose expectations differ most.", size=TALL),
        picture(comparison, "nodes", "The nodes whose expectations differ most.", size=TALL),
        picture(comparison, "groups", "Blue gains and red loses.", size=TALL, by=by),
    ]
    return summarised(comparison, "The scenario beside its baseline", pictures)


def _scenario(forecast: Forecast) -> list[Section]:
    if isinstance(forecast, FluxForecast) and forecast.scenario and forecast.has_distribution:
        return [comparison_section(forecast.versus(forecast.fit.forecast(forecast.h)))]
    return []


def _flows(forecast: Forecast) -> list[Section]:
    if not isinstance(forecast, FluxForecast) or not forecast.series.weighted:
        return []
    if not forecast.has_distribution or (table := largest_flows(forecast, 10)).empty:
        return []
    (source, target), first, by = table.index[0], table.iloc[0], _grouping(forecast.series)
    sentence = (
        f"For {forecast.time}, the largest flow joins {short(source)} to {short(target)}: "
        f"{format_number(first['median'])} ({forecast.fit.level * 100:g}% interval: "
        f"{format_number(first['lower'])} to {format_number(first['upper'])}), after "
        f"{format_number(first['last'])} in the last snapshot."
    )
    between = "the largest nodes" if by is None else f"the groups of {short(by)}"
    pictures = [
        picture(forecast, "flows", "Each flow's amount, if its edge is there.", size=TALL),
        picture(forecast, "matrix", f"The expected flows between {between}.", size=TALL, by=by),
    ]
    return [Section("The largest flows", [sentence], pictures, {"Largest flows": table})]


def _grouping(series: GraphSeries) -> Hashable | None:
    """Choose an attribute for a matrix of flows, unless a whole side would be one row of it."""
    groups = Groups.of(series, None, len(series) - 1)
    sides = [] if series.sides is None else [groups.codes[series.sides == side] for side in (0, 1)]
    return None if any(len(np.unique(side)) < 2 for side in sides) else groups.attribute


def _network(forecast: Forecast) -> Section:
    pictures = [network_picture(forecast, "The last snapshot and the one best graph.", 2)]
    if not barely_changes(forecast):
        caption = "All degrees, last observed and in the one best graph."
        pictures.append(picture(forecast, "distribution", caption))
    tables = {}
    if isinstance(forecast, LinkForecast) and observed.has_distribution(forecast):
        caption = "The pairs of known nodes that are likeliest to gain an edge."
        pictures.append(picture(forecast, "links", caption))
        tables = forecast.likeliest_new_links()
    if getattr(forecast, "scenario", None) is not None:
        tables |= {name: t for name, t in forecast.summary().tables.items() if "shadow_price" in t}
    return Section("The network", best_graph_sentences(forecast), pictures, tables)


def _goodness(forecast: Forecast) -> list[Section]:
    """Check the simulations of a whole-graph model, where the series is long and small enough."""
    series, h = forecast.series, forecast.h
    recorded = np.flatnonzero(~series.missing)
    origins = [t + 1 - h for t in recorded[-_ORIGINS:].tolist() if (recorded <= t - h).sum() >= 2]
    if not isinstance(forecast, FluxForecast) or not 0 < len(forecast.chosen) < _MOST_EDGES:
        return []
    if not origins or barely_changes(forecast):  # Copies of the last snapshot always look real.
        return []
    try:
        fit = goodness_of_fit(
            forecast.model, series, origins=origins, h=h, n=_DRAWS, level=forecast.fit.level
        )
    except NetforecastError:  # The model's record, above it, says why the past cannot be forecast.
        return []
    return goodness_sections(fit)


def _diagnostics(forecast: Forecast, details: list[str]) -> Section:
    if not isinstance(forecast, FluxForecast):
        return Section("Diagnostics", details)
    fit = forecast.fit
    diagnostics, models = fit.diagnostics(), fit.node_models["model"]
    sentences = [*details, *diagnostics.summary().sentences]
    if fell_back := fallback_sentence(fit):
        sentences.append(fell_back)
    tested = diagnostics.totals.dropna(subset="p_value")
    tables = {
        "Ljung-Box tests of the totals": tested.round(9),
        "Commonest models of the degrees": models.value_counts()[:6].to_frame("series"),
    }
    pictures = residual_pictures(diagnostics) if len(tested) else []
    return Section("Diagnostics", sentences, pictures, tables)
