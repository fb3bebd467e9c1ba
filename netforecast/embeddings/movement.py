"""How far each node has moved between two embeddings, whatever their axes."""

import numpy as np

from netforecast.arrays import Floats
from netforecast.embeddings.numerics import unit_rows


def movement(before: Floats, after: Floats) -> Floats:
    """Return 1 minus the correlation of each row's cosines with all rows, before and after.

    The n x n cosines are never formed: their covariances need only d x d products.
    """
    if len(before) == 0:
        return np.zeros(0)
    old, new = (unit_rows(vectors.astype(np.float64)) for vectors in (before, after))

    def covariance(left: Floats, right: Floats) -> Floats:
        scatter = (left - left.mean(axis=0)).T @ (right - right.mean(axis=0))
        return np.einsum("nd,nd->n", left @ scatter, right)

    # Cosines that never vary, as where all nodes coincide, have not changed either.
    floor = 1e-9
    spread = np.sqrt((covariance(old, old) + floor) * (covariance(new, new) + floor))
    return np.clip(1 - (covariance(old, new) + floor) / spread, 0, 2)
