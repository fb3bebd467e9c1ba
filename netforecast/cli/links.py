"""The command `netforecast links`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from netforecast.cli import print_summaries
from netforecast.cli.models import model_named
from netforecast.cli.options import DEFAULTS, ReadOptions, node_label
from netforecast.errors import check_whole
from netforecast.limits import MAX_HORIZON

_PRINTED = 10


def links(
    input: str,
    /,
    *,
    horizon: int = 1,
    model: str = "sots",
    node: str | None = None,
    new: Annotated[bool, Parameter(negative="")] = False,
    top: int | None = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    read: ReadOptions = DEFAULTS,
) -> None:
    """List the likeliest future links among the known nodes.

    Parameters
    ----------
    input
        A table of events, a folder of graph files, a saved series, or example:college.
    horizon
        How many periods after the last snapshot to forecast.
    model
        The link model, such as sots, fba or decayed.
    node
        List only the links of this node.
    new
        List only the links that the last snapshot does not have.
    top
        How many links to list; by default 10 are printed and all are written.
    output
        Where to write the links, as .csv or .tsv.
    """
    from netforecast.data import writing

    check_whole("horizon", horizon, limit=MAX_HORIZON)
    if top is not None:
        check_whole("top", top)
    if output is not None:
        writing.check_output(output, read.inputs(input), writing.TABLE_SUFFIXES)
    specification = model_named(model)
    series = read.series(input)
    label = None if node is None else node_label(series, node)

    forecast = specification.fit(series).forecast(horizon)
    table = forecast.links
    if node is not None:
        table = table[table["source"].isin([label]) | table["target"].isin([label])]
    if new:
        table = table[table["new"]]
    table = table.iloc[:top].reset_index(drop=True)
    if output is not None:
        writing.write_table(table, output)

    print_summaries(*(replace(each.summary(), tables={}) for each in (series, forecast)))
    shown = table.head(_PRINTED if output or top is None else top)
    ranked = shown.set_axis(range(1, len(shown) + 1))
    print(
        ranked.to_string(float_format="{:.3g}".format) if len(shown) else "No such link is listed."
    )
    if output is not None:
        print(f"\nWrote {len(table):,} links to {output}")
