"""What every embedding fit offers: labelled vectors, the nodes nearest to one, and clusters."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints
from netforecast.data.io.archive import Saveable
from netforecast.data.labels import label_index
from netforecast.embeddings.numerics import unit_rows
from netforecast.errors import DataError, check_whole
from netforecast.presentation import Presentable


class Embedding(Presentable, Saveable, ABC):
    """A vector for each node."""

    model: Any

    @abstractmethod
    def at(self, time: Any = None) -> pd.DataFrame:
        """Return the vectors of one snapshot, by default the last, indexed by node."""

    def nearest(self, node: Hashable, k: int = 10, time: Any = None) -> pd.DataFrame:
        """Return the k nodes whose vectors have the largest cosine with this node's.

        Examples
        --------
        >>> import netforecast as nf
        >>> fit = nf.Spectral().fit(nf.simulate_linear(snapshots=4))
        >>> fit.nearest(0, k=3).columns.tolist()
        ['node', 'similarity']
        """
        check_whole("k", k)
        table = self.at(time)
        (own,) = positions(table.index, [node])
        vectors = unit_rows(table.to_numpy(np.float64))
        if not vectors[own].any():
            raise DataError(f"The node {node!r} has nothing to place it, so none is near it.")
        similarity = np.einsum("nd,d->n", vectors, vectors[own])
        order = np.argsort(-similarity, kind="stable")
        best = order[order != own][:k]
        return pd.DataFrame({"node": table.index[best], "similarity": similarity[best]})

    def clusters(self, n_clusters: int | None = None, time: Any = None) -> pd.Series:
        """Group the nodes by k-means on their unit vectors. Cluster 0 is the largest.

        A node whose vector is all zeros, as under `Spectral` if it has had no edge, gets -1.

        Parameters
        ----------
        n_clusters : by default the number from 2 to 20 with the widest mean silhouette.
        time : the snapshot; by default the last. Each snapshot's clusters are numbered afresh.

        Examples
        --------
        >>> import networkx as nx
        >>> import netforecast as nf
        >>> series = nf.GraphSeries.from_graphs([nx.barbell_graph(3, 0), nx.Graph([(5, 6)])])
        >>> nf.Spectral().fit(series).clusters(2, time=0).value_counts().tolist()
        [3, 3]
        """
        from netforecast.embeddings.clustering import cluster

        table = self.at(time)
        vectors = table.to_numpy()
        placed, found = vectors.any(axis=1), np.full(len(table), -1)
        if not placed.any():
            raise DataError("No node is present and placed in that snapshot. Give another time.")
        if n_clusters is not None:
            check_whole("n_clusters", n_clusters, limit=int(placed.sum()))
        found[placed] = cluster(vectors[placed], n_clusters, self.model.seed)
        return pd.Series(found, table.index, name="cluster")


class Trained(Embedding):
    """An embedding whose parameters were learned.

    Attributes
    ----------
    training : by epoch, the mean `loss`, the AUC on `validation` links and which one was `kept`.
    """

    training: pd.DataFrame

    def _training_sentence(self) -> str:
        scores, kept = self.training["validation"], self.training["kept"].idxmax()
        return (
            f"Training kept epoch {kept} of {len(scores) - 1}, "
            f"whose AUC on validation links was {scores[kept]:.3f}."
        )


def vector_table(
    vectors: Floats, labels: pd.Index, parts: tuple[str, ...] = ("z",)
) -> pd.DataFrame:
    """Label vectors by node, in columns z0, z1, ... or in those of several equal parts."""
    columns = [f"{part}{i}" for part in parts for i in range(vectors.shape[1] // len(parts))]
    return pd.DataFrame(vectors, labels.rename("node"), columns, copy=True)


def positions(labels: pd.Index, nodes: Iterable[Hashable]) -> Ints:
    """Find nodes among labels, and refuse one that has no vector."""
    wanted = label_index(nodes)
    found = labels.get_indexer(wanted)
    if (found < 0).any():
        raise DataError(
            f"The node {wanted[found < 0].tolist()[0]!r} has no vector. Those that have one are "
            f"labelled like {', '.join(map(repr, labels[:3].tolist()))}."
        )
    return found
