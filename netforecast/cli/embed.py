"""The command `netforecast embed`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import netforecast as nf
from netforecast.cli.console import brief, show
from netforecast.cli.options import DEFAULTS, Flag, Output, ReadOptions, given
from netforecast.cli.outputs import check_outputs, write_table
from netforecast.errors import DataError, OptionError, check_whole

if TYPE_CHECKING:
    from netforecast.presentation import Summary

_NAMES = {"detgp": "DetGP", "spectral": "Spectral"}
_FOR_EXPORTS = ("encoding", "sep", "skip", "sheet")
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
    model: Literal["detgp", "ttgwnn", "sthn", "taoa", "spectral"] | None = None,
    text: str | None = None,
    dimensions: int | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    update: Path | None = None,
    by_snapshot: Flag = None,
    output: Output = None,
    outliers: Path | None = None,
    clusters: Path | None = None,
    n_clusters: int | None = None,
    moved_since: str | None = None,
    query: str | None = None,
    k: int = 10,
    save: Path | None = None,
    read: ReadOptions = DEFAULTS,
) -> None:
    """Give each node a vector, from its edges and its text or from the network's history.

    Parameters
    ----------
    input
        For detgp, a table of edges, with the texts in --nodes, or else a bibliographic export or a
        saved citation history. For the others, a table of events, a folder of graph files, a saved
        series, or example:college.
    model
        By default detgp if there is --nodes or --query and no --period, and otherwise ttgwnn. The
        baseline, spectral, trains nothing and needs no extra.
    text
        The column of texts in --nodes; by default text, abstract or document.
    dimensions
        The length of a vector, or of each of detgp's two parts; by default 128.
    epochs
        The most epochs to train for; by default 30.
    seed
        The seed of all that is random; by default 0.
    update
        A fit that --save wrote. The input, all the data so far, is embedded with no training.
    by_snapshot
        Write the vectors and outlier scores of every snapshot, not only of the last.
    output
        Where to write the vectors, as .csv or .tsv.
    outliers
        Where to write taoa's outlier scores, as .csv or .tsv.
    clusters
        Where to write each node's cluster, as .csv or .tsv.
    n_clusters
        The number of clusters; by default chosen from the vectors.
    moved_since
        Print the nodes that moved most from this time to the last snapshot.
    query
        Print the nodes nearest to this text, by detgp.
    k
        How many nodes those lists hold.
    save
        Where to save the fit, as .nf.
    """
    check_outputs([*read.inputs(input), update], output, outliers, clusters, fit=save)
    check_whole("k", k)
    options = {"dimensions": dimensions, "epochs": epochs, "seed": seed}
    options = {name: value for name, value in options.items() if value is not None}
    if update is None:
        has_texts = read.period is None and (read.nodes is not None or query is not None)
        model = model or ("detgp" if has_texts else "ttgwnn")
        name = _NAMES.get(model, model.upper())
        run = getattr(nf, name)(**options).fit
    else:
        saved = _saved_fit(update, settled=bool(options) or model is not None)
        name, run = type(saved.model).__name__, saved.update
    for refused, reason in [
        (outliers and name != "TAOA", "Only TAOA scores outliers. Add --model taoa."),
        (text and name != "DetGP", "--text is for DetGP. TAOA reads every column of --nodes."),
        (query is not None and name != "DetGP", "--query is for DetGP, which embeds texts."),
        (moved_since and name == "DetGP", "--moved-since is for the models of a series."),
        (n_clusters is not None and not clusters, "--n-clusters needs a file in --clusters."),
    ]:
        if refused:
            raise OptionError(reason)

    if name == "DetGP":
        fit, summaries = run(*_text_network(input, text, read)), []
    else:
        series = read.series(input)
        fit, summaries = run(series), [brief(series)]
    if save is not None:
        fit.save(save)
    summaries += [fit.summary(), *_answers(fit, moved_since, query, k)]
    if clusters is not None:
        write_table(fit.clusters(n_clusters).to_frame(), clusters)
    if output is None:
        summaries.append(_preview(fit))
    else:
        write_table(fit.embeddings if by_snapshot else fit.at(), output)
    if outliers is not None:
        write_table(fit.outliers if by_snapshot else fit.outliers_at(), outliers)
    show(*summaries, wrote=[output, outliers, clusters, save])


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
    usable = _FOR_EXPORTS if nodes is None else _FOR_TEXT_NETWORKS
    if unusable := [f"{name}=" for name in options if name not in usable]:
        raise OptionError(
            f"DetGP embeds one undirected graph, so it cannot use {', '.join(unusable)}"
            f"{' without --nodes' * (nodes is None)}. For a series, choose another --model."
        )
    if nodes is not None:
        return read_text_network(Path(input), nodes, text=text, **options)
    if text is not None:
        raise OptionError("--text names a column of --nodes. Give that table too.")
    if input.endswith(".nf"):
        return (nf.load(input),)
    try:
        return (nf.CitationHistory.from_export(input, **options),)
    except DataError as error:
        raise DataError(f"{error} For a table of edges, give the texts with --nodes.") from error


def _answers(fit: Any, moved_since: str | None, query: str | None, k: int) -> Iterator[Summary]:
    from netforecast.presentation import Summary

    if moved_since is not None:
        title, table = f"Who moved most since {moved_since}", fit.moved(moved_since, k=k)
    elif query is not None:
        title, table = "Nearest to the query", fit.nearest(text=query, k=k)
    else:
        return
    yield Summary(title, [], {"Nodes": table.set_axis(range(1, len(table) + 1))})


def _preview(fit: Any) -> Summary:
    from netforecast.presentation import Summary

    corner = {"The first nodes and dimensions": fit.at().iloc[:5, :4]}
    return Summary("Vectors", ["Give --output to write them all."], corner)
