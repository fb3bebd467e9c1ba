"""The speed of the embedding models: a large network, DetGP's updates, and the walks."""

import itertools
import random
from functools import partial

import networkx as nx
import numpy as np

import netforecast as nf
from benchmarks.embeddings_detgp import NETWORKS, Corpus
from benchmarks.markdown import print_table
from benchmarks.tasks import argument_parser, load
from benchmarks.timing import median_seconds, peak_gigabytes, seconds
from netforecast.embeddings.past import Past
from netforecast.embeddings.ttgwnn import merge_orders
from netforecast.embeddings.walks import Walker

TEMPORAL = {
    "Spectral": nf.Spectral(),
    "TT-GWNN": nf.TTGWNN(),
    "ST-HN": nf.STHN(),
    "TAOA": nf.TAOA(),
}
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
        yield (
            f"`{name}`",
            f"{1000 * update:.0f} ms",
            f"{retraining:.1f} s",
            f"{retraining / update:.0f}",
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
            times = f"{1000 * ours:.1f} ms", f"{1000 * theirs:.0f} ms"
            yield f"{kind}, `{name}`", *times, f"{theirs / ours:.0f}"


def forecast(model, series):
    return model.fit(series).forecast().links


def large(data):
    """Fit and forecast at the defaults. It runs first, as the peak is that of the process."""
    series = load(data, "dblp-coauthors", period=1)
    for name, model in TEMPORAL.items():
        yield name, f"{seconds(partial(forecast, model, series)):.1f}", f"{peak_gigabytes():.2f}"


TABLES = {
    large: ["Model", "Seconds", "Peak GB so far"],
    updates: ["DetGP", "`update`", "Retraining", "Ratio"],
    walks: ["Walk", "Here", "On NetworkX", "Ratio"],
}


def main() -> None:
    parts = {part.__name__: part for part in TABLES}
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    for part in map(parts.get, options.parts):
        print_table(TABLES[part], part(options.data))


if __name__ == "__main__":
    main()
