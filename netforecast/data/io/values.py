"""The plain values that a saved file can hold, each as a tag and some simpler parts."""

import datetime
from typing import Any

import numpy as np
import pandas as pd

from netforecast.errors import DataError


def take_apart(value: Any) -> tuple[str, Any]:
    """Return a value's tag, and the parts from which `BUILDERS[tag]` builds it again."""
    match value:
        case tuple():
            return "tuple", value
        case list():
            return "list", value
        case set() | frozenset():
            return "set", value
        case dict():
            return "dict", value.items()
        case np.ndarray() if value.ndim == 1:
            return "objects", value
        case pd.DataFrame():
            return "frame", [
                value.index,
                value.columns,
                *(pd.Index(c.array, dtype=c.dtype, tupleize_cols=False) for _, c in value.items()),
            ]
        case pd.Series():
            return "series", [value.to_frame(0), value.name]
        case pd.MultiIndex():
            return "levels", [value.get_level_values(level) for level in range(value.nlevels)]
        case pd.CategoricalIndex():
            return "categories", [value.codes, value.categories, value.ordered, value.name]
        case pd.PeriodIndex():
            return "periods", [value.asi8, str(value.dtype), value.name]
        case pd.Index():
            plain = isinstance(value.dtype, np.dtype)
            return "index", [
                value.to_numpy(None if plain else object),
                str(value.dtype),
                value.name,
            ]
        case pd.Period():
            return "period", [value.ordinal, value.freqstr]
        case _ if value is pd.NA or value is pd.NaT:
            return "missing", []
        case datetime.datetime() | np.datetime64():
            return "timestamp", [pd.Timestamp(value).isoformat()]
        case datetime.date():
            return "date", [value.isoformat()]
        case datetime.timedelta():
            return "duration", [pd.Timedelta(value).isoformat()]
        case _ if hasattr(value, "tocsr"):
            matrix = value.tocsr()
            return "sparse", [matrix.data, matrix.indices, matrix.indptr, matrix.shape]
        case _ if callable(value):
            raise DataError(
                "A file holds no code, so a fit whose model has a function among its options "
                "cannot be saved. Save its forecast, or its series."
            )
    name = type(value).__name__
    raise DataError(f"A {name} cannot be saved. Use numbers, text, dates and tables of them.")


def _frame(index: pd.Index, names: pd.Index, *columns: pd.Index) -> pd.DataFrame:
    values = {i: pd.Series(column, dtype=column.dtype) for i, column in enumerate(columns)}
    return pd.DataFrame(values, range(len(index))).set_axis(index).set_axis(names, axis=1)


def _sparse(data: np.ndarray, indices: np.ndarray, starts: np.ndarray, shape: Any) -> Any:
    from scipy.sparse import csr_array

    return csr_array((data, indices, starts), shape)


BUILDERS: dict[str, Any] = {
    "tuple": lambda *items: items,
    "list": lambda *items: list(items),
    "set": lambda *items: set(items),
    "dict": lambda *items: dict(items),
    "objects": lambda *items: np.fromiter(items, object, len(items)),
    "frame": _frame,
    "series": lambda frame, name: frame[0].rename(name),
    "levels": lambda *levels: pd.MultiIndex.from_arrays(levels),
    "categories": lambda codes, categories, ordered, name: pd.Index(
        pd.Categorical.from_codes(codes, categories, ordered), name=name
    ),
    "periods": lambda ordinals, dtype, name: pd.Index(
        pd.arrays.PeriodArray(ordinals, dtype), name=name
    ),
    "index": lambda values, dtype, name: pd.Index(
        values, dtype=dtype, name=name, tupleize_cols=False
    ),
    "period": lambda ordinal, freq: pd.Period(ordinal=ordinal, freq=freq),
    "missing": lambda: None,
    "timestamp": pd.Timestamp,
    "date": datetime.date.fromisoformat,
    "duration": pd.Timedelta,
    "sparse": _sparse,
}
