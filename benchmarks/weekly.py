"""The calls of weekly use, and those from R, on the bundled messages and on ten copies of them."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import pandas as pd

import netforecast as nf
from benchmarks.markdown import print_table
from benchmarks.reading import copies
from netforecast.data.examples import FOLDER

LAST_WEEK, END = "2004-06-07", "2004-06-14"
R_CALLS = ("R, from a data frame", "R, from igraph", "R, from sparse matrices", "R, 20 simulations")


def cpu_seconds(call, repeats: int = 3) -> float:
    """Return the least CPU time of some runs, that of child processes included."""

    def clock() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    times = []
    for _ in range(repeats):
        start = clock()
        call()
        times.append(clock() - start)
    return min(times)


def measure(events: pd.DataFrame, folder: Path) -> dict[str, float]:
    """Time each call on a history and its last week."""
    week = events[events["time"] >= LAST_WEEK]
    week.to_csv(folder / "week.csv", index=False)
    series = nf.GraphSeries.from_events(events[events["time"] < LAST_WEEK], period="W")
    longer = series.extend(week)
    longer.save(folder / "longer.nf")

    def forecast():
        return nf.FluxBalance().fit(series).forecast()

    def command(line: str):
        arguments = [sys.executable, "-m", "netforecast", *line.split()]
        return lambda: subprocess.run(arguments, cwd=folder, check=True, capture_output=True)

    calls = {
        "Reading everything at once": lambda: nf.GraphSeries.from_events(events, period="W"),
        "`extend` by a week": lambda: series.extend(week),
        "Saving the series": lambda: series.save(folder / "series.nf"),
        "Loading it": lambda: nf.load(folder / "series.nf"),
        "Forecasting, with `links`": lambda: forecast().links,
        "Forecasting and saving": lambda: forecast().save(folder / "next.nf"),
        "Loading, with `links`": lambda: nf.load(folder / "next.nf").links,
        "Loading and `compare`": lambda: nf.compare(nf.load(folder / "next.nf"), longer),
        "`netforecast append`": command("append series.nf week.csv -o appended.nf"),
        "`netforecast compare`": command("compare next.nf longer.nf"),
    }
    return {
        name: cpu_seconds(call, 2 if "netforecast" in name else 3) for name, call in calls.items()
    }


def main() -> None:
    warnings.simplefilter("ignore", nf.NetforecastWarning)
    college = pd.read_csv(FOLDER / "college.csv.gz", parse_dates=["time"])
    tables = [copies(college[college["time"] < END], count) for count in (1, 10)]
    with tempfile.TemporaryDirectory() as folder:
        small, large = (measure(table, Path(folder)) for table in tables)
        if shutil.which("Rscript"):
            paths = [Path(folder, f"{len(table)}.csv") for table in tables]
            for table, path in zip(tables, paths, strict=True):
                table.to_csv(path, index=False)
            printed = subprocess.check_output(
                ["Rscript", Path(__file__).with_suffix(".R"), *paths],
                env=os.environ | {"RETICULATE_PYTHON": sys.executable},
            )
            for times, line in zip((small, large), printed.splitlines(), strict=True):
                times |= dict(zip(R_CALLS, map(float, line.split()), strict=True))
    print_table(
        ["Call", *(f"{len(table):,} events" for table in tables), "Growth"],
        ([n, f"{small[n]:.3f}", f"{large[n]:.3f}", f"{large[n] / small[n]:.1f}"] for n in small),
    )


if __name__ == "__main__":
    main()
