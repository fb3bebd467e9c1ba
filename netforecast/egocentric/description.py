"""A fitted citation model in sentences and tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from netforecast.data.citations.history import DAY
from netforecast.egocentric.newton import caveats
from netforecast.presentation import Summary

if TYPE_CHECKING:
    from netforecast.egocentric.fit import EgocentricFit

_TOPICS_SHOWN = 10


def describe(fit: EgocentricFit) -> Summary:
    """Summarise a fit."""
    history, terms = fit.history, fit.terms
    first, last = history.show_times(history.citers[fit.training[[0, -1]]])
    sentences = [
        f"Trained on {len(fit.training):,} of {history.n_events:,} citing papers, from {first} to "
        f"{last}; the {fit.training[0]:,} before them build the statistics.",
        f"Log partial likelihood {fit.llf:,.1f} on {fit.results.nobs:,} citations; "
        f"AIC {fit.aic:,.1f}.",
        *_recency(fit),
        *_learning(fit),
        *caveats(fit.trained, terms.names),
        *history.notes,
    ]
    estimates = fit.estimates.rename_axis(None)
    rows = terms.topic_rows
    tables = {}
    if rows.start:
        tables["Statistics"] = estimates.iloc[: rows.start]
    if len(topics := estimates.iloc[rows, :3]):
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


def _learning(fit: EgocentricFit) -> list[str]:
    if len(fit.steps) == 1:
        return []
    (through,) = fit.history.show_times(fit.history.citers[-1:])
    sentences = [
        f"The coefficients are as of {through}, after learning online from "
        f"{fit.steps[-1].stop - fit.steps[0].stop:,} more citing papers."
    ]
    if fit.penalty is not None:
        chosen = "" if fit.model.penalty else ", chosen on the last events of training"
        sentences.append(f"Perceived topics drift under a penalty of {fit.penalty:g}{chosen}.")
    return sentences
