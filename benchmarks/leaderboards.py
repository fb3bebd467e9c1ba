"""The default forecast under three published protocols of link prediction: UTG, VGRNN, ROLAND.

Every protocol ranks all the nodes of a data set, so all are present from the first snapshot.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import netforecast as nf
from benchmarks.markdown import print_table
from benchmarks.tasks import argument_parser
from netforecast.core.calendar import Calendar
from netforecast.core.learner import LinkLearner
from netforecast.data.keys import contains, pack, union, unpack

DAY = 86_400
REPEATS = 20
PUBLISHED = {
    "UTG, college, MRR": 0.356,
    "UTG, utg-enron, MRR": 0.331,
    "VGRNN, vgrnn-enron, links": 0.944,
    "VGRNN, vgrnn-enron, new links": 0.885,
    "VGRNN, vgrnn-colab, links": 0.890,
    "VGRNN, vgrnn-colab, new links": 0.814,
    "VGRNN, vgrnn-facebook, links": 0.902,
    "VGRNN, vgrnn-facebook, new links": 0.875,
    "ROLAND, bitcoin-otc, MRR": 0.220,
    "ROLAND, college, MRR": 0.229,
}

# A method is given the snapshots so far and the number before the test, and scores packed pairs.
Method = Callable[[nf.GraphSeries, int], Callable[[np.ndarray], np.ndarray]]


def default(past: nf.GraphSeries, trained: int):
    return nf.FluxBalance().fit(past).forecast().probability_by_code


def frozen(past: nf.GraphSeries, trained: int):
    """Keep the regressions learnt before the test; only the features follow later snapshots."""
    before = LinkLearner(nf.FluxBalance(), Calendar.of(past[:trained]))
    now = LinkLearner(before.model, replace(Calendar.of(past), season=before.calendar.season))
    now.lessons[1] = before.lesson(1)
    return partial(now.score, h=1)


def rule(past: nf.GraphSeries, trained: int):
    return partial(nf.RuleOfThumb().fit(past).score, h=1)


def edge_bank(past: nf.GraphSeries, trained: int, window: float):
    """Predict exactly the pairs linked within a window of the latest snapshot."""
    recent = union(past.records.pairs[past.records.snapshot >= len(past) - 1 - window])
    return lambda pairs: contains(recent, pairs).astype(float)


def read_events(data: Path, name: str) -> pd.DataFrame:
    events = pd.read_csv(data / name / "events.csv.gz", usecols=["source", "target", "time"])
    if not pd.api.types.is_numeric_dtype(events["time"]):
        times = pd.to_datetime(events["time"], format="ISO8601", utc=True)
        events["time"] = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return events


def among_all(events: pd.DataFrame, nodes, **options) -> nf.GraphSeries:
    """Cut events into snapshots in which all the nodes are present, linked or not."""
    series = nf.GraphSeries.from_events(events, period=1, **options)
    labels = series.labels.append(pd.Index(nodes).difference(series.labels))
    return replace(series, labels=labels, first_seen=np.zeros(len(labels), np.int64))


def scorers(method: Method, series: nf.GraphSeries, trained: int) -> Iterator[tuple[int, Callable]]:
    for t in np.unique(series.records.snapshot[series.records.snapshot >= trained]):
        yield t, method(series[:t], trained)


def target_scores(score: Callable, source: int, n: int) -> np.ndarray:
    return np.where(np.arange(n) == source, 0, score(pack(source, np.arange(n))))


def mid_ranks(own: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    return 1 + ((rivals > own[:, None]).sum(axis=1) + (rivals >= own[:, None]).sum(axis=1)) / 2


def utg(data: Path, name: str, days: int, method: Method | None, merged: bool = True) -> float:
    """Return the MRR of the test edges; with no method, that of EdgeBank.

    Unless `merged`, the method also sees how many events each edge had, and when.
    """
    events = read_events(data, name)
    # A bin ends on a multiple of the width, and the first holds the very first event alone.
    exact = (events["time"] - events["time"].min()) / (days * DAY)
    bins = np.ceil(exact).astype(int)
    events["time"] = bins if merged else bins + (1 - (bins - exact)).clip(0, 1 - 1e-9)
    training, validation = np.ceil(np.quantile(bins.unique(), [0.7, 0.85])).astype(int)
    # A series holds no loops, so a node that writes to itself writes to a twin.
    nodes, loops = np.unique(events[["source", "target"]]), events["source"] == events["target"]
    events["target"] = events["target"].mask(loops, -1 - events["source"])
    events = events.drop_duplicates() if merged else events
    series = among_all(events, nodes, directed=True, end=bins.max() + (0 if merged else 1 - 1e-9))
    codes, twins = series.codes(nodes), series.labels.get_indexer(-1 - nodes)
    twin_of = dict(zip(codes, np.where(twins < 0, codes, twins), strict=True))
    earlier = union(series.records.between(0, training + 1).pairs)
    method = method or partial(edge_bank, window=0.15 * training)
    random, wanted, ranks = np.random.default_rng(0), min(len(nodes), 1_000), []
    for t, score in scorers(method, series, validation + 1):
        sources, targets = unpack(series.edges_at(t).pairs)
        for source in np.unique(sources):
            scores, true = target_scores(score, source, series.n_nodes), targets[sources == source]
            others = np.setdiff1d(np.where(codes == source, twin_of[source], codes), true)
            known = contains(earlier, pack(source, others))
            for target in true:
                historical = random.permutation(others[known])[: wanted // 2]
                negatives = np.r_[historical, random.permutation(others[~known])][:wanted]
                ranks.append(mid_ranks(scores[[target]], scores[negatives]))
    return float(np.mean(1 / np.concatenate(ranks)))


def vgrnn(data: Path, name: str, nodes: int, method: Method) -> list[float]:
    """Return the average precision of all links and of new links, over repeated negatives."""
    series = among_all(read_events(data, name), np.arange(nodes))
    pairs, random, results = pack(*np.triu_indices(nodes, 1)), np.random.default_rng(0), []
    for t, score in scorers(method, series, len(series) - 3):
        scores = score(pairs)
        linked, before = (contains(series.edges_at(u).pairs, pairs) for u in (t, t - 1))
        for positives in (linked, linked & ~before) * REPEATS:
            negatives = random.choice(scores[~linked], positives.sum(), replace=False)
            truth = np.repeat([1, 0], len(negatives))
            results.append(average_precision_score(truth, np.r_[scores[positives], negatives]))
    return np.reshape(results, (-1, 2)).mean(axis=0).tolist()


def roland(data: Path, name: str, width: int, first: int, both_ways: bool, method: Method) -> float:
    """Return the mean over snapshots and sources of the positives' mean reciprocal rank."""
    events = read_events(data, name)
    if both_ways:
        reverse = events.rename(columns={"source": "target", "target": "source"})
        events = pd.concat([events, reverse], ignore_index=True)
    bins, within = np.divmod(events["time"].to_numpy(np.float32).astype(float), width)
    kept = pd.Series(bins).groupby(bins).transform("size").to_numpy() >= 2
    events = events[kept].assign(
        time=np.unique(bins[kept], return_inverse=True)[1] + within[kept] / width
    )
    series = among_all(events, [], directed=True, end=np.floor(events["time"].max()) + 1 - 1e-9)
    by_snapshot = []
    for t, score in scorers(method, series, first + 1):
        sources, targets = unpack(series.edges_at(t).pairs)
        by_source = []
        for source in np.unique(sources):
            scores, true = target_scores(score, source, series.n_nodes), targets[sources == source]
            by_source.append(np.mean(1 / mid_ranks(scores[true], np.delete(scores, true))))
        by_snapshot.append(np.mean(by_source))
    return float(np.mean(by_snapshot))


