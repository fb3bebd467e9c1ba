"""The options that state a scenario, and the nodes that users type."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cyclopts import Parameter

import netforecast as nf
from netforecast.cli.options import Flag, given
from netforecast.errors import DataError, OptionError

if TYPE_CHECKING:
    from netforecast.data.series import GraphSeries
    from netforecast.fluxbalance.forecast import FluxForecast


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
    scale
        A=FACTOR multiplies the amounts of a node's edges, and A,B=FACTOR that of one pair. Repeat
        it for several.
    max_degree
        The most edges of any node, or NODE=COUNT for one node. Repeat that for several.
    arrivals
        The number of new nodes.
    reallocate
        Spend elsewhere the edges and amounts that the scenario takes away.
    future_nodes, future_pairs
        A table of the values that covariates are known to take after the last snapshot.
    """

    require: list[tuple[str, str]] | None = None
    forbid: list[tuple[str, str]] | None = None
    remove: list[str] | None = None
    scale: list[str] | None = None
    max_degree: list[str] | None = None
    arrivals: int | None = None
    reallocate: Flag = None
    future_nodes: Path | None = None
    future_pairs: Path | None = None

    @property
    def inputs(self) -> list[Path]:
        """What is read, which no output may overwrite."""
        return list(filter(None, (self.future_nodes, self.future_pairs)))

    def forecast(self, model: Any, series: GraphSeries, h: int) -> FluxForecast:
        """Fit the model, and forecast under these suppositions."""
        from netforecast.data.build.covariates import with_future

        scenario = self.scenario(series)
        if self.inputs:
            series = with_future(series, h, self.future_nodes, self.future_pairs)
        return model.fit(series).forecast(h, scenario=scenario)

    def scenario(self, series: GraphSeries) -> nf.Scenario | None:
        """Make the scenario, if there is one, in the series' own labels."""
        options = {k: v for k, v in given(self).items() if not k.startswith("future_")}
        for name in options.keys() & {"require", "forbid"}:
            options[name] = [_pair_label(series, *pair) for pair in options[name]]
        if self.remove:
            options["remove"] = [node_label(series, node) for node in self.remove]
        if self.scale:
            options["scale"] = dict(_scaled(series, text) for text in self.scale)
        if self.max_degree:
            options["max_degree"] = _degree_caps(series, self.max_degree)
        return nf.Scenario(**options) if options else None


NO_SCENARIO = ScenarioOptions()


def node_label(series: GraphSeries, typed: str, side: str | None = None) -> Hashable:
    """Return the label that a user means: 7 for "7", and ("target", 7) for "target:7".

    In a bipartite series the side may be left out where `side` gives it or only one has the id.
    """
    readings: list[Hashable] = [typed]
    prefix, _, rest = typed.partition(":")
    if series.bipartite and prefix in ("source", "target"):
        side, readings = prefix, [rest]
    if re.fullmatch(r"0|-?[1-9][0-9]*", str(readings[0])):
        readings.append(int(str(readings[0])))
    if series.bipartite:
        readings = [
            (s, name) for s in ([side] if side else ["source", "target"]) for name in readings
        ]
    known = [label for label in readings if label in series.labels]
    if len(known) > 1 and series.bipartite:
        raise OptionError(
            f"Both sides have a node {typed}: write source:{typed} or target:{typed}."
        )
    series.codes(known or readings[-1:])
    return known[0]


def _scaled(series: GraphSeries, typed: str) -> tuple[Hashable, float]:
    """Read A=FACTOR or A,B=FACTOR. A label may hold commas of its own."""
    name, _, number = typed.rpartition("=")
    if not name or not re.fullmatch(r"-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", number.strip()):
        raise OptionError(f"--scale takes A=FACTOR or A,B=FACTOR, such as a,b=0.5; got {typed!r}.")
    commas = [comma.start() for comma in re.finditer(",", name)]
    splits = [[name], *([name[:k], name[k + 1 :]] for k in commas)]
    for nodes in splits:
        try:
            if len(nodes) == 1:
                return node_label(series, name.strip()), float(number)
            source, target = (node.strip() for node in nodes)
            return _pair_label(series, source, target), float(number)
        except DataError as error:
            unknown = error
    raise unknown


def _pair_label(series: GraphSeries, source: str, target: str) -> tuple[Hashable, Hashable]:
    return node_label(series, source, "source"), node_label(series, target, "target")


def _degree_caps(series: GraphSeries, typed: list[str]) -> Any:
    caps = [text.rpartition("=") for text in typed]
    if all(count.isdecimal() for *_, count in caps):
        if all(node for node, *_ in caps):
            return {node_label(series, node): int(count) for node, _, count in caps}
        if len(caps) == 1:
            return int(caps[0][2])
    raise OptionError("--max-degree takes one whole number, or NODE=COUNT once for each node.")
