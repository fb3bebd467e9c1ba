"""Covariates of nodes or of pairs as numbers, read as they stood at any snapshot."""

from collections.abc import Collection, Hashable, Iterator

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints
from netforecast.data.keys import locate

_WIDE_RANGE, _MOST_LEVELS, _MOST_DEVIATIONS = 10, 8, 8.0


class Covariates:
    """The columns of a table indexed by snapshot and key, standardised by the observed rows.

    Positive numbers that range widely are logged, and an indicator is kept as it is. With
    `categories`, the commonest values of other columns become indicators. What is missing is 0.
    """

    def __init__(
        self, table: pd.DataFrame, periods: int, known: Collection[Hashable], categories: bool
    ) -> None:
        since, keys = (table.index.get_level_values(level).to_numpy(np.int64) for level in (0, 1))
        order = np.lexsort((since, keys))
        table, since = table.iloc[order], since[order]
        self._keys, self._starts, ranks = np.unique(keys[order], True, True)
        self._first, self._last = since.min(initial=0), since.max(initial=0)
        self._places = self._place(ranks, since)
        self._columns = [
            (
                label,
                name in known,
                _varies(values, ranks, (since < periods) | (name in known), since),
                values,
            )
            for name, column in table.items()
            for label, values in _encoded(name, column, since < periods, categories)
        ]

    def features(self, t: int, lead: int, keys: Ints) -> dict[str, Floats]:
        """Return each column at origin t, or at its target if known in advance, and its changes."""
        ranks, listed = locate(keys, self._keys)
        features, found = {}, dict[int, Ints]()

        def at(when: int, values: Floats) -> Floats:
            if when not in found:
                places = self._place(ranks, np.clip(when, self._first, self._last))
                rows = np.searchsorted(self._places, places, "right") - 1
                found[when] = np.where(listed & (rows >= self._starts[ranks]), rows, -1)
            return values[found[when]]

        for label, known, varies, values in self._columns:
            features[label] = np.nan_to_num(at(t + lead * known, values))
            if varies:
                if known:
                    features[f"coming change in {label}"] = at(t + lead, values) - at(t, values)
                features[f"last change in {label}"] = at(t, values) - at(t - 1, values)
                features[f"earlier change in {label}"] = at(t - 1, values) - at(t - 3, values)
        return {name: np.nan_to_num(values) for name, values in features.items()}

    def _place(self, ranks: Ints, since: Ints) -> Ints:
        return ranks * (self._last - self._first + 1) + since - self._first


def _varies(values: Floats, ranks: Ints, usable: np.ndarray, since: Ints) -> bool:
    """Tell whether any key's value changes; an indicator may do so by being listed late."""
    own, first = values[:-1][usable], np.diff(ranks[usable], prepend=-1) > 0
    changed = np.abs(own - np.where(first, values[-1], np.roll(own, 1))) > 0
    return bool((changed & (since[usable] > since.min(initial=0))).any())


def _encoded(
    name: Hashable, column: pd.Series, observed: np.ndarray, categories: bool
) -> Iterator[tuple[str, Floats]]:
    """Yield labels and values, with one more value at the end for keys that have no row."""
    past = column[observed].dropna().infer_objects()
    if past.dtype.kind not in "biuf":
        texts = column.astype("string")
        counts = (
            texts[observed].value_counts().sort_index().sort_values(ascending=False, kind="stable")
        )
        for level in counts.index[: _MOST_LEVELS * categories]:
            yield f"{name} = {level}", np.r_[(texts == level).fillna(False).to_numpy(float), 0]
        return
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    values = np.where(np.isfinite(values), values, np.nan)
    seen = values[observed & ~np.isnan(values)]
    if np.isin(seen, (0, 1)).all():
        yield str(name), np.r_[values, 0]
    elif np.ptp(seen) > 0:
        if seen.min() > 0 and seen.max() > _WIDE_RANGE * seen.min():
            name, values, seen = f"log {name}", np.log(values.clip(seen.min() / 10)), np.log(seen)
        standard = ((values - seen.mean()) / seen.std()).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        yield str(name), np.r_[standard, np.nan]
