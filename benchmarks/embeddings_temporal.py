"""The embeddings of a series beside baselines: first links, node classes, movers and outliers.

A model is fitted before the test snapshots and updated, with no retraining, up to each of them.
A first link joins two known nodes that were never linked either way. It is ranked among the pairs
that stay so, through one weighted sample of them that all methods share.
"""

from dataclasses import replace
from functools import cache, lru_cache
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, average_precision_score, roc_auc_score
from sklearn.preprocessing import normalize

import netforecast as nf
from benchmarks.embeddings_detgp import spread_table
from benchmarks.tasks import argument_parser, load
from netforecast.core.calendar import Calendar
from netforecast.core.learner import LinkLearner
from netforecast.data.keys import contains, union, unpack
from netforecast.data.records import Records
from netforecast.embeddings.past import Past
from netforecast.pairs.history import History, node_sums
from netforecast.pairs.origins import origins
from netforecast.pairs.sampling import sample_strangers
from netforecast.pairs.sparse import adjacency, common_neighbours

NETWORKS = {
    "enron": (5, {"period": "W"}),
    "eu-core": (3, {}),
    "college": (3, {"period": "W", "cumulative": False}),
    "fbwall": (3, {}),
    "highschool": (2, {"period": "D"}),
    "dblp-coauthors": (1, {"period": 1}),
    "enron, directed": (5, {"period": "W", "directed": True}),
    "eu-core, directed": (1, {"directed": True}),
    "wikipedia": (1, {"period": 86400, "bipartite": True}),
}
"""The number of test snapshots of each network, and how it is read."""
CLASSES = {"dblp-coauthors": "label", "highschool": "class", "hospital": "status"}
DRAWS = 60_000

MODELS = {"Spectral": nf.Spectral(), "TT-GWNN": nf.TTGWNN(), "ST-HN": nf.STHN(), "TAOA": nf.TAOA()}
ABLATIONS = {
    "TT-GWNN, untrained": nf.TTGWNN(epochs=0),
    "TT-GWNN, smoothed positions": nf.TTGWNN(positions="smoothed"),
    "TT-GWNN, no SWRW": nf.TTGWNN(walks=0, second_order=0),
    "TT-GWNN, no wavelets": nf.TTGWNN(scale=0),
    "ST-HN, no THRW": nf.STHN(walks=0),
    "ST-HN, no hops": nf.STHN(hops=0),
    "TAOA, no SHGC": nf.TAOA(hops=0),
    "TAOA, no outlier weights": nf.TAOA(outlier_weights=False),
}


@cache
def network(data, name):
    return load(data, name.partition(",")[0], **NETWORKS.get(name, (0, {}))[1])


@lru_cache(maxsize=12)
def fitted(data, name, snapshots, model):
    return model.fit(network(data, name)[:snapshots])


def baseline_scores(series, pairs):
    """Score pairs with no embedding. Adamic-Adar ignores directions, and needs one set of nodes."""
    scores = {}
    if not series.bipartite:
        past = union(series.records.pairs)
        graph = adjacency(past, np.ones(len(past)), series.n_nodes).sign()
        through = 1 / np.log(np.maximum(graph.sum(axis=1), 2))
        scores["Adamic-Adar"] = common_neighbours(graph, through, pairs)
    learner = LinkLearner(nf.FluxBalance(), Calendar.of(series))
    return scores | {
        "RuleOfThumb": nf.RuleOfThumb().fit(series).score(pairs, 1),
        "the learner alone": learner.score(pairs, 1),
    }


def strangers(series, t, seed):
    """Return the first links of snapshot t and other such pairs, which are links, and weights."""
    origin, edges = next(origins(History(series[:t]), [t - 1])), series.edges_at(t).pairs
    first = edges[(np.maximum(*unpack(edges)) < origin.n) & ~contains(origin.acquainted, edges)]
    others = sample_strangers(origin, DRAWS, np.random.default_rng(seed))
    others = others.select(~contains(edges, others.pairs))
    pairs, weights = np.r_[first, others.pairs], np.r_[np.ones(len(first)), others.weights]
    order = np.argsort(pairs)
    return pairs[order], order < len(first), weights[order]


