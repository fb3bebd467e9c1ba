"""The command `netforecast forecast`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import netforecast as nf
from netforecast.cli import print_summaries
from netforecast.cli.options import DEFAULTS, ReadOptions, node_label
from netforecast.errors import OptionError, check_choice, check_whole
from netforecast.limits import MAX_HORIZON

if TYPE_CHECKING:
    from netforecast.data.series import GraphSeries


@Parameter(name="*", group="Model")
@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """The options of FluxBalance.

    Parameters
    ----------
    weights
        How candidate edges are scored: fitted (the default), uniform, binary, proportional,
        linear, harmonic, exponential or last.
    engine
        What fits the ARIMA models; numba by default.
    level
        The level of the intervals, such as 0.9.
    season
        The snapshots in a seasonal cycle, or 1 for none; by default found from the data.
    edge_bound
        Whether the forecast number of edges bounds the graph, as it does by default.
    """

    weights: str | None = None
    engine: Literal["numba", "pmdarima"] | None = None
    level: float | None = None
    season: int | None = None
    edge_bound: bool | None = None

    def model(self) -> nf.FluxBalance:
        """Make the model, with its own defaults for the options not given."""
        return nf.FluxBalance(**{k: v for k, v in vars(self).items() if v is not None})


@Parameter(name="*", group="Scenario")
@dataclass(frozen=True, kw_only=True)
class ScenarioOptions:
    """What to suppose about the future.

    Parameters
    ----------
    require
        Two nodes that must be linked. Repeat it for several pairs.
    forbid
        Two nodes that must not be linked. Repeat it for several pairs.
    remove
        A node that leaves. Repeat it for several.
    max_degree
        The most edges of any node, or NODE=COUNT for one node. Repeat that for several.
    arrivals
        The number of new nodes.
    reallocate
        Spend elsewhere the edges that the scenario takes away.
    """

    require: list[tuple[str, str]] | None = None
    forbid: list[tuple[str, str]] | None = None
    remove: list[str] | None = None
    max_degree: list[str] | None = None
    arrivals: int | None = None
    reallocate: Annotated[bool | None, Parameter(negative="")] = None

    def scenario(self, series: GraphSeries) -> nf.Scenario | None:
        """Make the scenario, if there is one, in the series' own labels."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        for name in given.keys() & {"require", "forbid"}:
            given[name] = [
                (node_label(series, source, "source"), node_label(series, target, "target"))
                for source, target in given[name]
            ]
        if self.remove:
            given["remove"] = [node_label(series, node) for node in self.remove]
        if self.max_degree:
            given["max_degree"] = _degree_caps(series, self.max_degree)
        return nf.Scenario(**given) if given else None


def forecast(
    input: str,
    /,
    *,
    horizon: int = 1,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    nodes_output: Path | None = None,
    by: str | None = None,
    read: ReadOptions = DEFAULTS,
    model: ModelOptions = ModelOptions(),
    suppose: ScenarioOptions = ScenarioOptions(),
) -> None:
    """Forecast the whole network some periods ahead, and print a summary.

    Parameters
    ----------
    input
        A table of events, a folder of graph files, a saved series, or example:college.
    horizon
        How many periods after the last snapshot to forecast.
    output
        Where to write the forecast: its edges as .csv or .tsv, or its graph as .graphml or .gml.
    nodes_output
        Where to write each node's forecast, as .csv or .tsv.
    by
        A node attribute; the flows between its groups are printed too.
    """
    from netforecast.data import writing
    from netforecast.data.tables import kind_of
    from netforecast.presentation import Summary

    check_whole("horizon", horizon, limit=MAX_HORIZON)
    inputs = read.inputs(input)
    if output is not None:
        writing.check_output(output, inputs, writing.TABLE_SUFFIXES + writing.GRAPH_SUFFIXES)
    if nodes_output is not None:
        writing.check_output(nodes_output, [*inputs, output], writing.TABLE_SUFFIXES)
    specification = model.model()
    series = read.series(input)
    if by is not None:
        by = _attribute_named(series, by)
    scenario = suppose.scenario(series)

    result = specification.fit(series).forecast(horizon, scenario=scenario)
    summaries = [replace(series.summary(), tables={}), result.summary()]
    if by is not None:
        summaries.append(Summary(f"Flows by {by}", tables={"Edges": result.aggregate(by=by)}))
    if output is not None and kind_of(output) in writing.GRAPH_SUFFIXES:
        writing.write_graph(result.graph, output)
    elif output is not None:
        writing.write_table(result.edges, output)
    if nodes_output is not None:
        writing.write_table(result.nodes, nodes_output)
    print_summaries(*summaries)
    for path in filter(None, (output, nodes_output)):
        print(f"Wrote {path}")


def _attribute_named(series: GraphSeries, name: str) -> str:
    if series.attributes is None:
        raise OptionError("--by needs node attributes: give their table with --nodes.")
    columns = series.attributes.columns
    if name not in columns:
        name = next((column for column in columns if column.casefold() == name.casefold()), name)
    check_choice("node attribute", name, columns)
    return name


def _degree_caps(series: GraphSeries, typed: list[str]) -> Any:
    caps = [text.rpartition("=") for text in typed]
    if all(count.isdecimal() for *_, count in caps):
        if all(node for node, *_ in caps):
            return {node_label(series, node): int(count) for node, _, count in caps}
        if len(caps) == 1:
            return int(caps[0][2])
    raise OptionError("--max-degree takes one whole number, or NODE=COUNT once for each node.")
