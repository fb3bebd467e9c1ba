"""Random growing networks, after the two simulators of netseer (Kandanaarachchi et al. 2025)."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Ints, Pairs
from netforecast.data.keys import contains, pack, union, unpack
from netforecast.data.records import Records
from netforecast.data.series import GraphSeries
from netforecast.errors import LimitError, OptionError, check_choice, check_whole
from netforecast.limits import MAX_SIMULATED_ITEMS, MAX_SNAPSHOTS
from netforecast.progress import track

Draw = Callable[[int], tuple[Ints, Ints]]
DRAWS = 20
"""Rounds of drawing after which a graph counts as too full to take more edges."""


def simulate_linear(
    *,
    snapshots: int = 20,
    nodes: int = 30,
    edges: int = 60,
    new_nodes: int = 5,
    new_degree: int = 3,
    deleted: int = 3,
    closed: int = 5,
    seed: int | None = 0,
    **unknown: object,
) -> GraphSeries:
    """Simulate a network that grows by the same numbers of nodes and edges at each step.

    Parameters
    ----------
    snapshots : the length of the series, whose times are 0, 1, ...
    nodes, edges : the size of the first graph, which is uniformly random.
    new_nodes, new_degree : each step adds so many nodes, each with so many edges to older nodes,
        chosen in proportion to degree.
    deleted : the edges that each step deletes at random.
    closed : the open triangles that each step closes.
    seed : the seed of the random numbers.

    Examples
    --------
    >>> series = simulate_linear(seed=0)
    >>> len(series), len(series[-1]), series[-1].number_of_edges()
    (20, 125, 383)
    """
    for name, value in {
        "new_nodes": new_nodes,
        "new_degree": new_degree,
        "deleted": deleted,
        "closed": closed,
    }.items():
        check_whole(name, value, least=0)

    def grow(rng: np.random.Generator, n: int, pairs: Pairs) -> tuple[int, Pairs]:
        pairs = _delete(rng, pairs, deleted)
        pairs = _add(pairs, closed, _open_triangles(rng, n, pairs))
        return n + new_nodes, _attach(rng, n, pairs, new_nodes, new_degree)

    _check_start(simulate_linear, unknown, snapshots, nodes, edges)
    _check_size(
        snapshots * (nodes + edges + snapshots * (new_nodes * (new_degree + 1) + closed) / 2)
    )
    return _simulate(grow, snapshots, nodes, edges, seed)


def simulate_exponential(
    *,
    snapshots: int = 20,
    nodes: int = 30,
    edges: int = 60,
    node_growth: float = 0.1,
    edge_growth: float = 0.1,
    deleted: float = 0.05,
    seed: int | None = 0,
    **unknown: object,
) -> GraphSeries:
    """Simulate a network that grows by the same shares of its nodes and edges at each step.

    Parameters
    ----------
    snapshots : the length of the series, whose times are 0, 1, ...
    nodes, edges : the size of the first graph, which is uniformly random.
    node_growth : the share of nodes that each step adds, rounded up.
    edge_growth : each step adds uniformly random edges until their count has grown by this share.
    deleted : the share of edges that each step first deletes at random.
    seed : the seed of the random numbers.

    Examples
    --------
    >>> series = simulate_exponential(snapshots=3, nodes=100, edges=200, seed=0)
    >>> [(len(graph), graph.number_of_edges()) for graph in series]
    [(100, 200), (110, 220), (121, 242)]
    """
    for name, share in {
        "node_growth": node_growth,
        "edge_growth": edge_growth,
        "deleted": deleted,
    }.items():
        if not isinstance(share, int | float) or not 0 <= share <= 1:
            raise OptionError(f"{name} must be a share from 0 to 1, such as 0.1; got {share!r}.")

    def grow(rng: np.random.Generator, n: int, pairs: Pairs) -> tuple[int, Pairs]:
        n, wanted = _grown(n, node_growth), _grown(len(pairs), edge_growth)
        pairs = _delete(rng, pairs, round(deleted * len(pairs)))
        return n, _add(pairs, wanted - len(pairs), _uniform(rng, n))

    _check_start(simulate_exponential, unknown, snapshots, nodes, edges)
    with np.errstate(over="ignore"):
        steps = np.arange(snapshots, dtype=float)
        _check_size(
            (nodes * (1 + node_growth) ** steps + (edges + 1) * (1 + edge_growth) ** steps).sum()
        )
    return _simulate(grow, snapshots, nodes, edges, seed)


def _check_start(
    simulator: Any, unknown: Iterable[str], snapshots: int, nodes: int, edges: int
) -> None:
    for name in unknown:
        check_choice("option", name, simulator.__kwdefaults__)
    check_whole("snapshots", snapshots, limit=MAX_SNAPSHOTS)
    check_whole("nodes", nodes, least=2)
    check_whole("edges", edges, least=0)
    if edges > nodes * (nodes - 1) // 2:
        raise OptionError(f"{nodes:,} nodes cannot hold {edges:,} edges; ask for fewer edges.")


def _check_size(total: float) -> None:
    if total > MAX_SIMULATED_ITEMS:
        raise LimitError(
            f"The snapshots would hold about {total:.2g} nodes and edges in all, past the limit of "
            f"{MAX_SIMULATED_ITEMS:,}. Ask for fewer snapshots, or for slower growth."
        )


def _simulate(
    grow: Callable[[np.random.Generator, int, Pairs], tuple[int, Pairs]],
    snapshots: int,
    nodes: int,
    edges: int,
    seed: int | None,
) -> GraphSeries:
    if seed is not None:
        check_whole("seed", seed, least=0)
    rng = np.random.default_rng(seed)
    sizes, graphs = [nodes], [_add(np.zeros(0, np.int64), edges, _uniform(rng, nodes))]
    for _ in track(range(snapshots - 1), "Simulating"):
        n, pairs = grow(rng, sizes[-1], graphs[-1])
        sizes.append(n)
        graphs.append(pairs)
    steps = np.arange(snapshots)
    snapshot = np.repeat(steps, [len(graph) for graph in graphs])
    # Views of one number, since the largest series would spend gigabytes on constants.
    counts, lateness = (np.broadcast_to(value, len(snapshot)) for value in (1.0, 0.5))
    return GraphSeries(
        times=pd.Index(steps),
        step=1,
        labels=pd.Index(np.arange(sizes[-1])),
        first_seen=np.repeat(steps, np.diff(sizes, prepend=0)),
        records=Records(snapshot, np.concatenate(graphs), counts, lateness),
        missing=np.zeros(snapshots, bool),
    )


def _grown(count: int, share: float) -> int:
    return count + int(np.ceil(round(count * share, 9)))


def _delete(rng: np.random.Generator, pairs: Pairs, count: int) -> Pairs:
    return np.delete(pairs, rng.choice(len(pairs), min(count, len(pairs)), replace=False))


def _add(pairs: Pairs, count: int, draw: Draw) -> Pairs:
    """Add `count` of the pairs that `draw` proposes, skipping loops and those already there."""
    wanted = len(pairs) + count
    for attempt in range(DRAWS):
        if (short := wanted - len(pairs)) <= 0:
            break
        a, b = draw(short + short // 8 + 2**attempt // 8)
        new = pd.unique(pack(np.minimum(a, b), np.maximum(a, b))[a != b])
        pairs = union(pairs, new[~contains(pairs, new)][:short])
    return pairs


def _uniform(rng: np.random.Generator, n: int) -> Draw:
    return lambda size: (rng.integers(n, size=size), rng.integers(n, size=size))


def _open_triangles(rng: np.random.Generator, n: int, pairs: Pairs) -> Draw:
    """Draw the ends of two-step walks that start along a random edge."""
    source, target = unpack(pairs)
    middle, end = unpack(np.sort(np.concatenate([pairs, pack(target, source)])))
    degree = np.bincount(middle, minlength=n)
    first = np.cumsum(degree) - degree

    def draw(size: int) -> tuple[Ints, Ints]:
        step = rng.integers(len(end), size=size if len(end) else 0)
        return end[step], end[first[middle[step]] + rng.integers(degree[middle[step]])]

    return draw


def _attach(rng: np.random.Generator, n: int, pairs: Pairs, count: int, degree: int) -> Pairs:
    """Join each of `count` new nodes to `degree` of the n older ones, in proportion to degree."""
    ends = np.concatenate(unpack(pairs)) if len(pairs) else np.arange(n)
    added, short = np.zeros(0, np.int64), np.full(count, degree)
    for _ in range(DRAWS):
        newcomers = np.repeat(np.arange(n, n + count), short)
        added = union(added, pack(rng.choice(ends, len(newcomers)), newcomers))
        short = degree - np.bincount(unpack(added)[1] - n, minlength=count)
        if not short.any():
            break
    return union(pairs, added)