def links(options, models):
    metrics = {"AUC": roc_auc_score, "average precision": average_precision_score}
    for name, seed in product(options.networks, options.seeds):
        series, tests = network(options.data, name), NETWORKS[name][0]
        end = len(series) - tests * options.validation
        for t in range(end - tests, end):
            pairs, linked, weights = strangers(series, t, seed)
            if not linked.any():
                continue
            scores = baseline_scores(series[:t], pairs)
            for key, model in models.items():
                fit = fitted(options.data, name, end - tests, replace(model, seed=seed))
                scores[key] = fit.update(series[:t]).score(pairs, 1)
            for (measure, metric), (key, score) in product(metrics.items(), scores.items()):
                value = metric(linked, score, sample_weight=weights)
                yield f"{measure} on first links", key, name, seed, 100 * value


def classes(options, models):
    for (name, column), seed in product(CLASSES.items(), options.seeds):
        series = network(options.data, name)
        labels = pd.read_csv(options.data / name / "nodes.csv.gz", index_col="node")[column]
        repeats = 2 if series.n_nodes > 1000 else 20
        for key, model in models.items():
            fit = fitted(options.data, name, len(series), replace(model, seed=seed))
            scores = nf.classify_nodes(
                fit, labels, shares=0.5, classifier="logistic", repeats=repeats, seed=seed
            )
            yield "macro-F1, half labelled", key, name, seed, 100 * scores["macro_f1"].item()
            if name == "highschool":
                found = fit.clusters()
                index = adjusted_rand_score(labels[found.index], found)
                yield "adjusted Rand index of clusters()", key, name, seed, 100 * index


def exchanged(series, planted, since):
    """From a snapshot on, give each planted node the edges of the one before it."""
    records, code = series.records, np.arange(series.n_nodes)
    code[planted] = np.roll(planted, -1)
    moved = series.pair(*(code[end] for end in unpack(records.pairs)))
    pairs = np.where(records.snapshot >= since, moved, records.pairs)
    changed = Records.gather(records.snapshot, pairs, records.counts, records.lateness, None)
    return replace(series, records=changed)


def movers(options, models):
    for (name, periods), seed in product({"highschool": 2, "eu-core": 8}.items(), options.seeds):
        series, rng = network(options.data, name), np.random.default_rng(seed)
        since, last = len(series) - periods, len(series) - 1
        before, after = (series.records.between(*span) for span in ((0, since), (since, last + 1)))
        active = np.intersect1d(unpack(before.pairs), unpack(after.pairs))
        planted = rng.choice(active, round(0.05 * len(active)), replace=False)
        series = exchanged(series, planted, since)
        old, new = (normalize(Past(series, 0.8).graph(t)) for t in (since - 1, last))
        scores = {"change of partners": -(old[active] * new[active][:, : old.shape[1]]).sum(axis=1)}
        for key, model in models.items():
            table = replace(model, seed=seed).fit(series).moved(series.times[since - 1], k=10**6)
            scores[key] = table.set_index("node")["distance"][series.labels[active]]
        for key, score in scores.items():
            found = roc_auc_score(np.isin(active, planted), score)
            yield "AUC for planted movers", key, name, seed, 100 * found


def communities(seed, groups=5, size=100, snapshots=8):
    """Draw snapshots of a block model, with noisy numeric attributes that follow the blocks."""
    rng = np.random.default_rng(seed)
    chances = np.where(np.eye(groups), 0.06, 0.002)
    graphs = [
        nx.Graph(nx.stochastic_block_model([size] * groups, chances, seed=int(s)).edges)
        for s in rng.integers(2**31, size=snapshots)
    ]
    values = np.repeat(rng.normal(size=(groups, 8)), size, axis=0)
    values += 0.5 * rng.normal(size=values.shape)
    for graph in graphs:
        graph.add_nodes_from(
            (i, dict(zip("abcdefgh", row, strict=True))) for i, row in enumerate(values)
        )
    return nf.GraphSeries.from_graphs(graphs)


