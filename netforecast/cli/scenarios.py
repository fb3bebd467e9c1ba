"""The options that state a scenario, and the nodes that users type."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cyclopts import Parameter

import netforecast as nf
from netforecast.cli.options import Flag, given
from netforecast.errors import OptionError

if TYPE_CHECKING:
    from netforecast.data.series import GraphSeries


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
    reallocate: Flag = None

    def scenario(self, series: GraphSeries) -> nf.Scenario | None:
        """Make the scenario, if there is one, in the series' own labels."""
        options = given(self)
        for name in options.keys() & {"require", "forbid"}:
            options[name] = [
                (node_label(series, source, "source"), node_label(series, target, "target"))
                for source, target in options[name]
            ]
        if self.remove:
            options["remove"] = [node_label(series, node) for node in self.remove]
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


def _degree_caps(series: GraphSeries, typed: list[str]) -> Any:
    caps = [text.rpartition("=") for text in typed]
    if all(count.isdecimal() for *_, count in caps):
        if all(node for node, *_ in caps):
            return {node_label(series, node): int(count) for node, _, count in caps}
        if len(caps) == 1:
            return int(caps[0][2])
    raise OptionError("--max-degree takes one whole number, or NODE=COUNT once for each node.")
