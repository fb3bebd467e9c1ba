"""Numbers and lists in sentences. A table that repeats a number writes it in the same way."""

from collections.abc import Sequence

import numpy as np


def count(number: float, noun: str) -> str:
    """Write "1 edge" or "2,000 edges"."""
    return f"{number:,.0f} {noun}{'s' * (round(number) != 1)}"


def listed(items: Sequence[str]) -> str:
    """Write "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def percentage(share: float) -> str:
    """Write a share so that only 0 reads as 0%, and only 1 as 100%.

    >>> [percentage(share) for share in (0, 0.000449, 0.0245, 0.5, 0.99971, 1 - 1e-9, 1)]
    ['0%', '0.045%', '2.5%', '50%', '99.97%', '>99.99%', '100%']
    """
    if 0.9999 < share < 1:
        return ">99.99%"
    if abs(share) < 0.01:
        return f"{np.format_float_positional(100 * share, 2, fractional=False, trim='-')}%"
    return f"{round(100 * share, 2 if share > 0.999 else 1):g}%"
