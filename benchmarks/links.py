"""Link probabilities beside those of an earlier version and of the baselines, on every shared set.

First save the earlier version's forecasts, from a checkout of it:
    PYTHONPATH=CHECKOUT python -P benchmarks/link_tasks.py --data DIR --output SAVED
"""

from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.link_tasks import HELD_OUT, SETS, TUNING, origins, read
from benchmarks.markdown import print_table
from benchmarks.tasks import argument_parser, geometric_mean
from netforecast.core.forecast import LinkForecast
from netforecast.data.keys import contains, unpack
from netforecast.data.risk import RiskSet
from netforecast.evaluation.links import link_scores

MOST_PAIRS = 4_000_000
FEWEST_LINKS = 30
SCORES = "average_precision", "first_average_precision", "log_loss"
RANKS = "mrr", "hits_at_10"
GROUPS = "kept", "lapsed", "never linked", "under 0.0001", "not listed"
BASELINES = nf.DecayedCounts(), nf.RuleOfThumb()


class Saved(LinkForecast):
    """The candidates, probabilities and background of a forecast made by another version."""

    pairs = probabilities = background = None

    def __init__(self, path: Path, series: nf.GraphSeries) -> None:
        super().__init__(nf.FluxBalance(), series, 1)
        with np.load(path) as arrays:
            self.pairs, self.probabilities = arrays["pairs"], arrays["probabilities"]
            self.background = float(arrays["background"])


def score(forecast: LinkForecast, series: nf.GraphSeries, origin: int) -> dict[str, float]:
    """Return the scores, and the links that each group of pairs was expected and found to hold."""
    known, edges = forecast.series.n_nodes, series.edges_at(origin).pairs
    edges, last = edges[np.maximum(*unpack(edges)) < known], series.edges_at(origin - 1).pairs
    risk = RiskSet(series, origin, known)
    scores, tallies = link_scores(forecast, edges, last, risk, MOST_PAIRS)
    scores["with_certain_edges"] = scores["average_precision"]
    if series.cumulative:  # Its past edges are certain, and put every model close to 1.
        scores |= {name: scores[f"new_{name}"] for name in ("average_precision", *RANKS)}
    links = {prefix: tally.bins[1:].sum(axis=1) for prefix, tally in tallies.items()}
    listed = forecast.probabilities.sum(), contains(forecast.pairs, edges).sum()
    groups = [
        links["recurring_"] * (not series.cumulative),
        links["new_"] - links["first_"],
        links["first_"],
        tallies[""].bins[1:, 0],
        links[""] - listed,
    ]
    for name, (expected, observed) in zip(GROUPS, groups, strict=True):
        scores |= {f"{name}, expected": expected, f"{name}, observed": observed}
    return scores


def run(data: Path, saved: Path, name: str) -> pd.DataFrame:
    """Return each model's mean scores on one set."""
    series, rows = read(data, name), {}
    for origin in origins(series):
        past = series[:origin]
        forecasts = {
            "now": nf.FluxBalance().fit(past).forecast(),
            "earlier": Saved(saved / f"{name}-{origin}.npz", past),
            **{repr(model): model.fit(past).forecast() for model in BASELINES},
        }
        rows |= {(label, origin): score(fc, series, origin) for label, fc in forecasts.items()}
    means = pd.DataFrame(rows).T.groupby(level=0).mean()
    baselines = means.loc[list(map(repr, BASELINES))]
    means.loc["baseline"] = {**baselines.max(), "log_loss": baselines["log_loss"].min()}
    return means.assign(origins=len(origins(series)))


def ratio(means: pd.DataFrame, name: str, rival: str) -> float:
    """Divide our score by a rival's, unless too few first links came for theirs to mean much."""
    ours = means.loc["now"]
    if name.startswith("first") and ours["never linked, observed"] * ours["origins"] < FEWEST_LINKS:
        return np.nan
    return ours[name] / means.loc[rival, name]


def calibration(means: pd.DataFrame, group: str) -> float:
    expected, observed = means.loc["now", [f"{group}, expected", f"{group}, observed"]]
    return expected / observed if observed * means.loc["now", "origins"] >= FEWEST_LINKS else np.nan


def with_means(table: pd.DataFrame) -> pd.DataFrame:
    parts = {"tuning": TUNING, "held out": HELD_OUT, "all": SETS}
    means = {
        f"Geometric mean, {label}": table[table.index.isin(list(names))].apply(
            lambda column: geometric_mean(column.dropna()) if column.notna().any() else np.nan
        )
        for label, names in parts.items()
    }
    return pd.concat([table, pd.DataFrame(means).T])


def show(table: pd.DataFrame) -> None:
    cells = table.map(lambda value: "" if np.isnan(value) else f"{value:#.3g}".rstrip("."))
    print_table(["Data set", *table], cells.itertuples())


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--saved", type=Path, required=True, help="the earlier forecasts")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    arguments = parser.parse_args()
    results = {name: run(arguments.data, arguments.saved, name) for name in arguments.sets}

    def tabulate(columns: dict) -> pd.DataFrame:
        return pd.DataFrame(
            {
                title: {name: cell(results[name]) for name in results}
                for title, cell in columns.items()
            }
        )

    shown = (*SCORES[:2], *RANKS)
    show(tabulate({name: lambda means, name=name: means.loc["now", name] for name in shown}))
    ratios = {
        f"{name} / {rival}": lambda means, name=name, rival=rival: ratio(means, name, rival)
        for rival, names in {"earlier": (*SCORES, "with_certain_edges"), "baseline": SCORES}.items()
        for name in names
    }
    show(with_means(tabulate(ratios)))
    show(with_means(tabulate({g: lambda means, g=g: calibration(means, g) for g in GROUPS})))


if __name__ == "__main__":
    main()
