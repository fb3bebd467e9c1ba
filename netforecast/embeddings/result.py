"""What every embedding fit offers: labelled vectors and the nodes nearest to one."""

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
    """A vector for each node.

    Attributes
    ----------
    training : by epoch, the mean `loss`, the AUC on `validation` links and which one was `kept`.
    """

    training: pd.DataFrame

    @abstractmethod
    def at(self, time: Any = None) -> pd.DataFrame:
        """Return the vectors of one snapshot, by default the last, indexed by node."""

    def nearest(self, node: Hashable, k: int = 10, time: Any = None) -> pd.DataFrame:
        """Return the k nodes whose vectors have the largest cosine with this node's.

        Examples
        --------
        >>> import netforecast as nf
        >>> fit = nf.STHN(epochs=1).fit(nf.simulate_linear(snapshots=4))
        >>> fit.nearest(0, k=3).columns.tolist()
        ['node', 'similarity']
        """
        check_whole("k", k)
        table = self.at(time)
        (own,) = positions(table.index, [node])
        vectors = unit_rows(table.to_numpy(np.float64))
        similarity = np.einsum("nd,d->n", vectors, vectors[own])
        order = np.argsort(-similarity, kind="stable")
        best = order[order != own][:k]
        return pd.DataFrame({"node": table.index[best], "similarity": similarity[best]})

    def _training_sentence(self) -> str:
        scores, kept = self.training["validation"], self.training["kept"].idxmax()
        return (
            f"Training kept epoch {kept} of {len(scores) - 1}, "
            f"whose AUC on validation links was {scores[kept]:.3f}."
        )


def vector_table(vectors: Floats, labels: pd.Index) -> pd.DataFrame:
    """Label vectors by node, in columns z0, z1, ..."""
    columns = [f"z{i}" for i in range(vectors.shape[1])]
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
