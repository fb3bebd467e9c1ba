"""The columns of a series' tables of nodes and of pairs, as they stood at given snapshots."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints
from netforecast.data.keys import locate, pack, unpack


class Categories(NamedTuple):
    """Each case's place among some levels, or -1; in two rows if both of its nodes count."""

    codes: Ints
    levels: pd.Index

    @classmethod
    def of(cls, values: Floats | pd.Series | pd.Index) -> "Categories":
        """Make a level of each distinct value, in sorted order or that of a pandas category."""
        codes, levels = pd.factorize(values, sort=True)
        return cls(codes[None], pd.Index(levels.tolist(), tupleize_cols=False))


Values = Floats | Categories


class Table:
    """A table indexed by the snapshot from which a row holds, and by the key that it is about."""

    def __init__(self, table: pd.DataFrame | None) -> None:
        self._table = table
        self.columns = {} if table is None else {str(name): name for name in table}
        since, keys = np.zeros((2, 0), np.int64)
        if table is not None:
            since, keys = (table.index.get_level_values(i).to_numpy(np.int64) for i in (0, 1))
        self.keys, ranks = np.unique(keys, return_inverse=True)
        places = pack(ranks, since.clip(0))
        self._order = np.lexsort((since, places))
        self._places = places[self._order]
        self._values: dict[str, Values] = {}

    def read(self, name: str, keys: Ints, times: Ints, listed_only: bool) -> Values:
        """Return a column's latest value for each key and time.

        With `listed_only`, a column of 0 and 1 is 0 for keys that have no row.
        """
        ranks, listed = locate(keys, self.keys)
        rows = np.searchsorted(self._places, pack(ranks, times), "right") - 1
        found = listed & (rows >= 0) & (unpack(self._places[rows])[0] == ranks)
        rows, values = self._order[rows], self._encoded(name)
        if isinstance(values, Categories):
            return Categories(np.where(found, values.codes[:, rows], -1), values.levels)
        indicator = listed_only and np.isin(values[~np.isnan(values)], (0, 1)).all()
        return np.where(found, values[rows], 0.0 if indicator else np.nan)

    def _encoded(self, name: str) -> Values:
        assert self._table is not None
        if name not in self._values:
            self._values[name] = _encode(self._table[self.columns[name]])
        return self._values[name]


def _encode(column: pd.Series) -> Values:
    """Take numbers as they are, dates as days after the first, and all else as categories."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Categories.of(column)
    kind = column.dropna().infer_objects().dtype.kind
    if kind in "biuf":
        return column.astype("Float64").to_numpy(float, na_value=np.nan)
    if kind in "mM":
        days = column if kind == "m" else column - column.min()
        return (days / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
    return Categories.of(column.astype("string").str.strip().replace("", pd.NA))
