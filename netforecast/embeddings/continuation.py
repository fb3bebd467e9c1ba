"""Whether a series goes on from the one that was fitted."""

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints
from netforecast.data.keys import unpack
from netforecast.data.periods import position_of
from netforecast.data.series import GraphSeries, check_is_series
from netforecast.errors import DataError

_KINDS = ("directed", "bipartite", "weighted", "cumulative")
_REMEDY = "Give update the whole series so far, read as before, or fit the model afresh."


def check_continues(fitted: GraphSeries, series: GraphSeries) -> None:
    """Refuse a series that does not hold the fitted snapshots as they were, and name the cause."""
    check_is_series(series, "update")
    if cause := _other_kind(fitted, series) or _other_times(fitted, series):
        raise DataError(f"{cause}. {_REMEDY}")
    start = position_of(fitted.times[0], series.times, series.step) or 0
    past = series[start : start + len(fitted)]
    codes = past.labels.astype(object).get_indexer(fitted.labels.astype(object))
    for compare in (_other_nodes, _other_edges, _other_attributes):
        if cause := compare(fitted, past, codes):
            raise DataError(f"{cause}. {_REMEDY}")


def _other_kind(fitted: GraphSeries, series: GraphSeries) -> str | None:
    for kind in _KINDS:
        if getattr(fitted, kind) != getattr(series, kind):
            was, now = ("was", "is not") if getattr(fitted, kind) else ("was not", "is")
            return f"The fitted series {was} {kind}, and this one {now}"
    return None


def _other_times(fitted: GraphSeries, series: GraphSeries) -> str | None:
    old, new = fitted.times, series.times
    if _period(fitted) != _period(series):
        return (
            f"The series has another period: it goes from {new[0]} to {new[0] + series.step}, "
            f"and the fitted one from {old[0]} to {old[0] + fitted.step}"
        )
    if any(position_of(time, new, series.step) is None for time in old[[0, -1]]):
        return (
            f"The series runs from {new[0]} to {new[-1]}, so it lacks some of the fitted "
            f"snapshots, {old[0]} to {old[-1]}"
        )
    return None


def _period(series: GraphSeries) -> tuple[object, ...]:
    times = series.times
    unit = times.freq if isinstance(times, pd.PeriodIndex) else isinstance(times, pd.DatetimeIndex)
    return unit, series.step


def _other_nodes(fitted: GraphSeries, past: GraphSeries, codes: Ints) -> str | None:
    lost = fitted.labels[codes < 0].tolist()
    if 2 * len(lost) > fitted.n_nodes:
        return (
            f"This is another network: it lacks {len(lost):,} of the {fitted.n_nodes:,} fitted "
            f"nodes, such as {lost[0]!r}, and has labels such as {past.labels[:3].tolist()}"
        )
    return f"The past has changed: it lacks the fitted node {lost[0]!r}" if lost else None


def _other_edges(fitted: GraphSeries, past: GraphSeries, codes: Ints) -> str | None:
    for t, time in enumerate(fitted.times):
        old, new = (series.records.between(t, t + 1) for series in (fitted, past))
        pairs, unobserved = (
            past.pair(*(codes[end] for end in unpack(own)))
            for own in (old.pairs, fitted.unobserved_at(t))
        )
        old = old.select(np.argsort(pairs))
        if not np.array_equal(np.sort(pairs), new.pairs):
            kept = len(np.intersect1d(pairs, new.pairs))
            change = f"{len(new.pairs):,} edges, {kept:,} of them among the {len(pairs):,} fitted"
        elif not np.array_equal(old.counts, new.counts):
            change = "other numbers of events on its edges"
        elif not _alike(old.weights, new.weights):
            change = "other weights"
        elif fitted.missing[t] != past.missing[t] or set(unobserved) != set(past.unobserved_at(t)):
            change = "other ties that were not recorded"
        else:
            continue
        return f"The past has changed, or this is another network: snapshot {time} has {change}"
    return None


def _alike(old: Floats | None, new: Floats | None) -> bool:
    """Tell whether weights differ by no more than a file's rounding."""
    return old is None or new is None or np.allclose(old, new, rtol=1e-6, atol=0)


def _other_attributes(fitted: GraphSeries, past: GraphSeries, codes: Ints) -> str | None:
    old, new = (series.attributes_at(len(fitted) - 1) for series in (fitted, past))
    if set(old.columns) != set(new.columns):
        return f"The nodes' attributes are {list(new.columns)}, and were {list(old.columns)}"
    for name, column in old.items():
        was, now = (c.to_numpy(object, na_value=None) for c in (column, new[name].iloc[codes]))
        if (changed := np.flatnonzero(was != now)).size:
            node = fitted.labels[changed].tolist()[0]
            return (
                f"The past has changed: the {name!r} of node {node!r} was {was[changed[0]]!r} and "
                f"is {now[changed[0]]!r}. Date such a change, in a column time of the nodes"
            )
    return None
