"""The speed of the batched VAR, the memory of a large SOTS fit, and how its cost grows."""

import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.markdown import print_table
from benchmarks.sots import read
from benchmarks.tasks import argument_parser
from benchmarks.timing import median_seconds, peak_gigabytes
from netforecast.threads import one_thread
from netforecast.timeseries.var import Panel, Var

# Nodes, events a period, periods, and the share of the events that one hub takes part in.
SIMULATED = {
    "simulated, 20 periods": (3_000, 750, 20, 0.0),
    "simulated, 20 periods, ten times as large": (30_000, 7_500, 20, 0.0),
    "a million pairs, 20 periods": (120_000, 30_000, 20, 0.0),
    "with a hub": (10_000, 2_000, 20, 0.5),
    "with a hub, ten times as large": (100_000, 20_000, 20, 0.5),
    "200 periods": (3_000, 750, 200, 0.0),
    "2,000 periods": (3_000, 750, 2_000, 0.0),
}


def var_speed(lags: int) -> list[str]:
    """Time the whole VAR step, pooled fit included, on series without the zeros that it skips."""
    from statsmodels.tsa.api import VAR

    values = np.random.default_rng(0).random((100_000, 20, 2), np.float32)
    panel = Panel(values, np.zeros(len(values), int))
    with one_thread():
        ours = median_seconds(lambda: Var.fit(panel, lags).forecast(panel, 1, 0), 3) / len(values)
    few = values[:500].astype(float)
    theirs = median_seconds(lambda: [VAR(z).fit(lags).forecast(z, 1) for z in few], 3) / len(few)
    return [f"{lags}", f"{ours * 1e6:.2f}", f"{theirs * 1e6:,.0f}", f"{theirs / ours:,.0f}"]


def simulate(nodes: int, events: int, periods: int, hub: float) -> nf.GraphSeries:
    """Draw events between nodes that lie near each other on a ring, or with the hub."""
    rng = np.random.default_rng(0)
    source = rng.integers(nodes, size=events * periods)
    near = (source + rng.geometric(0.1, len(source))) % nodes
    target = np.where(rng.random(len(source)) < hub, 0, near)
    times = np.repeat(np.arange(periods), events)
    table = pd.DataFrame({"source": source, "target": target, "time": times})
    return nf.GraphSeries.from_events(table[source != target], period=1)


def measure(data: Path, name: str) -> list[str]:
    warnings.simplefilter("ignore", nf.NetforecastWarning)
    nf.SOTS().fit(nf.simulate_linear(seed=0)).forecast()
    series = simulate(*SIMULATED[name]) if name in SIMULATED else read(data, name)
    start = time.process_time()
    fit = nf.SOTS().fit(series)
    sizes = f"{series.records.counts.sum():,.0f}", f"{len(fit.forecast().links):,}"
    middle, peak = time.process_time(), peak_gigabytes()
    fit.tidy()
    spent = middle - start, time.process_time() - middle, peak
    return [name, *sizes, *map("{:.2f}".format, spent)]


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    names = ["enron", "vis-coauthors", "dblp-coauthors", *SIMULATED]
    # A process for each series, so that each has its own peak.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        rows = fresh.map(partial(measure, data), names)
        print_table(["Series", "Events", "Candidates", "Seconds", "Tests", "Peak GB"], rows)
    print_table(["Lags", "Microseconds a pair", "statsmodels", "Ratio"], map(var_speed, (1, 2, 4)))


if __name__ == "__main__":
    main()
