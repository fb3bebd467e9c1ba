"""The margins of the next graph, from the models of its totals, its nodes and its degrees."""

from dataclasses import dataclass, replace

import numpy as np

from netforecast.arrays import Floats, Pairs
from netforecast.core.calendar import Calendar
from netforecast.core.logistic import expit
from netforecast.errors import LimitError
from netforecast.fluxbalance.ends import (
    AMONG_KNOWN,
    FROM_NEW,
    TO_NEW,
    by_end,
    fewest_nodes,
    possible_edges,
)
from netforecast.fluxbalance.margins.amounts import Amounts
from netforecast.fluxbalance.margins.degrees import DegreeModels, Degrees
from netforecast.fluxbalance.margins.newcomers import attachment_rates, newcomer_rates
from netforecast.fluxbalance.margins.persistence import Persistence, Transitions
from netforecast.fluxbalance.margins.presence import Population, Presence
from netforecast.fluxbalance.margins.total import Total
from netforecast.fluxbalance.margins.totals import Totals, count_ends
from netforecast.fluxbalance.raking import rake
from netforecast.limits import MAX_NEWCOMERS_AND_EDGES
from netforecast.timeseries.outcomes import INDEPENDENT, OUTCOMES, whole
from netforecast.timeseries.scaling import Scaling

_ACTIVE_SLOPE, _KEPT_SLOPE = 0.8, 0.8
_VAGUE_SPREAD = 0.3


@dataclass(frozen=True, eq=False)
class Margins:
    """What is forecast of the graph h periods ahead, short of its single pairs.

    Attributes
    ----------
    certain : the sorted edges that are sure to be there.
    active : each known node's probability of having an edge.
    attachment : the edges that each known node expects with newcomers, as source and as target.
    """

    calendar: Calendar
    h: int
    totals: Totals
    certain: Pairs
    degrees: Degrees
    active: Floats
    attachment: Floats

    @property
    def present(self) -> Floats:
        """Each known node's probability of being there."""
        return self.totals.population.present


class MarginModels:
    """The models behind a series' margins."""

    def __init__(self, calendar: Calendar, degrees: DegreeModels) -> None:
        self.calendar, self.degrees = calendar, degrees
        self.presence, self.persistence = Presence(calendar, degrees), Persistence(calendar)
        source, collapse = calendar.source, calendar.collapse
        activity = calendar.activity.copy()
        if not self.persistence.lasts:
            activity[collapse] = [len(source.edges_at(t).pairs) for t in collapse]
        self.edges = Total(calendar, activity, self.persistence.lasts)
        self._amounts: dict[int, Amounts] = {}

    def amounts(self, h: int) -> Amounts:
        """Fit the amounts of a weighted series. The latest are kept, as scenarios ask again."""
        amounts = self._amounts.get(h) or Amounts(self.calendar, h)
        self._amounts = {h: amounts}
        return amounts

    def forecast(self, h: int, arrivals: int | None = None, reallocate: bool = False) -> Margins:
        """Forecast the margins. So many `arrivals` bring more edges, or `reallocate` the usual."""
        calendar, lasting = self.calendar, self.persistence.lasting
        past = self.persistence.transitions(h)
        rates, share_known, survival = newcomer_rates(calendar, past)
        population = self.presence.forecast(h, self.edges, survival)
        size, brought = whole(self.edges.forecast(h)), rates.sum() * population.new
        # The edges are shared out between what the arrivals and the known pairs would each take.
        theirs = size * brought / np.maximum(brought + share_known * size, 1e-300)
        if arrivals is not None:
            each = theirs.mean() / population.new.mean() if theirs.any() else rates.sum()
            population = replace(population, new=np.full(OUTCOMES, float(arrivals)))
            size = (
                np.maximum(size, each * arrivals) if reallocate else size - theirs + each * arrivals
            )
            theirs = np.full(OUTCOMES, each * arrivals)
        _check_size(population.new.mean(), theirs.mean())
        edges = np.outer(rates / (rates.sum() or 1), theirs)
        edges[AMONG_KNOWN] = np.maximum(size - theirs, 0)
        edges = _within_capacity(edges, self._capacity(population), rates)

        held = self.persistence.held_since <= calendar.last
        active = _active_nodes(past, population, edges, held.sum())
        active[0] = np.maximum(active[0], fewest_nodes(calendar.series, edges[AMONG_KNOWN]))
        active[0] = np.minimum(active[0], population.staying)
        chance = held * 1.0 if held.all() else self.presence.chance_active(h) * population.present
        at_stake = 0 if len(lasting) else len(calendar.latest_edges)
        kept = _kept_edges(past, edges[AMONG_KNOWN], at_stake)
        return Margins(
            calendar,
            h,
            Totals(population, len(lasting), len(lasting), edges, kept, active),
            lasting,
            self.degrees.forecast(h, count_ends(edges.mean(axis=1))[0]),
            rake(chance, held * 1.0, population.present, active[0].mean()),
            attachment_rates(calendar, population, edges[[TO_NEW, FROM_NEW]].mean(axis=1)),
        )

    @property
    def survival(self) -> float:
        """The chance that a node that is there in one period is there in the next."""
        present = self.calendar.series.present_at
        origins = self.calendar.origins(1).tolist() if self.calendar.lead(1) == 1 else []
        stayed = sum(len(np.intersect1d(present(t), present(t + 1), True)) for t in origins)
        return (stayed + 1) / (sum(len(present(t)) for t in origins) + 1)

    def _capacity(self, population: Population) -> Floats:
        series, present = self.calendar.series, population.present
        targets = by_end(series, present)[1].sum() / (present.sum() or 1)
        sides = np.array([targets, population.new_targets])
        capacity = possible_edges(series, population.staying, population.new, sides)
        capacity[AMONG_KNOWN] -= len(self.persistence.lasting)
        return np.maximum(capacity, 0)


