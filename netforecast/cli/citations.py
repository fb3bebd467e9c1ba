"""The command `netforecast citations`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import netforecast as nf
from netforecast.cli.citation_options import (
    NO_TABLES,
    USUAL,
    ModelOptions,
    TableOptions,
    events,
    number_or_text,
)
from netforecast.cli.console import show
from netforecast.cli.options import Output, given
from netforecast.cli.outputs import check_outputs, write_table
from netforecast.errors import DataError, OptionError, check_whole

if TYPE_CHECKING:
    import pandas as pd

    from netforecast.egocentric.fit import EgocentricFit
    from netforecast.presentation import Summary

_WIDTH = 44


def citations(
    input: str,
    /,
    *,
    recommend: str | None = None,
    authors: str | None = None,
    venue: str | None = None,
    paper: str | None = None,
    span: str | None = None,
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
        An export of Web of Science, Scopus or OpenAlex, or a folder of them; with --papers, a table
        of citations (source cites target); a saved fit or history; or example:citations.
    recommend
        The text of a new paper, to list the papers that it is likeliest to cite.
    authors
        The authors of that new paper, with semicolons.
    venue
        Its journal or conference, as the history writes it.
    paper
        The id of a known paper, to list the same for it.
    span
        Forecast each paper's citations, with 90% intervals, in this much time: 1 for a year of an
        export, or 1Y, 6M or 90D if the times are dates.
    expected
        List each paper's expected citations by this many further citing papers.
    test
        Score the model instead: on this many citing papers, or on the times FROM..THROUGH, such
        as 2020.. for all from 2020.
    k
        The length of a list: by default 10, and 250 for recall.
    output
        Where to write the list, the scores or else the coefficients, as .csv or .tsv.
    save
        Where to save the fit, such as fit.nf.
    update
        A saved fit to go on from; the input then holds all papers so far.
    """
    if sum(task is not None for task in (recommend, paper, span, expected, test)) > 1:
        raise OptionError("Give only one of --recommend, --paper, --span, --expected and --test.")
    if (authors or venue) and recommend is None:
        raise OptionError("--authors and --venue describe the new paper of --recommend.")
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
        if span is not None or expected is not None:
            table, summary = _forecast(fit, span, expected, k or 10)
        elif recommend is not None or paper is not None:
            table = fit.recommend(recommend, paper=paper, authors=authors, venue=venue, k=k or 10)
            summary = _listed("Recommendations", "Likeliest to be cited", table)
        else:
            table, summary = fit.estimates, fit.summary()
    write_table(table, output)
    show(summary, wrote=[output, save])


def _to_fit(source: Any, model: ModelOptions) -> tuple[nf.Egocentric, nf.CitationHistory]:
    history = getattr(source, "history", source)
    if not isinstance(history, nf.CitationHistory):
        raise DataError(f"The input holds a {type(source).__name__}, and no citations.")
    saved = getattr(source, "model", None)
    return model.model(saved if isinstance(saved, nf.Egocentric) else None), history


def _fit(source: Any, model: ModelOptions) -> EgocentricFit:
    from netforecast.egocentric.fit import EgocentricFit

    if isinstance(source, EgocentricFit) and not given(model):
        return source
    specification, history = _to_fit(source, model)
    return specification.fit(history, **model.split())


def _updated(path: Path, input: str, read: TableOptions, model: ModelOptions) -> EgocentricFit:
    from netforecast.egocentric.fit import EgocentricFit

    if given(model):
        raise OptionError("--update keeps the saved fit's model options.")
    if not isinstance(saved := nf.load(path), EgocentricFit):
        raise DataError(f"{path} holds a {type(saved).__name__}, not a citation fit.")
    return saved.update(read.source_of(input))


def _forecast(
    fit: EgocentricFit, span: str | None, citers: int | None, k: int
) -> tuple[pd.DataFrame, Summary]:
    if span is not None:
        table = fit.expected_citations(span=number_or_text(span))
        caption = f"In the next span of {span}, with 90% intervals"
    else:
        titles = fit.history.attributes.filter(["title"]).set_axis(fit.history.labels)
        table = fit.expected_citations(citers).to_frame().join(titles)
        caption = f"By the next {citers:,} citing papers"
    return table, _listed("Expected citations", caption, table.head(k).reset_index())


def _listed(title: str, caption: str, papers: pd.DataFrame) -> Summary:
    """Show a list of papers, with long titles and references cut to fit a terminal."""
    from netforecast.presentation import Summary

    def cut(value: Any) -> Any:
        return (
            f"{value[: _WIDTH - 1]}…" if isinstance(value, str) and len(value) > _WIDTH else value
        )

    return Summary(title, tables={caption: papers.map(cut)})


def _scores(source: Any, model: ModelOptions, test: str, k: int) -> tuple[pd.DataFrame, Summary]:
    from netforecast.presentation import Summary

    specification, history = _to_fit(source, model)
    table = specification.evaluate(history, **model.split(), test=events(test), k=k)
    mean = table.mean(numeric_only=True)
    sentences = [
        f"Means over the batches: loglik {mean['loglik']:.3f}, rank {mean['rank']:.3f}, recall in "
        f"the top {k} {mean['recall']:.3f}. The baseline, similarity times popularity, has "
        f"{mean['baseline']:.3f}."
    ]
    if "own_recall" in mean:
        sentences.append(
            f"Among the export's own papers, the recall is {mean['own_recall']:.3f} and the "
            f"baseline's is {mean['own_baseline']:.3f}."
        )
    return table, Summary("Held-out citations", [*sentences, *history.notes], {"Batches": table})
