"""Rank values, or find the few best without sorting them. Ties go to the earliest."""

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.data.keys import stable_order


def smallest(values: Floats, count: int) -> Ints:
    """Return the rising positions of the smallest values.

    >>> smallest(np.array([2, 2, 3, 1]), 2)
    array([0, 3])
    """
    if count >= len(values) or count <= 0:
        return np.arange(min(count, len(values)))
    cut = np.partition(values, count - 1)[count - 1]
    chosen = values < cut
    chosen[(values == cut).nonzero()[0][: count - np.count_nonzero(chosen)]] = True
    return chosen.nonzero()[0]


def largest(values: Floats, count: int) -> Ints:
    """Return the rising positions of the largest positive values.

    >>> largest(np.array([2, 0, 3, -1]), 3)
    array([0, 2])
    """
    positive = np.flatnonzero(values > 0)
    return positive[smallest(-values[positive], count)]


def rising_order(values: Floats) -> Ints:
    """Return the stable argsort of values in single precision, many times faster than NumPy's.

    >>> rising_order(np.array([0.5, -1, 0.5, -2]))
    array([3, 1, 0, 2])
    """
    # The bits of a positive float sort as its value does, and a negative one's once flipped.
    bits = values.astype(np.float32).view(np.int32)
    return stable_order((bits ^ (bits >> 31 | np.int32(-(2**31)))).view(np.uint32))
