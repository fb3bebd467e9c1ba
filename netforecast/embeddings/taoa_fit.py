"""A fitted TAOA, which also says how much of an outlier each node is in each snapshot."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from netforecast.data.io.archive import saveable
from netforecast.embeddings.autoencoder import LOSSES, node_losses, shares
from netforecast.embeddings.temporal_fit import TemporalFit
from netforecast.presentation import Summary
from netforecast.threads import one_blas_thread

if TYPE_CHECKING:
    from netforecast.embeddings.taoa import TAOA


@saveable
class TAOAFit(TemporalFit):
    """Vectors, link forecasts and outlier scores."""

    model: "TAOA"

    def outliers_at(self, time: Any = None) -> pd.DataFrame:
        """Score the nodes present at a time, by default the last recorded; the highest come first.

        Each column after `score` is a node's share of one loss, times the number of nodes, so an
        average node has 1. They say how badly its inputs are reconstructed, how far its attributes
        are from what its vector implies, and how far that vector is from its neighbours' and from
        its own one period before. `score` is their mean.
        """
        return self._outliers_at(self._position(time))

    @cached_property
    def outliers(self) -> pd.DataFrame:
        """The scores of every recorded snapshot, indexed by time and node. See `outliers_at`."""
        return self._by_snapshot(self._outliers_at, 1 + len(LOSSES), "outliers_at()")

    def summary(self) -> Summary:
        """Say what was embedded and how training ended, and list the last snapshot's outliers."""
        base = super().summary()
        caption = f"Likeliest outliers in {self.series.times[self.series.last_recorded]}"
        return Summary(base.title, base.sentences, {caption: self.outliers_at().head(5)})

    def _outliers_at(self, t: int) -> pd.DataFrame:
        present = self.series.present_at(t)
        with one_blas_thread():
            losses = node_losses(self._params, self.model.snapshot(self._past, t))
        losses = losses.reshape(-1, self._past.roles, len(LOSSES)).sum(axis=1)[present]
        labels = self.series.labels[present].rename("node")
        table = pd.DataFrame(len(present) * shares(losses), labels, list(LOSSES))
        if self.series.attributes is None:
            table = table.drop(columns="attributes")
        table.insert(0, "score", table.mean(axis=1))
        return table.sort_values("score", ascending=False, kind="stable")
