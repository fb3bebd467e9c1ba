"""The sections of a forecast's report, from the answer down to the data."""

from netforecast.core.forecast import Forecast, LinkForecast
from netforecast.data.description import collapse_warning
from netforecast.data.series import GraphSeries
from netforecast.fluxbalance.diagnostics import Diagnostics
from netforecast.fluxbalance.fit import FluxFit
from netforecast.fluxbalance.forecast import FluxForecast
from netforecast.presentation import format_number
from netforecast.report import observed
from netforecast.report.network_plots import SQUARE
from netforecast.report.page import Picture, Section, picture
from netforecast.report.record import count, track_record

EXCERPTS = (
    "Of a large graph only a part is drawn, with every edge inside it; the counts under a picture "
    "are the whole graph's."
)


def forecast_sections(forecast: Forecast) -> list[Section]:
    """Give the answer, the network, the model's record, its diagnostics and the data."""
    sections = [_answer(forecast), _network(forecast), track_record(forecast)]
    if isinstance(forecast, FluxForecast):
        sections.append(_diagnostics(forecast.fit))
    return [*sections, data_section(forecast.series)]


def data_section(series: GraphSeries) -> Section:
    """Say what the series holds and what its reader set aside, and draw its sizes."""
    summary = series.summary()
    caption = "The size of every snapshot."
    sizes = picture(series, "size", caption, len(observed.main_totals(series)), (4.4, 2.8))
    sentences = [f"{summary.title}.", *summary.sentences]
    return Section("The data, and what was set aside", sentences, [sizes])


def residual_pictures(diagnostics: Diagnostics) -> list[Picture]:
    """Draw the totals' residuals, and the degrees' tests."""
    totals = "What the models of the totals missed, one period ahead. It should show no pattern."
    degrees = (
        "A tall bar on the left means that many degrees have a pattern that their models miss."
    )
    return [
        picture(diagnostics, "residuals", totals, len(diagnostics.totals), (4.4, 2.8)),
        picture(diagnostics, "pvalues", degrees),
    ]


def _answer(forecast: Forecast) -> Section:
    series, level = forecast.series, observed.level_of(forecast)
    totals = observed.intervals(forecast, level)
    names = [name for name in observed.main_totals(series) if name in totals.index]
    ranged = bool(totals["upper"].notna().all())
    sentences = [
        f"In {forecast.time}, {count(forecast.h, 'period')} after the last snapshot, the network "
        f"is forecast to have {count(totals.loc['edges', 'mean'], 'edge')} among "
        f"{count(totals.loc[names[1], 'mean'], 'node' if series.cumulative else 'active node')}."
    ]
    for name in names:
        mean, lower, upper = map(
            format_number, totals.loc[name].round(2 * (name == "total_weight"))
        )
        last = format_number(observed.observed_total(series, name)[series.last_recorded])
        interval = f", with a {level * 100:g}% interval from {lower} to {upper}" * ranged
        sentences.append(f"{observed.TOTALS[name]}: from {last} to {mean}{interval}.")
    sentences += collapse_warning(series)
    if getattr(forecast, "scenario", None) is not None:
        sentences.append("This supposes the scenario that is given under the settings.")
    caption = "The latest snapshots and the forecast" + (
        ", with its prediction intervals." if ranged else ", which has no intervals."
    )
    return Section("The answer", sentences, [picture(forecast, "totals", caption, len(names))])


def _network(forecast: Forecast) -> Section:
    summary = forecast.summary()
    caption = f"The last snapshot and the one best graph, on one layout. {EXCERPTS}"
    degrees = "All nodes' degrees, in the last snapshot and in the one best graph."
    pictures = [
        picture(forecast, "network", caption, 2, SQUARE),
        picture(forecast, "distribution", degrees),
    ]
    if isinstance(forecast, LinkForecast) and observed.has_distribution(forecast):
        caption = "The pairs of known nodes that are likeliest to gain an edge."
        pictures.append(picture(forecast, "links", caption))
    said = collapse_warning(forecast.series)
    sentences = [sentence for sentence in summary.sentences if sentence not in said]
    return Section("The network", sentences, pictures, summary.tables)


def _diagnostics(fit: FluxFit) -> Section:
    diagnostics, models = fit.diagnostics(), fit.node_models
    summary = diagnostics.summary()
    sentences = list(summary.sentences)
    if fell_back := int(fit.degrees.arima.fell_back.sum()):
        sentences.append(
            f"{fell_back:,} of {len(models):,} degree series were too short or too regular for "
            "ARIMA, and their last degree or trend was carried on."
        )
    tables = {
        "Ljung-Box tests of the totals": diagnostics.totals,
        "Commonest models of the degrees": models["model"].value_counts()[:6].to_frame("series"),
    }
    return Section("Diagnostics", sentences, residual_pictures(diagnostics), tables)
