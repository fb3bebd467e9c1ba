"""Automatic ARIMA for many series in one call."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netforecast.arrays import Floats, Ints, Mask
from netforecast.errors import DataError, check_choice, check_whole, require
from netforecast.progress import track
from netforecast.threads import run_chunks
from netforecast.timeseries.likelihood import MAX_ORDER, MODEL, SCRATCH
from netforecast.timeseries.search import CHOOSE, CHOOSE_AS_FABLE, ESTIMATE, FILTER, fit_rows

SHORTEST = 5
LARGEST_VALUE = 1e100  # its square must stay finite
VALUES_A_CHUNK = 2000
FORECASTS_A_CHUNK = 4000

FITTED, TOO_SHORT, CONSTANT, LINEAR, NO_MODEL = range(5)
REASONS = np.array(["", "too short", "constant", "exactly linear", "no admissible model"], object)
_ORDERS = MAX_ORDER + 1, 3, MAX_ORDER + 1, 2
NAMES = np.array(
    [
        f"ARIMA({p},{d},{q})" + (" with drift" if d else " with mean") * constant
        for p, d, q, constant in np.ndindex(_ORDERS)
    ],
    object,
).reshape(_ORDERS)
"""Each model's name, by p, d, q and whether it has a constant."""

Estimator: TypeAlias = Callable[[Floats, Ints, Floats], tuple[Floats, Floats]]


@dataclass(frozen=True, eq=False)
class ArimaFit:
    """The models of a batch of series. All arrays but `rows` have an entry a distinct series."""

    rows: Ints
    values: Floats
    models: Floats
    errors: Floats
    reasons: Ints

    @property
    def fell_back(self) -> Mask:
        """Whether each series was too short or too regular for ARIMA."""
        return (self.reasons != FITTED)[self.rows]

    @property
    def _sigma2(self) -> Floats:
        models = self.models
        freedom = np.isfinite(self.errors).sum(1) - models["p"] - models["q"] - models["constant"]
        return np.maximum(models["squares"], 0) / np.maximum(freedom, 1)

    def forecast(self, h: int) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation at steps 1 to h, each (n_series, h)."""
        check_whole("h", h)
        mean, variance = np.empty((2, len(self.models), h))

        def work(part: slice) -> None:
            mean[part], variance[part] = _project(self.models[part], self.values[part], h)

        run_chunks(work, len(mean), FORECASTS_A_CHUNK, "Forecasting")
        return mean[self.rows], np.sqrt(variance * self._sigma2[:, None])[self.rows]

    def loglik(self) -> Floats:
        """Return the exact log-likelihood of each differenced series; NaN where it fell back."""
        return np.where(self.reasons == FITTED, -self.models["deviance"] / 2, np.nan)[self.rows]

    def residuals(self) -> Floats:
        """Return each value less its one-step forecast; NaN where there is none."""
        return self.errors[self.rows]

    def table(self) -> pd.DataFrame:
        """Describe each series' model, and why it fell back if it did."""
        models, fitted = self.models, self.reasons == FITTED
        orders = {name: models[name] for name in ("p", "d", "q", "constant")}
        names = NAMES[tuple(orders.values())]
        table = pd.DataFrame(
            {
                "model": np.select([fitted, self.reasons == LINEAR], [names, "line"], "naive"),
                **orders,
                "sigma2": self._sigma2,
                "aicc": np.where(fitted, models["aicc"], np.nan),
                "fallback": REASONS[self.reasons],
            }
        )
        return table.astype({"constant": bool}).iloc[self.rows].reset_index(drop=True)


