"""The flux-balance programme for amounts: as much flow as the nodes' totals allow, as evenly.

maximise sum x (1 + log G - log(x / e))   subject to   S x <= totals

for the amounts e, the incidence matrix S and a largest growth G. By duality x = G e a[u] a[v]
with 0 <= a <= 1, which iterative proportional fitting finds.
"""

import numpy as np

from netforecast.arrays import Floats, Ints

MOST_GROWTH = 10.0
_ITERATIONS, _TOLERANCE = 2_000, 1e-6


def reroute(amounts: Floats, first: Ints, second: Ints, totals: Floats) -> Floats:
    """Return a factor for each amount, given the rows of `totals` that its two ends count towards.

    Examples
    --------
    >>> first, second = np.array([0, 1, 1]), np.array([3, 2, 3])
    >>> reroute(np.ones(3), first, second, np.array([2.0, 3, 2, 3])).round(2)
    array([2., 2., 1.])
    """

    def room(factors: Floats) -> Floats:
        used = sum(np.bincount(end, amounts * factors, len(totals)) for end in (first, second))
        return np.divide(totals, used, out=np.ones(len(totals)), where=used > 1e-12 * totals)

    shares = np.full(len(totals), MOST_GROWTH**-0.5)
    for _ in range(_ITERATIONS):
        # Both ends of a flow move at once, so each goes half the way.
        moved = np.minimum(shares * np.sqrt(room(MOST_GROWTH * shares[first] * shares[second])), 1)
        settled, shares = (np.abs(moved - shares) <= _TOLERANCE * shares).all(), moved
        if settled:
            break
    factors = MOST_GROWTH * shares[first] * shares[second]
    left = np.minimum(room(factors), 1)
    return factors * np.minimum(left[first], left[second])
