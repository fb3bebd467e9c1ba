"""The sections of a citation model's report."""

import numpy as np
import pandas as pd

from netforecast.data.citations.history import CitationHistory
from netforecast.egocentric.fit import EgocentricFit
from netforecast.egocentric.model import Egocentric
from netforecast.errors import NetforecastError
from netforecast.report.page import TALL, Section, picture, summarised
from netforecast.report.record import TITLE
from netforecast.report.wording import count

_AHEAD, _MOST_TESTED, _LISTED = 100, 300, 20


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
    events = min(_AHEAD, (fit.history.n_events + 1) // 2)
    expected = fit.expected_citations(events)
    effects = (fit.params * fit.trained.spread).abs()
    sentences = [
        f"The next {count(events, 'citing paper')} are expected to cite {expected.index[0]} most, "
        f"{expected.iloc[0]:.1f} times.",
        f"For one standard deviation, the term with the largest effect is {effects.idxmax()}.",
    ]
    effect = "Effects, with 95% intervals. A term to the right of 0 raises the rate of citation."
    pictures = [
        picture(fit, "expected", "The papers expected to be cited most.", size=TALL, events=events),
        picture(fit, "coefficients", effect, size=TALL),
    ]
    return Section("The answer", sentences, pictures)


def _record(fit: EgocentricFit) -> Section:
    """Score the last citing papers, beside a model that knows only the counts of citations."""
    events = min(max(fit.history.n_events // 5, 1), _MOST_TESTED)
    models = {"this model": fit.model, "citations so far": Egocentric(statistics=["citations"])}
    means = {}
    for name, model in models.items():
        try:
            batches = model.evaluate(fit.history, test=events, k=_LISTED)
        except NetforecastError as error:
            return Section(TITLE, [f"This model is untested. {error}"])
        means[name] = np.average(batches[["loglik", "rank", "recall"]], 0, batches["citations"])
    names = ["mean log probability", "mean normalised rank", f"share in the top {_LISTED}"]
    table = pd.DataFrame(means, names)
    ours, theirs = table.iloc[-1]
    sentence = (
        f"Trained on earlier papers, the model had {ours:.1%} of the references of the last "
        f"{count(events, 'citing paper')} among its {_LISTED} likeliest. A ranking by citations so "
        f"far had {theirs:.1%}."
    )
    return Section(TITLE, [sentence], tables={"Held-out citations": table})
