"""Node labels: strings, numbers or tuples of them."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from netforecast.errors import DataError

SIDES = ("source", "target")


def label_index(labels: Iterable[Hashable]) -> pd.Index:
    """Hold labels in an index that changes the type of none."""
    index = pd.Index(list(labels), dtype=object, tupleize_cols=False)
    integers = index.infer_objects() if infer_dtype(index) == "integer" else index
    return integers if integers.dtype == np.int64 else index  # uint64 and int64 join as floats.


def is_sided(label: Any) -> bool:
    """Tell whether a label is a bipartite one, such as ("source", 7)."""
    return isinstance(label, tuple) and len(label) == 2 and label[0] in SIDES


def label_order(label: Any) -> tuple[int, Any]:
    """Give a sort key under which numbers, strings and tuples can be compared."""
    if isinstance(label, tuple):
        return 2, tuple(map(label_order, label))
    if isinstance(label, str):
        return 1, label
    if isinstance(label, int | float | np.integer | np.floating):
        return 0, label
    raise DataError(
        f"The node {label!r} is a {type(label).__name__}. "
        "Labels must be strings, numbers or tuples of them."
    )
