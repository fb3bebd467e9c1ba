"""What if: demands on the forecast graph, and how the expectations follow them."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Mask, Pairs
from netforecast.core.labels import can_link, pairs_by_label
from netforecast.core.model import Options
from netforecast.data.keys import contains, lookup, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, OptionError, check_choice, check_whole
from netforecast.fluxbalance.distribution import Distribution, conditioned
from netforecast.fluxbalance.links import Links
from netforecast.fluxbalance.optimise.constraints import Constraints
from netforecast.fluxbalance.optimise.programme import Programme
from netforecast.fluxbalance.optimise.rerouting import reroute
from netforecast.fluxbalance.optimise.solver import solve
from netforecast.fluxbalance.raking import rake
from netforecast.fluxbalance.weights import Factors, Weights
from netforecast.limits import MAX_ARRIVALS
from netforecast.pairs.history import slot_sums, slots

Edges = Collection[tuple[Hashable, Hashable]]


class Arrivals(NamedTuple):
    """The number of newcomers, if it is set, and whether their edges come out of the others'."""

    number: int | None = None
    reallocate: bool = False


USUAL_ARRIVALS = Arrivals()
_NONE = np.zeros(0, np.int64)


@dataclass(frozen=True, kw_only=True)
class Scenario(Options):
    """Conditions on a forecast. They restrict the graph and say nothing about causes.

    Parameters
    ----------
    require, forbid : pairs of known nodes that must, or must not, be edges.
    remove : known nodes that are gone, with all their edges.
    scale : factors for the amounts of some pairs, or of all the edges of some nodes.
    max_degree : the most edges at any node, or a mapping from some nodes to their most. In a
        directed series it holds for the in- and the out-degree, each.
    arrivals : the number of new nodes.
    constraints : ``constraints(u, candidates)`` returns further linear cvxpy constraints, where
        `u` has an entry for each row of the table `candidates` (source, target, score, new).
    reallocate : whether the edges and amounts that the scenario takes away go to other pairs.
        Amounts are rerouted within each node's forecast total.

    Examples
    --------
    >>> import netforecast as nf
    >>> fit = nf.FluxBalance().fit(nf.simulate_linear(seed=0))
    >>> graph = fit.forecast(scenario=nf.Scenario(remove=[0], arrivals=2)).graph
    >>> 0 in graph, "new-2" in graph, "new-3" in graph
    (False, True, False)
    """

    require: Edges = ()
    forbid: Edges = ()
    remove: Collection[Hashable] = ()
    scale: Mapping[Hashable, float] | None = None
    max_degree: int | Mapping[Hashable, int] | None = None
    arrivals: int | None = None
    constraints: Callable[[Any, pd.DataFrame], Sequence[Any]] | None = None
    reallocate: bool = False

    def __post_init__(self) -> None:
        for name in ("require", "forbid", "remove"):
            value = getattr(self, name)
            if isinstance(value, str) or not isinstance(value, Collection):
                raise OptionError(f"{name} takes a list, such as {name}=[{value!r}].")
        if not isinstance(self.scale, Mapping | None):
            raise OptionError("scale takes a mapping, such as scale={('a', 'b'): 0.5, 'c': 2}.")
        for key, factor in (self.scale or {}).items():
            if not (isinstance(factor, Real) and 0 < float(factor) < np.inf):
                raise OptionError(
                    f"The scale of {key!r} must be a positive number, not {factor!r}. To end a "
                    "flow, use forbid or remove."
                )
        if self.arrivals is not None:
            check_whole("arrivals", self.arrivals, least=0, limit=MAX_ARRIVALS)
        check_choice("value of reallocate", self.reallocate, (False, True))
        caps = self.max_degree
        for cap in caps.values() if isinstance(caps, Mapping) else [] if caps is None else [caps]:
            check_whole("max_degree", cap, least=0)
        if self.constraints is not None and not callable(self.constraints):
            raise OptionError("constraints takes a function of (u, candidates).")


