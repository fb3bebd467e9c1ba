"""The flux-balance programme, which knows nothing of graphs.

maximise w'u   subject to   A u <= b for each block,   lower <= u <= upper,   u whole
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from netforecast.arrays import Floats, Ints, Mask
from netforecast.data.io.archive import saveable


@dataclass(frozen=True, eq=False)
class Block:
    """Rows A u <= b, where A holds zeros and ones."""

    matrix: csc_array
    bounds: Floats

    @classmethod
    def of(cls, rows: Sequence[Ints], bounds: Floats) -> "Block":
        """Build a block in which column j has a one in row ``r[j]`` for each r of `rows`."""
        indices = np.column_stack(rows).astype(np.int32).ravel()
        starts = np.arange(0, len(indices) + 1, len(rows), dtype=np.int32)
        shape = len(bounds), len(rows[0])
        return cls(csc_array((np.ones(len(indices), np.int8), indices, starts), shape), bounds)

    def usage(self, chosen: Mask) -> Floats:
        """Return A u."""
        return self.matrix @ chosen.astype(np.float64)


@dataclass(frozen=True, eq=False)
class Programme:
    """Scores, column bounds and named blocks of rows.

    Attributes
    ----------
    required, allowed : the columns whose lower bound is 1, and those whose upper bound is.
    constraints : given the cvxpy variable u, returns any further constraints.
    """

    scores: Floats
    blocks: Mapping[str, Block]
    required: Mask
    allowed: Mask
    constraints: Callable[[Any], Sequence[Any]] | None = None


@saveable
@dataclass(frozen=True)
class SolverReport:
    """How far a solution can be trusted. It is always whole and feasible.

    Attributes
    ----------
    status : "optimal" if no better solution exists, otherwise "feasible".
    objective : w'u.
    bound : a value that provably no solution exceeds.
    gap : bound - objective, relative to the part of the bound that presolve leaves open.
    columns : the number of variables.
    """

    status: str
    objective: float
    bound: float
    gap: float
    columns: int


@dataclass(frozen=True, eq=False)
class Solution:
    """The chosen columns, their certificate, and the relaxation's price of each block's rows."""

    chosen: Mask
    report: SolverReport
    prices: Mapping[str, Floats]
