"""From the nodes and edges of each snapshot to a series."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.data.build.placement import check_length
from netforecast.data.build.waves import from_the_start
from netforecast.data.keys import locate, order_of_arrival, pack, pack_edges
from netforecast.data.labels import SIDES, label_index, label_order
from netforecast.data.periods import regular_times
from netforecast.data.records import Records
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, LimitError, check_choice
from netforecast.limits import MAX_ABSENCES


class Snapshot(NamedTuple):
    """A snapshot's labels, the two positions among them of each edge, and any amounts."""

    nodes: list[Hashable]
    ends: Ints
    weights: Floats | None


def series_from_snapshots(
    given: list[Snapshot | None],
    *,
    times: Iterable[Any] | None,
    cumulative: bool,
    directed: bool,
    bipartite: bool,
    closed: bool,
) -> tuple[GraphSeries, list[Ints]]:
    """Return the series, and the codes of each snapshot's nodes. None was not recorded."""
    check_choice("value of cumulative", cumulative, (False, True))
    check_choice("value of closed", closed, (False, True))
    check_length(len(given))
    recorded = {t: each for t, each in enumerate(given) if each is not None}
    known = set(chain.from_iterable(each.nodes for each in recorded.values()))
    labels = label_index(sorted(known, key=label_order))
    rank = {label: position for position, label in enumerate(labels)}
    ranks = [np.fromiter(map(rank.get, each.nodes if each else []), np.int64) for each in given]
    arrivals = order_of_arrival(len(labels), enumerate(ranks))
    order, code, first_seen = from_the_start(*arrivals) if closed else arrivals
    labels, members = labels[order], [code[each] for each in ranks]

    snapshot = np.repeat(list(recorded), [len(each.ends) for each in recorded.values()])
    source, target = np.concatenate([members[t][each.ends] for t, each in recorded.items()]).T
    amounts = [each.weights for each in recorded.values() if each.weights is not None]
    kept = source != target
    pairs, counts = pack_edges(source, target, directed)[kept], np.ones(kept.sum())
    weights = np.concatenate(amounts)[kept] if amounts else None
    index, step = regular_times(times, len(given))
    missing = np.array([each is None for each in given])
    loops = f"{(~kept).sum():,} loops, edges from a node to itself, were dropped."
    series = GraphSeries(
        times=index,
        step=step,
        labels=labels,
        first_seen=first_seen,
        records=Records.gather(snapshot[kept], pairs, counts, counts / 2, weights),
        missing=missing,
        cumulative=bool(cumulative),
        directed=directed,
        sides=np.array([SIDES.index(side) for side, _ in labels], int) if bipartite else None,
        absences=None if cumulative else _absences(members, first_seen, missing),
        notes=() if kept.all() else (loops,),
    )
    return _as_increments(series) if cumulative else series, members


def _absences(members: list[Ints], first_seen: Ints, missing: np.ndarray) -> Ints | None:
    recorded = np.flatnonzero(~missing)
    known = np.searchsorted(first_seen, recorded, "right")
    total = known.sum() - sum(map(len, members))
    if total > MAX_ABSENCES:
        raise LimitError(
            f"The graphs leave out earlier nodes {total:,} times, past the limit of "
            f"{MAX_ABSENCES:,}. Give the edges as one table of events, in which nodes stay."
        )
    absent = [
        pack(t, np.delete(np.arange(n), members[t]))
        for t, n in zip(recorded.tolist(), known, strict=True)
    ]
    return np.concatenate(absent) if total else None


def _as_increments(series: GraphSeries) -> GraphSeries:
    """Keep of each growing graph only what it adds to the one before."""
    records = series.records
    recorded = np.flatnonzero(~series.missing).tolist()
    added = np.ones(len(records.pairs), bool)
    weights = None if records.weights is None else records.weights.copy()
    for before, t in pairwise(recorded):
        old, new = records.rows(before, before + 1), records.rows(t, t + 1)
        position, found = locate(records.pairs[old], records.pairs[new])
        if not found.all():
            raise DataError(
                f"With cumulative=True each graph must hold the edges of the one before, and that "
                f"of {series.times[t]} lacks {(~found).sum():,}. Leave the option out."
            )
        rows = new.start + position
        added[rows] = False
        if weights is not None and records.weights is not None:
            weights[rows] -= records.weights[old]
            added[rows] = weights[rows] != 0
    return replace(series, records=replace(records, weights=weights).select(added))