def auto_arima(
    values: ArrayLike, starts: ArrayLike | None = None, engine: str = "numba"
) -> ArimaFit:
    """Choose and fit a non-seasonal ARIMA model for each row.

    KPSS tests choose d, and a stepwise search by AICc chooses p, q and whether there is a mean or
    a drift. A constant or exactly linear series is continued, and one of under five points gets
    the naive forecast. Equal series are fitted once.

    Parameters
    ----------
    values : a row for each series, oldest value first.
    starts : the column at which each series begins; what precedes it is ignored.
    engine : "numba"; "fable" to keep closer to R's fable, which forecasts short series less well;
        or "pmdarima" to let that far slower package choose and estimate.

    Examples
    --------
    >>> fit = auto_arima([[5, 3, 4, 6, 5, 4, 6, 5], [0, 0, 0, 0, 0, 2, 4, 6]], starts=[0, 5])
    >>> fit.table()[["model", "fallback"]].to_numpy().tolist()
    [['ARIMA(0,0,0) with mean', ''], ['line', 'exactly linear']]
    >>> mean, sd = fit.forecast(2)
    >>> mean
    array([[ 4.75,  4.75],
           [ 8.  , 10.  ]])
    """
    check_choice("engine", engine, ENGINES)
    return _fit(values, starts, ENGINES[engine])


def fit_arima(values: ArrayLike, order: tuple[int, int, int], constant: bool = False) -> ArimaFit:
    """Fit one (p, d, q) order to each row, with the fallbacks of `auto_arima`.

    The exact likelihood is maximised from the conditional least-squares estimates, as in R.

    Examples
    --------
    >>> fit_arima([[1, 3, 4, 7, 9, 11]], (0, 1, 0), constant=True).forecast(2)[0]
    array([[13., 15.]])
    """
    for name, value, limit in zip("pdq", order, (MAX_ORDER, 2, MAX_ORDER), strict=True):
        check_whole(name, value, 0, limit)

    def estimate(values: Floats, starts: Ints, models: Floats) -> tuple[Floats, Floats]:
        models[["p", "d", "q", "constant"]] = (*order, constant)
        return _run(ESTIMATE, values, starts, models)

    return _fit(values, None, estimate)


def _fit(values: ArrayLike, starts: ArrayLike | None, estimate: Estimator) -> ArimaFit:
    table, first = _mask(values, starts)
    as_bytes = table.view(f"V{table.shape[1] * table.itemsize}").ravel()
    _, distinct, rows = np.unique(as_bytes, return_index=True, return_inverse=True)
    table, first = table[distinct], first[distinct]
    reasons = _screen(table, first)
    models, errors = np.zeros(len(table), MODEL), np.empty(table.shape)
    usual = reasons == FITTED
    models[usual], errors[usual] = estimate(table[usual], first[usual], models[usual])
    reasons[~(np.isfinite(models["aicc"]) & np.isfinite(models["deviance"]))] = NO_MODEL
    rest = reasons != FITTED
    walks = np.zeros(rest.sum(), MODEL)
    walks["d"], walks["constant"] = 1, reasons[rest] == LINEAR
    walks["mean"] = np.where(walks["constant"], _last_difference(table)[rest], 0)
    models[rest], errors[rest] = _run(FILTER, table[rest], first[rest], walks)
    return ArimaFit(rows, table, models, errors, reasons)


def _run(task: int, values: Floats, starts: Ints, models: Floats) -> tuple[Floats, Floats]:
    """Complete the models, and return them with their one-step errors."""
    errors, length = np.full(values.shape, np.nan), values.shape[1]

    def work(part: slice) -> None:
        spares = np.empty(length), np.zeros(1, MODEL), np.zeros(1, SCRATCH)
        fit_rows(values[part], starts[part], task, models[part], errors[part], *spares)

    size = VALUES_A_CHUNK * (100 if task == FILTER else 1) // length
    run_chunks(work, len(values), max(size, 1), "Fitting ARIMA models")
    return models, errors


def _by_pmdarima(values: Floats, starts: Ints, models: Floats) -> tuple[Floats, Floats]:
    pmdarima = require("pmdarima", "pmdarima")
    for row in track(range(len(values)), "Fitting ARIMA models"):
        model = models[row]
        try:
            with warnings.catch_warnings(action="ignore"):
                found = pmdarima.auto_arima(
                    values[row, starts[row] :], seasonal=False, information_criterion="aicc"
                )
                model["aicc"] = found.aicc()
        except (ValueError, IndexError, ZeroDivisionError):  # its ways of finding no model
            model["aicc"] = np.inf
            continue
        model["p"], model["d"], model["q"] = found.order
        named = dict(zip(found.arima_res_.param_names, found.params(), strict=True))
        lags = range(1, MAX_ORDER + 1)
        ar, ma = ([named.get(f"{part}.L{lag}", 0) for lag in lags] for part in ("ar", "ma"))
        model["coefficients"], model["constant"] = ar + ma, "intercept" in named
        model["mean"] = named.get("intercept", 0) / (1 - sum(ar))
    return _run(FILTER, values, starts, models)


