"""A fitted TT-GWNN, ST-HN or TAOA: the embedding of a series by trained parameters."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats
from netforecast.data.io.archive import saveable
from netforecast.data.series import GraphSeries
from netforecast.embeddings.head import Head
from netforecast.embeddings.numerics import Params, by_blocks
from netforecast.embeddings.result import Trained
from netforecast.embeddings.series_embedding import SeriesEmbedding
from netforecast.presentation import Summary

if TYPE_CHECKING:
    from netforecast.embeddings.temporal import TemporalModel


@saveable
class TemporalFit(SeriesEmbedding, Trained):
    """The vectors of a series' nodes in each snapshot, which also forecast its links."""

    model: "TemporalModel"

    def __init__(
        self, model: "TemporalModel", series: GraphSeries, params: Params, training: pd.DataFrame
    ) -> None:
        super().__init__(model, series)
        self.training, self._params = training, params

    def saved_arguments(self) -> dict[str, Any]:
        return super().saved_arguments() | {"params": self._params, "training": self.training}

    def summary(self) -> Summary:
        """Say what was embedded and how training ended."""
        embedded = super().summary()
        return Summary(embedded.title, [*embedded.sentences, self._training_sentence()])

    def _heads(self, t: int, vectors: Floats) -> dict[str, Head]:
        trained = Head.of(self._params, vectors, self._past.activity(t))
        return super()._heads(t, vectors) | {"link head": trained}

    def _encode(self, t: int) -> Floats:
        vectors = np.empty((self._past.size(t), self.model.dimensions), np.float32)
        encode = partial(self.model.encode, self._params)
        return by_blocks(encode, self.model.inputs(self._past, t), vectors)
