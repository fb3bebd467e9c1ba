"""DetGP's equations: from text vectors and a graph to the two parts of each node's vector."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array

from netforecast.arrays import Floats, Pairs
from netforecast.embeddings.head import Head
from netforecast.embeddings.numerics import Array, Params, constant, namespace, softmax, unit_rows
from netforecast.pairs.history import node_sums
from netforecast.pairs.sparse import adjacency

HOPS = 3
NOISE = 0.01
TEXT_LENGTH, STRUCTURE_LENGTH = 0.6, 0.8
_SIMILAR_TEXT_WEIGHT = 0.15


def transition(params: Params, pairs: Pairs, weights: Floats, similar: csr_array) -> csr_array:
    """Return P = (D + I)^-1 (A + I), where A also joins similar texts."""
    n = similar.shape[0]
    edges = adjacency(pairs, weights / params["typical_weight"], n)
    step = edges + _SIMILAR_TEXT_WEIGHT * similar + eye_array(n, format="csr")
    step.data /= np.repeat(step @ np.ones(n), np.diff(step.indptr))
    return step.astype(np.float32)


def log_degrees(pairs: Pairs, n: int) -> Floats:
    """Return log(1 + degree) as a column, centred on a node of degree two."""
    return np.log((1 + node_sums(pairs, n)) / 3).astype(np.float32)[:, None]


def word_vectors(params: Params, kept: Array = 1) -> Array:
    """Return each word's vector times its salience, or zeros if it is not kept."""
    salience = namespace(params["salience"]).exp(params["salience"]) * kept
    return params["words"] * salience[:, None]


def text_vectors(counts: Any, words: Array) -> Array:
    """Return T, each document's mean word vector, at unit length."""
    return unit_rows(counts @ words)


def encode(params: Params, texts: Array, step: Any) -> Array:
    """Return X = T + P T at unit length, or T alone if the encoder does not diffuse."""
    return unit_rows(texts + params["diffuses"] * (step @ texts))


def diffuse(params: Params, values: Array, step: Any) -> Array:
    """Multiply by P* = sum of alpha_j P^j."""
    alpha = softmax(params["hops"])
    result = alpha[HOPS] * values
    for hop in reversed(range(HOPS)):
        result = step @ result + alpha[hop] * values
    return result


def posterior_mean(params: Params, encoded: Array, step: Any) -> Array:
    """Return S = P* K_XZ (K_ZZ + sigma I)^-1 U, with k(x, z) = x'z + 1."""
    points = params["points"]
    solved = namespace(points).linalg.solve(constant(_noisy_kernel(points)), params["values"])
    # The kernel is linear, so K_XZ need not be formed.
    return diffuse(params, encoded @ (points.T @ solved) + solved.sum(axis=0), step)


def posterior_variance(params: Params, encoded: Floats, step: csr_array) -> Floats:
    """Return the diagonal of P* [K_XX - K_XZ (K_ZZ + sigma I)^-1 K_ZX] P*'."""
    points = params["points"].astype(np.float64)
    # With a column of ones appended, the kernel is a plain dot product.
    inducing = np.column_stack([points, np.ones(len(points))])
    features = diffuse(params, np.column_stack([encoded, np.ones(len(encoded))]), step)
    explained = inducing.T @ np.linalg.solve(_noisy_kernel(points), inducing)
    return np.einsum("nd,nd->n", features - features @ explained, features)


def parts(params: Params, texts: Array, step: Any, degrees: Array) -> tuple[Array, Array]:
    """Return the text part and the structural part, with lengths that follow the degree."""
    encoded = encode(params, texts, step)
    structure = unit_rows(posterior_mean(params, encoded, step))
    length = namespace(encoded).exp(params["growth"] * degrees)
    return TEXT_LENGTH * length * encoded, STRUCTURE_LENGTH * length * structure


def link_head(params: Params, vectors: Array, degrees: Array) -> Head:
    """Apply the link head, which sees each node's degree and whether it is isolated."""
    xp = namespace(degrees)
    isolated = (degrees < -1).astype(degrees.dtype)
    return Head.of(params, vectors, xp.hstack([degrees, isolated]))


def _noisy_kernel(points: Array) -> Array:
    return points @ points.T + 1 + NOISE * namespace(points).eye(len(points), dtype=points.dtype)
