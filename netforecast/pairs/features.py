"""What was known of any pair at an origin: its own past, its two nodes' and the paths between.

Counts enter as log(1 + x / scale), which is 0 at 0 and close to log x well above the scale.
"""

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import contains, locate, pack, unpack
from netforecast.pairs.history import ends, slot_sums, slots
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
    sums = {name: values[rows] * linked for name, values in origin.sums.items()}
    features = {name: _log(sums[name], scale) for name, scale in _PAIR_SCALES.items()}
    features["share of recent periods linked"] = sums["occurrence, decay 0.8"]
    features["time since the first link"] = _log(origin.t - origin.first_linked[rows], 1) * linked
    features["time since the last event"] = _idle(origin, origin.last_event[rows]) * linked
    both = np.array(_slots(origin, pairs))
    lasting, recent = (
        sums[name] / (origin.slot_sums[name][both] + floor)
        for name, floor in (("events, decay 0.9", 0.05), ("events, decay 0.5", 0.25))
    )
    features |= by_end(origin, "share of the events", *_log(lasting, 0.01))
    features |= by_end(origin, "share of the recent events", *recent)
    weights = ["weight", "weight, decay 0.7"] * origin.series.weighted
    features |= {name: _log(sums[name], origin.typical_weight / 5) for name in weights}
    if origin.series.directed:
        features["linked the other way only"] = ~linked
        back, returned = locate(pack(*unpack(pairs)[::-1]), origin.pairs)
        scales = _REVERSE_SCALES | dict.fromkeys(weights[1:], origin.typical_weight / 5)
        for name, scale in scales.items():
            features[f"reciprocity: {name}"] = _log(origin.sums[name][back] * returned, scale)
        latest = np.maximum(origin.last_event[rows] * linked, origin.last_event[back] * returned)
        features["time since an event either way"] = _idle(origin, latest)
    return features


def node_features(origin: Origin, pairs: Pairs) -> Features:
    """Describe the activity of each pair's two nodes."""
    series, features = origin.series, Features()
    both = np.array(_slots(origin, pairs))
    scales = _NODE_SCALES
    if series.weighted:
        scales = scales | {"strength": ("weight, decay 0.7", origin.typical_weight / 5)}
    for name, (summed, scale) in scales.items():
        features |= by_end(origin, name, *_log(origin.slot_sums[summed][both], scale))
    recent = origin.slot_sums["occurrence, decay 0.5"]
    features |= by_end(origin, "root of the degree", *np.sqrt(recent[both] / recent.max(initial=1)))
    features |= by_end(origin, "time idle", *_idle(origin, origin.slot_last_event[both]))
    ages = np.maximum(origin.t - series.first_seen[both % origin.n], 0)
    features |= by_end(origin, "age", *_log(ages, 1))
    if series.directed:
        opposite = (both + origin.n) % (2 * origin.n)
        for name in _IN_THE_OTHER_ROLE:
            summed, scale = scales[name]
            values = _log(origin.slot_sums[summed][opposite], scale)
            features |= by_end(origin, f"opposite {name}", *values)
    degrees = origin.slot_sums["occurrence, decay 0.8"]
    expected = degrees[both].prod(axis=0) / max(degrees.sum(), np.float32(1e-9))
    return features | {"links expected from the degrees": _log(expected, 0.02)}


def path_features(origin: Origin, pairs: Pairs) -> Features:
    """Describe the paths between each pair's nodes. A bipartite series has none of two steps."""
    paths, strength = origin.proximity.paths(pairs), origin.proximity.strength
    features = {"three-step paths": _log(paths.three_steps, 0.001)}
    if origin.series.bipartite:
        return features
    source, target = ends(origin.series, pairs)
    for row, memory in enumerate(("recent", "lasting")):
        sizes = np.sqrt((strength[row, source] + 0.3) * (strength[row, target] + 0.3))
        features[f"common neighbours, {memory}"] = _log(paths.common[row], 0.1)
        features[f"resource allocation, {memory}"] = _log(paths.allocation[row], 0.005)
        features[f"cosine similarity, {memory}"] = _log(paths.common[row] / sizes, 0.01)
    return features


def phase_degrees(origin: Origin, pairs: Pairs, earlier: list[Pairs]) -> Features:
    """Describe each pair's nodes by some snapshots in its target's phase, the latest first."""
    degrees = np.zeros(len(origin.openness))
    for edges, weight in zip(earlier, _fading(len(earlier)), strict=True):
        degrees += weight * slot_sums(origin.series, edges, n=origin.n)
    return by_end(origin, "degree in phase", *_log(degrees[np.array(_slots(origin, pairs))], 0.1))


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


def _slots(origin: Origin, pairs: Pairs) -> tuple[Ints, Ints]:
    return slots(origin.series, pairs, origin.n)


def _idle(origin: Origin, last_event: Floats) -> Floats:
    return _log(origin.t + 1 - last_event, 0.05)


def _log(values: Floats, scale: float) -> Floats:
    return np.log(values.astype(np.float32, copy=False) * np.float32(1 / scale) + np.float32(1))
