"""The command `netforecast forecast`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from netforecast.cli.console import brief, show
from netforecast.cli.models import USUAL, FluxOptions
from netforecast.cli.options import DEFAULTS, Horizon, Input, Output, ReadOptions, check_horizon
from netforecast.cli.outputs import check_outputs, write_table
from netforecast.cli.scenarios import NO_SCENARIO, ScenarioOptions
from netforecast.errors import OptionError, check_choice

if TYPE_CHECKING:
    from netforecast.data.series import GraphSeries


def forecast(
    input: Input,
    /,
    *,
    horizon: Horizon = 1,
    output: Output = None,
    nodes_output: Path | None = None,
    save: Path | None = None,
    by: str | None = None,
    read: ReadOptions = DEFAULTS,
    model: FluxOptions = USUAL,
    suppose: ScenarioOptions = NO_SCENARIO,
) -> None:
    """Forecast the whole network some periods ahead, and print a summary.

    Parameters
    ----------
    output
        Where to write the forecast: its edges as .csv or .tsv, or its graph as .graphml or .gml.
    nodes_output
        Where to write each node's forecast, as .csv or .tsv.
    save
        Where to keep the forecast itself, as .nf, for `netforecast compare` to score later.
    by
        A node attribute; the flows between its groups are printed too.
    """
    from netforecast.data.io.files import kind_of
    from netforecast.data.io.writing import GRAPH_SUFFIXES, write_graph
    from netforecast.presentation import Summary

    check_horizon(horizon)
    check_outputs(
        [*read.inputs(input), *suppose.inputs], nodes_output, table_or_graph=output, fit=save
    )
    specification = model.model()
    series = read.series(input)
    if by is not None:
        by = _attribute_named(series, by)

    result = suppose.forecast(specification, series, horizon)
    summaries = [brief(series), result.summary()]
    if result.scenario is not None and result.has_distribution:
        summaries.append(result.versus(result.fit.forecast(horizon)).summary())
    if by is not None:
        summaries.append(Summary(f"Flows by {by}", tables={"Edges": result.aggregate(by=by)}))
    if output is not None and kind_of(output) in GRAPH_SUFFIXES:
        write_graph(result.graph, output)
    elif output is not None:
        write_table(result.edges, output)
    if nodes_output is not None:
        write_table(result.nodes, nodes_output)
    if save is not None:
        result.save(save)
    show(*summaries, wrote=[output, nodes_output, save])


def _attribute_named(series: GraphSeries, name: str) -> str:
    if series.attributes is None:
        raise OptionError("--by needs node attributes: give their table with --nodes.")
    columns = series.attributes.columns
    if name not in columns:
        name = next((column for column in columns if column.casefold() == name.casefold()), name)
    check_choice("node attribute", name, columns)
    return name
