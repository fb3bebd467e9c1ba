"""TT-GWNN: second-order walks on the damped past, and a graph wavelet network."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.polynomial.chebyshev import cheb2poly
from scipy.sparse import csr_array, eye_array
from scipy.special import iv

from netforecast.arrays import Floats
from netforecast.embeddings.diffusion import diffuse
from netforecast.embeddings.numerics import Array, Params, by_blocks, dense_layer, relu, unit_rows
from netforecast.embeddings.past import Past
from netforecast.embeddings.positions import normalised
from netforecast.embeddings.temporal import HIDDEN, TemporalModel
from netforecast.embeddings.walks import mean_visited
from netforecast.errors import check_between, check_whole
from netforecast.limits import MAX_WALKS
from netforecast.pairs.sparse import pruned_product, scale_columns, strongest

_STEPS = 5
_SECOND_NEIGHBOURS = 20
_BAND_DEGREES = (1, 8, 64)
_COLUMNS = 32  # Filtered at a time, so that more nodes stay in the processor's cache.


@dataclass(frozen=True, kw_only=True)
class TTGWNN(TemporalModel):
    """Embed each snapshot by walks on its damped past (SWRW) and a graph wavelet layer.

    With M the damped sum of the snapshots, walks follow W = M + eta offdiag(M D^-1 M). The nodes
    that they visit give features H, which pass through ``psi diag(f) psi^-1 H`` with
    psi = exp(-scale L). This is a reconstruction from the abstract of Xian Mo's dissertation; see
    docs/temporal-embeddings.md. Needs the extra `embed`.

    Parameters
    ----------
    walks : the number of five-step walks from each node; 0 for none.
    second_order : eta, the weight of paths of two steps.
    scale : the reach of the wavelets; 0 turns them off.
    dimensions : the length of a vector; in a directed series, of each of its two parts.
    decay : what a snapshot keeps of its weight from one period to the next.
    positions : "whitened", or "smoothed", which is quicker but tells communities apart less well.
    epochs : the most epochs of ten steps. Training stops once validation links stop gaining.

    Examples
    --------
    >>> import netforecast as nf
    >>> fit = nf.TTGWNN(dimensions=32, epochs=1).fit(nf.simulate_linear(snapshots=4))
    >>> fit.at().shape
    (45, 32)
    >>> fit.forecast(h=1).links.columns.tolist()
    ['source', 'target', 'probability', 'new', 'first']
    """

    walks: int = 40
    second_order: float = 0.5
    scale: float = 1.0

    rates: ClassVar = {"filter": 0.03, "layer": 0.003, "output": 0.001}

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole("walks", self.walks, least=0, limit=MAX_WALKS)
        check_between("second_order", self.second_order, 0, 100)
        check_between("scale", self.scale, 0, 2)

    def inputs(self, past: Past, t: int) -> Floats:
        damped = past.graph(t)
        merged = merge_orders(damped, self.second_order)
        features = self.positions_at(past, t)
        if self.walks:
            features = mean_visited([(merged, _STEPS)], features, self.walks, self.seed)[0]
        features, graph = by_blocks(unit_rows, features, features), normalised(merged)
        bands = degree_bands(np.diff(damped.indptr))
        result = np.empty((len(features), len(bands) + 1, self.dimensions), np.float32)
        for start in range(0, self.dimensions, _COLUMNS):
            columns = slice(start, start + _COLUMNS)
            block = np.ascontiguousarray(features[:, columns])
            transformed = heat(graph, block, -self.scale)
            # The layer is linear in the filter, so each band can pass through the wavelets now.
            for row, values in enumerate([*(band[:, None] * transformed for band in bands), block]):
                result[:, row, columns] = heat(graph, values, self.scale)
        return result

    def start(self, past: Past, rng: np.random.Generator) -> Params:
        return {
            "filter": np.r_[np.ones(len(_BAND_DEGREES)), 0],
            "layer": dense_layer(rng, self.dimensions, HIDDEN),
            "output": np.zeros((HIDDEN, self.dimensions)),
        }

    @staticmethod
    def encode(params: Params, inputs: Array) -> Array:
        filtered = unit_rows(sum(f * inputs[:, band] for band, f in enumerate(params["filter"])))
        return unit_rows(filtered + relu(filtered @ params["layer"]) @ params["output"])


def merge_orders(graph: csr_array, second_order: float) -> csr_array:
    """Return A + eta offdiag(A D^-1 A), keeping each row's largest second-order weights."""
    if second_order == 0:
        return graph
    n, degrees = graph.shape[0], graph.sum(axis=1)
    first_step = scale_columns(graph, 1 / np.where(degrees > 0, degrees, 1))
    second_step = strongest(graph, _SECOND_NEIGHBOURS + 1)
    paths = pruned_product(first_step, second_step, _SECOND_NEIGHBOURS, eye_array(n, format="csr"))
    return csr_array(graph + second_order * paths.maximum(paths.T))


def heat(graph: csr_array, values: Floats, scale: float) -> Floats:
    """Return exp(-scale L) @ values, for L = I - graph, by Chebyshev polynomials T_m.

    With Bessel functions I_m, that is exp(-scale) [I_0(scale) + 2 sum I_m(scale) T_m(graph)].
    """
    orders = np.arange(12)
    weights = np.exp(-scale) * np.where(orders, 2, 1) * iv(orders, scale)
    return diffuse(graph, cheb2poly(weights[np.abs(weights) > 1e-5]), values)


def degree_bands(degrees: Floats) -> Floats:
    """Share each node among the bands of low, middle and high degree."""
    place, knots = np.log1p(degrees), np.log1p(_BAND_DEGREES)
    return np.array([np.interp(place, knots, peak) for peak in np.eye(len(knots))], np.float32)
