"""Reading events into a series, against `pandas.read_csv` with the dates parsed."""

import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

import netforecast as nf
from benchmarks.tasks import argument_parser
from benchmarks.timing import median_seconds

PERIODS = {"mathoverflow": "M", "as733": "D", "dblp-coauthors": 1}


def copies(events: pd.DataFrame, count: int) -> pd.DataFrame:
    """Repeat a network on other nodes, which keeps its periods and multiplies all else."""
    shift = events[["source", "target"]].max().max() + 1
    parts = [
        events.assign(source=events["source"] + k * shift, target=events["target"] + k * shift)
        for k in range(count)
    ]
    return pd.concat(parts).sort_index(kind="stable")


def measure(path: Path, period, repeats: int) -> dict[str, float]:
    dates = ["time"] if isinstance(period, str) else None
    peer = median_seconds(partial(pd.read_csv, path, parse_dates=dates), repeats)
    ours = median_seconds(partial(nf.read_series, path, period=period), repeats)
    return {"read_csv_s": peer, "read_series_s": ours, "ratio": ours / peer}


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder) / "events.csv"
        for name, period in PERIODS.items():
            compressed = arguments.data / name / "events.csv.gz"
            events = pd.read_csv(compressed)
            rows[name, "1x, gzip"] = {"rows": len(events), **measure(compressed, period, 5)}
            for count, repeats in ((1, 5), (10, 1)):
                copies(events, count).to_csv(plain, index=False)
                rows[name, f"{count}x"] = {
                    "rows": count * len(events),
                    **measure(plain, period, repeats),
                }
            large, small = rows[name, "10x"], rows[name, "1x"]
            large["growth"] = large["read_series_s"] / small["read_series_s"]
    print(pd.DataFrame.from_dict(rows, orient="index").round(3).to_string(na_rep=""))


if __name__ == "__main__":
    main()
