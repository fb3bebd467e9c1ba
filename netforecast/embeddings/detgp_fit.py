"""A fitted DetGP: its vectors, and their update to another graph with no retraining."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints
from netforecast.core.labels import pair_ends
from netforecast.data.citations.continuation import check_continues
from netforecast.data.citations.history import CitationHistory
from netforecast.data.io.archive import saveable
from netforecast.data.labels import label_index
from netforecast.embeddings import detgp_equations as equations
from netforecast.embeddings.detgp_parameters import DetGPParameters
from netforecast.embeddings.numerics import softmax
from netforecast.embeddings.result import Trained, positions, vector_table
from netforecast.embeddings.similar import SimilarTexts
from netforecast.embeddings.text_graph import (
    Texts,
    WeightedEdges,
    check_graph,
    citation_network,
    nodes_of,
    read_graph,
    read_texts,
)
from netforecast.errors import DataError, OptionError, warn
from netforecast.presentation import Summary
from netforecast.threads import one_blas_thread

_QUERY = object()
"""The label of a text that is no node's."""


@saveable
class DetGPFit(Trained):
    """The vectors of one graph and its texts.

    Attributes
    ----------
    model : the specification.
    history : the citation history, if the graph came from one.
    """

    def __init__(
        self,
        learned: DetGPParameters,
        edges: WeightedEdges,
        texts: Floats,
        history: CitationHistory | None = None,
        documents: Mapping[Hashable, str] | None = None,
        earlier: tuple[SimilarTexts, Ints] | None = None,
    ) -> None:
        self.model, self.training, self.history = learned.model, learned.training, history
        self._learned, self._edges, self._texts = learned, edges, texts
        self._documents = documents or {}  # Only so that an update can skip unchanged ones.
        params = learned.params
        with one_blas_thread():
            k = self.model.similar_texts
            self._similar = SimilarTexts.among(texts, params["points"], k, earlier)
            similar = self._similar.matrix()
            self._step = equations.transition(params, edges.pairs, edges.weights, similar)
            self._degrees = equations.log_degrees(edges.pairs, len(texts))
            self._vectors = self._embed()

    @classmethod
    def of(
        cls,
        learned: DetGPParameters,
        edges: WeightedEdges,
        texts: Texts,
        history: CitationHistory | None,
        before: "DetGPFit | None" = None,
    ) -> "DetGPFit":
        """Embed a graph; the nodes that `texts` leaves out keep the text that they had `before`."""
        vectors = np.zeros((len(edges.labels), learned.model.dimensions), np.float32)
        has_text = np.zeros(len(edges.labels), bool)
        earlier, known = None, before._documents if before else {}
        if before:
            place = before._edges.labels.get_indexer(edges.labels)
            earlier, has_text = (before._similar, place), place >= 0
            vectors[has_text] = before._texts[place[has_text]]
        documents, changed = None, texts
        if isinstance(texts, dict):
            changed = {node: text for node, text in texts.items() if known.get(node) != text}
            documents = texts
        rows = edges.labels.get_indexer(label_index(nodes_of(changed)))
        vectors[rows], has_text[rows] = learned.text_vectors(changed), True
        if not has_text.all():
            bare = edges.labels[~has_text].tolist()
            warn(f"{len(bare):,} nodes, such as {bare[0]!r}, have no text and rely on their edges.")
        return cls(learned, edges, vectors, history, documents, earlier)

    def saved_arguments(self) -> dict[str, Any]:
        return {
            "learned": self._learned,
            "edges": self._edges,
            "texts": self._texts,
            "history": self.history,
        }

    def update(self, graph: Any, text: Any = None) -> "DetGPFit":
        """Embed a changed graph with the same parameters, and return the new fit.

        Parameters
        ----------
        graph : the whole graph as it now is, with any new nodes and edges; one that shares no
            node with this fit is refused. If the fit took a history, the whole history so far.
        text : all the texts, or just the new and changed ones, in which case the nodes that have
            only a text stay too. Unknown words are ignored.
        """
        self._check_continued_by(graph)
        history = None
        if self.history is not None:
            history, (graph, text) = graph, citation_network(graph, text, self.history.n_papers)
        texts = read_texts({} if text is None else text)
        nodes = set(nodes_of(texts))
        if self._edges.text_only and self._relies_on_kept_texts(graph, nodes):
            nodes.update(self._edges.text_only)
        return self.of(self._learned, read_graph(graph, nodes), texts, history, self)

    def nearest(
        self, node: Hashable = None, k: int = 10, time: Any = None, *, text: Any = None
    ) -> pd.DataFrame:
        """Return the k nodes nearest to a node, or to a text, by the cosine of their vectors.

        A text is embedded as a new node without edges would be. Papers come with their titles.

        Parameters
        ----------
        text : a document or, if the fit took ready-made vectors, such a vector.
        """
        if (node is None) == (text is None):
            raise OptionError("Give nearest a node or text=, and not both.")
        if text is None:
            found = super().nearest(node, k, time)
        else:
            found = self._with_query(text).nearest(_QUERY, k, time)
            found["node"] = label_index(found["node"])
        if self.history is not None and "title" in self.history.attributes:
            titles = self.history.attributes["title"].set_axis(self.history.labels)
            found.insert(1, "title", titles.reindex(found["node"]).to_numpy())
        return found

    @cached_property
    def embeddings(self) -> pd.DataFrame:
        """Each node's vector: the text part, then the structural part."""
        return vector_table(self._vectors, self._edges.labels)

    def at(self, time: Any = None) -> pd.DataFrame:
        """Return `embeddings`; there is only one snapshot."""
        if time is not None:
            raise OptionError("DetGP embeds one graph, so it takes no time. See update().")
        return self.embeddings

    @cached_property
    def variances(self) -> pd.Series:
        """Each node's posterior variance, the same in every structural column before scaling."""
        params = self._learned.params
        with one_blas_thread():
            encoded = equations.encode(params, self._texts, self._step)
            variances = equations.posterior_variance(params, encoded, self._step)
        return pd.Series(variances, self._edges.labels.rename("node"), name="variance")

    @property
    def hop_weights(self) -> pd.Series:
        """The share alpha_j that the structural part takes from j steps away."""
        return pd.Series(softmax(self._learned.params["hops"]), name="weight").rename_axis("hops")

    def link_scores(self, pairs: Iterable[tuple[Hashable, Hashable]] | pd.DataFrame) -> Floats:
        """Score pairs by the link head, in the order given: higher where a link is likelier.

        A score estimates the log of a pair's chance of a link over a random pair's.

        Parameters
        ----------
        pairs : (source, target) labels, or a table with such columns.
        """
        ends = [positions(self._edges.labels, nodes) for nodes in pair_ends(pairs)]
        with one_blas_thread():
            head = equations.link_head(self._learned.params, self._vectors, self._degrees)
        return head.scores(np.minimum(*ends), np.maximum(*ends))

    def summary(self) -> Summary:
        """Say what was embedded, how training ended and how far the vectors diffuse."""
        n, width = self._vectors.shape
        learned = self._learned
        source = "columns of ready-made vectors" if learned.ready_made else "words"
        sentences = [
            f"{n:,} nodes and {len(self._edges.pairs):,} edges (loops aside) are embedded in "
            f"{width} dimensions, from {len(learned.vocabulary):,} {source}.",
            self._training_sentence(),
        ]
        if empty := int((~self._texts.any(axis=1)).sum()):
            sentences.append(f"{empty:,} nodes have no text, or no known word in it.")
        return Summary(repr(self.model), sentences, {"Hop weights": self.hop_weights.to_frame()})

    def _with_query(self, text: Any) -> "DetGPFit":
        texts = read_texts({_QUERY: text.to_numpy() if isinstance(text, pd.Series) else text})
        if isinstance(texts, pd.DataFrame) and texts.shape[1] == len(self._learned.vocabulary):
            texts.columns = self._learned.vocabulary
        vector = self._learned.text_vectors(texts)
        if not vector.any():
            raise DataError("The text has no word that the fit knows. Give a longer one.")
        edges = replace(self._edges, labels=label_index([*self._edges.labels, _QUERY]))
        earlier = self._similar, np.r_[np.arange(len(self._texts)), -1]
        return DetGPFit(self._learned, edges, np.vstack([self._texts, vector]), earlier=earlier)

    def _check_continued_by(self, graph: Any) -> None:
        if isinstance(graph, CitationHistory) != (self.history is not None):
            kind = "a NetworkX graph" if self.history is None else "a CitationHistory"
            raise DataError(
                f"This fit took {kind}, so update takes one, not a {type(graph).__name__}."
            )
        if self.history is not None:
            check_continues(graph, self.history, [])
            return
        check_graph(graph)
        if not any(node in graph for node in self._edges.labels):
            raise DataError(
                f"This is another network: it has none of the fitted nodes, such as "
                f"{self._edges.labels[:3].tolist()}. Give update the whole graph so far, or fit "
                "the model afresh."
            )

    def _embed(self) -> Floats:
        # Most of a step stays among similar texts, which are in the cache if they lie together.
        order = np.argsort(self._similar.cells, kind="stable")
        grouped = self._texts[order], self._step[order][:, order], self._degrees[order]
        text, structure = equations.parts(self._learned.params, *grouped)
        vectors = np.empty((len(order), 2, self.model.dimensions), text.dtype)
        vectors[order, 0], vectors[order, 1] = text, structure
        return vectors.reshape(len(order), -1)

    def _relies_on_kept_texts(self, graph: Any, given: set[Hashable]) -> bool:
        """Tell whether an update gives only some of its graph's texts."""
        worded = self._edges.labels[self._texts.any(axis=1)].tolist()
        return any(node in graph and node not in given for node in worded)
