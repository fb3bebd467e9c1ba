"""Automatic ARIMA for many series in one call."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netforecast.arrays import Floats, Ints, Mask
from netforecast.errors import DataError, check_choice, check_whole
from netforecast.threads import run_chunks
from netforecast.timeseries.likelihood import MAX_ORDER, MODEL, SCRATCH
from netforecast.timeseries.search import CHOOSE, FILTER, fit_rows

ENGINES = ("numba", "pmdarima")
SHORTEST = 4
VALUES_A_CHUNK = 4000

FITTED, TOO_SHORT, CONSTANT, LINEAR, NO_MODEL = range(5)
REASONS = np.array(["", "too short", "constant", "exactly linear", "no admissible model"], object)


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
        mean, variance = _project(self.models, self.values, h)
        return mean[self.rows], np.sqrt(variance * self._sigma2[:, None])[self.rows]

    def residuals(self) -> Floats:
        """Return each value less its one-step forecast; NaN where there is none."""
        return self.errors[self.rows]

    def table(self) -> pd.DataFrame:
        """Describe each series' model, and why it fell back if it did."""
        models, fitted = self.models, self.reasons == FITTED
        orders = {name: models[name] for name in ("p", "d", "q", "constant")}
        names = np.array(list(map(_name, *orders.values())), object)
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
    """Choose and fit an ARIMA model for each row."""
    check_choice("engine", engine, ENGINES)
    masked, first = _mask(values, starts)
    as_bytes = masked.view(f"V{masked.shape[1] * masked.itemsize}").ravel()
    _, distinct, rows = np.unique(as_bytes, return_index=True, return_inverse=True)
    masked, first = masked[distinct], first[distinct]
    reasons = _screen(masked, first)
    models, errors = np.zeros(len(masked), MODEL), np.full(masked.shape, np.nan)
    regular = np.flatnonzero(reasons == FITTED)
    models[regular], errors[regular] = run_kernel(
        CHOOSE, masked[regular], first[regular], models[regular]
    )
    reasons[~np.isfinite(models["aicc"])] = NO_MODEL
    rest = np.flatnonzero(reasons != FITTED)
    walks = np.zeros(len(rest), MODEL)
    walks["d"] = 1
    line = reasons[rest] == LINEAR
    walks["constant"] = line
    if line.any():
        walks["mean"][line] = masked[rest[line], -1] - masked[rest[line], -2]
    models[rest], errors[rest] = run_kernel(FILTER, masked[rest], first[rest], walks)
    return ArimaFit(rows, masked, models, errors, reasons)


def run_kernel(task: int, values: Floats, starts: Ints, models: Floats) -> tuple[Floats, Floats]:
    """Complete the models, and return them with their one-step errors."""
    errors, length = np.full(values.shape, np.nan), values.shape[1]

    def work(part: slice) -> None:
        scratch = np.empty(length), np.zeros(1, MODEL), np.zeros(1, SCRATCH)
        fit_rows(values[part], starts[part], task, models[part], errors[part], *scratch)

    size = len(values) if task == FILTER else VALUES_A_CHUNK // length
    run_chunks(work, len(values), max(size, 1), "Fitting ARIMA models")
    return models, errors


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
    gaps = ~(np.isfinite(table) | before)
    if gaps.any():
        row, column = np.argwhere(gaps)[0]
        raise DataError(
            f"Series {row} holds {table[row, column]} at position {column}; "
            "fill the gap, or start the series after it."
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
    difference = np.where(d == 2, values[:, -1] - values[:, -2:][:, 0], 0)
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


def _name(p: int, d: int, q: int, constant: int) -> str:
    return f"ARIMA({p},{d},{q})" + (" with drift" if d else " with mean") * int(constant)
