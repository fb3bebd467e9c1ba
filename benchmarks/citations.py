"""Held-out accuracy of the citation models.

python -m benchmarks.citations --data DIR [published] [vis] [export] [counts]
"""

import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.tasks import argument_parser

EXPORT = "management/export.csv.gz"
PUBLISHED_SPLIT = {"build": 8000, "train": 100, "test": 2400}
VIS_SPLIT = {"train": (2005, 2007), "test": (2008, 2015)}
PUBLISHED = {"statistics": "published"}
MODELS = {
    "DEM": PUBLISHED,
    "coefficients": PUBLISHED | {"online": "coefficients"},
    "approximate": PUBLISHED | {"online": "approximate"},
    "full": PUBLISHED | {"online": "full"},
    "full, 10% of citers": PUBLISHED | {"online": "full", "citer_fraction": 0.1},
    "rich": {"statistics": "rich"},
    "rich, coefficients": {"statistics": "rich", "online": "coefficients"},
}
MAIN_MODELS = ("DEM", "full", "rich")
# The years that are forecast, each from all before it.
YEARS = {
    "management": [2020],
    "vis-citations": [2011, 2013, 2015],
    "hepth-citations": [2000, 2001, 2002],
}


def load_history(data: Path, name: str) -> nf.CitationHistory:
    """Read hepth-citations, vis-citations or management."""
    if name == "management":
        return nf.CitationHistory.from_export(data / EXPORT)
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
            **table[["loglik", "rank", "recall", "baseline"]].mean(),
            "gain": gain.mean(),
            "gain_se": gain.sem(),
            "penalty": table.attrs["penalty"],
            "cpu_seconds": time.process_time() - start,
        }
    return pd.DataFrame(rows).T.astype(float)


def export_scores(data: Path) -> pd.DataFrame:
    """Score the last year of the export, with its outside works and without."""
    rows = {}
    for outside, statistics in (True, "rich"), (False, "rich"), (False, "published"):
        history = nf.CitationHistory.from_export(data / EXPORT, outside=outside)
        table = nf.Egocentric(statistics=statistics).evaluate(history, test=(2020, None), k=10)
        rows[f"{statistics}, {outside=}"] = table.iloc[0, 2:]
    return pd.DataFrame(rows).T


def count_scores(history: nf.CitationHistory, year: int) -> dict[str, dict[str, float]]:
    """Compare a year's forecast counts with those of the year before, repeated."""
    past = history.until(year - 1)
    fit = nf.Egocentric().fit(past, train=200)
    table = fit.expected_citations(span="1Y" if history.dated else 1).loc[past.labels]
    years = np.asarray(history.times.year if history.dated else history.times)[history.citing]
    last, true = (
        np.bincount(history.cited[years == each], minlength=history.n_papers)[: past.n_papers]
        for each in (year - 1, year)
    )
    errors = pd.DataFrame({"ours": table["expected"] - true, "last": last - true})
    errors["median"] = table["median"] - true
    covered = (table["lower"] <= true) & (true <= table["upper"])
    groups = {"all": np.ones(past.n_papers, bool)} | (
        {"own": ~past.outside} if past.outside.any() else {}
    )
    rows = {}
    for name, papers in groups.items():
        rmse, mae = np.sqrt((errors[papers] ** 2).mean()), errors[papers].abs().mean()
        rows[name] = {
            "rmse": rmse["ours"],
            "rmse / last": rmse["ours"] / rmse["last"],
            "Poisson / last": np.sqrt(true[papers].mean()) / rmse["last"],
            "median's mae / last": mae["median"] / mae["last"],
            "total / true": table["expected"][papers].sum() / true[papers].sum(),
            "covered": covered[papers].mean(),
            "covered, over 1": covered[papers & (table["expected"] > 1)].mean(),
        }
    return rows


def all_count_scores(data: Path) -> pd.DataFrame:
    """Score next year's counts on every set."""
    rows = {}
    for name, years in YEARS.items():
        history = load_history(data, name)
        for year in years:
            rows |= {
                (name, year, papers): row for papers, row in count_scores(history, year).items()
            }
    own = nf.CitationHistory.from_export(data / EXPORT, outside=False)
    rows["management", 2020, "outside=False"] = count_scores(own, 2020)["all"]
    return pd.DataFrame(rows).T


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("parts", nargs="*", default=["published", "vis", "export", "counts"])
    arguments = parser.parse_args()
    hepth = load_history(arguments.data, "hepth-citations")
    parts = {
        "published": lambda: scores(hepth, PUBLISHED_SPLIT, MODELS),
        "vis": lambda: scores(load_history(arguments.data, "vis-citations"), VIS_SPLIT),
        "export": lambda: export_scores(arguments.data),
        "counts": lambda: all_count_scores(arguments.data),
    }
    for part in arguments.parts:
        print(f"\n{part}\n{parts[part]().round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
