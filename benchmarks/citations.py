"""Held-out accuracy of the citation models.

python -m benchmarks.citations --data DIR [published] [later] [vis] [expected]
"""

import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.tasks import argument_parser

PUBLISHED_SPLIT = {"build": 8000, "train": 100, "test": 2400}
LATER_SPLIT = {"build": 20_000, "train": 100, "test": 500}
VIS_SPLIT = {"train": (2005, 2007), "test": (2008, 2015)}
MODELS = {
    "DEM": {},
    "coefficients": {"online": "coefficients"},
    "approximate": {"online": "approximate"},
    "full": {"online": "full"},
    "full, 10% of citers": {"online": "full", "citer_fraction": 0.1},
    "rich": {"statistics": "rich"},
    "rich, coefficients": {"statistics": "rich", "online": "coefficients"},
    "rich, full": {"statistics": "rich", "online": "full"},
}
MAIN_MODELS = ("DEM", "full", "rich, coefficients", "rich, full")


def load_history(data: Path, name: str) -> nf.CitationHistory:
    """Read hepth-citations or vis-citations."""
    events, nodes, topics = (data / name / f"{f}.csv.gz" for f in ("events", "nodes", "topics"))
    return nf.CitationHistory.from_frames(events, nodes, topics if topics.exists() else None)


def scores(
    history: nf.CitationHistory, split: dict, names: Iterable[str] = MAIN_MODELS
) -> pd.DataFrame:
    """Return each model's means over the batches, and its paired gain on the DEM."""
    rows, logliks = {}, {}
    for name in names:
        start = time.process_time()
        table = nf.Egocentric(**MODELS[name]).evaluate(history, **split)
        logliks[name] = table["loglik"]
        gain = logliks[name] - logliks["DEM"]
        rows[name] = {
            **table[["loglik", "rank", "recall"]].mean(),
            "gain": gain.mean(),
            "gain_se": gain.sem(),
            "penalty": table.attrs["penalty"],
            "cpu_seconds": time.process_time() - start,
        }
    return pd.DataFrame(rows).T.astype(float)


def expected_counts(history: nf.CitationHistory, origin: int, events: int) -> pd.DataFrame:
    """Compare expected citations with what followed, and with repeating the last stretch."""
    past = history.until(history.event_times[origin - 1])

    def counts(first: int) -> np.ndarray:
        cited = history.reference_matrix[history.citers[first : first + events]]
        return cited.sum(axis=0)[: past.n_papers]

    forecasts = {"last stretch": counts(origin - events)}
    for statistics in ("published", "rich"):
        fit = nf.Egocentric(statistics=statistics).fit(past, train=500)
        forecasts[statistics] = fit.expected_citations(events)[past.labels].to_numpy()
    truth = counts(origin)
    rows = {
        name: {"rmse": np.sqrt(np.mean((f - truth) ** 2)), "total / true": f.sum() / truth.sum()}
        for name, f in forecasts.items()
    }
    return pd.DataFrame(rows).T


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("parts", nargs="*", default=["published", "later", "vis", "expected"])
    arguments = parser.parse_args()
    hepth = load_history(arguments.data, "hepth-citations")
    parts = {
        "published": lambda: scores(hepth, PUBLISHED_SPLIT, MODELS),
        "later": lambda: scores(hepth, LATER_SPLIT),
        "vis": lambda: scores(load_history(arguments.data, "vis-citations"), VIS_SPLIT),
        "expected": lambda: pd.concat(
            {origin: expected_counts(hepth, origin, 500) for origin in (8000, 14_000, 20_000)}
        ),
    }
    for part in arguments.parts:
        print(f"\n{part}\n{parts[part]().round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