def cells(data: Path, method: Method) -> list[float]:
    """Return a method's score in each cell, in the order of `PUBLISHED`."""
    return [
        utg(data, "college", 7, method),
        utg(data, "utg-enron", 30, method),
        *vgrnn(data, "vgrnn-enron", 184, method),
        *vgrnn(data, "vgrnn-colab", 315, method),
        *vgrnn(data, "vgrnn-facebook", 663, method),
        roland(data, "bitcoin-otc", 1_200_000, 110, True, method),
        roland(data, "college", 190_080, 72, False, method),
    ]


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    print_table(
        ["EdgeBank under UTG", "Published", "Here"],
        [
            ["college", "0.165", f"{utg(data, 'college', 7, None):.3f}"],
            ["utg-enron", "0.157", f"{utg(data, 'utg-enron', 30, None):.3f}"],
        ],
    )
    timed = [("college", 7), ("utg-enron", 30)]
    print_table(
        ["UTG, with each edge's count and time", "`RuleOfThumb()`", "`FluxBalance()`"],
        (
            [name, *(f"{utg(data, name, days, m, False):.3f}" for m in (rule, default))]
            for name, days in timed
        ),
    )
    columns = [PUBLISHED.values(), *(cells(data, method) for method in (rule, default, frozen))]
    print_table(
        ["Benchmark", "Best published", "`RuleOfThumb()`", "`FluxBalance()`", "Frozen"],
        (
            [name, *map("{:.3f}".format, row)]
            for name, *row in zip(PUBLISHED, *columns, strict=True)
        ),
    )


if __name__ == "__main__":
    main()
