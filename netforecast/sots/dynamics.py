"""The time-series models that carry a pair's similarity and occurrence forward."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.sots.tracks import OCCURRENCE, VARIABLES, Tracks
from netforecast.timeseries.var import Panel, Var, schwarz_criteria

_MOST_LAGS = 4
_PERIODS_A_LAG = 3
_SMOOTHINGS = np.arange(1, 10) / 10
_SMOOTHING_SAMPLE = 50_000


def choose_lags(panel: Panel) -> int:
    """Return the order with the least BIC among those that the periods can support."""
    most = int(np.clip(panel.explained(0).sum() // _PERIODS_A_LAG, 1, _MOST_LAGS))
    while most > 1 and panel.explained(most).sum() <= most:
        most -= 1
    return int(schwarz_criteria(panel, most).argmin()) + 1


def term_names(variables: list[str], lags: int) -> list[str]:
    """Name the rows of a VAR's coefficients as statsmodels does."""
    return ["const", *(f"L{lag}.{name}" for lag in range(1, lags + 1) for name in variables)]


class Autoregression:
    """A VAR for each pair, of both series or of the occurrence alone."""

    def __init__(self, panel: Panel, lags: int | None, shrinkage: float, alone: bool) -> None:
        first = OCCURRENCE if alone else 0
        self.names = VARIABLES[first:]
        self._panel = replace(panel, values=panel.values[:, :, first:])
        self._shrinkage = shrinkage
        self.lags = min(lags or choose_lags(self._panel), max(panel.values.shape[1] - 1, 1))
        self.var = Var.fit(self._panel, self.lags)

    def forecast(self, rows: Ints, h: int) -> Floats:
        """Forecast some pairs' series h periods ahead: (pairs, names)."""
        return self.var.forecast(self._panel[rows], h, self._shrinkage)

    def params(self, rows: Ints) -> pd.DataFrame:
        """Return the coefficients of one pair or, given no row, the pooled ones."""
        own = self.var.own_params(self._panel[rows], self._shrinkage)
        values = own[0] if len(rows) else self.var.params
        return pd.DataFrame(values, term_names(self.names, self.lags), self.names)

    def __str__(self) -> str:
        return (
            f"Each pair's {' and '.join(self.names)} follow an autoregression of order "
            f"{self.lags}, shrunk towards the pooled fit."
        )


class Blend:
    """One series for each pair, b_u similarity + b_v occurrence, smoothed exponentially."""

    lags = 1

    def __init__(self, panel: Panel) -> None:
        self.names = ["blend"]
        self._panel = panel

    @cached_property
    def slopes(self) -> Floats:
        """The non-negative slopes with which the two series best predict the next occurrence."""
        moments = self._panel.pooled_moments(1)
        centred = moments - np.outer(moments[0], moments[0]) / max(moments[0, 0], 1)
        squares, products = centred[1:3, 1:3], centred[1:3, -1]
        # With two slopes, the constrained optimum is the best admissible fit to a subset.
        subsets = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
        fits = [np.linalg.pinv(squares * np.outer(s, s)) @ products * s for s in subsets]
        return max((fit for fit in fits if fit.min() >= 0), key=products.dot)

    @cached_property
    def smoothing(self) -> float:
        """The weight of the latest period that gives the least squared error one step ahead."""
        sample = self._panel[:: 1 + len(self._panel) // _SMOOTHING_SAMPLE]
        explained = np.arange(1, sample.values.shape[1]) >= sample.starts[:, None]
        explained &= sample.explained(1)[1:]
        if not explained.any():
            return 0.5
        blend, following = sample.values @ self.slopes, sample.values[:, 1:, OCCURRENCE]
        errors = [(following - smooth(blend, a)[:, :-1])[explained].var() for a in _SMOOTHINGS]
        return float(_SMOOTHINGS[np.argmin(errors)])

    def forecast(self, rows: Ints, h: int) -> Floats:
        """Return the last level of some pairs, which is the forecast at every horizon."""
        return smooth(self._panel.values[rows] @ self.slopes, self.smoothing)[:, -1:]

    def params(self, rows: Ints) -> pd.DataFrame:
        """Return the slopes and the smoothing weight, which all pairs share."""
        return pd.DataFrame({"blend": [*self.slopes, self.smoothing]}, [*VARIABLES, "smoothing"])

    def __str__(self) -> str:
        return (
            f"Each pair's blend, {self.slopes[0]:.3g} similarity + {self.slopes[1]:.3g} "
            f"occurrence, is smoothed with a weight of {self.smoothing:g} on the latest period."
        )


@dataclass(frozen=True, eq=False)
class Evidence:
    """The pairs' series, and their dynamics as fitted after snapshot t."""

    t: int
    tracks: Tracks
    dynamics: Autoregression | Blend

    def forecasts(self, pairs: Pairs, h: int) -> Floats:
        """Forecast each pair's series; those of a pair never linked nor similar stay at 0."""
        rows, found = self.tracks.find(pairs, self.t)
        result = np.zeros((len(pairs), len(self.dynamics.names)))
        result[found] = self.dynamics.forecast(rows, h)
        return result


def smooth(values: Floats, weight: float) -> Floats:
    """Return the levels m[t] = weight y[t] + (1 - weight) m[t-1] of each row, from m[0] = y[0]."""
    levels = np.array(values, np.float64, order="F")
    for t in range(1, levels.shape[1]):
        levels[:, t] = weight * levels[:, t] + (1 - weight) * levels[:, t - 1]
    return levels
