"""The ARIMA engine beside pmdarima, on the degree series of the forecasting tasks."""

import time

import numpy as np
import pandas as pd

from benchmarks.tasks import TASKS, argument_parser, load
from benchmarks.timing import median_seconds, seconds
from netforecast.pairs.history import node_sums
from netforecast.timeseries.arima import auto_arima

ORIGINS = {"speed": 20, "accuracy": 22}


def degree_series(data, name, origin):
    """Return the distinct degree series that need a model, their starts, and their next values."""
    series = load(data, name)[: origin + 1]
    degrees = [node_sums(series.edges_at(t).pairs, series.n_nodes) for t in range(origin + 1)]
    known = series.first_seen < origin
    values, starts = np.transpose(degrees)[known], series.first_seen[known]
    rows = np.unique(np.c_[values[:, :-1], starts], axis=0, return_index=True)[1]
    rows = rows[~auto_arima(values[rows, :-1], starts[rows]).fell_back]
    return values[rows, :-1], starts[rows], values[rows, -1]


def sample(tasks, size):
    """Draw as many series from each task."""
    rng = np.random.default_rng(0)
    drawn = [(task, rng.choice(len(task[0]), size, replace=False)) for task in tasks]
    return [np.concatenate([task[part][rows] for task, rows in drawn]) for part in range(3)]


def speed(tasks):
    values, starts, _ = sample(tasks, 10)
    auto_arima(values[:1], starts[:1], "pmdarima")  # its import is not timed
    theirs = seconds(lambda: auto_arima(values, starts, "pmdarima").forecast(1)) / len(values)
    ours = median_seconds(lambda: auto_arima(values, starts).forecast(1)) / len(values)
    print(
        f"The same {len(values)} series, microseconds each: pmdarima {theirs * 1e6:,.0f}, ", end=""
    )
    print(f"netforecast {ours * 1e6:.0f}; ratio {theirs / ours:,.0f}")
    values, starts, _ = map(np.concatenate, zip(*tasks, strict=True))
    began = time.process_time()
    wall = seconds(lambda: auto_arima(values, starts).forecast(1)) / len(values)
    cpu = (time.process_time() - began) / len(values)
    print(
        f"All {len(values):,} series, microseconds each: {wall * 1e6:.0f} ({cpu * 1e6:.0f} of CPU)"
    )


def accuracy(tasks):
    values, starts, actual = sample(tasks, 50)
    errors, rows = {}, {}
    for engine in ("numba", "pmdarima"):
        mean, sd = (part[:, 0] for part in auto_arima(values, starts, engine).forecast(1))
        errors[engine] = error = np.abs(mean - actual)
        rows[engine] = error.mean(), np.sqrt((error**2).mean()), (error <= 1.645 * sd).mean()
    print(f"One step ahead, on {len(values)} series")
    print(pd.DataFrame(rows, ["MAE", "RMSE", "90% coverage"]).T.round(3))
    gap = errors["numba"] - errors["pmdarima"]
    print(f"MAE, ours less pmdarima's: {gap.mean():.3f} (s.e. {gap.std() / len(gap) ** 0.5:.3f})")


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("what", choices=["speed", "accuracy"])
    arguments = parser.parse_args()
    run = speed if arguments.what == "speed" else accuracy
    run([degree_series(arguments.data, name, ORIGINS[arguments.what]) for name in TASKS])
