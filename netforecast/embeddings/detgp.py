"""DetGP: Gaussian-process embeddings of a network whose nodes have texts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from netforecast.core.model import Model
from netforecast.embeddings.detgp_fit import DetGPFit, DetGPParameters
from netforecast.embeddings.numerics import check_common_options, require_jax
from netforecast.embeddings.text_graph import check_graph, nodes_of, read_graph, read_texts
from netforecast.embeddings.words import common_words, count_words, rarity, split_words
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
    >>> fit = nf.DetGP(epochs=1).fit(graph, text)
    >>> fit.embeddings.shape
    (5, 256)
    >>> fit.update(graph, {"z": "blue sea"}).nearest("z", k=1)["node"].tolist()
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

    def fit(self, graph: Any, text: Any) -> DetGPFit:
        """Learn word vectors, inducing points and hop weights from a graph and its texts.

        Parameters
        ----------
        graph : an undirected NetworkX graph. An edge attribute "weight" is used.
        text : a mapping or Series from node to document. For ready-made vectors, such as a
            sentence encoder's, a mapping to arrays or a DataFrame indexed by node.
        """
        require_jax()
        from netforecast.embeddings.detgp_training import learn

        texts = read_texts(text)
        check_graph(graph)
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
        if isinstance(texts, pd.DataFrame):
            vocabulary = texts.columns
            counts = csr_array(texts.reindex(edges.labels, fill_value=0).to_numpy())
            salience = np.ones(len(vocabulary), np.float32)
        else:
            documents = split_words([texts.get(node, "") for node in edges.labels])
            vocabulary = common_words(documents)
            counts = count_words(documents, vocabulary)
            salience = rarity(counts)
        if counts.nnz == 0:
            raise DataError("Every text is empty. For a network without texts, use TTGWNN or STHN.")
        params, training = learn(self, edges, counts, salience)
        learned = DetGPParameters(
            self, params, training, vocabulary, isinstance(texts, pd.DataFrame)
        )
        return DetGPFit.of(learned, edges, texts)
