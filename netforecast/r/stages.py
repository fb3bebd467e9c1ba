"""Compare what the two sides made at each stage, under fixed tolerances."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import contains, lookup
from netforecast.fluxbalance.netseer.bounds import Bounds
from netforecast.pairs.history import node_sums
from netforecast.r.netseer import pairs_of

AGREE, DIFFER, UNKNOWN = "agree", "differ", "not compared"
COUNT_TOLERANCE = 0.01
SHARE_EQUAL, SHARE_WITHIN_ONE = 0.90, 0.98
ROUNDING = 1e-9

TOLERANCES = {
    "node count": f"within {COUNT_TOLERANCE:.0%}",
    "degree bounds": f"{SHARE_EQUAL:.0%} equal, {SHARE_WITHIN_ONE:.0%} within 1",
    "new nodes' degree": "within 1",
    "edge bound": f"within {COUNT_TOLERANCE:.0%}",
    "candidates": "identical",
    "weights": "identical",
    "objective": "ours at least R's",
    "feasibility": "no bound broken",
    "time": "none",
}


class Row(NamedTuple):
    """One stage: the two values, the verdict, and what lies behind it."""

    netseer: float
    netforecast: float
    verdict: str
    note: str = ""


@dataclass(frozen=True, eq=False)
class Theirs:
    """What is known of netseer's stages; None for those that it did not reach."""

    new_nodes: int | None = None
    degrees: Ints | None = None
    new_degree: int | None = None
    edges: int | None = None
    pairs: Pairs | None = None
    weights: Floats | None = None
    chosen: Pairs | None = None
    seconds: float | None = None

    @classmethod
    def from_r(cls, values: Mapping[str, Any]) -> "Theirs":
        """Read what `run_netseer` in R/bridge.R has kept."""
        found: dict[str, Any] = {"seconds": values.get("seconds", [None])[0]}
        counts = {"new_nodes": "new_nodes", "new_degree": "new_degree", "edges": "edge_bound"}
        for field, name in counts.items():
            if (count := values.get(name, [None])[0]) is not None:
                found[field] = max(int(count), 0)
        if None not in values.get("degree_bounds", [None]):
            found["degrees"] = np.array(values["degree_bounds"], np.int64)
        if candidates := values.get("candidates"):
            order = np.argsort(pairs := pairs_of(candidates))
            found["pairs"] = pairs[order]
            if weights := candidates["edge_data"].get("weight"):
                found["weights"] = np.array(weights, np.float64)[order]
        if "graph_mean" in values:
            found["chosen"] = np.sort(pairs_of(values["graph_mean"]))
        return cls(**found)

    def bounds(self, ours: Bounds) -> Bounds:
        """Return netseer's bounds. Ours stand in for the unknown, raised to admit its graph."""
        new_nodes, n = _either(self.new_nodes, ours.new_nodes), len(ours.degrees)
        chosen = _either(self.chosen, np.zeros(0, np.int64))
        used = node_sums(chosen, n + new_nodes).astype(np.int64)
        return Bounds(
            new_nodes,
            _either(self.degrees, np.maximum(ours.degrees, used[:n])),
            _either(self.new_degree, int(used[n:].max(initial=ours.new_degree))),
            _either(self.edges, max(ours.edges, len(chosen))),
        )


def bound_rows(theirs: Theirs, ours: Bounds) -> dict[str, Row]:
    """Compare the first step. Where only a graph is known, test whether our bounds admit it."""
    implied, n = theirs.bounds(ours), len(ours.degrees)
    distance = np.abs(implied.degrees - ours.degrees)
    equal, near = (distance == 0).mean(), (distance <= 1).mean()
    degrees = Row(
        implied.degrees.sum(),
        ours.degrees.sum(),
        _verdict(equal >= SHARE_EQUAL and near >= SHARE_WITHIN_ONE),
        f"{equal:.1%} equal, {near:.1%} within 1",
    )
    close = abs(implied.new_degree - ours.new_degree) <= 1
    new_degree = Row(implied.new_degree, ours.new_degree, _verdict(close))

    def qualified(known: object, row: Row) -> Row:
        if known is not None:
            return row
        if theirs.chosen is None:
            return Row(math.nan, row.netforecast, UNKNOWN)
        return Row(math.nan, row.netforecast, row.verdict, "judged by netseer's graph alone")

    if implied.new_nodes == 0:
        new_degree = Row(math.nan, ours.new_degree, UNKNOWN, "netseer expects no new node")
    else:
        new_degree = qualified(theirs.new_degree, new_degree)
    nodes = _count_row(n + implied.new_nodes, n + ours.new_nodes)
    return {
        "node count": qualified(theirs.new_nodes, nodes),
        "degree bounds": qualified(theirs.degrees, degrees),
        "new nodes' degree": new_degree,
        "edge bound": qualified(theirs.edges, _count_row(implied.edges, ours.edges)),
    }


