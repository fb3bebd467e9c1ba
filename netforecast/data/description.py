"""What a series says about itself."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

from netforecast.data.periods import last_moment
from netforecast.data.series import GraphSeries
from netforecast.errors import warn
from netforecast.presentation import Summary

COLLAPSE = 1 / 3
"""The share of the usual number of linked pairs under which a snapshot has collapsed."""


def describe(series: GraphSeries) -> Summary:
    """Tell a series' kind and sizes, and what its reader set aside."""
    kinds = [kind for kind in ("weighted", "cumulative") if getattr(series, kind)]
    shape = "bipartite" if series.bipartite else "directed" if series.directed else "undirected"
    sentences = [
        f"The network is {', '.join([shape, *kinds])}, with {series.n_nodes:,} nodes and "
        f"{series.records.counts.sum():,.0f} events."
    ]
    if series.attributes is not None:
        sentences.append(f"Node attributes: {', '.join(map(str, series.attributes.columns))}.")
    if series.pair_attributes is not None:
        sentences.append(f"Pair covariates: {', '.join(map(str, series.pair_attributes))}.")
    empty = (_linked_pairs(series) == 0) & ~series.missing
    if series.missing.any():
        sentences.append(f"Not recorded: {listed_times(series.times[series.missing])}.")
    if empty.any():
        sentences.append(
            f"No events in {listed_times(series.times[empty])}. If nothing was recorded then, "
            "say so with missing=."
        )
    if (ties := series.unobserved) is not None:
        sentences.append(
            f"Over all snapshots, {np.sum(~ties.impossible):,} ties were not observed and "
            f"{ties.impossible.sum():,} were impossible."
        )
    if series.partial_first:
        sentences.append(f"The first period, {series.times[0]}, is covered only in part.")
    title = f"Series of {len(series):,} snapshots, from {series.times[0]} to {series.times[-1]}"
    sentences += [*collapse_warning(series), *series.notes]
    return Summary(title, sentences, {"Sizes": _sizes(series)})


def collapse_warning(series: GraphSeries) -> list[str]:
    """Return a sentence if the last snapshots are far smaller than those before, or none.

    The last k recorded snapshots have collapsed if each has under a third of the median number of
    linked pairs in the 12 before them, and fewer than any of those. Nights and weekends, which
    have come before, are thus no collapse.
    """
    recorded = np.flatnonzero(~series.missing)
    sizes = _linked_pairs(series)[recorded]
    for start in range(max(len(sizes) // 2, len(sizes) - 1000, 3), len(sizes)):
        before, highest = sizes[max(start - 12, 0) : start], sizes[start:].max()
        usual = np.median(before)
        if highest < min(COLLAPSE * usual, before.min()) and usual >= 10:
            end = last_moment(
                series.times[recorded[start - 1]], series.step, _has_whole_times(series)
            )
            return [
                f"The network collapses from {series.times[recorded[start]]} on: at most "
                f"{highest:,} pairs a period have events, after about {usual:,.0f}. If the records "
                f'are incomplete, stop before them with end="{end}".'
            ]
    return []


def doubtful_ids(labels: pd.Index) -> list[str]:
    """Point out, also in a warning, ids that look like typing slips but count as nodes."""
    if infer_dtype(labels) != "string":
        return []
    written = pa.array(labels, pa.large_string())
    text = pc.utf8_normalize(written, "NFKC")
    text = pc.replace_substring_regex(pc.utf8_trim_whitespace(text), r"^(\d+)\.0$|\.$", r"\1")
    plain = pc.utf8_lower(text)
    words = labels[~np.asarray(pc.match_substring_regex(written, r"^\s*\d+(\.0?)?\s*$"))]
    notes = []
    if not plain.equals(written) and (again := (alike := plain.to_pandas()).duplicated()).any():
        first, second = labels[alike == alike[again].iloc[0]][:2]
        notes.append(f"Ids such as {first!r} and {second!r} look alike, but are different nodes.")
    if 0 < 4 * len(words) <= len(labels):
        notes.append(
            f"Most ids are numbers, but {words[0]!r} is not. It is a node, and all ids are text."
        )
    if (lists := np.flatnonzero(pc.match_substring_regex(text, "[^;];[^;]"))).size:
        notes.append(f"The id {labels[lists[0]]!r} is one node. If it is a list, give members=.")
    for note in notes:
        warn(note)
    return notes


def _has_whole_times(series: GraphSeries) -> bool:
    if not isinstance(series.step, int):
        return False
    offsets = series.records.lateness[series.records.lateness != 0.5] * series.step
    return bool(np.allclose(offsets, offsets.round(), rtol=0))


def _linked_pairs(series: GraphSeries) -> np.ndarray:
    return np.diff(np.searchsorted(series.records.snapshot, np.arange(len(series) + 1)))


def listed_times(times: pd.Index) -> str:
    """Name the first few of some periods, and count the rest."""
    more = f" and {len(times) - 4:,} more periods" if len(times) > 4 else ""
    return ", ".join(map(str, times[:4])) + more


def _sizes(series: GraphSeries) -> pd.DataFrame:
    shown = np.flatnonzero(~series.missing)
    if len(shown) > 5:
        shown = shown[np.linspace(0, len(shown) - 1, 5).round().astype(int)]
    sizes = [(len(series.present_at(t)), len(series.edges_at(t).pairs)) for t in shown.tolist()]
    return pd.DataFrame(sizes, series.times[shown], ["nodes", "edges"])
