"""A fitted temporal model: vectors by snapshot, and a probability for any pair of known nodes."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Pairs
from netforecast.core.calibration import Calibration
from netforecast.core.links import LinkFit
from netforecast.data.io.archive import saveable
from netforecast.data.series import GraphSeries
from netforecast.embeddings.head import Head
from netforecast.embeddings.numerics import Params, by_blocks
from netforecast.embeddings.result import Embedding, vector_table
from netforecast.embeddings.temporal_links import HeadLearner
from netforecast.errors import LimitError, OptionError
from netforecast.limits import MAX_EMBEDDED_VALUES
from netforecast.presentation import Summary
from netforecast.progress import track
from netforecast.threads import one_blas_thread

if TYPE_CHECKING:
    from netforecast.embeddings.temporal import TemporalModel


@saveable
class TemporalFit(Embedding, LinkFit):
    """The vectors of a series' nodes in each snapshot, which also forecast its links."""

    model: "TemporalModel"
    scores_any_pair = True

    def __init__(
        self, model: "TemporalModel", series: GraphSeries, params: Params, training: pd.DataFrame
    ) -> None:
        super().__init__(model, series)
        self.training = training
        self._params = params
        self._past = model.past(series, least=3)
        self._learner = HeadLearner(model, self._past, self._head_at)

    def saved_arguments(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "series": self.series,
            "params": self._params,
            "training": self.training,
        }

    def update(self, series: GraphSeries) -> Self:
        """Embed a series with later snapshots, with no retraining, and return the new fit."""
        return type(self)(self.model, series, self._params, self.training)

    def at(self, time: Any = None) -> pd.DataFrame:
        """Return the vectors of the nodes present at a time, by default the last recorded."""
        return self._vectors_at(self._position(time))

    @cached_property
    def embeddings(self) -> pd.DataFrame:
        """The vectors of every recorded snapshot, indexed by time and node. See also `at`."""
        return self._by_snapshot(self._vectors_at, self.model.dimensions, "at()")

    @property
    def head(self) -> Head:
        """The link head at the last snapshot. It takes node codes, and ignores a pair's past."""
        return self._learner.head(len(self.series) - 1)

    def candidates(self, h: int) -> Pairs:
        return self._learner.candidates(h)

    def score(self, pairs: Pairs, h: int) -> Floats:
        """Return each pair's probability, from the link head and the pair's own past."""
        return self._learner.score(pairs, h)

    def calibration(self, h: int) -> Calibration:
        """Say that the scores are probabilities already, learned on the validation snapshots."""
        return self._learner.calibration(h)

    def summary(self) -> Summary:
        """Say what was embedded and how training ended."""
        fitted = LinkFit.summary(self)
        size = f"Each node has a vector of {self.model.dimensions} dimensions in each snapshot."
        return Summary(fitted.title, [*fitted.sentences, size, self._training_sentence()])

    @cached_property
    def _last_vectors(self) -> Floats:
        return self._encode(len(self.series) - 1)

    def _position(self, time: Any) -> int:
        if time is None:
            return self.series.last_recorded
        times = self.series.loc[time:time].times
        if len(times) > 1:
            raise OptionError(f"{time!r} covers {len(times)} snapshots. Name one, as {times[0]}.")
        return self.series.times.get_loc(times[0])

    def _by_snapshot(
        self, table_at: Callable[[int], pd.DataFrame], columns: int, remedy: str
    ) -> pd.DataFrame:
        series = self.series
        rows = int((len(series) - series.first_seen).sum())
        if rows * columns > MAX_EMBEDDED_VALUES:
            raise LimitError(
                f"A table of all snapshots would have {rows:,} rows, past the limit of "
                f"{MAX_EMBEDDED_VALUES:,} numbers. Ask for one snapshot at a time, with {remedy}."
            )
        recorded = np.flatnonzero(
            ~series.missing & (np.arange(len(series)) >= series.first_seen[0])
        )
        tables = [table_at(int(t)) for t in track(recorded, "Embedding snapshots")]
        times = series.times[recorded].repeat([len(table) for table in tables])
        joined = pd.concat(tables)
        return joined.set_axis(
            pd.MultiIndex.from_arrays([times, joined.index], names=["time", "node"])
        )

    def _vectors_at(self, t: int) -> pd.DataFrame:
        present = self.series.present_at(t)
        return vector_table(self._vectors(t)[present], self.series.labels[present])

    def _vectors(self, t: int) -> Floats:
        return self._last_vectors if t == len(self.series) - 1 else self._encode(t)

    def _encode(self, t: int) -> Floats:
        vectors = np.empty((self.series.known_at(t), self.model.dimensions), np.float32)
        if len(vectors) == 0:
            return vectors
        encode = partial(self.model.encode, self._params)
        with one_blas_thread():
            return by_blocks(encode, self.model.inputs(self._past, t), vectors)

    def _head_at(self, t: int) -> Head:
        with one_blas_thread():
            return Head.of(self._params, self._vectors(t), self._past.activity(t))