class Demands:
    """A scenario in a series' codes, checked for contradictions."""

    def __init__(self, scenario: Scenario, series: GraphSeries) -> None:
        if not isinstance(scenario, Scenario):
            raise OptionError(f"scenario= takes a Scenario(...), not {scenario!r}.")
        self.scenario, self._series = scenario, series
        self.arrivals = Arrivals(
            scenario.arrivals, scenario.reallocate and scenario.arrivals is not None
        )
        self.required = self._edges(scenario.require)
        self.forbidden = union(self._edges(scenario.forbid), series.impossible)
        self.removed = np.unique(series.codes(scenario.remove)) if len(scenario.remove) else _NONE
        self._factors = self._scale(scenario.scale or {})
        clash = self.required[self.bars(self.required)]
        if len(clash):
            raise OptionError(
                f"The scenario requires the edge {self._name(clash[0])}, but also forbids it or "
                "removes one of its nodes. Drop one of the two demands."
            )

    @property
    def binds_the_graph_alone(self) -> bool:
        """Whether it makes demands that probabilities cannot follow."""
        return self.scenario.max_degree is not None or self.scenario.constraints is not None

    @property
    def changes_pairs(self) -> bool:
        """Whether it makes some pairs certain or impossible."""
        return len(self.required) + len(self.forbidden) + len(self.removed) > 0

    def bars(self, pairs: Pairs) -> Mask:
        """Tell which pairs are forbidden or touch a removed node."""
        source, target = unpack(pairs)
        gone = contains(self.removed, source) | contains(self.removed, target)
        return gone | contains(self.forbidden, pairs)

    def restrict(
        self, bounded: Constraints, describe: Callable[[Constraints], pd.DataFrame]
    ) -> tuple[Constraints, Programme]:
        """Return the constraints and the programme under the scenario."""
        scenario = self.scenario
        if not (self.changes_pairs or self.binds_the_graph_alone):
            return bounded, bounded.programme()
        # Without reallocation, the graph is the usual one less what the scenario takes away.
        usual = bounded.pairs[[] if scenario.reallocate else solve(bounded.programme()).chosen]
        pairs = union(bounded.pairs, self.required)
        demanded, allowed = contains(self.required, pairs), ~self.bars(pairs)
        scores = lookup(pairs, bounded.pairs, bounded.scores)
        required = demanded | (contains(bounded.pairs[bounded.required], pairs) & allowed)
        was_chosen = contains(usual, pairs)
        nodes = np.setdiff1d(bounded.nodes, self.removed)
        bounded = replace(bounded, pairs=pairs, scores=scores, required=required, nodes=nodes)

        # Forecast bounds give way to required edges; the user's own do not.
        fits = required | (was_chosen & allowed)
        needs = {name: np.maximum(b.bounds, b.usage(fits)) for name, b in bounded.blocks.items()}
        caps = self._caps(bounded, demanded)
        degrees = np.minimum(needs["degree"].reshape(bounded.degree_bounds.shape), caps)
        if self.binds_the_graph_alone:
            # These may cut edges that a growing graph would otherwise be sure to keep.
            required = demanded
        edge_bounds = needs.get("edges", bounded.edge_bounds)
        bounded = replace(
            bounded, required=required, degree_bounds=degrees, edge_bounds=edge_bounds
        )
        if not scenario.reallocate:
            # Other pairs cost something, so only a constraint can call for them.
            scores = np.where(was_chosen | demanded, scores, scores - 1.01 * scores.max(initial=0))
        programme = replace(bounded.programme(), scores=scores, allowed=allowed)
        if scenario.constraints is not None:
            further = partial(_checked_constraints, scenario.constraints, describe(bounded))
            programme = replace(programme, constraints=further)
        return bounded, programme

    def follow(self, usual: Distribution) -> Distribution:
        """Make required pairs certain and barred ones impossible, and move the margins to match."""
        if not self.changes_pairs:
            return usual
        series, margins, links = self._series, usual.margins, usual.links
        pairs = union(links.pairs, self.required, self.forbidden)
        before = lookup(pairs, links.pairs, links.probabilities, links.background)
        after = np.where(contains(self.required, pairs), 1.0, np.where(self.bars(pairs), 0, before))
        stays = ~contains(self.removed, np.arange(series.n_nodes))
        in_last = contains(links.pairs[links.in_last], pairs)
        propensity = links.propensity * np.resize(stays, len(links.propensity))
        changed = Links(series, pairs, after, in_last, 0.0, propensity)
        unlisted = links.rate * propensity @ changed.unlisted_partners / 2
        attachment = margins.attachment * stays
        if self.scenario.reallocate:
            free = (after > 0) & (after < 1)
            total = links.probabilities.sum() + links.unlisted - unlisted - (after == 1).sum()
            after = np.where(free, rake(after * free, 0, free * 1.0, total, room=1e-12), after)
            attachment *= (margins.attachment.sum(1) / np.maximum(attachment.sum(1), 1e-300))[
                :, None
            ]
        changed = Links(series, pairs, after, in_last, float(unlisted), propensity)
        return conditioned(usual, changed, attachment, stays)

    def scaled(self, usual: Weights, distribution: Distribution) -> Weights:
        """Scale the amounts that the scenario names, and with `reallocate` reroute the others."""
        series, factors, pairs = self._series, self._factors, distribution.links.pairs
        weights = replace(usual, distribution=distribution)
        if self.scenario.scale:
            weights = weights.times(factors)
        if not self.scenario.reallocate or not (self.changes_pairs or self.scenario.scale):
            return weights
        named = (factors(pairs) != 1) | contains(union(factors.pairs, self.required), pairs)
        totals = slot_sums(series, usual.distribution.links.pairs, usual.additions)
        totals = np.maximum(totals - slot_sums(series, pairs, weights.additions * named), 0)
        by_pair = lookup(pairs, factors.pairs, factors.by_pair, 1)
        ends = slots(series, pairs[~named], series.n_nodes)
        by_pair[~named] = reroute(weights.additions[~named], *ends, totals)
        every = union(pairs, factors.pairs)
        by_pair = np.where(
            contains(pairs, every),
            lookup(every, pairs, by_pair),
            lookup(every, factors.pairs, factors.by_pair),
        )
        return weights.times(Factors(every, by_pair, factors.by_node))

    def _scale(self, scale: Mapping[Hashable, float]) -> Factors:
        series, by_pair = self._series, dict[int, float]()
        if scale and not series.weighted:
            raise OptionError("scale multiplies amounts, and the series has none; use weight=.")
        by_node = np.ones(series.n_nodes + 1)
        for key, factor in scale.items():
            if not (isinstance(key, tuple) and len(key) == 2) or key in series.labels:
                by_node[series.codes([key])] = factor
            elif by_pair.setdefault(int(self._edges([key])[0]), factor) != factor:
                raise OptionError(f"scale gives {key!r} and its reverse, one edge, two factors.")
        pairs = np.array(sorted(by_pair), np.int64)
        return Factors(pairs, np.array([by_pair[pair] for pair in pairs.tolist()], float), by_node)

    def _edges(self, edges: Edges) -> Pairs:
        pairs = pairs_by_label(self._series, edges) if len(edges) else _NONE
        impossible = pairs[~can_link(self._series, pairs)]
        if len(impossible):
            raise DataError(
                f"The scenario names {self._name(impossible[0])}, which cannot be an edge: "
                "it is a loop, lies within one side, or is marked as impossible."
            )
        return union(pairs)

    def _caps(self, bounded: Constraints, demanded: Mask) -> Floats:
        caps = np.full(bounded.degree_bounds.shape, np.inf)
        most = self.scenario.max_degree
        if isinstance(most, Mapping):
            caps[:, self._series.codes(most)] = list(most.values())
        elif most is not None:
            caps[:] = most
        caps[:, self.removed] = 0
        needed = bounded.blocks["degree"].usage(demanded).reshape(caps.shape)
        for row, code in np.argwhere(needed > caps)[:1]:
            raise OptionError(
                f"The scenario requires {needed[row, code]:.0f} edges at node "
                f"{self._series.labels[[code]].tolist()[0]!r}, whose max_degree is "
                f"{caps[row, code]:.0f}. Raise it, or require fewer."
            )
        return caps

    def _name(self, pair: Pairs) -> str:
        return repr(tuple(self._series.labels[list(unpack(pair))].tolist()))


def _checked_constraints(function: Callable[..., Any], candidates: pd.DataFrame, u: Any) -> list:
    import cvxpy as cp

    rule = "constraints must take (u, candidates) and return a list of cvxpy constraints"
    try:
        given = function(u, candidates)
    except TypeError as error:
        raise OptionError(f"{rule}; it failed: {error}.") from error
    listed = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(each, cp.Constraint) for each in listed):
        raise OptionError(f"{rule}; it returned {given!r}.")
    return listed
