"""The edges of nodes not seen before: how many each brings, and whom they attach to."""

import numpy as np

from netforecast.arrays import Floats
from netforecast.core.calendar import Calendar
from netforecast.fluxbalance.ends import AMONG_KNOWN, FROM_NEW, TO_NEW, by_end
from netforecast.fluxbalance.margins.persistence import Transitions
from netforecast.fluxbalance.margins.presence import Population
from netforecast.fluxbalance.raking import rake
from netforecast.pairs.history import newness, slot_sums

_MEMORY = 0.7
_DEGREE_SHARE = 0.2


def newcomer_rates(calendar: Calendar, past: Transitions) -> tuple[Floats, float, float]:
    """Average the transitions that had arrivals, the recent ones counting most.

    Returns a newcomer's edges of each kind, the share of all edges that joined known nodes,
    and the share of arrivals that are still present.
    """
    had_arrivals = past.arrived > 0
    weights = had_arrivals * _MEMORY ** had_arrivals[::-1].cumsum()[::-1]
    edges, nodes, arrived = past.edges @ weights, past.nodes[1] @ weights, past.arrived @ weights
    survival = nodes / arrived if arrived else 1.0
    if nodes == 0:
        # Nobody has arrived yet, so a scenario's newcomers are taken to be like known nodes.
        series, size = calendar.series, len(calendar.last_edges)
        edges, nodes = np.zeros(4), series.n_nodes
        edges[TO_NEW] = size
        edges[FROM_NEW if series.directed or series.bipartite else TO_NEW] += size
    share_known = edges[AMONG_KNOWN] / (edges.sum() or 1)
    edges[AMONG_KNOWN] = 0
    return edges / nodes, share_known, survival


def attachment_rates(calendar: Calendar, population: Population, edges: Floats) -> Floats:
    """Share the edges to newcomers, and those from them, among the known nodes.

    Newcomers attach mostly to nodes that have lately gained partners, and a little by degree.
    """
    series, history = calendar.series, calendar.history
    gained = slot_sums(series, history.pairs, newness(history.first_linked, calendar.last)) + 1e-300
    degree = slot_sums(series, calendar.last_edges) + 1e-6
    rates = (1 - _DEGREE_SHARE) * gained / gained.sum() + _DEGREE_SHARE * degree / degree.sum()
    rates = by_end(series, rates) * population.present
    rates *= (edges / np.maximum(rates.sum(axis=1), 1e-300))[:, None]
    # No node can be linked to more newcomers than there are.
    most = (rates > 0) * population.present * population.new.mean()
    if (rates > most).any():
        rates = np.array(
            [rake(*row, row[0].sum(), 1e-3) for row in zip(rates, (0, 0), most, strict=True)]
        )
    return rates
