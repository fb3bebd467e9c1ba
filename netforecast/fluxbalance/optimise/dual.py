"""Prices for the rows of a packing programme, and the solutions and bounds that they give."""

import numpy as np
from scipy.sparse import csc_array

from netforecast.arrays import Floats, Ints, Mask
from netforecast.kernels import LEAN, kernel

_SWEEPS = 20


class Packing:
    """Maximise w'u subject to A u <= b, with w positive, A of zeros and ones and b whole."""

    def __init__(self, scores: Floats, matrix: csc_array, room: Ints) -> None:
        self.scores = scores
        self.matrix = matrix
        self.room = room
        by_row = matrix.tocsr()
        self._rows = by_row.indptr.astype(np.int32), by_row.indices.astype(np.int32)
        self._columns = matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32)
        sizes = np.diff(by_row.indptr)
        # Long rows go first: a bound on the total carries most of the price.
        can_bind = np.flatnonzero(sizes > room)
        self._order = can_bind[np.argsort(-sizes[can_bind], kind="stable")]
        self._work = np.empty(sizes.max(initial=0))

    def reduced(self, prices: Floats) -> Floats:
        """Return each column's score less the prices of its rows."""
        return self.scores - self.matrix.T @ prices

    def bound(self, prices: Floats) -> float:
        """Return b'y + sum of max(0, reduced score), which no solution exceeds."""
        return float((self.room * prices).sum() + np.maximum(self.reduced(prices), 0).sum())

    def descend(self, prices: Floats) -> Floats:
        """Lower the bound by coordinate descent.

        A row's best price lies anywhere between its b-th and (b + 1)-th best offer. The middle
        keeps ties from stalling the descent.
        """
        return self._sweep(prices, _SWEEPS, lean=0.5, passed_on=1.0)

    def marginal(self, prices: Floats) -> Floats:
        """Move each price down to what one more unit of its bound would gain."""
        return self._sweep(prices, 1, lean=0.0, passed_on=1.0)

    def certain(self) -> Mask:
        """Find the columns that outscore the (b + 1)-th best of all their rows together.

        An exchange argument puts them in every optimum.
        """
        thresholds = self._sweep(np.zeros(len(self.room)), 1, lean=0.0, passed_on=0.0)
        return (self.reduced(thresholds) > 0) & ~self.blocked()

    def blocked(self) -> Mask:
        """Find the columns that have a row with no room."""
        return self.matrix.T @ (self.room == 0).astype(np.float64) > 0

    def fill(self, preference: Floats) -> Mask:
        """Take columns in falling order of preference, each if it still fits."""
        chosen = np.zeros(len(self.scores), bool)
        _fill(*self._columns, np.argsort(-preference, kind="stable"), self.room.copy(), chosen)
        return chosen

    def _sweep(self, prices: Floats, sweeps: int, lean: float, passed_on: float) -> Floats:
        prices = prices.copy()
        state = prices, self.reduced(prices), self._work
        for _ in range(sweeps):
            if _reprice(*self._rows, self._order, self.room, *state, lean, passed_on) < 1e-12:
                break
        return prices


@kernel(**LEAN)
def _reprice(
    start: Ints,
    column: Ints,
    order: Ints,
    room: Ints,
    prices: Floats,
    reduced: Floats,
    offers: Floats,
    lean: float,
    passed_on: float,
) -> float:
    """Set each row's price in turn, and return how much the bound fell."""
    fall = 0.0
    for row in order:
        old, count, bound = prices[row], 0, room[row]
        for i in range(start[row], start[row + 1]):
            offers[count] = reduced[column[i]] + old
            count += offers[count] > 0.0
        new = 0.0
        if count > bound:
            first_out = _select(offers, count, bound)
            last_in = offers[0] if bound > 0 else 3.0 * first_out
            for i in range(bound):
                last_in = offers[i] if offers[i] < last_in else last_in
            new = first_out + lean * (last_in - first_out)
        if new != old:
            fall += bound * (old - new)
            for i in range(count):
                fall += (offers[i] - old) * (offers[i] > old) - (offers[i] - new) * (
                    offers[i] > new
                )
            prices[row] = new
            for i in range(start[row], start[row + 1]):
                reduced[column[i]] -= passed_on * (new - old)
    return fall


@kernel(**LEAN)
def _select(values: Floats, count: int, rank: int) -> float:
    """Move the `rank` largest of the first `count` values to the front, and return the next."""
    low, high = 0, count - 1
    while low < high:
        pivot, i, j = values[rank], low, high
        while i <= j:
            while values[i] > pivot:
                i += 1
            while values[j] < pivot:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i += 1
                j -= 1
        if j < rank:
            low = i
        if rank < i:
            high = j
    return values[rank]


@kernel(**LEAN)
def _fill(start: Ints, row: Ints, order: Ints, room: Ints, chosen: Mask) -> None:
    for column in order:
        fits = True
        for i in range(start[column], start[column + 1]):
            fits &= room[row[i]] > 0
        if fits:
            chosen[column] = True
            for i in range(start[column], start[column + 1]):
                room[row[i]] -= 1
