"""The attributes that put nodes into groups, such as a class or a region."""

import numpy as np
import pandas as pd

from netforecast.arrays import Ints
from netforecast.data.series import GraphSeries

_MOST_GROUPINGS = 3
_LEAST_MEAN_SIZE = 4


def group_table(series: GraphSeries) -> pd.DataFrame:
    """Return, as categories, the first few attributes whose values several nodes share."""
    columns = {}
    for name, values in series.attributes_at(len(series) - 1).items():
        groups = values.astype("string").astype("category")
        if (
            values.dtype.kind not in "mM"
            and 1 < groups.nunique() <= groups.count() / _LEAST_MEAN_SIZE
        ):
            columns[name] = groups
    return pd.DataFrame(columns, pd.RangeIndex(series.n_nodes)).iloc[:, :_MOST_GROUPINGS]


def groupings(series: GraphSeries) -> Ints:
    """Return the same as codes, a row a node; -1 is no group."""
    codes = [groups.cat.codes for _, groups in group_table(series).items()]
    return np.reshape(codes, (-1, series.n_nodes)).T.astype(np.int64)