ENGINES: dict[str, Estimator] = {
    "numba": partial(_run, CHOOSE),
    "fable": partial(_run, CHOOSE_AS_FABLE),
    "pmdarima": _by_pmdarima,
}


def _mask(values: ArrayLike, starts: ArrayLike | None) -> tuple[Floats, Ints]:
    """Check the input, and blank what precedes each series."""
    table = np.asarray(values, np.float64)
    if table.ndim != 2 or table.shape[1] == 0:
        raise DataError(f"ARIMA takes a row for each series; got the shape {table.shape}.")
    count, length = table.shape
    first = np.zeros(count, np.int64) if starts is None else np.asarray(starts, np.int64)
    if first.shape != (count,) or ((first < 0) | (first >= length)).any():
        raise DataError(f"starts must give each of the {count} series a column below {length}.")
    before = np.arange(length) < first[:, None]
    gaps = ~((np.abs(table) < LARGEST_VALUE) | before)
    if gaps.any():
        row, column = np.argwhere(gaps)[0]
        raise DataError(
            f"Series {row} holds {table[row, column]} at position {column}; "
            "replace that value, or start the series after it."
        )
    return np.ascontiguousarray(np.where(before, np.nan, table)), first


def _screen(values: Floats, starts: Ints) -> Ints:
    """Find the series that leave nothing to estimate."""
    lengths = values.shape[1] - starts
    rounding = 1e-12 * np.fmax.reduce(np.abs(values), axis=1, keepdims=True)
    flat, straight = (~(np.abs(np.diff(values, d)) > rounding).any(1) for d in (1, 2))
    return np.select(
        [lengths < 3, flat, straight, lengths < SHORTEST],
        [TOO_SHORT, CONSTANT, LINEAR, TOO_SHORT],
        FITTED,
    )


def _project(models: Floats, values: Floats, h: int) -> tuple[Floats, Floats]:
    """Return the forecasts and their variances in units of sigma2.

    The filter's state is extended by the series' last value and last difference. Each future
    innovation enters it with the gain and variance that the filter would then have, so the
    variances are exact also where a short series leaves its past shocks uncertain.
    """
    count, level, slope = len(models), MAX_ORDER, MAX_ORDER + 1
    d, ar = models["d"], models["coefficients"][:, :MAX_ORDER]
    transition = np.zeros((count, MAX_ORDER + 2, MAX_ORDER + 2))
    transition[:, :level, :level] = np.eye(MAX_ORDER, k=1)
    entry = np.column_stack([ar, np.ones((count, 2))])
    transition[:, :, 0] = entry
    transition[:, level, level] = d > 0
    transition[:, level:, slope] = (d == 2)[:, None]
    difference = np.where(d == 2, _last_difference(values), 0)
    state = np.column_stack([models["state"], values[:, -1], difference])
    covariance = np.zeros_like(transition)
    variance, gain, change = models["variance"][:, None], models["gain"], models["change"]
    means, variances = np.empty((2, count, h))
    for step in range(h):
        state = np.einsum("nij,nj->ni", transition, state)
        state[:, level:] += models["mean"][:, None]
        shock = entry * variance
        shock[:, :level] += gain
        if step:
            covariance = transition @ covariance @ transition.mT
        covariance += shock[:, :, None] * (shock / variance)[:, None, :]
        means[:, step], variances[:, step] = state[:, level], covariance[:, level, level]
        ratio, later = -change[:, :1] / variance, change @ np.eye(MAX_ORDER, k=-1)
        variance = variance + ratio * change[:, :1]
        gain, change = gain + ratio * later, later + ratio * gain
    return means, variances


def _last_difference(values: Floats) -> Floats:
    return values[:, -1] - values[:, max(values.shape[1] - 2, 0)]
