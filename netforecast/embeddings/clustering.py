"""Groups of nodes whose vectors point the same way."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import silhouette_score
from threadpoolctl import threadpool_limits

from netforecast.arrays import Floats, Ints
from netforecast.embeddings.numerics import unit_rows

_MOST_TRIED = 20
_SEARCHED, _FITTED = 2_000, 20_000
"""The most nodes from which the number of clusters, and then their centres, are found."""


def cluster(vectors: Floats, count: int | None, seed: int) -> Ints:
    """Number each row's k-means cluster, the largest first. Without a count, choose it."""
    points = unit_rows(vectors.astype(np.float32))
    shuffled = points[np.random.default_rng(seed).permutation(len(points))[:_FITTED]]
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Coinciding nodes give fewer clusters.
        count = min(count or _best_count(shuffled[:_SEARCHED], seed), len(shuffled))
        found = KMeans(count, n_init=5, random_state=seed).fit(shuffled).predict(points)
    return np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found]


def _best_count(points: Floats, seed: int) -> int:
    """Return the number of clusters with the widest mean silhouette (Rousseeuw 1987)."""
    widths = {1: -1.0}
    for count in range(2, min(_MOST_TRIED + 1, len(points))):
        found = KMeans(count, n_init=3, random_state=seed).fit_predict(points)
        if len(set(found)) == count:
            widths[count] = silhouette_score(points, found)
    return max(widths, key=widths.__getitem__)