def _within_capacity(edges: Floats, capacity: Floats, rates: Floats) -> Floats:
    """Move the edges that their kind has no pairs for to the other kinds that occur."""
    capacity = capacity * np.r_[True, rates[1:] > 0][:, None]
    fitting = np.minimum(edges, capacity)
    excess, spare = (edges - fitting).sum(axis=0), capacity - fitting
    return fitting + spare * np.minimum(excess / np.maximum(spare.sum(axis=0), 1e-300), 1)


def _active_nodes(past: Transitions, population: Population, edges: Floats, held: int) -> Floats:
    """The share of nodes that have an edge rises with the edges' ends per node."""
    nodes = np.array([np.maximum(population.staying - held, 0), population.new])
    ends, past_ends = (count_ends(by_kind).sum(axis=1) for by_kind in (edges, past.edges))
    active = np.empty_like(nodes)
    for row in range(2):
        shares = _shares(
            past.active[row],
            past.nodes[row],
            np.log((past_ends[row] + 0.5) / (past.nodes[row] + 0.5)),
            np.log((ends[row] + 0.5) / (nodes[row] + 0.5)),
            _ACTIVE_SLOPE,
            past.lead,
            INDEPENDENT[2],
        )
        active[row] = np.minimum(nodes[row] * shares, ends[row])
    active[0] += held
    return active


def _kept_edges(past: Transitions, edges: Floats, last: int) -> Floats:
    """Of the smaller of two snapshots, the larger has the greater share the larger it is."""
    before, after = past.before, past.edges[AMONG_KNOWN]
    shares = _shares(
        past.kept,
        np.minimum(before, after),
        np.abs(np.log((after + 0.5) / (before + 0.5))),
        np.abs(np.log((edges + 0.5) / (last + 0.5))),
        _KEPT_SLOPE,
        past.lead,
        INDEPENDENT[3],
    )
    return np.minimum(edges, last) * shares


def _shares(
    part: Floats, of: Floats, x: Floats, x_then: Floats, slope: float, lead: int, noise: Floats
) -> Floats:
    """Return the outcomes of a share whose log odds move with x. One that was always 1 stays so."""
    part, of, x = part[of > 0], of[of > 0], x[of > 0]
    if (part == of).all():
        return np.ones(OUTCOMES)
    log_odds = np.log((part + 0.5) / (of - part + 0.5))
    fit = Scaling.fit(log_odds[None], x, np.array([slope]), lead)
    spread = fit.spread if fit.errors.size else _VAGUE_SPREAD
    return expit(
        fit.level + fit.slope.clip(0, 2) * (x_then - x[-1]) + fit.slope * x[-1] + spread * noise
    )


def _check_size(nodes: float, edges: float) -> None:
    if nodes + edges > MAX_NEWCOMERS_AND_EDGES:
        raise LimitError(
            f"{nodes:,.0f} new nodes and their edges are past the limit of "
            f"{MAX_NEWCOMERS_AND_EDGES:,} in one forecast. Ask for a nearer horizon."
        )
