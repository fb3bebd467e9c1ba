"""Work past a limit is refused before it takes its memory or its time."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import resource, numpy as np, pandas as pd, netforecast as nf

small = nf.simulate_linear(seed=0)
fit = nf.FluxBalance().fit(small)
forecast = fit.forecast()
nf.FluxBalance.netseer().fit(small)
leaves = np.arange(1, 100_001)
hub = pd.DataFrame({"source": 0, "target": leaves, "time": leaves % 4})
hub = nf.GraphSeries.from_events(hub, period=1, cumulative=True)
times = pd.date_range("2010-01-01", "2020-01-01", periods=500)
decade = pd.DataFrame({"source": 1, "target": 2, "time": times})

held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + 500_000_000,) * 2)
spent = int(resource.getrusage(resource.RUSAGE_SELF).ru_utime)
resource.setrlimit(resource.RLIMIT_CPU, (spent + 20,) * 2)
for call in (
    lambda: nf.GraphSeries.from_events(decade, period="1s"),
    lambda: nf.FluxBalance.netseer().fit(hub).forecast(),
    lambda: fit.forecast(h=10**9),
    lambda: fit.forecast(scenario=nf.Scenario(arrivals=9_000_000)),
    lambda: forecast.simulate(10**10),
    lambda: nf.simulate_exponential(snapshots=2_000),
):
    try:
        call()
    except nf.NetforecastError as error:
        print(type(error).__name__)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_refusals_come_under_a_cap_on_memory_and_time():
    environment = os.environ | {"NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", SCRIPT]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.stdout.split() == ["LimitError"] * 6, result.stderr
