"""The command `netforecast links`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from netforecast.cli.console import brief, show
from netforecast.cli.models import LINK_MODELS, LinkModel, model_named
from netforecast.cli.options import (
    DEFAULTS,
    LENGTH,
    Flag,
    Horizon,
    Input,
    Output,
    ReadOptions,
    check_horizon,
)
from netforecast.cli.outputs import check_outputs, write_table
from netforecast.cli.scenarios import node_label
from netforecast.errors import check_whole

if TYPE_CHECKING:
    import pandas as pd

    from netforecast.core.forecast import Forecast
    from netforecast.presentation import Summary

_PRINTED = 10


def links(
    input: Input,
    /,
    *,
    horizon: Horizon = 1,
    model: LinkModel = "sots",
    node: str | None = None,
    new: Flag = None,
    first: Flag = None,
    k: Annotated[int | None, LENGTH] = None,
    top_per_node: int | None = None,
    output: Output = None,
    read: ReadOptions = DEFAULTS,
) -> None:
    """List the likeliest future links among the known nodes.

    Parameters
    ----------
    node
        List only the links of this node.
    new
        List only the links that the last snapshot does not have.
    first
        List only the links between nodes that have never been linked.
    k
        How many links to list; by default 10 are printed and all are written.
    top_per_node
        List this many partners of every node, with their ranks.
    output
        Where to write the links, as .csv or .tsv.
    """
    check_horizon(horizon)
    if k is not None:
        check_whole("k", k)
    if top_per_node is not None:
        check_whole("top-per-node", top_per_node)
    check_outputs(read.inputs(input), output)
    specification = model_named(model, LINK_MODELS)
    series = read.series(input)
    label = None if node is None else node_label(series, node)

    forecast = specification.fit(series).forecast(horizon)
    among = "first" if first else "new" if new else "all"
    if top_per_node is None:
        table = forecast.links if among == "all" else forecast.links.query(among)
    else:
        table = forecast.top(top_per_node, among)
    if node is not None:
        ends = table.filter(["source", "target", "node"])
        table = table[ends.isin([label]).any(axis=1)]
    table = table.iloc[:k].reset_index(drop=True)
    write_table(table, output)
    printed = _PRINTED if output or k is None else k
    show(brief(series), _listing(forecast, table, printed), wrote=[output])


def _listing(forecast: Forecast, table: pd.DataFrame, printed: int) -> Summary:
    summary, shown = brief(forecast), table.head(printed)
    sentences = list(summary.sentences)
    if shown.empty:
        return replace(summary, sentences=[*sentences, "No such link is listed."])
    if forecast.series.cumulative and (shown["probability"] == 1).any():
        sentences.append("A cumulative series keeps all its past links; --new lists the others.")
    ranked = shown.set_axis(range(1, len(shown) + 1))
    return replace(summary, sentences=sentences, tables={"Likeliest links": ranked})
