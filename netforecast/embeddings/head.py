"""The link head of every embedding model: from two nodes' vectors to the log odds of a link.

    s(i, j) = v'(z_i * z_j) + w'(g_i * g_j) + r_i + r_j

z is a node's vector. g and r come from a small layer on its activity, such as its degree.
"""

from typing import NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.core.metrics import Tally
from netforecast.embeddings.numerics import Array, Params, dense_layer, namespace

HEAD_RATES = {
    "head_scale": 0.03,
    "head_vector": 0.003,
    "head_layer": 0.03,
    "head_layer_bias": 0.03,
    "head_pair": 0.03,
    "head_own": 0.03,
    "head_bias": 0.05,
}
_HIDDEN = 8
_CHUNK = 2048


def head_start(rng: np.random.Generator, dimensions: int, activities: int) -> Params:
    """Start the head as a multiple of the dot product."""
    return {
        "head_scale": np.log(4.0),
        "head_vector": np.ones(dimensions),
        "head_layer": dense_layer(rng, activities, _HIDDEN),
        "head_layer_bias": np.zeros(_HIDDEN),
        "head_pair": np.zeros(_HIDDEN),
        "head_own": np.zeros(_HIDDEN + activities),
        "head_bias": -0.5,
    }


class Head(NamedTuple):
    """Two rows for each node, such that s(i, j) is left[i] . right[j]."""

    left: Array
    right: Array

    @classmethod
    def of(cls, params: Params, vectors: Array, activity: Array) -> "Head":
        """Apply the head's parameters to each node's vector and activity."""
        xp = namespace(params["head_layer"])
        hidden = xp.tanh(activity @ params["head_layer"] + params["head_layer_bias"])
        own = (xp.hstack([hidden, activity]) @ params["head_own"] + params["head_bias"])[:, None]
        weights = xp.exp(params["head_scale"]) * params["head_vector"]
        one = xp.ones_like(own)
        return cls(
            xp.hstack([vectors * weights, hidden * params["head_pair"], own, one]),
            xp.hstack([vectors, hidden, one, own]),
        )

    def along(self, source: Array, target: Array) -> Array:
        """Score each source with its own target."""
        return (self.left[source] * self.right[target]).sum(axis=1)

    def across(self, source: Array, target: Array) -> Array:
        """Score every source with every target."""
        return self.left[source] @ self.right[target].T

    def scores(self, source: Ints, target: Ints) -> Floats:
        """Score any number of pairs with NumPy, in bounded memory."""
        result = np.empty(len(source))
        for start in range(0, len(source), _CHUNK):
            part = slice(start, start + _CHUNK)
            result[part] = np.einsum("pd,pd->p", self.left[source[part]], self.right[target[part]])
        return result


def link_loss(linked: Array, others: Array, counted: Array) -> Array:
    """Return -mean log sigmoid(s) on links, plus -mean log sigmoid(-s) on the counted others."""
    xp = namespace(linked)
    false_alarms = (xp.logaddexp(0, others) * counted).sum() / xp.maximum(counted.sum(), 1)
    return xp.logaddexp(0, -linked).mean() + false_alarms


def auc(linked: Floats, others: Floats) -> float:
    """Return the chance that a link outscores another pair, or a half if either kind is absent."""
    if len(linked) == 0 or len(others) == 0:
        return 0.5
    tally = Tally(linked)
    tally.add_negatives(others)
    return tally.auc