def candidate_rows(theirs: Theirs, pairs: Pairs, weights: Floats) -> dict[str, Row]:
    """Compare netseer's candidates with those that we list for the same number of newcomers."""
    listed = Row(math.nan, len(pairs), UNKNOWN)
    weighted = Row(math.nan, weights.sum(), UNKNOWN)
    if theirs.pairs is not None:
        shared = int(contains(pairs, theirs.pairs).sum())
        same = shared == len(pairs) == len(theirs.pairs)
        listed = Row(len(theirs.pairs), len(pairs), _verdict(same), f"{shared:,} in common")
        if theirs.weights is None:
            weighted = Row(math.nan, weights.sum(), DIFFER, "netseer sets none, so picks no edge")
        else:
            gap = np.abs(lookup(theirs.pairs, pairs, weights) - theirs.weights).max()
            verdict = _verdict(same and gap <= ROUNDING)
            weighted = Row(
                theirs.weights.sum(), weights.sum(), verdict, f"differ by up to {gap:.1g}"
            )
    elif theirs.chosen is not None:
        strays = int((~contains(pairs, theirs.chosen)).sum())
        listed = Row(math.nan, len(pairs), _verdict(not strays), f"{strays:,} of its edges outside")
    return {"candidates": listed, "weights": weighted}


def solution_rows(
    theirs: Theirs, bounds: Bounds, pairs: Pairs, weights: Floats, chosen: Pairs
) -> dict[str, Row]:
    """Compare netseer's graph with the one that we choose under its bounds, by our weights."""
    ours, broken = lookup(chosen, pairs, weights).sum(), _broken(chosen, bounds)
    if theirs.chosen is None:
        return {
            "objective": Row(math.nan, ours, UNKNOWN),
            "feasibility": Row(math.nan, broken, UNKNOWN),
        }
    objective, their_broken = (
        lookup(theirs.chosen, pairs, weights).sum(),
        _broken(theirs.chosen, bounds),
    )
    shared = f"{contains(chosen, theirs.chosen).sum():,} of its {len(theirs.chosen):,} edges shared"
    return {
        "objective": Row(objective, ours, _verdict(reaches(ours, objective)), shared),
        "feasibility": Row(their_broken, broken, _verdict(broken == their_broken == 0)),
    }


def time_row(theirs: Theirs, seconds: float) -> Row:
    """Compare the seconds that a whole forecast takes, without either side's start-up."""
    if theirs.seconds is None:
        return Row(math.nan, seconds, UNKNOWN)
    verdict = "faster" if seconds < theirs.seconds else "slower"
    return Row(theirs.seconds, seconds, verdict, f"ratio {theirs.seconds / seconds:,.0f}")


def reaches(objective: float, target: float) -> bool:
    """Tell whether an objective is at least the target, but for the rounding of the sums."""
    return objective >= target * (1 - ROUNDING)


def _count_row(theirs: int, ours: int) -> Row:
    return Row(theirs, ours, _verdict(abs(ours - theirs) <= COUNT_TOLERANCE * theirs))


def _broken(chosen: Pairs, bounds: Bounds) -> int:
    limits = bounds.all_degrees
    return int((node_sums(chosen, len(limits)) > limits).sum() + (len(chosen) > bounds.edges))


def _verdict(holds: bool) -> str:
    return AGREE if holds else DIFFER


def _either(known: Any, otherwise: Any) -> Any:
    return otherwise if known is None else known
