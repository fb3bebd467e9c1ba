"""SOTS' Granger tests on snapshots in a random order, and on a planted effect of similarity.

Shuffling leaves each pair as active, and each period as busy, as it was, and nothing to foretell.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.placebo import Trial
from benchmarks.tasks import load
from netforecast.data.keys import lookup, pack
from netforecast.data.records import Records
from netforecast.pairs.walks import tendency_similarity
from netforecast.sots.inference import COV_TYPES, PooledVar
from netforecast.sots.within import Cases

REAL = {
    "enron": {"period": "M", "start": "2000-01", "end": "2001-12"},
    "hospital": {"period": "4h"},
    "bikeshare": {"period": "D", "start": "2014-05-01", "end": "2014-05-24"},
    "college": {"period": "D", "start": "2004-07-01", "end": "2004-07-24"},
    "england": {"period": "D", "start": "2020-04-01", "end": "2020-04-20"},
}
# Nodes, events a period, periods, and the standard deviation of a period's log size.
SIMULATED = [
    (60, 100, 20, 0.0),
    (60, 100, 20, 0.5),
    (100, 200, 10, 0.0),
    (15, 25, 12, 0.3),
    (25, 40, 4, 0.0),
]
PLANTED = 0.05
MEAN_SIMILARITY = 0.0363
"""What SOTS divides by, within a few percent, in the series with the planted effect."""


def unequal_nodes(nodes: int, events: int, periods: int, swing: float, random) -> nf.GraphSeries:
    """Independent snapshots among nodes whose activity is log-normal."""
    activity = np.exp(random.normal(size=nodes))
    sizes = 3 + random.poisson(events * np.exp(swing * random.normal(size=periods)))
    source, target = random.choice(nodes, (2, sizes.sum()), p=activity / activity.sum())
    table = {"source": source, "target": target, "time": np.repeat(np.arange(periods), sizes)}
    return nf.GraphSeries.from_events(pd.DataFrame(table), period=1)


def shuffled(series: nf.GraphSeries, random) -> nf.GraphSeries:
    records = series.records
    snapshot = random.permutation(len(series))[records.snapshot]
    records = Records.gather(snapshot, records.pairs, records.counts, records.lateness, None)
    return replace(series, records=records, first_seen=0 * series.first_seen, partial_first=False)


def planted(random) -> tuple[nf.GraphSeries, float]:
    """Raise each pair's chance of a tie in step with its last similarity, as SOTS measures that.

    Returns the true coefficient too: an occurrence is log 2 for one tie.
    """
    nodes, periods = 60, 20
    source, target = np.triu_indices(nodes, 1)
    activity, pairs = random.uniform(0.05, 0.4, nodes), pack(source, target)
    base = activity[source] * activity[target]
    similarity, graphs = np.zeros(len(pairs)), []
    for _ in range(5 + periods):
        chance = base + PLANTED * np.log1p(similarity / MEAN_SIMILARITY)
        graphs.append(random.random(len(pairs)) < chance)
        ones = np.ones(graphs[-1].sum())
        similarity = lookup(pairs, *tendency_similarity(pairs[graphs[-1]], ones, 0 * ones))
    time, tie = np.nonzero(graphs[5:])
    table = pd.DataFrame({"source": source[tie], "target": target[tie], "time": time})
    return nf.GraphSeries.from_events(table, period=1), PLANTED * np.log(2)


def placebos(name: str, series: nf.GraphSeries) -> Iterator[Trial]:
    fit = nf.SOTS().fit(series)
    cases = Cases(series, fit._last.tracks, fit._last.dynamics.lags)
    for cov_type in COV_TYPES:
        tests = PooledVar(cases, cov_type).granger["p"]
        yield from (Trial(name, test, cov_type, p) for test, p in tests.items())


def effects(random) -> Iterator[Trial]:
    series, truth = planted(random)
    for cov_type in COV_TYPES:
        row = nf.SOTS(lags=1, cov_type=cov_type).fit(series).tidy().loc["occurrence"].iloc[1]
        yield Trial(
            "simulated", row.name, cov_type, row["p"], row["lower"] <= truth <= row["upper"]
        )


def trials(data: Path | None, runs: int) -> Iterator[Trial]:
    random = np.random.default_rng(1)
    for name, options in REAL.items() if data else ():
        series = load(data, name, **options)
        for _ in range(runs):
            yield from placebos(name, shuffled(series, random))
    for size in SIMULATED:
        name = "simulated, {} nodes, {} events, {} periods, swing {}".format(*size)
        for _ in range(2 * runs):
            yield from placebos(name, unequal_nodes(*size, random))
    for _ in range(3 * runs):
        yield from effects(random)
