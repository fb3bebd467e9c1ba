"""What TT-GWNN, ST-HN and TAOA share: their options, and the way that they are fitted."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from netforecast.arrays import Floats
from netforecast.core.model import Model
from netforecast.data.series import GraphSeries
from netforecast.embeddings.numerics import (
    Array,
    Params,
    check_common_options,
    require_jax,
)
from netforecast.embeddings.past import LONG_RUN_DECAY, Past
from netforecast.embeddings.positions import smoothed, whitened
from netforecast.embeddings.temporal_fit import TemporalFit
from netforecast.embeddings.temporal_training import learn_links
from netforecast.errors import check_choice, check_share
from netforecast.threads import one_blas_thread

HIDDEN = 64


@dataclass(frozen=True, kw_only=True)
class TemporalModel(Model):
    """A model that gives each node a vector in each snapshot, from that snapshot's past.

    Whatever touches the graph has no parameters and is done once, in `inputs`. What is learned,
    in `encode`, works on one node at a time. So a step of training costs the same on any network.
    """

    dimensions: int = 128
    decay: float = 0.8
    positions: str = "whitened"
    epochs: int = 30
    seed: int = 0

    rates: ClassVar[dict[str, float]] = {}
    """The learning rates of those parameters that links train."""

    def __post_init__(self) -> None:
        check_common_options(self.dimensions, self.epochs, self.seed)
        check_share("decay", self.decay)
        check_choice("positions", self.positions, ("whitened", "smoothed"))

    @classmethod
    def from_saved(cls, **options: Any) -> Self:
        """Read a file. Those of format 1 name no positions, and were trained on smoothed ones."""
        options.setdefault("positions", "smoothed")
        return cls(**options)

    def fit(self, series: GraphSeries) -> TemporalFit:
        """Learn from the latest snapshots, holding the very last back for validation."""
        return TemporalFit(self, series, *self._learn(series))

    def positions_at(self, past: Past, t: int) -> Floats:
        """Return R, each row's unit vector in the long-run graph."""
        start = past.signatures(t, self.dimensions, self.seed)
        if self.positions == "smoothed":
            return smoothed(past.graph(t, decay=LONG_RUN_DECAY), start)
        return whitened(past.long_run(t), start)

    @abstractmethod
    def inputs(self, past: Past, t: int) -> Floats:
        """Return the features of each row known at t, along the first axis."""

    @abstractmethod
    def start(self, past: Past, rng: np.random.Generator) -> Params:
        """Return the parameters of `encode` with which the training on links begins."""

    @staticmethod
    @abstractmethod
    def encode(params: Params, inputs: Array) -> Array:
        """Turn nodes' features into their unit vectors."""

    def _learn(self, series: GraphSeries) -> tuple[Params, pd.DataFrame]:
        require_jax()
        self.check_series(series, least=3)
        with one_blas_thread():
            return learn_links(self, Past(series, self.decay))
