"""The forecasting tasks on which netforecast is compared with netseer."""

import argparse
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import netforecast as nf


@dataclass(frozen=True)
class Task:
    """A data set, the way it is cut into snapshots, and the origins that netseer was run at."""

    folder: str
    options: dict = field(default_factory=dict)
    origins: tuple[int, ...] = ()


TASKS = {
    "college": Task("college", {"period": "D", "cumulative": True}, (16, 20, 24)),
    "hepth": Task("hepth-citations", {"period": "M", "cumulative": True}, (18, 21, 24)),
    "bitcoin-otc": Task("bitcoin-otc", {"period": "M", "cumulative": True}, (16, 18, 20)),
    "fbwall": Task("fbwall", {"period": "W"}, (16, 18, 20)),
    "enron": Task(
        "enron", {"period": "M", "start": "2000-01-01", "end": "2002-02-28"}, (16, 19, 22)
    ),
    "eu-core": Task("eu-core", {"period": 604800, "end": 75 * 604800 - 1}, (20, 30, 45)),
    "hospital": Task("hospital", {"period": "4h"}, (17, 18, 23)),
    "trade": Task("trade", {"period": 1, "start": 1960}, (20, 30, 40)),
}
FBFRIENDS = Task("fbfriends", {"period": "M", "cumulative": True}, (24,))


def load(data: Path, name: str, **options) -> nf.GraphSeries:
    """Read a task, or any other data set, with options that override the task's own."""
    task = {**TASKS, "fbfriends": FBFRIENDS}.get(name, Task(name))
    return nf.read_series(data / task.folder / "events.csv.gz", **{**task.options, **options})


def argument_parser(description: str) -> argparse.ArgumentParser:
    """Start a benchmark's command line, and silence the warnings that would litter its tables."""
    warnings.simplefilter("ignore", nf.NetforecastWarning)
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    return parser


def geometric_mean(values) -> float:
    return float(np.exp(np.mean(np.log(np.asarray(values, float)))))
