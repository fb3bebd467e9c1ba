"""Where the nodes lie in the long-run graph, in axes that last from one snapshot to the next."""

import json
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array, eye_array

from netforecast.arrays import Floats
from netforecast.embeddings.diffusion import diffuse
from netforecast.embeddings.numerics import by_blocks, unit_rows

# Unlike repr, this spells a NumPy scalar as the Python value that a saved file gives back.
_SPELLING = json.JSONEncoder(default=lambda scalar: scalar.item())
_SMOOTHING = ((2, 0.5), (8, 1.0))
"""Further steps of smoothing, and the weight in a node's position of what they leave."""
_ROUNDS = 6
_WALK = (0, 0, 0, 1, 1)
"""P^3 + P^4. An odd and an even power together bring the sides of a bipartite graph together."""
_LAST_WALK = (0, 0, 0, 1)
_RIDGE = 1e-5


def signatures(names: Iterable[object], width: int, seed: int) -> Floats:
    """Hash each name to a unit vector of random signs, the same in every series."""
    keys = np.fromiter(map(_SPELLING.encode, names), object)
    words = [
        pd.util.hash_array(keys, hash_key=f"{seed:08x}{word:08x}", categorize=False)
        for word in range(-(-width // 64))
    ]
    bits = np.unpackbits(np.column_stack(words).astype("<u8").view(np.uint8), axis=1, count=width)
    signs = 2 * bits.view(np.int8) - 1
    return signs / np.float32(np.sqrt(width))


def normalised(graph: csr_array) -> csr_array:
    """Return D^-1/2 (A + I) D^-1/2, where D holds the row sums of A + I."""
    looped = graph + eye_array(graph.shape[0], format="csr")
    scale = diags_array(looped.sum(axis=1) ** -0.5)
    return csr_array(scale @ looped @ scale, dtype=np.float32)


def smoothed(graph: csr_array, values: Floats) -> Floats:
    """Spread random vectors over the graph, so that the members of a community share a part."""
    graph, total, directions = normalised(graph), np.zeros_like(values), np.empty_like(values)
    for steps, weight in _SMOOTHING:
        values = diffuse(graph, [0] * steps + [1], values)
        by_blocks(unit_rows, values, directions)
        directions -= directions.mean(axis=0)
        by_blocks(unit_rows, directions, directions)
        directions *= weight
        total += directions
    return by_blocks(unit_rows, total, total)


def whitened(graph: csr_array, values: Floats) -> Floats:
    """Smooth and whiten random vectors in turn: subspace iteration, on rows of unit length.

    Smoothing alone leaves either noise or only the largest communities. Eigenvectors have neither
    fault, but many of them are spent on small, remote groups, which unit rows prevent.
    """
    step, spread, values = _transitions(graph), np.empty_like(values), values.copy()
    for _ in range(_ROUNDS):
        by_blocks(unit_rows, diffuse(step, _WALK, values, spread), spread)
        spread -= spread.mean(axis=0)
        by_blocks(unit_rows, np.matmul(spread, _inverse_root(spread.T @ spread), values), values)
    return by_blocks(unit_rows, diffuse(step, _LAST_WALK, values, spread), spread)


def _transitions(graph: csr_array) -> csr_array:
    """Return the matrix of a random walk, which waits at a node without edges."""
    waiting = graph + diags_array(1.0 * (graph.sum(axis=1) == 0))
    return csr_array(diags_array(1 / waiting.sum(axis=1)) @ waiting, dtype=np.float32)


def _inverse_root(scatter: Floats) -> Floats:
    """Of all whitening matrices, the symmetric one turns the axes least."""
    variances, axes = np.linalg.eigh(scatter.astype(np.float64))
    floor = _RIDGE * variances[-1] + 1e-12
    return ((axes * (variances.clip(0) + floor) ** -0.5) @ axes.T).astype(np.float32)
