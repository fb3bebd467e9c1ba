"""Ties whose state is not known, or that could not exist."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Ints, Mask, Pairs
from netforecast.data.io.archive import saveable


@saveable
@dataclass(frozen=True, eq=False)
class UnobservedTies:
    """One row for each period and pair that is not at risk, sorted by period and then by pair.

    Attributes
    ----------
    snapshot : the position of the period.
    pairs : the two nodes, as `GraphSeries.pair` orders them.
    impossible : whether the tie could not exist, and was not just left unrecorded.
    """

    snapshot: Ints
    pairs: Pairs
    impossible: Mask

    def __len__(self) -> int:
        return len(self.pairs)

    def at(self, t: int, impossible: bool | None = None) -> Pairs:
        """Return the pairs of one period: all, or only those that are, or are not, impossible."""
        own = self.between(t, t + 1)
        return own.pairs if impossible is None else own.pairs[own.impossible == impossible]

    def between(self, start: int, stop: int) -> "UnobservedTies":
        """Keep the periods from `start` up to `stop`, numbered from 0."""
        rows = slice(*np.searchsorted(self.snapshot, [start, stop]))
        return UnobservedTies(self.snapshot[rows] - start, self.pairs[rows], self.impossible[rows])
