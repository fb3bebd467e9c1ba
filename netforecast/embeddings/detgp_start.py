"""Where DetGP's training starts: latent semantic word vectors, and k-means inducing points."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array, diags_array
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import randomized_svd

from netforecast.arrays import Floats
from netforecast.embeddings import detgp_equations as equations
from netforecast.embeddings.head import head_start
from netforecast.embeddings.numerics import Params, dense_layer
from netforecast.pairs.sparse import scale_columns

if TYPE_CHECKING:
    from netforecast.embeddings.detgp import DetGP

_MOST_CLUSTERED = 10_000


def start_params(
    model: "DetGP", counts: csr_array, salience: Floats, rng: np.random.Generator
) -> Params:
    """Return the parameters of the equations and of the link head before any training."""
    if model.start == "lsa":
        weighted = _unit_rows(scale_columns(counts, salience))
        words = _leading_directions(weighted, model.dimensions, model.seed)
    else:
        words = dense_layer(rng, counts.shape[1], model.dimensions).astype(np.float32)
    start = {"words": words, "salience": np.log(salience)}
    texts = equations.text_vectors(counts, equations.word_vectors(start))
    centres = _centres(texts, model.inducing_points, rng)
    return {
        **start,
        **head_start(rng, 2 * model.dimensions, activities=2),
        "diffuses": float(model.encoder == "dwavg"),
        "points": centres,
        "values": centres,  # So the process starts as the identity on the texts' span.
        "hops": np.zeros(equations.HOPS + 1),
        "growth": 0.0,
    }


def _centres(texts: Floats, count: int, rng: np.random.Generator) -> Floats:
    sample = texts[rng.permutation(len(texts))[:_MOST_CLUSTERED]]
    if len(sample) <= count:
        return np.resize(sample, (count, texts.shape[1]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Centres that coincide do no harm.
        return KMeans(count, init=sample[:count], max_iter=5).fit(sample).cluster_centers_


def _unit_rows(matrix: csr_array) -> csr_array:
    """Scale each row to length one; empty rows stay empty."""
    return csr_array(diags_array(((matrix * matrix).sum(axis=1) + 1e-12) ** -0.5) @ matrix)


def _leading_directions(matrix: csr_array, width: int, seed: int) -> Floats:
    """Return the first right singular vectors as columns, and zeros past the matrix's rank."""
    directions = np.zeros((matrix.shape[1], width), np.float32)
    if matrix.nnz:
        _, sizes, rows = randomized_svd(matrix, width, n_iter=3, random_state=seed)
        directions[:, : len(rows)] = rows.T * (sizes > 1e-5 * sizes[0])
    return directions
