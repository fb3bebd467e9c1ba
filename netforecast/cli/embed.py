"""The command `netforecast embed`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import netforecast as nf
from netforecast.cli import print_summaries
from netforecast.cli.options import DEFAULTS, ReadOptions
from netforecast.errors import DataError, OptionError

_FOR_TEXT_NETWORKS = ("source", "target", "weight", "decimal", "encoding", "sep", "header", "sheet")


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
    by_snapshot: Annotated[bool, Parameter(negative="")] = False,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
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
    from netforecast.data import writing

    taken = read.inputs(input)
    for path in (output, outliers):
        if path is not None:
            taken.append(writing.check_output(path, [*taken, update], writing.TABLE_SUFFIXES))
    if save is not None:
        writing.check_output(save, taken, [".nf"])
    options = {"dimensions": dimensions, "epochs": epochs, "seed": seed}
    options = {name: value for name, value in options.items() if value is not None}
    if update is None:
        usual = "detgp" if read.nodes is not None and read.period is None else "ttgwnn"
        name = "DetGP" if (model or usual) == "detgp" else (model or usual).upper()
        run = getattr(nf, name)(**options).fit
    else:
        saved = _saved_fit(update, settled=bool(options) or model is not None)
        name, run = type(saved.model).__name__, saved.update
    if outliers is not None and name != "TAOA":
        raise OptionError("Only TAOA scores outliers. Add --model taoa.")

    fit = run(*_text_network(input, text, read) if name == "DetGP" else _series(input, text, read))
    print_summaries(fit.summary())
    if output is not None:
        writing.write_table(fit.embeddings if by_snapshot else fit.at(), output)
        print(f"Wrote the vectors to {output}")
    else:
        print(f"{fit.at().iloc[:5, :4].round(3)}\n\nGive --output to write all the vectors.")
    if outliers is not None:
        writing.write_table(fit.outliers if by_snapshot else fit.outliers_at(), outliers)
        print(f"Wrote the outlier scores to {outliers}")
    if save is not None:
        print(f"Saved the fit to {fit.save(save)}")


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

    options = {name: value for name, value in asdict(read).items() if value is not None}
    nodes = options.pop("nodes", None)
    if nodes is None:
        raise OptionError("DetGP needs the nodes' texts. Give their table with --nodes.")
    if unusable := [f"{name}=" for name in options if name not in _FOR_TEXT_NETWORKS]:
        raise OptionError(
            f"DetGP embeds one undirected graph, so it cannot use {', '.join(unusable)}. "
            "For a series, choose another --model."
        )
    return read_text_network(Path(input), nodes, text=text, **options)


def _series(input: str, text: str | None, read: ReadOptions) -> tuple[Any, ...]:
    if text is not None:
        raise OptionError("--text is for DetGP. TAOA reads every column of --nodes.")
    series = read.series(input)
    print_summaries(replace(series.summary(), tables={}))
    return (series,)
