"""The events that a series was cut from, which it keeps so that later ones can be added."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Mask
from netforecast.data.io.archive import saveable
from netforecast.data.records import Rows

ROW_FIELDS = ("source", "target", "ticks", "weights", "ended", "ends", "offsets")


@saveable
@dataclass(frozen=True, eq=False)
class EventLog:
    """A row for each event or spell from `start` through `end`, whether it counts yet or not.

    Attributes
    ----------
    options : the reader's options that were given, but for its tables.
    ids : the sorted ids of all nodes or, in a bipartite series, of the sources and of the targets.
    source, target : each row's positions among the first and the last of those.
    ticks : its time, in the user's own numbers or, if `dated`, in microseconds since 1970.
    in_utc : whether those are instants, and not what some clock showed; None if it is not known.
    weights : its amount, or NaN if that cannot be read; None without a column of amounts.
    ended, ends : for spells, whether each has ended, and then the tick that was written for it.
    ends_in_utc : as `in_utc`.
    offsets : what its time added to UTC as written, where only that tells the local clock.
    nodes, pairs : the tables of covariates, with the rows that the series has no place for yet.
    whole_until : if the rows were made up from snapshots, the tick at which those end.
    """

    options: dict[str, Any]
    ids: tuple[pd.Index, ...]
    source: Ints
    target: Ints
    ticks: np.ndarray
    dated: bool
    in_utc: bool | None = False
    weights: Floats | None = None
    ended: Mask | None = None
    ends: np.ndarray | None = None
    ends_in_utc: bool = False
    offsets: Ints | None = None
    nodes: pd.DataFrame | None = None
    pairs: pd.DataFrame | None = None
    whole_until: Any = None

    def __len__(self) -> int:
        return len(self.ticks)

    def select(self, rows: Rows | Mask) -> Self:
        """Keep some rows."""
        columns: Any = {name: getattr(self, name) for name in ROW_FIELDS}
        return replace(self, **{k: v[rows] for k, v in columns.items() if v is not None})

    def without_unused_ids(self) -> Self:
        """Keep only the ids that some row has."""
        used = [np.zeros(len(ids), bool) for ids in self.ids]
        used[0][self.source] = used[-1][self.target] = True
        codes = [own.cumsum(dtype=np.int32) - 1 for own in used]
        ids = tuple(ids[own] for ids, own in zip(self.ids, used, strict=True))
        return replace(self, ids=ids, source=codes[0][self.source], target=codes[-1][self.target])
