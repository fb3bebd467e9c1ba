"""Scores of a forecast's probabilities, over every pair of known nodes."""

from collections.abc import Iterator

import numpy as np

from netforecast.arrays import Floats, Pairs
from netforecast.core.forecast import LinkForecast
from netforecast.core.metrics import Tally, mean
from netforecast.data.keys import contains, lookup, pack, union
from netforecast.data.series import GraphSeries

MOST_PAIRS_SCORED = 5_000_000
"""Beyond this, even a model that can score any pair has its unlisted pairs tie."""
_CHUNK = 250_000


def link_scores(
    forecast: LinkForecast, edges: Pairs, last: Pairs
) -> tuple[dict[str, float], Floats]:
    """Score the probabilities against the true edges among known nodes.

    Returns the scores, also apart for the pairs outside and inside the `last` snapshot, and the
    bins of a calibration table.
    """
    series = forecast.series
    n_pairs = series.count_pairs(series.n_nodes)
    exhaustive = forecast.scores_any_pair and n_pairs <= MOST_PAIRS_SCORED

    def probability(pairs: Pairs) -> Floats:
        if exhaustive:
            return forecast.probability_by_code(pairs)
        return lookup(pairs, forecast.pairs, forecast.probabilities, forecast.background)

    hits, recurred = probability(edges), contains(last, edges)
    overall, new, recurring = Tally(hits), Tally(hits[~recurred]), Tally(hits[recurred])

    def add(part: Tally, misses: Floats, copies: int = 1) -> None:
        overall.add_negatives(misses, copies)
        part.add_negatives(misses, copies)

    add(recurring, probability(last[~contains(edges, last)]))
    counted = union(edges, last)
    if exhaustive:
        for pairs in all_pairs(series):
            add(new, probability(pairs[~contains(counted, pairs)]))
    else:
        misses = forecast.probabilities[~contains(counted, forecast.pairs)]
        add(new, misses)
        add(new, np.array([forecast.background]), n_pairs - len(counted) - len(misses))

    scores = {
        prefix + name: getattr(tally, name)
        for prefix, tally in (("", overall), ("new_", new), ("recurring_", recurring))
        for name in ("average_precision", "auc", "brier")
    }
    scores["candidate_recall"] = mean(contains(forecast.pairs, edges))
    scores["scored_pairs"] = n_pairs if exhaustive else len(forecast.pairs)
    return scores, overall.bins


def all_pairs(series: GraphSeries) -> Iterator[Pairs]:
    """Yield every pair that could be an edge, in chunks of bounded size."""
    rows = columns = np.arange(series.n_nodes)
    if series.sides is not None:
        rows, columns = (np.flatnonzero(series.sides == side) for side in (0, 1))
    step = max(_CHUNK // len(columns), 1)
    for start in range(0, len(rows), step):
        source, target = np.broadcast_arrays(rows[start : start + step, None], columns)
        if series.bipartite:
            yield series.pair(source.ravel(), target.ravel())
        else:
            possible = source != target if series.directed else source < target
            yield pack(source[possible], target[possible])
