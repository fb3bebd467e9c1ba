"""The candidate edges of R's netseer, and their weights under each `weights_opt`."""

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.calendar import Calendar
from netforecast.data.keys import contains, pack
from netforecast.errors import LimitError
from netforecast.fluxbalance.schemes import past_weights
from netforecast.limits import MAX_PRESET_CANDIDATES
from netforecast.pairs.history import node_sums
from netforecast.pairs.sparse import adjacency, entries
from netforecast.progress import track

SCHEMES = dict(enumerate(["binary"] * 3 + ["proportional", "linear", "harmonic"] + ["last"] * 2, 1))
HUBS = 10
PATHS_A_BLOCK = 4_000_000


def known_candidates(calendar: Calendar, option: int, parameter: float) -> tuple[Pairs, Floats]:
    """Return the base graph's edges and all pairs two steps apart in it, with their weights."""
    if option >= 7:
        base, weights = calendar.last_edges, np.ones(len(calendar.last_edges))
    else:
        base, weights = calendar.history.pairs, past_weights(calendar, SCHEMES[option])
    others = _two_step_pairs(base, calendar.series.n_nodes)
    if option <= 3:
        weight = 1.0
    elif option <= 6:
        weight = 2 * np.quantile(weights, parameter)
    else:
        weight = 2 * parameter if option == 7 else parameter
    return np.r_[base, others], np.r_[weights, np.full(len(others), weight)]


def hubs_and_weights(
    pairs: Pairs, weights: Floats, last_degrees: Ints, option: int, parameter: float, least: int
) -> tuple[Ints, Floats]:
    """Return the known nodes to which a newcomer may link, and the weight of a link to each.

    `pairs` and `weights` are the known candidates; `least` is the smallest of all degree bounds.
    """
    hubs = np.argsort(-last_degrees, kind="stable")[:HUBS]
    if option <= 2 or option == 8 or len(pairs) == 0:
        return hubs, np.full(len(hubs), 1.0 if option <= 2 else parameter)
    degrees = node_sums(pairs, len(last_degrees))
    if option == 3:
        hubs = np.argsort(-degrees, kind="stable")[: max(2 * least, 1)]
        return hubs, np.ones(len(hubs))
    return hubs, np.quantile(weights, degrees[hubs] / max(degrees[hubs].sum(), 1))


def check_count(count: int) -> None:
    """Refuse more candidates than fit in a few gigabytes."""
    if count > MAX_PRESET_CANDIDATES:
        raise LimitError(
            f"netseer's rules give at least {count:,} candidate edges here, past the limit of "
            f"{MAX_PRESET_CANDIDATES:,}: they list every two neighbours of a node. "
            "Use FluxBalance(), whose candidates grow only with the edges."
        )


def _two_step_pairs(edges: Pairs, n: int) -> Pairs:
    """Square the adjacency matrix some rows at a time, to refuse before the memory is taken."""
    matrix = adjacency(edges, np.ones(len(edges)), n)
    degrees = np.diff(matrix.indptr).astype(np.int64)
    check_count(int(degrees.max() * (degrees.max() - 1) // 2))
    block = np.cumsum(matrix @ degrees) // PATHS_A_BLOCK
    found, count = [], len(edges)
    for rows in track(np.split(np.arange(n), np.flatnonzero(np.diff(block)) + 1), "Listing pairs"):
        row, target, _ = entries(matrix[rows] @ matrix)
        source = rows[row]
        pairs = np.sort(pack(source, target)[source < target])
        found.append(pairs[~contains(edges, pairs)])
        check_count(count := count + len(found[-1]))
    return np.concatenate(found)
