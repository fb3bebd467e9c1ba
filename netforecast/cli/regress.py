"""The command `netforecast regress`."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import netforecast as nf
from netforecast.cli.console import brief, show
from netforecast.cli.options import DEFAULTS, Flag, Input, Output, ReadOptions
from netforecast.errors import OptionError


def regress(
    input: Input,
    /,
    *formulas: str,
    formation: str | None = None,
    persistence: str | None = None,
    outcome: Literal["ties", "amounts"] | None = None,
    cov_type: str = "cluster",
    max_cases: int | None = None,
    per_sd: Flag = None,
    output: Output = None,
    report: Path | None = None,
    read: ReadOptions = DEFAULTS,
) -> None:
    """Regress each snapshot on the ones before it, and print the coefficients.

    Parameters
    ----------
    formulas
        One or more, each in quotes, such as "lag + reciprocity + same(sex)".
    formation
        A formula for the pairs without a tie, which is fitted apart from persistence.
    persistence
        A formula for the pairs with a tie.
    outcome
        What is explained; by default amounts, if the series has weights.
    cov_type
        The standard errors: cluster (by both nodes), CR0, HC0 or nonrobust.
    max_cases
        Beyond this many pairs at risk, by default a million, those without a tie are sampled.
    per_sd
        Give the effect of one standard deviation of each term.
    output
        Where to write the table, as .tex, .html or .txt, or all its numbers, as .csv or .tsv.
    report
        Where to write a page on the last model and its forecast, as .html.
    """
    from netforecast.core.tables import SUFFIXES
    from netforecast.data.io.writing import check_output

    options: dict[str, Any] = {"outcome": outcome, "cov_type": cov_type}
    options |= {} if max_cases is None else {"max_cases": max_cases}
    models = [nf.NetworkRegression(formula, **options) for formula in formulas]
    if formation is not None or persistence is not None:
        models.append(nf.NetworkRegression(formation=formation, persistence=persistence, **options))
    if not models:
        raise OptionError('Give a formula after the input, such as "lag + shared_partners".')
    for path, suffixes, other in (output, SUFFIXES, None), (report, (".html",), output):
        if path is not None:
            check_output(path, [*read.inputs(input), other], suffixes)

    series = read.series(input)
    fits = [model.fit(series) for model in models]
    table = nf.coefficient_table(fits, per_sd=bool(per_sd))
    if output is not None:
        table.write(output)
    if report is not None:
        fits[-1].report(report)
    summaries = [fits[0].summary()]
    if len(fits) > 1 or per_sd:
        named = zip(table.facts, fits, strict=True)
        summaries = [replace(brief(fit), title=f"Model {name}") for name, fit in named]
        summaries.append(table.summary())
    show(brief(series), *summaries, wrote=[output, report])
