"""How often SOTS' Granger tests reject at 5% on graphs that are independent over time."""

import numpy as np
import pandas as pd

import netforecast as nf

REPEATS = 400
# Nodes, events a period, and periods.
SIZES = [(30, 30, 10), (100, 100, 10), (100, 300, 20)]


def rejections(nodes: int, events: int, periods: int) -> pd.Series:
    rng, rejected = np.random.default_rng(0), []
    for _ in range(REPEATS):
        draws = rng.integers([nodes, nodes, periods], size=(events * periods, 3))
        table = pd.DataFrame(draws, columns=["source", "target", "time"]).query("source != target")
        fit = nf.SOTS().fit(nf.GraphSeries.from_events(table, period=1))
        rejected.append(fit.pooled.granger["p"] < 0.05)
    return pd.DataFrame(rejected).mean()


if __name__ == "__main__":
    table = pd.DataFrame({size: rejections(*size) for size in SIZES})
    print(table.T.rename_axis(["nodes", "events", "periods"]))
