"""Pair features that mean the same at every origin, however long the history before it.

A regression learnt at earlier origins overshoots if its features have grown since.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from netforecast.arrays import Ints
from netforecast.pairs.features import _DECAYS, Features, Origin, origins
from netforecast.pairs.history import History


class _SteadyOrigin(Origin):
    def own_features(self, ids: Ints) -> Features:
        features = super().own_features(ids)
        features.pop("log time since the first event", None)
        return features


def steady_origins(history: History, times: Iterable[int]) -> Iterator[Origin]:
    """Yield origins whose decayed sums are scaled to an endless history without gaps."""
    for origin in origins(history, times):
        ages = origin.t - np.flatnonzero(~history.series.missing[: origin.t + 1])
        filled = (1 - _DECAYS) * (_DECAYS[:, None] ** ages).sum(axis=1)
        yield _SteadyOrigin(history, origin.t, origin.state / np.r_[filled, 1][:, None])
