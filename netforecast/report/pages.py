"""What the report of each kind of result holds."""

import warnings
from dataclasses import replace
from functools import singledispatch
from pathlib import Path
from typing import Any

from netforecast.core.forecast import Forecast
from netforecast.core.links import LinkFit
from netforecast.core.tables import CoefficientTable
from netforecast.data.citations.history import CitationHistory
from netforecast.data.io.files import FilePath
from netforecast.data.series import GraphSeries
from netforecast.egocentric.fit import EgocentricFit
from netforecast.embeddings.result import Embedding, Trained
from netforecast.embeddings.series_embedding import SeriesEmbedding
from netforecast.embeddings.taoa_fit import TAOAFit
from netforecast.errors import NetforecastWarning
from netforecast.evaluation.anomalies import Anomalies
from netforecast.evaluation.goodness import GoodnessOfFit
from netforecast.evaluation.results import Backtest
from netforecast.fluxbalance.comparison import Comparison
from netforecast.fluxbalance.diagnostics import Diagnostics
from netforecast.fluxbalance.fit import FluxFit
from netforecast.r.checking import Crosscheck
from netforecast.r.netseer import NetseerFit
from netforecast.regression.fit import RegressionFit
from netforecast.report import record
from netforecast.report.citation_page import citation_sections, history_sections
from netforecast.report.forecast_page import (
    comparison_section,
    data_section,
    forecast_sections,
    goodness_sections,
    network_picture,
    residual_pictures,
)
from netforecast.report.page import (
    TALL,
    Picture,
    Section,
    check_report_path,
    picture,
    summarised,
    write_page,
)
from netforecast.report.settings import model_name, settings
from netforecast.report.style import SQUARE
from netforecast.sots.fit import SOTSFit
from netforecast.sots.results import PairFit


def write_report(result: Any, path: FilePath, *, command: str | None = None) -> Path:
    """Write one HTML file that opens offline, and return its path.

    Parameters
    ----------
    result : any result with a `summary()`.
    path : the file, which is replaced only once the page is whole.
    command : the command line that made the result, to list among the settings.
    """
    path = check_report_path(path)
    with warnings.catch_warnings():
        # The page itself tells of fallbacks and of failed forecasts.
        warnings.simplefilter("ignore", NetforecastWarning)
        sections = _sections(result)
    subject = result.forecast if isinstance(result, Crosscheck | Comparison) else result
    write_page(_title(result), [*sections, settings(subject, command)], path)
    return path


def _title(result: Any) -> str:
    if isinstance(result, LinkFit | Embedding | NetseerFit):
        model = result.model  # type: ignore[union-attr]
        through = f" to data through {result.series.times[-1]}" if hasattr(result, "series") else ""
        return f"{model_name(model)} fit{through}"
    return result.summary().title


@singledispatch
def _sections(result: Any) -> list[Section]:
    return [summarised(result, "Summary")]


_sections.register(Forecast, forecast_sections)
_sections.register(GoodnessOfFit, goodness_sections)
_sections.register(CitationHistory, history_sections)
_sections.register(EgocentricFit, citation_sections)


@_sections.register
def _comparison(comparison: Comparison) -> list[Section]:
    return [comparison_section(comparison)]


@_sections.register
def _series(series: GraphSeries) -> list[Section]:
    pictures = [
        network_picture(series, "Its nodes and edges.", 1),
        picture(series, "distribution", "All nodes' degrees.", size=SQUARE),
    ]
    data = replace(data_section(series), tables=series.summary().tables)
    return [data, Section("The last snapshot", pictures=pictures)]


@_sections.register(FluxFit)
@_sections.register(LinkFit)
def _fit(fit: Any) -> list[Section]:
    """Report the next period's forecast, with the estimates before the data."""
    *forecast, data = forecast_sections(fit.forecast(1))
    pictures = _embedding_pictures(fit) if isinstance(fit, Embedding) else []
    if isinstance(fit, SOTSFit):
        caption = "How a pair's similarity and occurrence answer a rise in each other."
        pictures.append(picture(fit, "impulse", caption, size=TALL))
    return [*forecast, summarised(fit, "The fitted model", pictures), data]


_sections.register(SeriesEmbedding, _fit)


@_sections.register(CoefficientTable)
def _coefficients(result: Any) -> list[Section]:
    plot = picture(result, "coefficients", "Effects and their intervals.", size=TALL)
    return [summarised(result, "The estimates", [plot])]


@_sections.register
def _regression(fit: RegressionFit) -> list[Section]:
    return [*_coefficients(fit), *forecast_sections(fit.forecast(1))]


@_sections.register
def _embedding(fit: Embedding) -> list[Section]:
    return [summarised(fit, "The embedding", _embedding_pictures(fit))]


def _embedding_pictures(fit: Embedding) -> list[Picture]:
    captions = {
        "embedding": "Each node's vector, along the two directions in which the vectors vary most.",
    }
    if isinstance(fit, Trained):
        captions["training"] = "How well links unseen in training were told from other pairs."
    if isinstance(fit, TAOAFit):
        captions["outliers"] = "The nodes of the last snapshot that fit worst, and why."
    return [picture(fit, kind, caption, size=TALL) for kind, caption in captions.items()]


@_sections.register
def _backtest(tested: Backtest) -> list[Section]:
    scores = summarised(tested, "Scores")
    rule = "A difference counts only where its 95% paired interval excludes 0."
    verdicts = record.verdicts(tested)
    sentences = [*verdicts, rule] if verdicts else ["No two models had forecasts to compare."]
    answer = Section("The answer", sentences, record.backtest_pictures(tested))
    return [answer, scores, data_section(tested.series)]


@_sections.register
def _anomalies(found: Anomalies) -> list[Section]:
    pictures = [
        picture(found, "surprise", "How far each snapshot lay from its forecast."),
        picture(found, "edges", "Each snapshot's edges, and the number forecast a period before."),
    ]
    return [summarised(found, "The answer", pictures), data_section(found.series)]


@_sections.register
def _diagnostics(diagnostics: Diagnostics) -> list[Section]:
    return [summarised(diagnostics, "Diagnostics", residual_pictures(diagnostics))]


@_sections.register
def _crosscheck(check: Crosscheck) -> list[Section]:
    stages = picture(check, "stages", "The stages that both sides reached.")
    answer = summarised(check, "The answer", [stages])
    _, *sentences = answer.sentences  # The first gives the options, which the settings list.
    network = network_picture(check.forecast, "The preset's forecast beside the last snapshot.", 2)
    return [
        replace(answer, sentences=sentences),
        Section("The network", check.forecast.summary().sentences, [network]),
        data_section(check.forecast.series),
    ]


@_sections.register
def _pair(pair: PairFit) -> list[Section]:
    series = picture(pair, "pair", "The pair's two series, and their forecasts.")
    return [summarised(pair, "The answer", [series])]
