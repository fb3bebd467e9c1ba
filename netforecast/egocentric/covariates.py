"""The papers' own columns as terms."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from netforecast.data.citations.history import CitationHistory
from netforecast.data.io.columns import numbers_or_nan
from netforecast.errors import DataError
from netforecast.limits import MAX_CATEGORIES

_POOLED = "(other)"


def encode(history: CitationHistory, name: str, known: int, least: int) -> dict[str, Any]:
    """Return a column of numbers as it is, and one of categories as indicators."""
    column = history.covariates[name]
    blank = column.isna().to_numpy()
    if is_numeric_dtype(column):
        blank = ~np.isfinite(column.to_numpy(float))
    else:
        is_number = np.isfinite(numbers_or_nan(column[~blank].astype(str), "."))
        if is_number.mean() <= 0.5 or (is_number.all() and not blank.any()):
            return _indicators(column, name, known, least)
        if not is_number.all():
            odd = np.flatnonzero(~blank)[is_number.argmin()]
            raise DataError(
                f"The covariate {name!r} holds numbers, but {column[odd]!r} for the paper "
                f"{history.labels[odd]}. Write a plain number there."
            )
    if blank.any():
        raise DataError(
            f"The covariate {name!r} has no value for {blank.sum():,} papers, such as "
            f"{history.labels[blank].tolist()[0]!r}. Fill it in, or leave it out of statistics=."
        )
    return {name: column}


def _indicators(column: pd.Series, name: str, known: int, least: int) -> dict[str, Any]:
    """Mark each common category but the first, and pool the rare ones with the blanks."""
    values = column.astype(str).where(column.notna())
    counts = values[:known].value_counts().sort_index()
    levels = sorted(counts[counts >= least].nlargest(MAX_CATEGORIES).index)
    marks = {level: values == level for level in levels[1:]}
    if (pooled := ~values.isin(levels))[:known].any():
        marks[_POOLED] = pooled
    if not (levels and marks):
        raise DataError(
            f"The covariate {name!r} must hold numbers or, by the end of training, a category of "
            f"at least {least} papers and some papers outside it."
        )
    return {f"{name}[{level}]": mark for level, mark in marks.items()}
