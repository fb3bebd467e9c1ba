"""The sections of a citation model's report."""

import numpy as np

from netforecast.data.citations.history import DAY, CitationHistory
from netforecast.egocentric.fit import EgocentricFit
from netforecast.errors import DataError, NetforecastError
from netforecast.presentation import format_number
from netforecast.report.page import TALL, Section, picture, summarised
from netforecast.report.record import TITLE
from netforecast.report.wording import count

_MOST_TESTED, _LISTED, _PARTS_OF_HISTORY = 300, 20, 20


def history_sections(history: CitationHistory) -> list[Section]:
    """Say what a history holds and what its reader set aside."""
    growth = picture(history, "growth", "The papers and citations so far.")
    return [summarised(history, "The data, and what was set aside", [growth])]


def citation_sections(fit: EgocentricFit) -> list[Section]:
    """Give the answer, the model's record, its estimates and the data."""
    captions = {"baseline": "Breslow's estimate of the rate that the terms multiply."}
    if len(fit.steps) > 1:
        captions["paths"] = "How the largest effects moved as the model learnt online."
        if fit.penalty is not None:
            captions["drift"] = "What the most cited paper was cited for."
    pictures = [picture(fit, kind, caption, size=TALL) for kind, caption in captions.items()]
    estimates = summarised(fit, "The fitted model", pictures)
    return [_answer(fit), _record(fit), estimates, *history_sections(fit.history)]


def _answer(fit: EgocentricFit) -> Section:
    effects = (fit.params * fit.trained.spread).abs()
    largest = f"For one standard deviation, the term with the largest effect is {effects.idxmax()}."
    effect = "Effects, with 95% intervals. A term to the right of 0 raises the rate of citation."
    coefficients = picture(fit, "coefficients", effect, size=TALL)
    span, words = _next_span(fit.history)
    try:
        table = fit.expected_citations(span=span).head(_LISTED)
    except DataError:
        return Section(
            "The answer", ["The history is too short to forecast.", largest], [coefficients]
        )
    (name,), top = fit.history.show_papers([table.index[0]]), table.iloc[0]
    first = (
        f'In the next {words}, "{name}" is expected to be cited most: '
        f"{format_number(top['expected'])} times, "
        f"with a 90% interval from {top['lower']} to {top['upper']}."
    )
    caption = "The papers expected to be cited most, with 90% intervals."
    pictures = [picture(fit, "expected", caption, size=TALL, span=span), coefficients]
    return Section("The answer", [first, largest], pictures, {"Expected citations": table})


def _next_span(history: CitationHistory) -> tuple[str | float, str]:
    """Choose a year, or for a short or undated history a small part of it, and name that span."""
    length, gap = np.ptp(history.clock), history.usual_gap(history.n_papers)
    span = gap * max(length / _PARTS_OF_HISTORY // gap, 1)
    if not history.dated:
        return span, f"span of {span:.4g}, in the times' own unit"
    days = int(np.ceil(span / DAY))
    return ("1Y", "year") if gap < 366 * DAY < length / 4 else (f"{days}D", count(days, "day"))


def _record(fit: EgocentricFit) -> Section:
    """Score the last citing papers, beside the ranking by similarity times popularity."""
    asked = min(max(fit.history.n_events // 5, 1), _MOST_TESTED)
    try:
        batches = fit.model.evaluate(fit.history, test=asked, k=_LISTED)
    except NetforecastError as error:
        return Section(TITLE, [f"This model is untested. {error}"])
    ours, theirs = np.average(batches[["recall", "baseline"]], 0, batches["citations"])
    sentence = (
        f"Trained on earlier papers, the model had {ours:.1%} of the references of the last "
        f"{count(batches['events'].sum(), 'citing paper')} among its {_LISTED} likeliest. A "
        f"ranking by similarity times popularity had {theirs:.1%}."
    )
    return Section(TITLE, [sentence], tables={"Held-out citations": batches})
