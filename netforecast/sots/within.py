"""The VAR's slopes where each pair, and each period, has a constant of its own.

Taking out a pair's mean would bias the slopes (Nickell 1981). Each period is instead compared with
the mean of the later ones (Arellano and Bover 1995), and the lags are instrumented by how far they
lay from the mean of the earlier ones (Hayakawa 2009), which no later error can have moved.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from netforecast.arrays import Floats, Mask
from netforecast.data.keys import contains
from netforecast.data.series import GraphSeries
from netforecast.sots.tracks import Tracks

_CHUNK = 512
_COLLINEAR = 1e-10


class Rows(NamedTuple):
    """Some pairs' cases, shaped (periods, columns, pairs), and 0 where there is none.

    `levels` and `deviations` have the columns 1, the lags and then the two series.
    """

    levels: Floats
    deviations: Floats
    instruments: Floats


@dataclass(frozen=True, eq=False)
class Cases:
    """The periods of pairs that were listed before, and observed together with all their lags."""

    series: GraphSeries
    tracks: Tracks
    lags: int

    def __iter__(self) -> Iterator[Rows]:
        for start in range(0, len(self.tracks.pairs), _CHUNK):
            yield self._rows(slice(start, start + _CHUNK))

    @cached_property
    def sums(self) -> list[Floats]:
        """Each period's sums of the levels' products, and of the instruments' with deviations."""
        sums = [np.zeros(())] * 2
        for levels, deviations, instruments in self:
            sums[0] = sums[0] + levels @ levels.mT
            sums[1] = sums[1] + np.hstack([deviations[:, :1], instruments]) @ deviations.mT
        return sums

    @cached_property
    def _usable(self) -> Mask:
        tracks, panel = self.tracks, self.tracks.panel
        usable = panel.explained(self.lags)[:, None]
        usable = usable & (np.arange(len(usable))[:, None] >= panel.starts)
        for position, t in enumerate(tracks.periods.tolist()):
            hidden = contains(self.series.unobserved_at(t), tracks.pairs)
            usable[position : position + self.lags + 1, hidden] = False
        return usable[self.lags :]

    def _rows(self, rows: slice) -> Rows:
        values = self.tracks.panel.values[rows].transpose(1, 2, 0).astype(float, order="C")
        usable, lags = self._usable[:, None, rows], self.lags

        def lagged(series: Floats) -> list[Floats]:
            return [series[lags - lag : len(series) - lag] for lag in range(1, lags + 1)]

        levels = np.hstack([usable, *lagged(values), values[lags:]]) * usable
        later = _summed_before(levels[::-1])[::-1]
        count = later[:, :1]
        compared = usable & (count > 0)
        deviations = levels - later / np.maximum(count, 1)
        deviations *= compared * np.sqrt(count / (count + 1))
        deviations[:, :1] = compared
        earlier = _summed_before(values) / np.arange(len(values)).clip(1)[:, None, None]
        return Rows(levels, deviations, np.hstack(lagged(values - earlier)) * compared)


class WithinFit(NamedTuple):
    """Coefficients laid out as a `Var`'s, and how far each pair and each period moves them.

    The constant is the mean of the pairs' own. Coefficients that cannot be estimated are NaN.
    """

    params: Floats
    residual_cov: Floats
    by_pair: Floats
    by_period: Floats


def fit_within(cases: Cases) -> WithinFit:
    """Solve the moment conditions, and sum their scores by pair and by period."""
    levels, products = cases.sums
    count = np.maximum(products[:, :1, :1], 1)
    mean_deviation, mean_instrument = products[:, :1] / count, products[:, 1:, :1] / count
    # Centring within each period takes out its constant.
    moments = np.hstack([levels[:, :1], products[:, 1:] - count * mean_instrument * mean_deviation])
    slopes, total = moments[:, :, :-2], moments.sum(axis=0)
    inverse = np.linalg.pinv(total[:, :-2], rtol=_COLLINEAR)
    params = inverse @ total[:, -2:]

    residual, squares, scores = np.vstack([-params, np.eye(2)]), np.zeros((2, 2)), []
    for rows in cases:
        compared = rows.deviations[:, :1]
        errors = residual.T @ rows.deviations - compared * (mean_deviation @ residual).mT
        squares += (errors @ errors.mT).sum(axis=0)
        of_slopes = (rows.instruments - mean_instrument).transpose(2, 1, 0) @ errors.transpose(
            2, 0, 1
        )
        scores.append(np.hstack([(rows.levels.sum(axis=0).T @ residual)[:, None], of_slopes]))
    # The jackknife: each period's cases are left out in turn.
    by_period = np.linalg.pinv(total[:, :-2] - slopes, rtol=_COLLINEAR) @ moments @ residual
    moves = inverse @ np.concatenate(scores), by_period[levels[:, 0, 0] > 0]
    estimable = np.isclose(np.diag(inverse @ total[:, :-2]), 1)[:, None]
    return WithinFit(
        np.where(estimable, params, np.nan),
        squares / count.sum(),
        *((each * estimable).reshape(len(each), params.size) for each in moves),
    )


def _summed_before(values: Floats) -> Floats:
    """Sum the rows before each; NumPy's cumsum is several times slower along a first axis."""
    sums = np.zeros(values.shape)
    for t in range(1, len(values)):
        np.add(sums[t - 1], values[t - 1], out=sums[t])
    return sums
