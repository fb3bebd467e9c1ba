"""The speed of the batched VAR, the memory of a large SOTS fit, and how its cost grows."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.sots import read
from benchmarks.tasks import argument_parser
from benchmarks.timing import median_seconds, peak_gigabytes, seconds
from netforecast.threads import one_thread
from netforecast.timeseries.var import Panel, Var

# Nodes, events a period, periods, and the share of the events that one hub takes part in.
SIMULATED = {
    "20 periods": (3_000, 750, 20, 0.0),
    "20 periods, x10": (30_000, 7_500, 20, 0.0),
    "a million pairs": (120_000, 30_000, 20, 0.0),
    "hub": (10_000, 2_000, 20, 0.5),
    "hub, x10": (100_000, 20_000, 20, 0.5),
    "200 periods": (3_000, 750, 200, 0.0),
    "2,000 periods": (3_000, 750, 2_000, 0.0),
}


def var_speed(lags: int) -> None:
    """Time the whole VAR step, pooled fit included, on series without the zeros that it skips."""
    from statsmodels.tsa.api import VAR

    values = np.random.default_rng(0).random((100_000, 20, 2), np.float32)
    panel = Panel(values, np.zeros(len(values), int))
    with one_thread():
        ours = median_seconds(lambda: Var.fit(panel, lags).forecast(panel, 1, 0), 3) / len(values)
    few = values[:500].astype(float)
    theirs = median_seconds(lambda: [VAR(z).fit(lags).forecast(z, 1) for z in few], 3) / len(few)
    print(
        f"VAR({lags}), microseconds a pair: {ours * 1e6:.2f}, "
        f"statsmodels {theirs * 1e6:.0f}, ratio {theirs / ours:.0f}"
    )


def simulate(nodes: int, events: int, periods: int, hub: float) -> nf.GraphSeries:
    """Draw events between nodes that lie near each other on a ring, or with the hub."""
    rng = np.random.default_rng(0)
    source = rng.integers(nodes, size=events * periods)
    near = (source + rng.geometric(0.1, len(source))) % nodes
    target = np.where(rng.random(len(source)) < hub, 0, near)
    time = np.repeat(np.arange(periods), events)
    table = pd.DataFrame({"source": source, "target": target, "time": time})
    return nf.GraphSeries.from_events(table[source != target], period=1)


def measure(data: Path, name: str) -> dict:
    nf.SOTS().fit(nf.simulate_linear(seed=0)).forecast()
    series = simulate(*SIMULATED[name]) if name in SIMULATED else read(data, name)
    links = []
    elapsed = seconds(lambda: links.append(nf.SOTS().fit(series).forecast().links))
    return {
        "events": int(series.records.counts.sum()),
        "candidates": len(links[0]),
        "seconds": round(elapsed, 2),
        "peak GB": round(peak_gigabytes(), 2),
    }


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    rows = {}
    for name in ["enron", "vis-coauthors", "dblp-coauthors", *SIMULATED]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            rows[name] = fresh.submit(measure, data, name).result()
    print(pd.DataFrame.from_dict(rows, "index").to_string())
    for lags in (1, 2, 4):
        var_speed(lags)


if __name__ == "__main__":
    main()
