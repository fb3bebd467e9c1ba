"""TT-GWNN, ST-HN and TAOA beside simple baselines: links, node classes and planted outliers.

A model is fitted before the test snapshots and updated, with no retraining, up to each of them.
A new link joins two known nodes for the first time, and is ranked among pairs that stay unlinked.
"""

from dataclasses import replace
from functools import cache, lru_cache

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import diags_array
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

import netforecast as nf
from benchmarks.embeddings_detgp import spread_table
from benchmarks.tasks import argument_parser, load
from netforecast.data.keys import contains, lookup, unpack
from netforecast.data.records import Records
from netforecast.embeddings.temporal_training import random_unseen
from netforecast.pairs.history import History, node_sums
from netforecast.pairs.sparse import adjacency

NETWORKS = {"enron": 5, "eu-core": 5, "fbwall": 5, "college": 5, "dblp-coauthors": 1}
"""The number of test snapshots of each network."""
READING = {
    "enron": {"period": "W"},
    "college": {"period": "W", "cumulative": False},
    "dblp-coauthors": {"period": 1},
}


class HeadAlone(nf.STHN):
    """The link head on the nodes' activity, with every vector set to zero."""

    def inputs(self, past, t):
        return np.zeros((past.series.known_at(t), 1, 1, self.dimensions), np.float32)


MODELS = {"TT-GWNN": nf.TTGWNN(), "ST-HN": nf.STHN(), "TAOA": nf.TAOA()}
ABLATIONS = {
    "no vectors, only activity": HeadAlone(hops=0, window=1),
    "TT-GWNN, no SWRW": nf.TTGWNN(walks=0, second_order=0),
    "TT-GWNN, first-order walks": nf.TTGWNN(second_order=0),
    "TT-GWNN, no wavelets": nf.TTGWNN(scale=0),
    "ST-HN, no THRW": nf.STHN(walks=0),
    "ST-HN, no hops": nf.STHN(hops=0),
    "TAOA, no SHGC": nf.TAOA(hops=0),
    "TAOA, no outlier weights": nf.TAOA(outlier_weights=False),
}


RECURRING = {
    "AUC on pairs linked before": roc_auc_score,
    "average precision on pairs linked before": average_precision_score,
}


def spectral(series, seed, dimensions=32):
    """Return the leading singular vectors of the normalised union graph, scaled by root degree."""
    pairs = History(series).pairs
    graph = adjacency(pairs, np.ones(len(pairs)), series.n_nodes)
    degree = graph.sum(axis=1)
    scale = diags_array((degree + degree.mean()) ** -0.5)
    left, sizes, right = randomized_svd(scale @ graph @ scale, dimensions, random_state=seed)
    assortative = (left * right.T).sum(axis=0) > 0
    return (left * np.sqrt(sizes))[:, assortative] * np.sqrt(degree + degree.mean())[:, None]


def dot(vectors):
    return lambda pairs: np.einsum("pd,pd->p", *(vectors[end] for end in unpack(pairs)))


def baselines(series, seed):
    history, adamic_adar = History(series), nf.AdamicAdar().fit(series)
    counts = history.decayed(0.8)
    return {
        "Adamic-Adar": lambda pairs: adamic_adar.score(pairs, 1),
        "spectral": dot(spectral(series, seed)),
        "recent degrees": dot(node_sums(history.pairs, series.n_nodes, counts)[:, None]),
        "decayed counts": lambda pairs: lookup(pairs, history.pairs, counts),
    }


def scored_pairs(series, t, seed):
    """Return the new links of snapshot t with some pairs never linked, and all earlier pairs."""
    n, seen, edges = series.known_at(t - 1), History(series[:t]).pairs, series.edges_at(t).pairs
    new = edges[(unpack(edges)[1] < n) & ~contains(seen, edges)]
    others = random_unseen(seen, np.arange(n), 20_000, np.random.default_rng(seed))
    return np.r_[new, others[~contains(edges, others)]], seen


@cache
def network(data, name):
    return load(data, name, **READING.get(name, {}))


@lru_cache(maxsize=16)
def fitted(data, name, snapshots, model):
    return model.fit(network(data, name)[:snapshots])


def links(options, models):
    for name in options.networks:
        series, tests = network(options.data, name), NETWORKS[name]
        end = len(series) - tests * options.validation
        times = range(end - tests, end)
        for seed in options.seeds:
            fits = {
                key: fitted(options.data, name, times[0], replace(model, seed=seed))
                for key, model in models.items()
            }
            for t in times:
                scorers = baselines(series[:t], seed)
                for key, fit in fits.items():
                    now = fit if t == times[0] else fit.update(series[:t])
                    if key in MODELS:
                        scorers[key] = now.forecast().probability_by_code
                        scorers[f"{key}, cosine alone"] = dot(now.at().to_numpy())
                    else:
                        # On new links, the head ranks just as the probabilities do.
                        scorers[key] = lambda pairs, head=now.head: head.scores(*unpack(pairs))
                new, seen = scored_pairs(series, t, seed)
                linked = [contains(series.edges_at(t).pairs, pairs) for pairs in (new, seen)]
                for key, score in scorers.items():
                    if linked[0].any():
                        value = roc_auc_score(linked[0], score(new))
                        yield "AUC on new links", key, name, seed, 100 * value
                    if "," not in key and linked[1].any():
                        for measure, metric in RECURRING.items():
                            yield measure, key, name, seed, 100 * metric(linked[1], score(seen))


def classes(options, models):
    for name, column in (("hospital", "status"), ("dblp-coauthors", "label")):
        series = network(options.data, name)
        labels = pd.read_csv(options.data / name / "nodes.csv.gz", index_col="node")[column]
        for seed in options.seeds:
            tables = {
                key: fitted(options.data, name, len(series) - 1, replace(model, seed=seed))
                .update(series)
                .at()
                for key, model in models.items()
            }
            tables["spectral"] = pd.DataFrame(normalize(spectral(series, seed, 128)), series.labels)
            for key, table in tables.items():
                scores = nf.classify_nodes(
                    table,
                    labels,
                    shares=0.5,
                    classifier="logistic",
                    repeats=1 if len(table) > 1000 else 20,
                    seed=seed,
                )
                yield "macro-F1, half labelled", key, name, seed, 100 * scores["macro_f1"].item()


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
    parts = {part.__name__: part for part in (links, classes, outliers)}
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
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
