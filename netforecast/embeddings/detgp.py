"""DetGP: Gaussian-process embeddings of a network whose nodes have texts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer

from netforecast.arrays import Floats
from netforecast.core.model import Model
from netforecast.data.citations.history import CitationHistory
from netforecast.embeddings.detgp_fit import DetGPFit
from netforecast.embeddings.detgp_parameters import DetGPParameters
from netforecast.embeddings.numerics import check_common_options, require_jax
from netforecast.embeddings.text_graph import (
    Texts,
    check_graph,
    citation_network,
    nodes_of,
    read_graph,
    read_texts,
)
from netforecast.embeddings.tfidf import count_common_words, split_words
from netforecast.errors import DataError, check_choice, check_whole
from netforecast.limits import MAX_INDUCING_POINTS, MAX_SIMILAR_TEXTS


@dataclass(frozen=True, kw_only=True)
class DetGP(Model):
    """Embed nodes by their texts and edges, so that changes to either need no retraining.

    A node's vector is [x, s]. x encodes its text, and s is the posterior mean of a sparse Gaussian
    process over such encodings, diffused along the edges (Cheng et al. 2020)::

        S = sum_j alpha_j P^j  K_XZ (K_ZZ + sigma I)^-1 U

    No parameter belongs to a node. docs/detgp.md has the details. Needs the extra `embed`.

    Parameters
    ----------
    encoder : "wavg", the mean word vector, or "dwavg", which adds the neighbours' means.
    dimensions : the length of each of the two parts.
    inducing_points : the number of rows in Z and U.
    similar_texts : each node is also joined, weakly, to so many nodes with the nearest texts.
    start : the first word vectors: "lsa" (latent semantic analysis) or "random".
    loss : whether the two "parts" each predict links, or the "whole" vector does.
    epochs : the most epochs of ten steps. Training stops once validation links stop gaining.

    Examples
    --------
    >>> import networkx as nx
    >>> import netforecast as nf
    >>> graph = nx.Graph([("a", "b"), ("b", "c"), ("x", "y")])
    >>> text = {"a": "red fox", "b": "red hen", "c": "old hen", "x": "blue sea", "y": "deep sea"}
    >>> fit = nf.DetGP(dimensions=32, inducing_points=32, epochs=1).fit(graph, text)
    >>> fit.embeddings.shape
    (5, 64)
    >>> fit.nearest(text="blue", k=1)["node"].tolist()
    ['x']
    """

    encoder: str = "dwavg"
    dimensions: int = 128
    inducing_points: int = 128
    similar_texts: int = 10
    start: str = "lsa"
    loss: str = "parts"
    epochs: int = 30
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("encoder", self.encoder, ("dwavg", "wavg"))
        check_choice("start", self.start, ("lsa", "random"))
        check_choice("loss", self.loss, ("parts", "whole"))
        check_whole("inducing_points", self.inducing_points, limit=MAX_INDUCING_POINTS)
        check_whole("similar_texts", self.similar_texts, least=0, limit=MAX_SIMILAR_TEXTS)
        check_common_options(self.dimensions, self.epochs, self.seed)

    def fit(self, graph: Any, text: Any = None) -> DetGPFit:
        """Learn word vectors, inducing points and hop weights from a graph and its texts.

        Parameters
        ----------
        graph : an undirected NetworkX graph. An edge attribute "weight" is used. Or a
            `CitationHistory`, whose citations are the edges and whose papers have the texts.
        text : a mapping or Series from node to document. For ready-made vectors, such as a
            sentence encoder's, a mapping to arrays or a DataFrame indexed by node.
        """
        require_jax()
        from netforecast.embeddings.detgp_training import learn

        history = graph if isinstance(graph, CitationHistory) else None
        if history is not None:
            graph, text = citation_network(history, text)
        check_graph(graph)
        texts = read_texts(text)
        nodes = nodes_of(texts)
        edges = read_graph(graph, nodes)
        if len(edges.pairs) < 2:
            raise DataError(
                f"DetGP needs an edge to learn from and one to validate on; got {len(edges.pairs)}."
            )
        if not any(node in graph for node in nodes):
            raise DataError(
                f"No node of the graph, such as {list(graph)[:3]}, has a text: those are given "
                f"for {nodes[:3]}. Index the texts by the graph's labels."
            )
        vocabulary, counts, salience = _counted(texts, edges.labels)
        params, training = learn(self, edges, counts, salience)
        learned = DetGPParameters(
            self, params, training, vocabulary, isinstance(texts, pd.DataFrame)
        )
        return DetGPFit.of(learned, edges, texts, history)


def _counted(texts: Texts, labels: pd.Index) -> tuple[pd.Index, csr_array, Floats]:
    """Return the vocabulary, each node's counts of it, and each word's first salience."""
    if isinstance(texts, pd.DataFrame):
        if texts.any(axis=None):
            vectors = csr_array(texts.reindex(labels, fill_value=0).to_numpy())
            return texts.columns, vectors, np.ones(texts.shape[1], np.float32)
    elif any(map(split_words, texts.values())):
        vocabulary, counts = count_common_words(texts.get(node, "") for node in labels)
        return vocabulary, counts, TfidfTransformer().fit(counts).idf_
    raise DataError("Every text is empty. For a network without texts, use Spectral or TTGWNN.")
