"""The speed of the embedding models: updates, walks, growth with the edges, and memory."""

import itertools
import random
import tracemalloc
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.embeddings_detgp import NETWORKS, Corpus
from benchmarks.tasks import argument_parser, load
from benchmarks.timing import median_seconds, peak_gigabytes, seconds
from netforecast.embeddings.past import Past
from netforecast.embeddings.ttgwnn import merge_orders
from netforecast.embeddings.walks import Walker

TEMPORAL = nf.TTGWNN, nf.STHN, nf.TAOA
WALKS = 40


def updates(data):
    """Add a hundredth of the nodes, with their edges and texts, to a fit of the others."""
    for name in NETWORKS:
        corpus = Corpus.read(data, name)
        graph, text = nx.Graph(corpus.edges.tolist()), corpus.text.to_dict()
        old = {node: document for node, document in text.items() if node % 100}
        fit = nf.DetGP().fit(graph.subgraph(old), old)
        nf.DetGP(epochs=1).fit(graph, text)  # So that the retraining compiles nothing.
        retraining = seconds(partial(nf.DetGP().fit, graph, text))
        update = median_seconds(partial(fit.update, graph, text))
        print(
            f"{name}: update {1000 * update:.1f} ms, retraining {retraining:.2f} s, "
            f"{retraining / update:.0f} times"
        )


def walk_here(legs):
    rng, nodes = np.random.default_rng(0), np.repeat(np.arange(legs[0][0].shape[0]), WALKS)
    for graph, steps in legs:
        nodes = Walker(graph).walk(nodes, steps, rng)[-1]


def walk_networkx(legs):
    """Take the same walks, with each node's cumulative weights worked out once."""
    choices = random.Random(0).choices
    nodes = [node for node in legs[0][0] for _ in range(WALKS)]
    for graph, steps in legs:
        table = {
            node: (list(near), list(itertools.accumulate(e["weight"] for e in near.values())))
            for node, near in graph.adjacency()
        }
        for i, node in enumerate(nodes):
            path = [node]
            for _ in range(steps):
                near, cumulative = table[path[-1]]
                path.append(choices(near, cum_weights=cumulative)[0] if near else path[-1])
            nodes[i] = path[-1]


def walks(data):
    for name in ("eu-core", "fbwall"):
        series = load(data, name)
        past, t = Past(series, 0.8), len(series) - 1
        kinds = {
            "SWRW": [(merge_orders(past.graph(t), 0.5), 5)],
            "THRW": list(zip(past.lags(t, 5), (5, 4, 3, 3, 2), strict=True)),
        }
        for kind, legs in kinds.items():
            graphs = [(nx.from_scipy_sparse_array(graph), steps) for graph, steps in legs]
            ours = median_seconds(partial(walk_here, legs))
            theirs = median_seconds(partial(walk_networkx, graphs), 3)
            print(
                f"{kind} on {name}: {1000 * ours:.1f} ms, on NetworkX {1000 * theirs:.0f} ms, "
                f"{theirs / ours:.0f} times"
            )


def forecast(model, series):
    return model.fit(series).forecast().links


def memory(data):
    series = load(data, "dblp-coauthors", period=1)
    for model in TEMPORAL:
        took = seconds(partial(forecast, model(), series))
        print(
            f"{model.__name__} on {series.n_nodes:,} nodes: {took:.1f} s; "
            f"the process has held at most {peak_gigabytes():.2f} GB"
        )


def with_hubs(n, rng):
    """Draw 8 n events over 8 periods, and a text of 20 words a node; both have heavy tails."""
    events = pd.DataFrame(
        {
            "source": (n * rng.random(8 * n) ** 3).astype(int),
            "target": rng.integers(n, size=8 * n),
            "time": rng.integers(8, size=8 * n),
        }
    )
    words = (5000 * rng.random((n, 20)) ** 3).astype(int)
    return events, {node: " ".join(map(str, row)) for node, row in enumerate(words)}


def growth(data):
    """Compare 2,000 nodes with 20,000, at three epochs. Memory is what NumPy allocates."""
    rows = []
    for n in (2_000, 20_000):
        events, text = with_hubs(n, np.random.default_rng(0))
        series = nf.GraphSeries.from_events(events, period=1)
        calls = {model.__name__: partial(forecast, model(epochs=3), series) for model in TEMPORAL}
        calls["DetGP"] = partial(nf.DetGP(epochs=3).fit, nx.from_pandas_edgelist(events), text)
        for name, call in calls.items():
            if n == 2_000:
                call()  # Imports and compiles, which tracing would slow and count.
            tracemalloc.start()
            call()
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            rows.append((name, n, seconds(call), peak))
    table = pd.DataFrame(rows, columns=["model", "nodes", "seconds", "MB"])
    table = table.pivot(index="model", columns="nodes")
    for measure in ("seconds", "MB"):
        table[measure, "ratio"] = table[measure, 20_000] / table[measure, 2_000]
    print(table[["seconds", "MB"]].round(1))


def main() -> None:
    parts = {part.__name__: part for part in (memory, updates, walks, growth)}
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.data)


if __name__ == "__main__":
    main()
