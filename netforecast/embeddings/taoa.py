"""TAOA: attributes folded into the links, and an autoencoder that allows for outliers."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from netforecast.arrays import Floats
from netforecast.data.series import GraphSeries
from netforecast.embeddings import autoencoder
from netforecast.embeddings.attributes import attribute_vectors
from netforecast.embeddings.diffusion import diffuse
from netforecast.embeddings.numerics import Array, Params, by_blocks, unit_rows
from netforecast.embeddings.past import Past
from netforecast.embeddings.positions import normalised
from netforecast.embeddings.taoa_fit import TAOAFit
from netforecast.embeddings.temporal import TemporalModel
from netforecast.embeddings.temporal_training import split_targets
from netforecast.errors import check_choice, check_whole
from netforecast.limits import MAX_HOPS

_WINDOW = 5
_SNAPSHOTS_LEARNED = 3


@dataclass(frozen=True, kw_only=True)
class TAOA(TemporalModel):
    """Embed each snapshot's links and attributes by an autoencoder that allows for outliers.

    Attributes are first spread along the links (SHGC). The autoencoder then minimises
    ``sum_i log(1 / o_i) loss_i``, where o_i is node i's share of the loss, so that outliers count
    for less. Every attribute of the series is used, and none is needed. This is a reconstruction
    from abstracts by Mo, Pang and Liu; see docs/temporal-embeddings.md. Needs the extra `embed`.

    Parameters
    ----------
    hops : how many steps attributes and positions are spread; 0 for none.
    outlier_weights : whether nodes with a large loss count for less in training.
    dimensions : the length of a vector; in a directed series, of each of its two parts.
    decay : what a snapshot keeps of its weight from one period to the next.
    positions : "whitened", or "smoothed", which is quicker but tells communities apart less well.
    epochs : the most epochs of ten steps. Training stops once validation links stop gaining.

    Examples
    --------
    >>> import netforecast as nf
    >>> fit = nf.TAOA(dimensions=32, epochs=1).fit(nf.simulate_linear(snapshots=4))
    >>> fit.outliers_at().columns.tolist()
    ['score', 'reconstruction', 'neighbours', 'change']
    """

    hops: int = 2
    outlier_weights: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole("hops", self.hops, least=0, limit=MAX_HOPS)
        check_choice("outlier_weights", self.outlier_weights, (True, False))

    def fit(self, series: GraphSeries) -> TAOAFit:
        """Learn the autoencoder, and then the link head, from the latest snapshots."""
        return TAOAFit(self, series, *self._learn(series))

    def inputs(self, past: Past, t: int) -> Floats:
        own = np.hstack([self.positions_at(past, t), self._attributes(past, t)])
        mean = own if self.hops == 0 else _spread(own, past.lags(t, _WINDOW), self.hops, self.decay)
        positions = mean[:, : self.dimensions]
        by_blocks(unit_rows, positions, positions)
        return mean

    def start(self, past: Past, rng: np.random.Generator) -> Params:
        times = split_targets(past)[0][:_SNAPSHOTS_LEARNED]
        snapshots = [self.snapshot(past, t) for t in times]
        return autoencoder.learn(snapshots, self.outlier_weights, self.epochs, rng)

    @staticmethod
    def encode(params: Params, inputs: Array) -> Array:
        return autoencoder.encode(params, inputs)

    def snapshot(self, past: Past, t: int) -> autoencoder.Snapshot:
        """Gather what the autoencoder's loss needs of snapshot t."""
        inputs = self.inputs(past, t)
        before = self.inputs(past, t - 1) if past.series.known_at(t - 1) else inputs[:0]
        graph = past.graph(t) if past.series.cumulative else past.graph(t, oldest=0)
        return autoencoder.Snapshot(inputs, before, self._attributes(past, t), graph)

    def _attributes(self, past: Past, t: int) -> Floats:
        series = past.series
        table = series.attributes_at(t).iloc[: series.known_at(t)]
        return attribute_vectors(table, self.seed).repeat(past.roles, axis=0)


def _spread(values: Floats, lags: list[csr_array], hops: int, decay: float) -> Floats:
    """Average A^j values over the powers j from 1 to `hops`, and over the lags with damping."""
    total, weights = np.zeros_like(values), decay ** np.arange(len(lags))
    term = np.empty_like(values)
    for weight, graph in zip(weights / weights.sum(), map(normalised, lags), strict=True):
        total += diffuse(graph, [0] + [weight / hops] * hops, values, out=term)
    return total