def rewired(series, planted, rng):
    """In the last snapshot, give each edge of a planted node a random active partner."""
    records, t = series.records, len(series) - 1
    rows = records.rows(t, t + 1)
    source, target = unpack(records.pairs[rows])
    active = np.unique([source, target])
    own = np.where(np.isin(source, planted), source, target)
    partner = rng.choice(active, len(own))
    pairs = records.pairs.copy()
    moved = np.isin(own, planted) & (partner != own)
    pairs[rows] = np.where(moved, series.pair(own, partner), pairs[rows])
    changed = Records.gather(records.snapshot, pairs, records.counts, records.lateness, None)
    return replace(series, records=changed)


def swapped(series, planted, rng):
    """In the last snapshot, give each planted node the attributes of the farthest of 5 others."""
    table = series.attributes_at(len(series) - 1)
    values = table.to_numpy()
    donors = rng.integers(len(values), size=(len(planted), 5))
    distance = np.linalg.norm(values[donors] - values[planted, None], axis=2)
    rows = table.iloc[donors[np.arange(len(planted)), distance.argmax(axis=1)]]
    index = pd.MultiIndex.from_product(
        [[len(series) - 1], planted], names=series.attributes.index.names
    )
    return replace(series, attributes=pd.concat([series.attributes, rows.set_axis(index)]))


def outliers(options, models):
    real = {name: network(options.data, name) for name in ("eu-core", "fbwall")}
    for seed in options.seeds:
        blocks = communities(seed)
        cases = [("blocks, rewired", blocks, rewired), ("blocks, swapped", blocks, swapped)]
        cases += [(f"{name}, rewired", series, rewired) for name, series in real.items()]
        for name, series, plant in cases:
            rng = np.random.default_rng(seed)
            series = series[:-1] if options.validation else series
            active = np.unique(unpack(series.edges_at(len(series) - 1).pairs))
            planted = np.sort(rng.choice(active, round(0.05 * len(active)), replace=False))
            series = plant(series, planted, rng)
            edges, before = series.edges_at(len(series) - 1).pairs, History(series[:-1]).pairs
            degree = node_sums(edges, series.n_nodes)
            novelty = node_sums(edges, series.n_nodes, 1.0 - contains(before, edges)) / np.maximum(
                degree, 1
            )
            scores = {"share of new partners": novelty}
            for key, model in models.items():
                if isinstance(model, nf.TAOA):
                    table = replace(model, seed=seed).fit(series).outliers_at()
                    scores[key] = table["score"].reindex(series.labels).to_numpy()
            for key, score in scores.items():
                found = roc_auc_score(np.isin(np.flatnonzero(degree), planted), score[degree > 0])
                yield "AUC for outliers among the active nodes", key, name, seed, 100 * found


def main() -> None:
    parts = {part.__name__: part for part in (links, classes, movers, outliers)}
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--seeds", nargs="+", type=int, default=range(3))
    parser.add_argument("--ablations", action="store_true", help="leave out each part in turn")
    parser.add_argument(
        "--validation", action="store_true", help="score earlier snapshots, to tune"
    )
    options = parser.parse_args()
    models = ABLATIONS if options.ablations else MODELS
    for part in options.parts:
        keys = ["measure", "method", "network", "seed"]
        table = pd.DataFrame(parts[part](options, models), columns=[*keys, "value"])
        means = table.groupby(keys, sort=False)["value"].mean().reset_index()
        for measure, rows in means.groupby("measure", sort=False):
            cells = rows[["method", "network", "value"]].itertuples(index=False)
            print(f"\n{measure}\n{spread_table(list(cells), 'network')}", flush=True)


if __name__ == "__main__":
    main()
