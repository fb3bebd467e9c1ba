"""DetGP beside its published figures and simple baselines, on Cora and HepTh.

Each edge is kept for training with a stated chance. A test edge counts if both of its ends are in
the training graph, and is compared with pairs of one end and a non-neighbour from that graph.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array, eye_array
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import netforecast as nf
from benchmarks.tasks import argument_parser

NETWORKS = ("hepth-text", "cora-text")
EDGE_SHARES = (0.15, 0.35, 0.55, 0.75, 0.95)
NODE_SHARES = (0.1, 0.3, 0.5, 0.7)
NEGATIVES = 20
ABLATIONS = {
    "no similar texts": {"similar_texts": 0},
    "random start": {"start": "random"},
    "neither": {"start": "random", "similar_texts": 0},
    "whole loss": {"loss": "whole"},
    "untrained": {"epochs": 0},
}


@dataclass
class Corpus:
    """Documents numbered from 0, and their distinct edges without loops."""

    name: str
    nodes: pd.DataFrame
    edges: np.ndarray

    @classmethod
    def read(cls, data: Path, name: str) -> "Corpus":
        nodes = pd.read_csv(data / name / "nodes.csv.gz", index_col="node").sort_index()
        edges = np.sort(pd.read_csv(data / name / "edges.csv.gz").to_numpy(), axis=1)
        return cls(name, nodes, np.unique(edges[edges[:, 0] != edges[:, 1]], axis=0))

    @cached_property
    def text(self) -> pd.Series:
        return self.nodes["text"].fillna("")

    @cached_property
    def tfidf(self) -> csr_array:
        return csr_array(TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform(self.text))

    @cached_property
    def lsa(self) -> np.ndarray:
        return normalize(TruncatedSVD(100, random_state=0).fit_transform(self.tfidf)).astype(
            np.float32
        )

    @cached_property
    def similar(self) -> csr_array:
        nearest = csr_array(kneighbors_graph(self.lsa, 10))
        return 0.05 * (nearest + nearest.T)

    @cached_property
    def tfidf_cosine(self):
        return dot(self.tfidf)

    def adjacency(self, edges) -> csr_array:
        half = csr_array((np.ones(len(edges)), edges.T), shape=(len(self.nodes),) * 2)
        return half + half.T

    def diffused(self, graph: csr_array) -> np.ndarray:
        """Sum the LSA vectors over zero to three steps."""
        step = graph + eye_array(graph.shape[0])
        step = diags_array(1 / step.sum(axis=1)) @ step
        total = self.lsa
        for _ in range(3):
            total = self.lsa + step @ total
        return normalize(total + step @ total).astype(np.float32)


def contests(corpus, train, test, rng):
    """Return test edges, in both directions, and for each a pair with the same source."""
    nodes = np.unique(train)
    test = test[np.isin(test, nodes).all(axis=1)]
    linked = np.repeat(np.r_[test, test[:, ::-1]], NEGATIVES, axis=0)
    others = np.c_[linked[:, 0], rng.choice(nodes, len(linked))]
    fair = (corpus.adjacency(corpus.edges)[*others.T] == 0) & (others[:, 0] != others[:, 1])
    return linked[fair], others[fair]


def win_rate(score, linked, others) -> float:
    pairs, which = np.unique(np.r_[linked, others] @ [1 << 32, 1], return_inverse=True)
    wins, losses = np.split(score(np.c_[pairs >> 32, pairs & 0xFFFFFFFF])[which], 2)
    return 100 * ((wins > losses).mean() + (wins == losses).mean() / 2)


def dot(vectors):
    products = vectors @ vectors.T
    products = products.toarray() if isinstance(products, csr_array) else products
    return lambda pairs: products[*pairs.T]


def linear_head(corpus, train, rng):
    """Regress held-out training edges on similarities and degrees, in five folds."""

    def features_from(edges):
        graph = corpus.adjacency(edges)
        degree = np.log1p(graph.sum(axis=1))
        cosines = [
            corpus.tfidf_cosine,
            dot(corpus.lsa),
            dot(corpus.diffused(graph + corpus.similar)),
        ]
        return lambda pairs: np.column_stack([*(c(pairs) for c in cosines), degree[pairs].sum(1)])

    fold, rows, outcomes = rng.integers(5, size=len(train)), [], []
    for k in range(5):
        others = rng.integers(len(corpus.nodes), size=(10 * (fold == k).sum(), 2))
        pairs = np.r_[train[fold == k], others[others[:, 0] != others[:, 1]]]
        rows.append(features_from(train[fold != k])(pairs))
        outcomes.append(np.arange(len(pairs)) < (fold == k).sum())
    head = LogisticRegression(C=100, max_iter=500).fit(np.vstack(rows), np.concatenate(outcomes))
    features = features_from(train)
    return lambda pairs: head.decision_function(features(pairs))


def split_edges(corpus, share, seed):
    rng = np.random.default_rng(seed)
    kept = rng.random(len(corpus.edges)) < share
    train = corpus.edges[kept]
    return train, contests(corpus, train, corpus.edges[~kept], rng), rng


def links(corpus, seed):
    for share in EDGE_SHARES:
        train, test, rng = split_edges(corpus, share, seed)
        scorers = {}
        for encoder in ("dwavg", "wavg"):
            fit = nf.DetGP(encoder=encoder, seed=seed).fit(nx.Graph(train.tolist()), corpus.text)
            scorers[f"DetGP {encoder}, dot product"] = dot(fit.embeddings.to_numpy())
            scorers[f"DetGP {encoder}, link head"] = fit.link_scores
        graph = corpus.adjacency(train)
        scorers["TF-IDF cosine"] = corpus.tfidf_cosine
        scorers["diffused LSA"] = dot(corpus.diffused(graph))
        scorers["diffused LSA, similar texts"] = dot(corpus.diffused(graph + corpus.similar))
        scorers["linear head on those and degrees"] = linear_head(corpus, train, rng)
        for name, score in scorers.items():
            yield name, share, win_rate(score, *test)


def ablations(corpus, seed):
    share = EDGE_SHARES[0]
    train, test, _ = split_edges(corpus, share, seed)
    for name, options in ABLATIONS.items():
        fit = nf.DetGP(seed=seed, **options).fit(nx.Graph(train.tolist()), corpus.text)
        yield f"{name}, dot product", share, win_rate(dot(fit.embeddings.to_numpy()), *test)
        yield f"{name}, link head", share, win_rate(fit.link_scores, *test)


def classes(corpus, seed):
    for encoder in ("dwavg", "wavg") if "label" in corpus.nodes else ():
        fit = nf.DetGP(encoder=encoder, seed=seed).fit(nx.Graph(corpus.edges.tolist()), corpus.text)
        table = nf.classify_nodes(fit, corpus.nodes["label"], repeats=2, seed=seed)
        for share, score in table["macro_f1"].items():
            yield f"DetGP {encoder}", share, 100 * score


def dynamic(corpus, seed):
    """Train on a share of the nodes. The others arrive with half their edges, or with all."""
    for share in NODE_SHARES:
        rng = np.random.default_rng(seed)
        old = rng.random(len(corpus.nodes)) < share
        among_old = old[corpus.edges].all(axis=1)
        fit = nf.DetGP(seed=seed).fit(nx.Graph(corpus.edges[among_old].tolist()), corpus.text[old])
        shown = among_old | (rng.random(len(among_old)) < 0.5)
        test = contests(corpus, corpus.edges[shown], corpus.edges[~shown], rng)
        for name, edges in (("half their edges", corpus.edges[shown].tolist()), ("text only", [])):
            vectors = fit.update(nx.Graph(edges), corpus.text).embeddings.to_numpy()
            yield f"link AUC, {name}", share, win_rate(dot(vectors), *test)
        if "label" in corpus.nodes:
            label = corpus.nodes["label"]
            known, new = old & label.notna(), ~old & label.notna()
            for name, edges in (("all their edges", corpus.edges.tolist()), ("text only", [])):
                vectors = fit.update(nx.Graph(edges), corpus.text).embeddings
                guess = (
                    LinearSVC(dual=False).fit(vectors[known], label[known]).predict(vectors[new])
                )
                yield f"macro-F1, {name}", share, 100 * f1_score(label[new], guess, average="macro")


def spread_table(rows, columns) -> str:
    """Write the mean and standard deviation over seeds of (method, column, value) rows."""
    values = pd.DataFrame(rows, columns=["method", columns, "value"])
    cells = values.groupby(["method", columns], sort=False)["value"].agg(
        lambda x: f"{x.mean():.2f} ± {x.std():.1f}"
    )
    return cells.unstack(sort=False).to_string()


def main() -> None:
    parts = {part.__name__: part for part in (links, classes, dynamic, ablations)}
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=NETWORKS)
    options = parser.parse_args()
    corpora = [Corpus.read(options.data, name) for name in options.networks]
    for part in options.parts:
        for corpus in corpora:
            if rows := [row for seed in options.seeds for row in parts[part](corpus, seed)]:
                print(f"\n{part}, {corpus.name}\n{spread_table(rows, 'share')}", flush=True)


if __name__ == "__main__":
    main()
