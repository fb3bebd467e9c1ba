"""The spectral embedding: the baseline that a trained embedding has to beat."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import polar
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import eigsh

from netforecast.arrays import Floats
from netforecast.core.model import Model
from netforecast.data.series import GraphSeries
from netforecast.embeddings.numerics import check_common_options, unit_rows
from netforecast.embeddings.past import LONG_RUN_DECAY
from netforecast.embeddings.series_embedding import SeriesEmbedding
from netforecast.errors import check_share

_REGULARISATION = 0.25
_DENSE_ROWS = 6
"""With up to so many rows for each eigenvector wanted, it is quicker to find them all."""


@dataclass(frozen=True, kw_only=True)
class Spectral(Model):
    """Embed each snapshot by the leading eigenvectors of its past's regularised graph.

    With W the roots of the damped sums of the snapshots, D its row sums and tau a quarter of their
    mean, the vectors are the rows of U Lambda at unit length, where (Qin and Rohe 2013)::

        (D + tau I)^-1/2 W (D + tau I)^-1/2 = U Lambda U'

    Only positive eigenvalues count. Nothing is trained, and no extra is needed. The fit answers
    the same questions as those of `TTGWNN` and `STHN`.

    Parameters
    ----------
    dimensions : the length of a vector; in a directed series, of each of its two parts.
    decay : what a snapshot keeps of its weight from one period to the next.
    seed : for the axes, which are turned to be alike in all snapshots, and for `clusters`.

    Examples
    --------
    >>> import networkx as nx
    >>> import netforecast as nf
    >>> series = nf.GraphSeries.from_graphs([nx.barbell_graph(4, 0)])
    >>> nf.Spectral().fit(series).clusters().nunique()
    2
    """

    dimensions: int = 128
    decay: float = LONG_RUN_DECAY
    seed: int = 0

    def __post_init__(self) -> None:
        check_common_options(self.dimensions, 0, self.seed)
        check_share("decay", self.decay)

    def fit(self, series: GraphSeries) -> "SpectralFit":
        """Check the series. A snapshot is embedded when it is asked for."""
        self.check_series(series, least=1)
        return SpectralFit(self, series)


class SpectralFit(SeriesEmbedding):
    """The spectral vectors of a series. A node that has had no edge has a vector of zeros."""

    model: Spectral

    def _encode(self, t: int) -> Floats:
        model, graph = self.model, self._past.long_run(t, self.model.decay)
        vectors = np.zeros((graph.shape[0], model.dimensions), np.float32)
        linked = np.flatnonzero(graph.sum(axis=1))
        if len(linked):
            axes = self._past.signatures(t, model.dimensions, model.seed)[linked]
            leading = _scaled_eigenvectors(graph[linked][:, linked], model.dimensions)
            # Eigenvectors flip and swap between snapshots. This rotation changes no cosine.
            vectors[linked] = unit_rows(leading @ polar(leading.T @ axes)[0])
        return vectors


def _scaled_eigenvectors(graph: csr_array, count: int) -> Floats:
    degrees = graph.sum(axis=1)
    scale = diags_array((degrees + _REGULARISATION * degrees.mean()) ** -0.5)
    matrix = csr_array(scale @ graph @ scale, dtype=np.float32)
    if len(degrees) <= _DENSE_ROWS * count:
        values, vectors = np.linalg.eigh(matrix.toarray())
    else:
        start = np.random.default_rng(0).random(len(degrees), np.float32)
        # The shift lets eigenvalues near 0 converge. Its jitter parts equal ones, as in a star,
        # on which ARPACK would restart from an unseeded vector.
        shifted = matrix + diags_array(1 - np.float32(1e-4) * start)
        values, vectors = eigsh(shifted, count, which="LA", v0=start, tol=4e-3)
        values -= 1
    return vectors[:, -count:] * values[-count:].clip(0)
