"""Time whole-graph forecasts beside the fastest netseer, PyPI's, in one run.

The peer needs an environment of its own:
    python3.12 -m venv peer && peer/bin/pip install netseer==0.1.1 "pulp<4"
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.tasks import FBFRIENDS, TASKS, argument_parser, geometric_mean, load
from benchmarks.timing import peak_gigabytes, seconds
from netforecast.data.keys import unpack

MODELS = {"default": nf.FluxBalance(), "harmonic": nf.FluxBalance(weights="harmonic")}
REPEATS = 15
# The peer crashes at fbwall's first two origins.
ORIGINS = {name: task.origins[0] for name, task in TASKS.items()} | {"fbwall": 20}


def run_peer(python: Path, series: nf.GraphSeries, folder: Path) -> tuple[float, float, np.ndarray]:
    """Return the seconds of the peer's forecast and of its whole process, and its edges."""
    times = range(len(series))
    edges = {f"edges{t}": np.column_stack(unpack(series.edges_at(t).pairs)) for t in times}
    np.savez(folder / "graphs.npz", nodes=[series.known_at(t) for t in times], **edges)
    command = [python.absolute(), "-P", Path(__file__).with_name("peer.py"), "graphs.npz"]
    printed = []
    whole = seconds(
        lambda: printed.append(
            subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
        )
    )
    return float(printed[0].split()[-1]), whole, np.load(folder / "forecast.npy")


def our_seconds(series: nf.GraphSeries) -> pd.DataFrame:
    """Time each model's forecast several times, after one that loads its compiled kernels."""
    runs = {
        label: [seconds(lambda m=model: m.fit(series).forecast()) for _ in range(1 + REPEATS)]
        for label, model in MODELS.items()
    }
    return pd.DataFrame(runs)[1:]


def run_command(checkout: Path, data: Path, series: nf.GraphSeries, folder: Path) -> float:
    """Time a checkout's command on the college task, with its kernels cached in the folder."""
    command = [sys.executable, "-m", "netforecast", "forecast", data / "college/events.csv.gz"]
    command += ["--period", "D", "--cumulative", "--end", str(series.times[-1])]
    command += ["--output", folder / "forecast.csv"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    return seconds(
        lambda: subprocess.run(
            command, cwd=checkout, env=environment, capture_output=True, check=True
        )
    )


def run_large(data: Path, name: str, model: nf.FluxBalance) -> dict:
    """Forecast a large series; run in a process of its own, whose peak memory is reported."""
    warnings.simplefilter("ignore", nf.NetforecastWarning)
    if name == "fbfriends":
        series = load(data, name)[: FBFRIENDS.origins[0]]
    else:
        series = nf.simulate_linear(
            snapshots=11, nodes=500_000, edges=2_500_000, new_nodes=50_000, new_degree=5,
            deleted=20_000, closed=20_000, seed=0,
        )  # fmt: skip
    model.fit(nf.simulate_linear(seed=0)).forecast()
    forecasts = []
    took = seconds(lambda: forecasts.append(model.fit(series).forecast()))
    return {
        "nodes": series.n_nodes,
        "edges": len(forecasts[0].last_edges),
        "seconds": took,
        "GB": peak_gigabytes(),
        "gap": forecasts[0].solver.gap,
    }


def run_large_in(checkout: Path, data: Path, name: str, label: str) -> dict:
    """Call a checkout's own `run_large`."""
    script = (
        "import json, sys; from benchmarks.speed import MODELS, Path, run_large; "
        "print(json.dumps(run_large(Path(sys.argv[1]), sys.argv[2], MODELS[sys.argv[3]])))"
    )
    command = [sys.executable, "-c", script, data, name, label]
    return json.loads(subprocess.check_output(command, cwd=checkout))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--peer", type=Path, required=True, help="the peer's Python")
    parser.add_argument("--release", type=Path, help="a checkout of an earlier version, to compare")
    arguments = parser.parse_args()
    data, rows = arguments.data.resolve(), {}
    checkouts = {"now": Path(__file__).parents[1]}
    checkouts |= {"release": arguments.release} if arguments.release else {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for task, origin in ORIGINS.items():
            series = load(data, task)[:origin]
            # A shared machine's speed drifts, so ours is timed on both sides of the peer.
            before = our_seconds(series)
            call, whole, _ = run_peer(arguments.peer, series, folder)
            rows[task] = {"peer, s": call}
            for label, ours in pd.concat([before, our_seconds(series)]).median().items():
                rows[task] |= {f"{label}, ms": 1000 * ours, f"{label}, ratio": call / ours}
            for version, checkout in checkouts.items() if task == "college" else ():
                first, *later = (run_command(checkout, data, series, folder) for _ in range(4))
                print(f"Whole process on college, {version}: {first:.1f} s at first,", end=" ")
                print(f"then {np.median(later):.2f} s; the peer's {whole:.1f} s", flush=True)
    table = pd.DataFrame(rows).T
    table.loc["geometric mean"] = table.apply(geometric_mean)
    print(table.round(1).to_string(), end="\n\n", flush=True)

    large = {
        (name, version): run_large_in(checkout, data, name, "default")
        for name in ("fbfriends", "million")
        for version, checkout in checkouts.items()
    }
    print(pd.DataFrame(large).T.to_string(float_format="{:.7g}".format))


if __name__ == "__main__":
    main()
