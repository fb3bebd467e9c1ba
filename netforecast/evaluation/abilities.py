"""What some forecasts offer beyond a graph. The evaluator asks for these, never for a model."""

from typing import Protocol, runtime_checkable

import pandas as pd

from netforecast.arrays import Floats, Pairs


@runtime_checkable
class HasIntervals(Protocol):
    """A forecast that says how sure it is of its totals."""

    def intervals(self, level: float = ...) -> pd.DataFrame:
        """Return `mean`, `lower` and `upper` for totals such as "nodes" and "edges"."""


@runtime_checkable
class HasNodes(Protocol):
    """A forecast of each node's degree."""

    @property
    def nodes(self) -> pd.DataFrame:
        """By label: `degree`, `lower`, `upper` (or their `out_` and `in_` forms) and `active`."""


@runtime_checkable
class HasWeights(Protocol):
    """A forecast of the amounts on edges."""

    def weight_by_code(self, pairs: Pairs) -> Floats:
        """Return the median weight, if present, of each pair of known nodes."""
