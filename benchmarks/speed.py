"""Time whole-graph forecasts beside the fastest netseer, PyPI's, in one run.

The peer needs an environment of its own:
    python3.12 -m venv peer && peer/bin/pip install netseer==0.1.1 "pulp<4"
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.tasks import FBFRIENDS, TASKS, argument_parser, geometric_mean, load
from benchmarks.timing import median_seconds, peak_gigabytes, seconds
from netforecast.data.keys import unpack

MODELS = {"default": nf.FluxBalance(), "harmonic": nf.FluxBalance(weights="harmonic")}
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


def run_command(data: Path, series: nf.GraphSeries, folder: Path) -> float:
    """Time the command on the college task, with its kernels cached in the folder."""
    command = [sys.executable, "-m", "netforecast", "forecast", data / "college/events.csv.gz"]
    command += ["--period", "D", "--cumulative", "--end", str(series.times[-1])]
    command += ["--output", folder / "forecast.csv"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    return seconds(
        lambda: subprocess.run(command, env=environment, capture_output=True, check=True)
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


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--peer", type=Path, required=True, help="the peer's Python")
    arguments = parser.parse_args()
    data, rows = arguments.data, {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for task, origin in ORIGINS.items():
            series = load(data, task)[:origin]
            call, whole, _ = run_peer(arguments.peer, series, folder)
            rows[task] = {"peer, s": call}
            for label, model in MODELS.items():
                ours = median_seconds(lambda m=model, s=series: m.fit(s).forecast())
                rows[task] |= {f"{label}, ms": 1000 * ours, f"{label}, ratio": call / ours}
            if task == "college":
                first, *later = (run_command(data, series, folder) for _ in range(6))
                print(f"Whole process on college: peer {whole:.1f} s; ours {first:.1f} s at first")
                print(f"({whole / first:.1f}x), then {np.median(later):.2f} s", end=" ")
                print(f"({whole / np.median(later):.1f}x)\n", flush=True)
    table = pd.DataFrame(rows).T
    table.loc["geometric mean"] = table.apply(geometric_mean)
    print(table.round(1).to_string(), end="\n\n", flush=True)

    large = {}
    for name, label in (
        ("fbfriends", "default"),
        ("fbfriends", "harmonic"),
        ("million", "default"),
    ):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            large[name, label] = process.submit(run_large, data, name, MODELS[label]).result()
    table = pd.DataFrame(large).T
    table["times the peer's college"] = table["seconds"] / rows["college"]["peer, s"]
    print(table.to_string(float_format="{:.7g}".format))


if __name__ == "__main__":
    main()
