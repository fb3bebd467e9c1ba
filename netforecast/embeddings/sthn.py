"""ST-HN: walks back through time, and a convolution over hops and snapshots."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from netforecast.arrays import Floats
from netforecast.embeddings.diffusion import diffuse
from netforecast.embeddings.numerics import Array, Params, dense_layer, relu, softmax, unit_rows
from netforecast.embeddings.past import OLDEST, Past
from netforecast.embeddings.positions import normalised
from netforecast.embeddings.temporal import HIDDEN, TemporalModel
from netforecast.embeddings.walks import mean_visited
from netforecast.errors import check_whole
from netforecast.limits import MAX_HOPS, MAX_WALKS

_FIRST_STEPS = 5


@dataclass(frozen=True, kw_only=True)
class STHN(TemporalModel):
    """Embed each snapshot by walks back in time (THRW) and a convolution over hops and lags.

    A walk takes fewer steps in each earlier snapshot, and the nodes that it visits at lag k give
    features F_k. Hop j contributes ``sum_k omega_k A_(t-k)^j F_k`` with learned weights omega.
    This is a reconstruction from abstracts by Mo, Pang and Liu; see docs/temporal-embeddings.md.
    Needs the extra `embed`.

    Parameters
    ----------
    walks : the number of walks from each node; 0 for none.
    hops : the highest power of the adjacency matrix.
    window : the number of lags. The last holds all earlier snapshots, damped.
    dimensions : the length of a vector; in a directed series, of each of its two parts.
    decay : what a snapshot keeps of its weight from one period to the next.
    positions : "whitened", or "smoothed", which is quicker but tells communities apart less well.
    epochs : the most epochs of ten steps. Training stops once validation links stop gaining.

    Examples
    --------
    >>> import netforecast as nf
    >>> fit = nf.STHN(dimensions=32, epochs=1).fit(nf.simulate_linear(snapshots=4))
    >>> fit.embeddings.index.names
    FrozenList(['time', 'node'])
    """

    walks: int = 40
    hops: int = 2
    window: int = 5

    rates: ClassVar = {"lags": 0.05, "hops": 0.05, "layers": 0.003, "outputs": 0.001}

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole("walks", self.walks, least=0, limit=MAX_WALKS)
        check_whole("hops", self.hops, least=0, limit=MAX_HOPS)
        check_whole("window", self.window, limit=OLDEST)

    def inputs(self, past: Past, t: int) -> Floats:
        graphs = past.lags(t, self.window)
        positions = self.positions_at(past, t)
        result = np.empty((self.hops + 1, self.window, *positions.shape), np.float32)
        if self.walks:
            steps = [max(round(_FIRST_STEPS * self.decay**lag), 1) for lag in range(self.window)]
            legs = list(zip(graphs, steps, strict=True))
            mean_visited(legs, positions, self.walks, self.seed, out=result[0])
        else:
            result[0] = positions
        for lag, graph in enumerate(map(normalised, graphs)):
            for hop in range(self.hops):
                diffuse(graph, [0, 1], result[hop, lag], out=result[hop + 1, lag])
        return np.moveaxis(result, 2, 0)

    def start(self, past: Past, rng: np.random.Generator) -> Params:
        lags = self.decay ** np.arange(self.window)
        lags[-1] /= 1 - self.decay  # It stands for all the earlier lags too.
        return {
            "lags": np.log(lags),
            "hops": np.zeros(self.hops + 1),
            "layers": dense_layer(rng, self.hops + 1, self.dimensions, HIDDEN),
            "outputs": np.zeros((self.hops + 1, HIDDEN, self.dimensions)),
        }

    @staticmethod
    def encode(params: Params, inputs: Array) -> Array:
        over_time: Array = sum(
            w * inputs[:, :, lag] for lag, w in enumerate(softmax(params["lags"]))
        )
        total = 0
        for hop, weight in enumerate(softmax(params["hops"])):
            mixed = unit_rows(over_time[:, hop])
            total += weight * (mixed + relu(mixed @ params["layers"][hop]) @ params["outputs"][hop])
        return unit_rows(total)
