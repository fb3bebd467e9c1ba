"""The sections of a forecast's report, from the answer down to the data."""

from collections.abc import Hashable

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
from netforecast.report.flow_plots import MOST_GROUPS
from netforecast.report.network_plots import SQUARE
from netforecast.report.page import TALL, Picture, Section, picture, summarised
from netforecast.report.record import count, track_record
from netforecast.report.style import short

_ORIGINS, _DRAWS, _MOST_EDGES = 3, 20, 20_000

EXCERPTS = (
    "A large graph is drawn in part, as the title then says; the counts are of all its edges."
)


def forecast_sections(forecast: Forecast) -> list[Section]:
    """Give the answer, the network, the model's record, its diagnostics and the data."""
    summary = forecast.summary()
    said = collapse_warning(forecast.series)
    if isinstance(forecast, FluxForecast):
        said = cautions(forecast.fit.calendar, forecast.h) or said
    size, *details = (sentence for sentence in summary.sentences if sentence not in said)
    return [
        *_flows(forecast),
        _answer(forecast, said),
        Section("The network", [size], _network_pictures(forecast), summary.tables),
        track_record(forecast),
        *_goodness(forecast),
        *_diagnostics(forecast, details),
        data_section(forecast.series),
    ]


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


def _flows(forecast: Forecast) -> list[Section]:
    """Lead a weighted forecast with its largest flows, and with what any scenario does to them."""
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
    sections = [Section("The largest flows", [sentence], pictures, {"Largest flows": table})]
    if forecast.scenario is not None:
        sections.append(comparison_section(forecast.versus(forecast.fit.forecast(forecast.h))))
    return sections


def _grouping(series: GraphSeries) -> Hashable | None:
    """Choose the first attribute that sorts the nodes into a few named groups."""
    columns = series.attributes_at(len(series) - 1).select_dtypes(exclude="number").items()
    return next((name for name, c in columns if 1 < c.astype(str).nunique() <= MOST_GROUPS), None)


def _answer(forecast: Forecast, said: list[str]) -> Section:
    series, level = forecast.series, observed.level_of(forecast)
    totals = observed.intervals(forecast, level)
    names = [name for name in observed.main_totals(series) if name in totals.index]
    ranged = bool(totals["upper"].notna().all())
    sentences = [
        f"For {forecast.time}, {count(forecast.h, 'period')} ahead, the forecast is "
        f"{count(totals.loc['edges', 'mean'], 'edge')} among "
        f"{count(totals.loc[names[1], 'mean'], 'node' if series.cumulative else 'active node')}."
    ]
    if isinstance(forecast, LinkForecast) and not isinstance(forecast, FluxForecast):
        sentences = [*_likeliest(forecast), "The model forecasts links among known nodes only."]
    for name in names:
        last = observed.observed_total(series, name)[series.last_recorded]
        write = format_number if name == "total_weight" else "{:,.0f}".format
        mean, lower, upper = map(write, totals.loc[name, ["mean", "lower", "upper"]])
        interval = f" ({level * 100:g}% interval: {lower} to {upper})" * ranged
        sentences.append(
            f"{observed.TOTALS[name]}: {mean}{interval}, after {write(last)} in the last snapshot."
        )
    sentences += said
    if getattr(forecast, "scenario", None) is not None:
        sentences.append("This supposes the scenario that is given under the settings.")
    caption = "The latest snapshots and the forecast" + (
        ", with its prediction intervals." if ranged else ", which has no intervals."
    )
    return Section("The answer", sentences, [picture(forecast, "totals", caption, len(names))])


def _likeliest(forecast: LinkForecast) -> list[str]:
    return [
        f"For {forecast.time}, {count(forecast.h, 'period')} ahead, the likeliest new link joins "
        f"{short(link.source)} to {short(link.target)}, with a probability of "
        f"{link.probability:.1%}."
        for table in forecast.likeliest_new_links().values()
        for link in table[:1].itertuples()
    ]


def _network_pictures(forecast: Forecast) -> list[Picture]:
    caption = f"The last snapshot and the one best graph, on one layout. {EXCERPTS}"
    pictures = [
        picture(forecast, "network", caption, 2, SQUARE),
        picture(forecast, "distribution", "All degrees, last observed and in the one best graph."),
    ]
    if isinstance(forecast, LinkForecast) and observed.has_distribution(forecast):
        caption = "The pairs of known nodes that are likeliest to gain an edge."
        pictures.append(picture(forecast, "links", caption))
    return pictures


def _goodness(forecast: Forecast) -> list[Section]:
    """Check the simulations of a whole-graph model, where the series is long and small enough."""
    series, h = forecast.series, forecast.h
    recorded = np.flatnonzero(~series.missing)
    origins = [t + 1 - h for t in recorded[-_ORIGINS:].tolist() if (recorded <= t - h).sum() >= 3]
    if not (
        isinstance(forecast, FluxForecast) and origins and 0 < len(forecast.chosen) < _MOST_EDGES
    ):
        return []
    try:
        fit = goodness_of_fit(
            forecast.model, series, origins=origins, h=h, n=_DRAWS, level=forecast.fit.level
        )
    except NetforecastError:  # The model's record, above it, says why the past cannot be forecast.
        return []
    return goodness_sections(fit)


def _diagnostics(forecast: Forecast, details: list[str]) -> list[Section]:
    if not isinstance(forecast, FluxForecast):
        return [Section("Diagnostics", details)] if details else []
    fit = forecast.fit
    diagnostics, models = fit.diagnostics(), fit.node_models["model"]
    sentences = [*details, *diagnostics.summary().sentences]
    if fell_back := fallback_sentence(fit):
        sentences.append(fell_back)
    tables = {
        "Ljung-Box tests of the totals": diagnostics.totals.round(9),
        "Commonest models of the degrees": models.value_counts()[:6].to_frame("series"),
    }
    return [Section("Diagnostics", sentences, residual_pictures(diagnostics), tables)]
