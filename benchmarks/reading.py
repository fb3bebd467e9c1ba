"""Reading events into a series, against `pandas.read_csv` with the dates parsed."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.tasks import argument_parser
from benchmarks.timing import cost, seconds

PERIODS = {"mathoverflow": "M", "as733": "D", "dblp-coauthors": 1}
GROWTHS = {
    "growth": "read_series_s",
    "cpu_growth": "cpu_s",
    "mb_growth": "peak_mb",
    "read_csv_growth": "read_csv_s",
}


def copies(events: pd.DataFrame, count: int) -> pd.DataFrame:
    """Repeat a network on other nodes, which keeps its periods and multiplies all else."""
    shift = events[["source", "target"]].max().max() + 1
    parts = [
        events.assign(source=events["source"] + k * shift, target=events["target"] + k * shift)
        for k in range(count)
    ]
    return pd.concat(parts).sort_index(kind="stable")


def clocks(call) -> tuple[float, float]:
    """Return a call's wall-clock time and, since Arrow parses on threads, its CPU time."""
    start = time.process_time()
    return seconds(call), time.process_time() - start


def measure(path: Path, period, repeats: int) -> dict[str, float]:
    """Take the best of some alternating runs of each reader."""
    dates = ["time"] if isinstance(period, str) else None
    calls = (
        partial(pd.read_csv, path, parse_dates=dates),
        partial(nf.read_series, path, period=period),
    )
    peer, ours = np.min([[clocks(call) for call in calls] for _ in range(repeats)], axis=0)
    ratio, cpu_ratio = ours / peer
    return {
        "read_csv_s": peer[0],
        "read_series_s": ours[0],
        "ratio": ratio,
        "cpu_s": ours[1],
        "cpu_ratio": cpu_ratio,
        "peak_mb": cost(calls[1])[1],
    }


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder) / "events.csv"
        for name, period in PERIODS.items():
            compressed = arguments.data / name / "events.csv.gz"
            events = pd.read_csv(compressed)
            rows[name, "1x, gzip"] = {"rows": len(events), **measure(compressed, period, 5)}
            for count, repeats in ((1, 5), (10, 2)):
                copies(events, count).to_csv(plain, index=False)
                rows[name, f"{count}x"] = {
                    "rows": count * len(events),
                    **measure(plain, period, repeats),
                }
            named = {side: "n" + events[side].astype(str) for side in ("source", "target")}
            events.assign(**named).to_csv(plain, index=False)
            rows[name, "1x, text ids"] = {"rows": len(events), **measure(plain, period, 5)}
            large, small = rows[name, "10x"], rows[name, "1x"]
            for growth, column in GROWTHS.items():
                large[growth] = large[column] / small[column]
    print(pd.DataFrame.from_dict(rows, orient="index").round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
