"""What was known of any pair at an origin: its own past, its two nodes' and the paths between.

Counts enter as log(1 + x / scale), which is 0 at 0 and close to log x well above the scale.
"""

from collections.abc import Collection

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import contains, locate, pack, unpack
from netforecast.pairs.history import slot_sums, slots
from netforecast.pairs.origins import Origin

Features = dict[str, Floats]

_PAIR_SCALES = {
    "occurrence, decay 0.5": 0.05,
    "occurrence, decay 0.8": 0.05,
    "occurrence, decay 0.97": 0.05,
    "events": 1.0,
    "events, decay 0.5": 0.1,
    "events, decay 0.9": 0.1,
    "log events, decay 0.7": 0.05,
    "latest events": 0.1,
}
_REVERSE_SCALES = {
    "linked": 1.0,
    "occurrence, decay 0.5": 0.1,
    "occurrence, decay 0.97": 0.05,
    "latest events": 0.1,
}
_NODE_SCALES = {
    "degree": ("linked", 0.5),
    "degree, decay 0.5": ("occurrence, decay 0.5", 0.1),
    "degree, decay 0.97": ("occurrence, decay 0.97", 0.1),
    "node events, decay 0.5": ("events, decay 0.5", 0.1),
    "node events, decay 0.9": ("events, decay 0.9", 0.1),
    "latest node events": ("latest events", 0.1),
    "new partners, decay 0.6": ("first links, decay 0.6", 0.04),
    "new partners, decay 0.9": ("first links, decay 0.9", 0.01),
}
_PHASE_DECAY = 0.7
_IN_THE_OTHER_ROLE = ("degree, decay 0.5", "degree, decay 0.97")


def own_features(origin: Origin, pairs: Pairs) -> Features:
    """Describe the past of each pair and, in a directed series, of its reverse."""
    rows, linked = locate(pairs, origin.pairs)
    weights = ["weight", "weight, decay 0.7"] * origin.series.weighted
    scales = _PAIR_SCALES | dict.fromkeys(weights, origin.typical_weight / 5)
    table = _gather(origin.sums, scales, rows) * linked
    sums = dict(zip(scales, table, strict=True))
    features = dict(zip(scales, _logs(table, scales.values()), strict=True))
    features["share of recent periods linked"] = sums["occurrence, decay 0.8"]
    features["time since the first link"] = _log(origin.t - origin.first_linked[rows], 1) * linked
    features["time since the last event"] = _idle(origin, origin.last_event[rows]) * linked
    both = _slots(origin, pairs)
    lasting, recent = (
        sums[name] / (origin.slot_sums[name].take(both) + floor)
        for name, floor in (("events, decay 0.9", 0.05), ("events, decay 0.5", 0.25))
    )
    features |= by_end(origin, "share of the events", *_log(lasting, 0.01))
    features |= by_end(origin, "share of the recent events", *recent)
    if origin.series.directed:
        features["linked the other way only"] = ~linked
        back, returned = locate(pack(*unpack(pairs)[::-1]), origin.pairs)
        scales = _REVERSE_SCALES | dict.fromkeys(weights[1:], origin.typical_weight / 5)
        table = _logs(_gather(origin.sums, scales, back) * returned, scales.values())
        features |= {f"reciprocity: {name}": row for name, row in zip(scales, table, strict=True)}
        latest = np.maximum(origin.last_event[rows] * linked, origin.last_event[back] * returned)
        features["time since an event either way"] = _idle(origin, latest)
    return features


def node_features(origin: Origin, pairs: Pairs) -> Features:
    """Describe the activity of each pair's two nodes."""
    series, both, scales = origin.series, _slots(origin, pairs), _NODE_SCALES
    if series.weighted:
        scales = scales | {"strength": ("weight, decay 0.7", origin.typical_weight / 5)}
    features = _activity(origin, scales, both)
    recent = origin.slot_sums["occurrence, decay 0.5"]
    roots = np.sqrt(recent.take(both) / recent.max(initial=1))
    features |= by_end(origin, "root of the degree", *roots)
    features |= by_end(origin, "time idle", *_idle(origin, origin.slot_last_event.take(both)))
    nodes = both - [[0], [origin.n]] if series.directed else both
    ages = np.maximum(origin.t - series.first_seen.take(nodes), 0)
    features |= by_end(origin, "age", *_log(ages, 1))
    if series.directed:
        opposite = {f"opposite {name}": scales[name] for name in _IN_THE_OTHER_ROLE}
        features |= _activity(origin, opposite, nodes + np.array([[origin.n], [0]]))
    degrees = origin.slot_sums["occurrence, decay 0.8"]
    expected = np.multiply(*degrees.take(both)) / max(degrees.sum(), np.float32(1e-9))
    return features | {"links expected from the degrees": _log(expected, 0.02)}


