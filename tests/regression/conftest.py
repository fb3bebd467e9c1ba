import numpy as np
import pandas as pd
import pytest

from benchmarks.placebo._networks import simulate
from netforecast.data.keys import unpack


@pytest.fixture(scope="session")
def panel():
    return simulate(30, 4, np.random.default_rng(0))


@pytest.fixture(scope="session")
def matrices():
    """Return a series as an array of waves, with NaN for a tie that is not at risk."""

    def dense(series):
        records, waves = series.records, np.zeros((len(series), series.n_nodes, series.n_nodes))
        waves[records.snapshot, *unpack(records.pairs)] = records.weights if series.weighted else 1
        if series.unobserved is not None:
            waves[series.unobserved.snapshot, *unpack(series.unobserved.pairs)] = np.nan
        return waves if series.directed else waves + waves.transpose(0, 2, 1)

    return dense


@pytest.fixture(scope="session")
def written_out(matrices):
    """Return the table of every pair and period, by dense algebra."""

    def table(series, depth=1):
        amounts = matrices(series)
        waves, parts = np.sign(amounts), []
        for t in range(depth, len(series)):
            known = np.ones((series.known_at(t - 1),) * 2)
            i, j = np.nonzero(known - np.eye(len(known)) if series.directed else np.triu(known, 1))
            last, nodes = waves[t - 1], series.attributes_at(t - 1)
            columns = {
                "y": amounts[t],
                "lag": last,
                "lag2": waves[t - 2],
                "amount": amounts[t - 1],
                "back": last.T,
                "otp": last @ last,
                "itp": last.T @ last.T,
                "osp": last @ last.T,
                "isp": last.T @ last,
            }
            part = {name: values[i, j] for name, values in columns.items()}
            for end, codes in ("i", i), ("j", j):
                part |= {f"out_{end}": last.sum(1)[codes], f"in_{end}": last.sum(0)[codes]}
                part |= {f"{name}_{end}": nodes[name].to_numpy()[codes] for name in nodes}
            parts.append(pd.DataFrame(part | {"i": i, "j": j, "t": t}))
        return pd.concat(parts, ignore_index=True)

    return table
