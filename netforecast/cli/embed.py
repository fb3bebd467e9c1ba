"""The command `netforecast embed`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import netforecast as nf
from netforecast.cli.console import brief, show
from netforecast.cli.options import DEFAULTS, Flag, Output, ReadOptions, given
from netforecast.cli.outputs import check_outputs, write_table
from netforecast.errors import DataError, OptionError

if TYPE_CHECKING:
    from netforecast.presentation import Summary

_FOR_TEXT_NETWORKS = (
    "source",
    "target",
    "weight",
    "decimal",
    "encoding",
    "sep",
    "header",
    "skip",
    "sheet",
)


def embed(
    input: str,
    /,
    *,
    model: Literal["detgp", "ttgwnn", "sthn", "taoa"] | None = None,
    text: str | None = None,
    dimensions: int | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    update: Path | None = None,
    by_snapshot: Flag = None,
    output: Output = None,
    outliers: Path | None = None,
    save: Path | None = None,
    read: ReadOptions = DEFAULTS,
) -> None:
    """Give each node a vector, from its edges and its text or from the network's history.

    Parameters
    ----------
    input
        For detgp, a table of edges, with the texts in --nodes. For the others, a table of events,
        a folder of graph files, a saved series, or example:college.
    model
        By default detgp if there is --nodes and no --period, and otherwise ttgwnn.
    text
        The column of texts in --nodes; by default text, abstract or document.
    dimensions
        The length of a vector, or of each of detgp's two parts; by default 128.
    epochs
        The most epochs to train for; by default 30.
    seed
        The seed of all that is random; by default 0.
    update
        A fit that --save wrote. The input is embedded with it, and nothing is trained.
    by_snapshot
        Write the vectors and outlier scores of every snapshot, not only of the last.
    output
        Where to write the vectors, as .csv or .tsv.
    outliers
        Where to write taoa's outlier scores, as .csv or .tsv.
    save
        Where to save the fit, as .nf.
    """
    check_outputs([*read.inputs(input), update], output, outliers, fit=save)
    options = {"dimensions": dimensions, "epochs": epochs, "seed": seed}
    options = {name: value for name, value in options.items() if value is not None}
    if update is None:
        model = model or ("detgp" if read.nodes is not None and read.period is None else "ttgwnn")
        name = "DetGP" if model == "detgp" else model.upper()
        run = getattr(nf, name)(**options).fit
    else:
        saved = _saved_fit(update, settled=bool(options) or model is not None)
        name, run = type(saved.model).__name__, saved.update
    if outliers is not None and name != "TAOA":
        raise OptionError("Only TAOA scores outliers. Add --model taoa.")
    if text is not None and name != "DetGP":
        raise OptionError("--text is for DetGP. TAOA reads every column of --nodes.")

    if name == "DetGP":
        fit, summaries = run(*_text_network(input, text, read)), []
    else:
        series = read.series(input)
        fit, summaries = run(series), [brief(series)]
    summaries.append(fit.summary())
    if save is not None:
        fit.save(save)
    if output is None:
        summaries.append(_preview(fit))
    else:
        write_table(fit.embeddings if by_snapshot else fit.at(), output)
    if outliers is not None:
        write_table(fit.outliers if by_snapshot else fit.outliers_at(), outliers)
    show(*summaries, wrote=[output, outliers, save])


def _saved_fit(path: Path, settled: bool) -> Any:
    from netforecast.embeddings.result import Embedding

    if settled:
        raise OptionError("A saved fit has its own model, dimensions, epochs and seed. Omit them.")
    fit = nf.load(path)
    if not isinstance(fit, Embedding):
        raise DataError(f"{path} holds a {type(fit).__name__}, not a fit that embed saved.")
    return fit


def _text_network(input: str, text: str | None, read: ReadOptions) -> tuple[Any, ...]:
    from netforecast.embeddings.text_files import read_text_network

    options = given(read)
    nodes = options.pop("nodes", None)
    if nodes is None:
        raise OptionError("DetGP needs the nodes' texts. Give their table with --nodes.")
    if unusable := [f"{name}=" for name in options if name not in _FOR_TEXT_NETWORKS]:
        raise OptionError(
            f"DetGP embeds one undirected graph, so it cannot use {', '.join(unusable)}. "
            "For a series, choose another --model."
        )
    return read_text_network(Path(input), nodes, text=text, **options)


def _preview(fit: Any) -> Summary:
    from netforecast.presentation import Summary

    corner = {"The first nodes and dimensions": fit.at().iloc[:5, :4]}
    return Summary("Vectors", ["Give --output to write them all."], corner)
