"""Each text's most similar texts, found in linear time and kept up to date cheaply."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from netforecast.arrays import Floats, Ints, Mask
from netforecast.kernels import kernel

_CELL = 4096
_MOST_SEARCHED = 8192
_BLOCK = 256
# Products of such whole numbers are exact in float32, so ties break alike in any order of work.
_GRID = 1024


@dataclass(frozen=True, eq=False)
class SimilarTexts:
    """The k nearest texts of each text, by cosine; ties go to the earliest.

    Up to 4,096 texts are all compared. More are grouped by the nearest of some centres, and each
    is compared with at most 8,192 of its own group.

    Attributes
    ----------
    points : the unit vectors, scaled and rounded to whole numbers.
    cells : each text's group, or -1 if it is empty.
    searched : whether others are compared with a text.
    nearest, products : k positions for each text, and its products with them; 0 if there is none.
    """

    points: Floats
    cells: Ints
    searched: Mask
    nearest: Ints
    products: Floats

    @classmethod
    def among(
        cls,
        vectors: Floats,
        centres: Floats,
        k: int,
        earlier: "tuple[SimilarTexts, Ints] | None" = None,
    ) -> "SimilarTexts":
        """Search unit vectors. `earlier` is a past search and each text's place in it, or -1."""
        n = len(vectors)
        points = np.rint(vectors * _GRID)
        cells = (points @ np.rint(centres[: -(-n // _CELL)] * _GRID).T).argmax(axis=1)
        cells[~points.any(axis=1)] = -1
        groups = [np.flatnonzero(cells == cell) for cell in np.unique(cells[cells >= 0])]
        searched = np.zeros(n, bool)
        for members in groups:
            searched[members[:_MOST_SEARCHED]] = True
        result = cls(points, cells, searched, np.zeros((n, k), np.int64), np.zeros((n, k)))
        changed, stale = (np.ones(n, bool),) * 2 if earlier is None else result._reuse(*earlier)
        for members in groups if k else ():
            others = members[:_MOST_SEARCHED]
            outdone = result._outdone(members[~stale[members]], others[changed[others]])
            result._search(np.r_[members[stale[members]], outdone], others)
        return result

    def matrix(self) -> csr_array:
        """Return the symmetric cosines, halved where only one text lists the other."""
        n, k = self.nearest.shape
        halves = (self.products.ravel() / (2 * _GRID**2)).astype(np.float32)
        listed = csr_array((halves, self.nearest.ravel(), np.arange(n + 1) * k), shape=(n, n))
        return csr_array(listed + listed.T.tocsr())

    def _reuse(self, past: "SimilarTexts", place: Ints) -> tuple[Mask, Mask]:
        """Copy the lists that still hold; return the changed texts, and those without a list."""
        same = (place >= 0) & (past.points[place] == self.points).all(axis=1)
        same &= (past.cells[place] == self.cells) & (past.searched[place] == self.searched)
        moved_to = np.full(len(past.points), -1)
        moved_to[place[same]] = np.flatnonzero(same)
        products = past.products[place]
        nearest = np.where(products > 0, moved_to[past.nearest[place]], 0)
        valid = same & (nearest >= 0).all(axis=1)
        self.nearest[valid], self.products[valid] = nearest[valid], products[valid]
        return ~same, ~valid

    def _outdone(self, rows: Ints, changed: Ints) -> Ints:
        """Return the rows in whose lists a changed text may belong."""
        best, points = np.zeros(len(rows), np.float32), self.points[rows]
        for start in range(0, len(changed), _BLOCK):
            products = self.points[changed[start : start + _BLOCK]] @ points.T
            best = np.maximum(best, products.max(axis=0))
        return rows[(best > 0) & (best >= self.products[rows, 0])]

    def _search(self, rows: Ints, others: Ints) -> None:
        points = self.points[others]
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            _list_best(self.points[block] @ points.T, block, others, self.nearest, self.products)


@kernel()
def _list_best(products: Floats, rows: Ints, others: Ints, nearest: Ints, best: Floats) -> None:
    """Fill in some rows' lists from their products with the others, least similar first."""
    for i, row in enumerate(rows):
        listed, values = nearest[row], best[row]
        listed.fill(0)
        values.fill(0)
        for j, product in enumerate(products[i]):
            if product > values[0] and others[j] != row:
                slot = 0
                while slot + 1 < len(values) and values[slot + 1] < product:
                    listed[slot], values[slot] = listed[slot + 1], values[slot + 1]
                    slot += 1
                listed[slot], values[slot] = others[j], product
