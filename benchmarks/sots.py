"""SOTS against decayed counts, the five earlier methods and its own ablations."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.tasks import argument_parser, geometric_mean, load
from netforecast.core.calendar import Calendar
from netforecast.core.learner import LinkLearner
from netforecast.core.metrics import Tally
from netforecast.core.model import Model
from netforecast.data.keys import contains, unpack

ORIGINS = 8
TUNING_ORIGINS = 3
READING = {
    "vis-coauthors": {"period": 1},
    "enron": {},
    "college": {"period": "W", "cumulative": False},
    "dblp-coauthors": {"period": 1},
    "eu-core": {},
    "fbwall": {},
}
WITH_ATTRIBUTES = ("vis-coauthors", "enron")

DECAYS = {"decay": (0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)}
INDICES = {"index": ("resource-allocation", "adamic-adar")}
SHARES = {"share": (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7)}
FORECASTERS = {"forecaster": ("smoothing", "arima")}
RIVALS = {
    "DecayedCounts, tuned": (nf.DecayedCounts(), DECAYS),
    "static": (nf.EarlierMethod(method="static"), INDICES),
    "counts": (nf.EarlierMethod(method="counts"), DECAYS | FORECASTERS),
    "similarity": (nf.EarlierMethod(method="similarity"), INDICES | DECAYS | FORECASTERS),
    "product": (nf.EarlierMethod(method="product"), INDICES | DECAYS | FORECASTERS),
    "sum": (nf.EarlierMethod(method="sum"), INDICES | SHARES | DECAYS | FORECASTERS),
}
EARLIER = list(RIVALS)[1:]


@dataclass(frozen=True, kw_only=True)
class WithoutVar(Model):
    """The link learner on the shared features alone: SOTS without either time series."""

    def fit(self, series: nf.GraphSeries) -> LinkLearner:
        return LinkLearner(self, Calendar.of(series))


ABLATIONS = {
    "SOTS": nf.SOTS(),
    "no VAR": WithoutVar(),
    "no attributes": nf.SOTS(tendency=0),
    "no similarity": nf.SOTS(dynamics="occurrence"),
    "series only": nf.SOTS(context=False),
    "series only, no attributes": nf.SOTS(context=False, tendency=0),
    "series only, no similarity": nf.SOTS(context=False, dynamics="occurrence"),
    "series only, univariate": nf.SOTS(context=False, dynamics="univariate"),
}


def read(data: Path, name: str) -> nf.GraphSeries:
    nodes = data / name / "nodes.csv.gz" if name in WITH_ATTRIBUTES else None
    return load(data, name, nodes=nodes, **READING[name])


def average_precision(model: Model, series: nf.GraphSeries, length: int) -> float:
    """Score the ranking of all pairs of known nodes, which needs no calibration."""
    past = series[:length]
    fit = model.fit(past)
    pairs, edges = fit.candidates(1), series.edges_at(length).pairs
    edges = edges[unpack(edges)[1] < past.n_nodes]
    scores, linked = fit.score(pairs, 1), contains(edges, pairs)
    missed = len(edges) - linked.sum()
    tally = Tally(np.r_[scores[linked], np.zeros(missed)])
    tally.add_negatives(scores[~linked])
    tally.add_negatives(np.zeros(1), past.count_pairs(past.n_nodes) - len(pairs) - missed)
    return tally.average_precision


def tune(model: Model, grid: dict, series: nf.GraphSeries) -> Model:
    """Choose one option after another, at the origins just before those of the test."""
    lengths = range(len(series) - ORIGINS - TUNING_ORIGINS, len(series) - ORIGINS)
    for option, values in grid.items():
        trials = [replace(model, **{option: value}) for value in values]
        model = max(trials, key=lambda m: sum(average_precision(m, series, n) for n in lengths))
    return model


def run(data: Path, name: str):
    series = read(data, name)
    rivals = {label: tune(model, grid, series) for label, (model, grid) in RIVALS.items()}
    print(name, *rivals.values(), sep="\n  ", flush=True)
    own = {
        label: model
        for label, model in ABLATIONS.items()
        if getattr(model, "tendency", 1) or name in WITH_ATTRIBUTES
    }
    models = {**own, "DecayedCounts": nf.DecayedCounts(), **rivals}
    backtest = nf.backtest(models, series, origins=ORIGINS)
    if len(backtest.failures):
        raise RuntimeError(backtest.failures.to_string())
    return backtest


def gain(backtest, model: str, baseline: str, score: str = "average_precision") -> tuple:
    """Return the relative gain of a model, and its paired 95% interval."""
    row = backtest.skill(baseline).loc[model, 1, score]
    return tuple(row[["difference", "lower", "upper"]] / row["baseline"])


def gain_table(backtests: dict, comparisons: dict, score: str = "average_precision"):
    """Tabulate gains; a comparison is a model and some rivals, of which the best counts."""
    table = {}
    for title, (model, rivals) in comparisons.items():
        gains = {}
        for name, backtest in backtests.items():
            means = backtest.means[score].droplevel("h")
            if rivals[0] in means:
                gains[name] = gain(backtest, model, means[rivals].idxmax(), score)
        table[title] = {n: "{:+.1%} ({:+.1%}, {:+.1%})".format(*g) for n, g in gains.items()}
        if gains:
            ratio = geometric_mean([1 + g[0] for g in gains.values()])
            table[title]["geometric mean"] = f"{ratio - 1:+.1%}"
    return pd.DataFrame(table).fillna("")


def report(backtests: dict) -> None:
    rivals = {
        "over DecayedCounts": ("SOTS", ["DecayedCounts"]),
        "over it, tuned": ("SOTS", ["DecayedCounts, tuned"]),
        "over the best earlier": ("SOTS", EARLIER),
        "no VAR, over the best earlier": ("no VAR", EARLIER),
        "series only, over the best earlier": ("series only", EARLIER),
    }
    for score in ("average_precision", "recurring_average_precision", "new_average_precision"):
        means = {name: bt.means[score].droplevel("h") for name, bt in backtests.items()}
        print(f"\n{score}\n{pd.DataFrame(means).to_string(float_format='{:.4f}'.format)}")
        print(gain_table(backtests, rivals, score).to_string())
    parts = {
        "the VAR": ("SOTS", ["no VAR"]),
        "context": ("SOTS", ["series only"]),
        "attributes": ("SOTS", ["no attributes"]),
        "similarity": ("SOTS", ["no similarity"]),
        "attributes, series only": ("series only", ["series only, no attributes"]),
        "similarity, series only": ("series only", ["series only, no similarity"]),
        "VAR over blend, series only": ("series only", ["series only, univariate"]),
    }
    print(f"\nWhat each part adds\n{gain_table(backtests, parts).to_string()}")
    print("\nLinks expected by SOTS, and links that followed, by probability")
    bins = pd.concat(bt.calibration.query("model == 'SOTS'") for bt in backtests.values())
    links = bins[["predicted", "observed"]].mul(bins["pairs"], axis=0)
    print(links.groupby(pd.cut(bins["upper"], [0, 0.01, 0.1, 0.5, 1])).sum().round())


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--sets", nargs="+", choices=READING, default=list(READING))
    arguments = parser.parse_args()
    report({name: run(arguments.data, name) for name in arguments.sets})


if __name__ == "__main__":
    main()
