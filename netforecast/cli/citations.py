"""The `citations` command."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import netforecast as nf
from netforecast.cli import print_summaries
from netforecast.cli.options import SpellingOptions
from netforecast.errors import DataError, OptionError, check_whole

if TYPE_CHECKING:
    import pandas as pd

    from netforecast.data.citations import CitationHistory
    from netforecast.egocentric.fit import EgocentricFit
    from netforecast.presentation import Summary

EXAMPLE = "example:citations"


@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class TableOptions(SpellingOptions):
    """The papers' tables, and how to read every table.

    Parameters
    ----------
    papers
        A table with a row for each paper: node, time and, if any, title, text and covariates.
    topics
        A table of topic proportions, with a column "node".
    source
        The column of citing papers.
    target
        The column of cited papers.
    node
        The column of the papers' ids.
    time
        The column of the papers' times.
    text
        The column of the papers' text.
    """

    papers: Path | None = None
    topics: Path | None = None
    source: str | None = None
    target: str | None = None
    node: str | None = None
    time: str | None = None
    text: str | None = None


@Parameter(name="*", group="Model")
@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """The model, and the events that it trains on.

    Parameters
    ----------
    statistics
        published (the default), links, rich, or names of statistics and columns, with commas.
    online
        What to go on learning after training.
    batch
        The number of citing papers learnt from, or scored, at a time; by default 100.
    window
        The number of latest citing papers over which topics are revised; by default 300.
    penalty
        The penalty on topic drift; by default chosen at the end of training.
    citer_fraction
        The share of the window that is used; by default all.
    recent
        How long a citation stays recent: 180D, or a number if the times are numbers.
    n_topics
        How many topics to find in the text.
    seed
        For the topics and the share of citers.
    build
        The number of first citing papers that only build the statistics.
    train
        The number of citing papers to train on, or their times as FROM..THROUGH.
    """

    statistics: str | None = None
    online: Literal["coefficients", "approximate", "full"] | None = None
    batch: int | None = None
    window: int | None = None
    penalty: float | None = None
    citer_fraction: float | None = None
    recent: str | None = None
    n_topics: int | None = None
    seed: int | None = None
    build: int | None = None
    train: str | None = None

    def model(self) -> nf.Egocentric:
        """Return the specification."""
        options = _given(replace(self, build=None, train=None))
        if self.statistics is not None:
            options["statistics"] = [name.strip() for name in self.statistics.split(",")]
        if self.recent is not None:
            options["recent"] = _number_or_text(self.recent)
        return nf.Egocentric(**options)

    def split(self) -> dict[str, Any]:
        """Return the arguments that say what to train on."""
        return {"build": self.build, "train": _span(self.train)}


def citations(
    input: str,
    /,
    *,
    recommend: str | None = None,
    paper: str | None = None,
    expected: int | None = None,
    test: str | None = None,
    k: int | None = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    save: Path | None = None,
    update: Path | None = None,
    read: TableOptions = TableOptions(),
    model: ModelOptions = ModelOptions(),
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
    from netforecast.data.writing import TABLE_SUFFIXES, check_output, write_table

    if sum(task is not None for task in (recommend, paper, expected, test)) > 1:
        raise OptionError("Give only one of --recommend, --paper, --expected and --test.")
    if test is not None and (save or update):
        raise OptionError("--test leaves no fit to save or update. Run the two apart.")
    if k is not None:
        check_whole("k", k)
    inputs = [input, read.papers, read.topics, update]
    if output is not None:
        check_output(output, inputs, TABLE_SUFFIXES)
    if save is not None:
        check_output(save, [*inputs, output], [".nf"])

    if test is not None:
        specification, history = model.model(), _history(_source(input, read))
        table = specification.evaluate(history, **model.split(), test=_span(test), k=k or 250)
        print_summaries(_scores(table, k or 250))
    else:
        fit = _fit(input, read, model, update)
        if save is not None:
            print(f"Wrote {fit.save(save)}\n")
        table, summary = _answer(fit, recommend, paper, expected, k or 10)
        print_summaries(summary)
    if output is not None:
        print(f"Wrote {write_table(table, output)}")


def _source(input: str, read: TableOptions) -> Any:
    """Return the history, or the saved fit, that the input stands for."""
    if read.papers is not None:
        return nf.CitationHistory.from_frames(input, **_given(read))
    if _given(read) or not (input == EXAMPLE or input.lower().endswith(".nf")):
        raise OptionError("A table of citations needs the papers' times: give them with --papers.")
    return nf.CitationHistory.simulate() if input == EXAMPLE else nf.load(input)


def _history(source: Any) -> CitationHistory:
    history = getattr(source, "history", source)
    if not isinstance(history, nf.CitationHistory):
        raise DataError(f"The input holds a {type(source).__name__}, and no citations.")
    return history


def _fit(input: str, read: TableOptions, model: ModelOptions, update: Path | None) -> EgocentricFit:
    from netforecast.egocentric.fit import EgocentricFit

    specification = model.model()
    if update is None:
        source = _source(input, read)
        if isinstance(source, EgocentricFit) and not _given(model):
            return source
        return specification.fit(_history(source), **model.split())
    if _given(model) or read.papers is None:
        raise OptionError("--update needs --papers, and keeps the saved fit's model options.")
    if not isinstance(saved := nf.load(update), EgocentricFit):
        raise DataError(f"{update} holds a {type(saved).__name__}, not a citation fit.")
    return saved.update(input, **_given(read))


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


def _scores(table: pd.DataFrame, k: int) -> Summary:
    from netforecast.presentation import Summary

    means = f"loglik {table.loglik.mean():.3f}, rank {table['rank'].mean():.3f}"
    sentence = f"Means over the batches: {means}, recall in the top {k} {table.recall.mean():.3f}."
    return Summary("Held-out citations", [sentence], {"Batches": table})


def _given(options: Any) -> dict[str, Any]:
    return {name: value for name, value in asdict(options).items() if value is not None}


def _span(typed: str | None) -> Any:
    if typed is not None and ".." in typed:
        return tuple(_number_or_text(end) if end else None for end in typed.split(".."))
    return typed and _number_or_text(typed)


def _number_or_text(typed: str) -> int | float | str:
    try:
        return int(typed) if typed.lstrip("-").isdecimal() else float(typed)
    except ValueError:
        return typed