def path_features(origin: Origin, pairs: Pairs) -> Features:
    """Describe the paths between each pair's nodes. A bipartite series has none of two steps."""
    paths, strength = origin.proximity.paths(pairs), origin.proximity.strength
    features = {"three-step paths": _log(paths.three_steps, 0.001)}
    if origin.series.bipartite:
        return features
    source, target = (strength.T.take(end, axis=0).T + 0.3 for end in unpack(pairs))
    measures = {
        "common neighbours": _log(paths.common, 0.1),
        "resource allocation": _log(paths.allocation, 0.005),
        "cosine similarity": _log(paths.common / np.sqrt(source * target), 0.01),
    }
    for name, (recent, lasting) in measures.items():
        features |= {f"{name}, recent": recent, f"{name}, lasting": lasting}
    return features


def phase_degrees(origin: Origin, pairs: Pairs, earlier: list[Pairs]) -> Features:
    """Describe each pair's nodes by some snapshots in its target's phase, the latest first."""
    degrees = np.zeros(len(origin.openness))
    for edges, weight in zip(earlier, _fading(len(earlier)), strict=True):
        degrees += weight * slot_sums(origin.series, edges, n=origin.n)
    return by_end(origin, "degree in phase", *_log(degrees.take(_slots(origin, pairs)), 0.1))


def phase_links(origin: Origin, pairs: Pairs, earlier: list[Pairs]) -> Features:
    """Describe each pair by some snapshots in its target's phase, the latest first."""
    linked = np.reshape([contains(edges, pairs) for edges in earlier], (len(earlier), len(pairs)))
    return {
        "linked a cycle before": linked[:1].sum(axis=0),
        "occurrence in phase": _log(np.einsum("t,tp->p", _fading(len(earlier)), linked), 0.1),
    }


def by_end(origin: Origin, name: str, source: Floats, target: Floats) -> Features:
    """Name a value of each end: by its role or, where ends have none, by its size."""
    if origin.series.directed or origin.series.bipartite:
        return {f"{name}, source": source, f"{name}, target": target}
    return {
        f"{name}, smaller": np.minimum(source, target),
        f"{name}, larger": np.maximum(source, target),
    }


def _fading(count: int) -> Floats:
    weights = _PHASE_DECAY ** np.arange(count)
    return weights / max(weights.sum(), 1)


def _activity(origin: Origin, scales: dict[str, tuple[str, float]], both: Ints) -> Features:
    summed, units = zip(*scales.values(), strict=True)
    logs, features = _logs(_gather(origin.slot_sums, summed, both), units), Features()
    for row, name in enumerate(scales):
        features |= by_end(origin, name, logs[row, 0], logs[row, 1])
    return features


def _gather(sums: dict[str, Floats], names: Collection[str], places: Ints) -> Floats:
    table = np.empty((len(names), *places.shape), np.float32)
    for row, name in enumerate(names):
        sums[name].take(places, out=table[row], mode="clip")
    return table


def _slots(origin: Origin, pairs: Pairs) -> Ints:
    return np.array(slots(origin.series, pairs, origin.n))


def _idle(origin: Origin, last_event: Floats) -> Floats:
    return _log(origin.t + 1 - last_event, 0.05)


def _logs(table: Floats, scales: Collection[float]) -> Floats:
    """Give each row its own scale."""
    return _log(table, np.array([*scales]).reshape(-1, *[1] * (table.ndim - 1)))


def _log(values: Floats, scale: Floats | float) -> Floats:
    scaled = np.multiply(values, 1 / scale, dtype=np.float32)
    scaled += 1
    return np.log(scaled, out=scaled)
