"""A fitted citation model in sentences and tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from netforecast.data.citations.history import DAY
from netforecast.egocentric.newton import caveats
from netforecast.egocentric.online import MEMORY
from netforecast.presentation import Summary

if TYPE_CHECKING:
    from netforecast.egocentric.fit import EgocentricFit

_TOPICS_SHOWN = 10
_ERRORS = {
    "cluster": "clustered by cited and by citing paper",
    "CR0": "clustered by cited and by citing paper, without a correction for leverage",
    "nonrobust": "classical, so too small if papers differ in ways that the terms miss",
}


def describe(fit: EgocentricFit) -> Summary:
    """Summarise a fit."""
    history, terms = fit.history, fit.terms
    first, last = history.show_times(history.citers[fit.training[[0, -1]]])
    sentences = [
        f"Trained on {len(fit.training):,} of {history.n_events:,} citing papers, from {first} to "
        f"{last}; the {fit.training[0]:,} before them build the statistics.",
        *_likelihood(fit),
        f"The errors are {_ERRORS[fit.model.cov_type]}. A ratio is the factor by which one "
        "standard deviation of the term multiplies the rate of citation, with its 95% interval.",
        *_recency(fit),
        *caveats(fit.trained, terms.names),
        *history.notes,
    ]
    estimates = fit.estimates[["coefficient", "error", "p"]].rename_axis(None)
    per_sd = fit.tidy(per_sd=True)[["estimate", "lower", "upper"]]
    with np.errstate(over="ignore"):
        estimates = estimates.join(np.exp(per_sd).rename(columns={"estimate": "ratio_per_sd"}))
    rows = terms.topic_rows
    tables = {}
    if rows.start:
        tables["Statistics"] = estimates.iloc[: rows.start]
    if len(topics := estimates.iloc[rows, :4]):
        if terms.topic_model is not None:
            topics = topics.join(fit.top_words(4))
        caption = f"The {_TOPICS_SHOWN} largest of {len(topics)} topics"
        largest = terms.proportions.sum(axis=0).argsort()[::-1][:_TOPICS_SHOWN]
        tables[caption if len(topics) > _TOPICS_SHOWN else "Topics"] = topics.iloc[largest]
    title = f"Online egocentric model ({fit.model.online})" if fit.model.online else None
    return Summary(title or "Dynamic egocentric model", sentences, tables)


def _recency(fit: EgocentricFit) -> list[str]:
    if not any("recent_citations" in name for name in fit.terms.statistics):
        return []
    span, dated = fit.terms.recent, fit.history.dated
    length = f"{span / DAY:.4g} days" if dated else f"{span:.4g}, in the times' own unit"
    return [f"A citation counts as recent for {length}."]


def _likelihood(fit: EgocentricFit) -> list[str]:
    facts = fit._estimates.facts
    likelihood = f"{facts['Log-likelihood']:,.1f} on {facts['Citations']:,} citations"
    if len(fit.steps) == 1:
        return [f"Log partial likelihood {likelihood}; AIC {fit.aic:,.1f}."]
    (through,) = fit.history.show_times(fit.history.citers[-1:])
    sentences = [
        f"The estimates are as of {through}, after learning online from "
        f"{fit.steps[-1].stop - fit.steps[0].stop:,} more citing papers. With each batch counting "
        f"{MEMORY} times as much as the next, their log partial likelihood is {likelihood}."
    ]
    if fit.penalty is not None:
        chosen = "" if fit.model.penalty else ", chosen on the last events of training"
        sentences.append(f"Perceived topics drift under a penalty of {fit.penalty:g}{chosen}.")
    return sentences
