"""What a network regression says of itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from netforecast.data.description import collapse_warning
from netforecast.presentation import Summary
from netforecast.regression.vocabulary import OF_TIES

if TYPE_CHECKING:
    from netforecast.regression.fit import RegressionFit

_ERRORS = {
    "cluster": "Standard errors are clustered by both nodes of a pair, by a jackknife over nodes, "
    "and tests use Student's t.",
    "CR0": "Standard errors are clustered by both nodes of a pair, uncorrected for few nodes.",
    "HC0": "Standard errors take all cases to be independent, and are likely to be too small.",
    "nonrobust": "Standard errors take the model to be true, and are likely to be too small.",
}
_BY_PERIOD = "Terms that vary only between periods are clustered by period too."
_FEW_PERIODS = (
    "Terms that vary only between periods compare these few periods. Their tests cannot tell a "
    "trend from a passing shock."
)
_ENOUGH_TRANSITIONS = 4
_NAMED = 5
_MANY_INCOMPLETE = 0.05


def describe(fit: RegressionFit) -> Summary:
    """Summarise a fit."""
    series, regression, facts = fit.series, fit.regression, fit.facts
    what = "Poisson pseudo-likelihood of the amounts on" if fit.amounts else "logit of the ties of"
    count, about = facts["Transitions"], "about " * regression.sampled
    sentences = [
        f"The model is {fit.model!r}.",
        f"A {what} {about}{fit.nobs:,} pairs at risk, {facts['Ties']:,} of them linked, over "
        f"{count:,} transition{'s' * (count != 1)} among {facts['Nodes']:,} nodes, from "
        f"{series.times[0]} through {series.times[-1]}.",
    ]
    if series.cumulative:
        sentences.append("The series is cumulative, so only pairs not yet linked are at risk.")
    if regression.sampled:
        sentences.append(
            f"All the ties and a weighted sample of the other pairs were used, "
            f"{len(regression.sample.weights):,} cases in all. The errors allow for it."
        )
    if series.unobserved is not None:
        sentences.append(
            "Ties that were not observed or were impossible are left out. Degrees and shared "
            "partners count an unobserved tie by its chance."
        )
    sentences.append(_ERRORS[fit.model.cov_type])
    by_period = any(any(design.by_period) for design in regression.designs.values())
    if by_period and fit.model.cov_type == "cluster":
        sentences.append(_BY_PERIOD if int(count) >= _ENOUGH_TRANSITIONS else _FEW_PERIODS)
    notes = [*_incomplete(fit), *cautions(fit), *collapse_warning(series)]
    table = fit.tidy()
    if (table["estimate"].notna() & table["std_err"].isna()).any():
        notes.append("A term that concerns a single node has no clustered error.")
    scale = "log of the expected amount" if fit.amounts else "log odds"
    tables = {f"Coefficients ({scale}), with 95% intervals": table.drop(columns="df")}
    return Summary("Network regression", [*sentences, *dict.fromkeys(notes)], tables)


def cautions(fit: RegressionFit) -> list[str]:
    """List what the user should know before reading the coefficients."""
    regression, glm, sentences = fit.regression, fit.regression.glm, []
    possible = np.count_nonzero(~fit.series.missing) - fit.depth
    if (skipped := possible - len(regression.transitions)) > 0:
        sentences.append(
            f"{skipped:,} of {possible:,} transitions span an unusual number of periods, "
            "and were left out. To use them, let effects depend on the term gap, as in lag * gap."
        )
    if glm.separating.any():
        sentences.append(
            f"No finite estimate exists for {_listed(fit, glm.separating)}: some cases are "
            "predicted perfectly. The other estimates rest on the remaining cases."
        )
    if (aliased := ~glm.basis & ~glm.separating).any():
        sentences.append(
            f"There is no estimate for {_listed(fit, aliased)}, which earlier terms determine, "
            "or which is always 0."
        )
    covariates = (n for name, n in regression.incomplete.items() if not name.startswith(OF_TIES))
    if max(covariates, default=0) > _MANY_INCOMPLETE * fit.nobs:
        sentences += _incomplete(fit)
    return sentences


def _incomplete(fit: RegressionFit) -> list[str]:
    regression = fit.regression
    if not regression.left_out:
        return []
    worst = max(regression.incomplete, key=regression.incomplete.__getitem__)
    advice = "" if worst.startswith(OF_TIES) else " fill(x, 0) gives a value to what is missing."
    lacking = f"{regression.left_out:,.0f} cases lack a term, most often {worst}"
    return [f"{lacking}, and were left out.{advice}"]


def _listed(fit: RegressionFit, marked: np.ndarray) -> str:
    terms = fit.regression.terms[marked]
    names = [term if isinstance(term, str) else f"{term[1]} in {term[0]}" for term in terms]
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
