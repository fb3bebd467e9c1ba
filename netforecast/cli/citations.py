"""The command `netforecast citations`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import netforecast as nf
from netforecast.cli.citation_options import NO_TABLES, USUAL, ModelOptions, TableOptions, span
from netforecast.cli.console import show
from netforecast.cli.options import Output, given
from netforecast.cli.outputs import check_outputs, write_table
from netforecast.errors import DataError, OptionError, check_whole

if TYPE_CHECKING:
    import pandas as pd

    from netforecast.egocentric.fit import EgocentricFit
    from netforecast.presentation import Summary


def citations(
    input: str,
    /,
    *,
    recommend: str | None = None,
    paper: str | None = None,
    expected: int | None = None,
    test: str | None = None,
    k: int | None = None,
    output: Output = None,
    save: Path | None = None,
    update: Path | None = None,
    read: TableOptions = NO_TABLES,
    model: ModelOptions = USUAL,
) -> None:
    """Model citations, and recommend papers to cite.

    Parameters
    ----------
    input
        A table of citations (source cites target), a saved fit or history, or example:citations.
    recommend
        The text of a new paper, to list the papers that it is likeliest to cite.
    paper
        The id of a known paper, to list the same for it.
    expected
        List each paper's expected citations by this many further citing papers.
    test
        Score the model instead: on this many citing papers, or on the times FROM..THROUGH.
    k
        The length of a list: by default 10, and 250 for recall.
    output
        Where to write the list, the scores or else the coefficients, as .csv or .tsv.
    save
        Where to save the fit, such as fit.nf.
    update
        A saved fit to go on from; the tables then hold only the new papers.
    """
    if sum(task is not None for task in (recommend, paper, expected, test)) > 1:
        raise OptionError("Give only one of --recommend, --paper, --expected and --test.")
    if test is not None and (save or update):
        raise OptionError("--test leaves no fit to save or update. Run the two apart.")
    for name, count in (("expected", expected), ("k", k)):
        if count is not None:
            check_whole(name, count)
    check_outputs([input, read.papers, read.topics, update], output, fit=save)
    model.model()  # Refuses a bad option before the tables are read.

    if test is not None:
        table, summary = _scores(read.source_of(input), model, test, k or 250)
    else:
        fit = _updated(update, input, read, model) if update else _fit(read.source_of(input), model)
        if save is not None:
            fit.save(save)
        table, summary = _answer(fit, recommend, paper, expected, k or 10)
    write_table(table, output)
    show(summary, wrote=[output, save])


def _to_fit(source: Any, model: ModelOptions) -> tuple[nf.Egocentric, nf.CitationHistory]:
    history = getattr(source, "history", source)
    if not isinstance(history, nf.CitationHistory):
        raise DataError(f"The input holds a {type(source).__name__}, and no citations.")
    return model.model(None if source is history else source.model), history


def _fit(source: Any, model: ModelOptions) -> EgocentricFit:
    from netforecast.egocentric.fit import EgocentricFit

    if isinstance(source, EgocentricFit) and not given(model):
        return source
    specification, history = _to_fit(source, model)
    return specification.fit(history, **model.split())


def _updated(path: Path, input: str, read: TableOptions, model: ModelOptions) -> EgocentricFit:
    from netforecast.egocentric.fit import EgocentricFit

    if given(model) or read.papers is None:
        raise OptionError("--update needs --papers, and keeps the saved fit's model options.")
    if not isinstance(saved := nf.load(path), EgocentricFit):
        raise DataError(f"{path} holds a {type(saved).__name__}, not a citation fit.")
    return saved.update(input, **given(read))


def _answer(
    fit: EgocentricFit, text: str | None, paper: str | None, expected: int | None, k: int
) -> tuple[pd.DataFrame, Summary]:
    """Return the table that was asked for, and what to print."""
    from netforecast.presentation import Summary

    if expected is not None:
        table = fit.expected_citations(expected).to_frame()
        caption = f"By the next {expected:,} citing papers"
        return table, Summary("Expected citations", tables={caption: table.head(k)})
    if text is None and paper is None:
        return fit.estimates, fit.summary()
    table = fit.recommend(text, paper=paper, k=k)
    return table, Summary("Recommendations", tables={"Likeliest to be cited": table})


def _scores(source: Any, model: ModelOptions, test: str, k: int) -> tuple[pd.DataFrame, Summary]:
    from netforecast.presentation import Summary

    specification, history = _to_fit(source, model)
    table = specification.evaluate(history, **model.split(), test=span(test), k=k)
    means = f"loglik {table.loglik.mean():.3f}, rank {table['rank'].mean():.3f}"
    sentence = f"Means over the batches: {means}, recall in the top {k} {table.recall.mean():.3f}."
    return table, Summary("Held-out citations", [sentence], {"Batches": table})
