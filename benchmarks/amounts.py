"""The error and the intervals of the amounts, beside the best naive rule and AutoETS by pair.

statsforecast needs an environment of its own, whose Python is given as --peer:
    python -m venv peer && peer/bin/pip install statsforecast
"""

import json
import subprocess
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.markdown import print_table
from benchmarks.tasks import argument_parser, geometric_mean, load
from netforecast.data.build.covariates import known_in_advance
from netforecast.data.keys import lookup
from netforecast.fluxbalance.tables import sum_by_group
from netforecast.pairs.history import History, node_sums

TARGETS, HORIZONS, LARGEST, PEER_PAIRS = 8, (1, 3), 100, 40
COLUMNS = [f"h = {h}, {who}" for h in HORIZONS for who in ("all", "largest")]
AMOUNTS, COUNTS = {"directed": True, "weight": "weight"}, {"directed": True, "weight": "count"}
# Each series' options, and the cycle that the naive rules and the peer are told.
SETS = {
    "gravity": ({"period": 1, **AMOUNTS}, 1),
    "trade": ({"start": 1992, **AMOUNTS}, 1),
    "england": ({"period": "D", **AMOUNTS}, 7),
    "bikeshare": ({"period": "D", "end": "2014-05-31", **COUNTS}, 7),
    "flights": ({"end": "2013-10-31"}, 7),
    "enron": ({"period": "W", "end": "2001-11-25", **COUNTS}, 1),
    "eu-core": ({"end": 45 * 604800 - 1, **COUNTS}, 1),
}
# These played no part in choosing the defaults.
HELD_OUT = {
    "trade, to 1985": ({"start": 1962, "end": 1985, **AMOUNTS}, 1),
    "bikeshare, autumn": ({"period": "D", "start": "2014-07-01", "end": "2014-11-15", **COUNTS}, 7),
    "college": ({"period": "W", "cumulative": False, "end": "2004-08-29", **COUNTS}, 1),
    "fbwall": ({"period": "W", "end": "2007-07-01", **COUNTS}, 1),
    "icews": ({"period": "W", "end": "2014-06-29", **COUNTS}, 1),
}

AUTOETS = """
import json, sys, time, warnings
import numpy as np
from statsforecast.models import AutoETS
warnings.simplefilter("ignore")
pasts, cycle = json.load(sys.stdin)
def forecast(past):
    return np.maximum(AutoETS(season_length=cycle).forecast(np.array(past), 3)["mean"], 0).tolist()
forecast(pasts[0])
start = time.process_time()
print(json.dumps([[forecast(past) for past in pasts], time.process_time() - start]))
"""


def read(data: Path, name: str, **options) -> nf.GraphSeries:
    options, name = (SETS | HELD_OUT)[name][0] | options, name.split(",")[0]
    return nf.example(name, **options) if name == "flights" else load(data, name, **options)


def panel(series: nf.GraphSeries) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs that ever link, and their amounts with a row for each period."""
    history = History(series)
    amounts = np.zeros((len(series), len(history.pairs)))
    amounts[series.records.snapshot, history.ids] = series.records.weights
    return history.pairs, amounts


def naive_rules(past: np.ndarray, cycle: int, h: int) -> list[np.ndarray]:
    """The last value, the last cycle, and exponential means of the phase and of all periods."""
    in_phase = past[max(len(past) - 1 - -h % cycle, 0) :: -cycle]
    means = (
        np.average(x, axis=0, weights=0.5 ** np.arange(len(x))) for x in (in_phase, past[::-1])
    )
    return [past[-1], in_phase[0], *means]


def forecasts(series: nf.GraphSeries):
    """Yield the length of the training data and the forecast, for each target and horizon."""
    for t in range(len(series) - TARGETS - max(HORIZONS) + 1, len(series)):
        fit = nf.FluxBalance().fit(series[:t])
        targets = range(len(series) - TARGETS, len(series))
        yield from ((t, fit.forecast(h)) for h in HORIZONS if t + h - 1 in targets)


def medians(forecast, pairs: np.ndarray) -> np.ndarray:
    """Return each pair's `median_weight`."""
    return lookup(
        pairs, forecast.pairs, forecast.median_weights(forecast.pairs, forecast.probabilities)
    )


def scores(series: nf.GraphSeries, cycle: int) -> tuple[list[float], dict[str, float]]:
    """Return the errors over the best naive rule's, and the coverage of 90% intervals."""
    (pairs, amounts), errors, inside = panel(series), defaultdict(float), defaultdict(list)
    for t, forecast in forecasts(series):
        h, past, true = forecast.h, amounts[:t], amounts[t + forecast.h - 1]
        rules = naive_rules(past, cycle, h)
        largest = np.argsort(-past[-cycle:].sum(axis=0), kind="stable")[:LARGEST]
        missed = np.abs(np.array([medians(forecast, pairs), *rules]) - true)
        errors[h] += np.array([missed.sum(axis=1), missed[:, largest].sum(axis=1)])

        linked, weights = true > 0, forecast.weights
        lower, median, upper = weights.amounts.quantiles(pairs[linked], [0.05, 0.5, 0.95])
        hits = (lower <= true[linked]) & (true[linked] <= upper)
        hits = hits[np.argsort(median, kind="stable")]
        for name, band in zip(("Small", "Middle", "Large"), np.array_split(hits, 3), strict=True):
            inside[name].append(band.mean())
        inside["Largest"].append(hits[-LARGEST:].mean())
        nodes = forecast.nodes.query("not new")
        nodes = nodes.assign(true=node_sums(pairs, series.n_nodes, true)[: len(nodes)])
        nodes = nodes.query("active > 0.5")
        inside["Nodes"].append(
            nodes["true"].between(nodes.strength_lower, nodes.strength_upper).mean()
        )
        total = forecast.intervals().loc["total_weight"]
        inside["Total"].append(total["lower"] <= true.sum() <= total["upper"])
    ratios = [ratio for h in HORIZONS for ratio in errors[h][:, 0] / errors[h][:, 1:].min(axis=1)]
    return ratios, {name: float(np.mean(hits)) for name, hits in inside.items()}


def accuracy(data: Path, sets: dict = SETS) -> None:
    found = {name: scores(read(data, name), cycle) for name, (_, cycle) in sets.items()}
    ratios = pd.DataFrame({name: row for name, (row, _) in found.items()}).T
    ratios.loc["Geometric mean"] = ratios.apply(geometric_mean)
    header = ["Series", *COLUMNS]
    print_table(header, ([name, *map("{:.3f}".format, row)] for name, row in ratios.iterrows()))
    inside = pd.DataFrame({name: row for name, (_, row) in found.items()}).T
    inside.loc["Mean"] = inside.mean()
    print_table(
        ["Series", *inside], ([name, *map("{:.0%}".format, row)] for name, row in inside.iterrows())
    )


def beside_autoets(series: nf.GraphSeries, cycle: int, peer: Path) -> list[str]:
    """Compare on pairs drawn in proportion to their past amounts, at three origins."""
    (pairs, amounts), random = panel(series), np.random.default_rng(0)
    ours, pasts, true, seconds, series_count = [], [], [], [], []
    for t in range(len(series) - 8, len(series) - 2, 2):
        sizes = amounts[:t][-28:].sum(axis=0)
        drawn = random.choice(len(pairs), PEER_PAIRS, replace=False, p=sizes / sizes.sum())
        start = time.process_time()
        fit = nf.FluxBalance().fit(series[:t])
        first = medians(fit.forecast(1), pairs[drawn])
        seconds.append(time.process_time() - start)
        ours.append([first, medians(fit.forecast(3), pairs[drawn])])
        pasts += amounts[:t][-200:, drawn].T.tolist()
        true.append(amounts[[t, t + 2]][:, drawn])
        series_count.append(np.count_nonzero(amounts[:t].any(axis=0)))
    given, command = json.dumps([pasts, cycle]), [peer, "-c", AUTOETS]
    done = subprocess.run(command, input=given, capture_output=True, text=True, check=True)
    theirs, spent = json.loads(done.stdout)
    theirs = np.reshape(theirs, (len(true), PEER_PAIRS, 3))[:, :, [0, 2]].transpose(0, 2, 1)
    ratios = np.abs(np.subtract(ours, true)).sum((0, 2)) / np.abs(theirs - true).sum((0, 2))
    whole, own = spent / len(pasts) * np.mean(series_count), np.median(seconds)
    return [*map("{:.2f}".format, ratios), f"{own:.2f}", f"{whole:.0f}", f"{whole / own:.0f}"]


def covariates(data: Path) -> None:
    """Give the error on `gravity` with covariates, over that without."""
    table, plain = (
        pd.read_csv(data / "gravity" / "pairs.csv.gz", keep_default_na=False),
        read(data, "gravity"),
    )
    random, keys = np.random.default_rng(0), table[["source", "target", "time"]]
    noise = keys.assign(**{f"noise {k}": random.normal(size=len(keys)) for k in range(5)})
    real = read(data, "gravity", pairs=table)
    cases = {
        "Five columns of noise": read(data, "gravity", pairs=noise),
        "Its five covariates": real,
        "The same, `agreement` known in advance": known_in_advance(real, ["agreement"]),
    }
    without = np.array(scores(plain, 1)[0])
    rows = ([name, *map("{:.3f}".format, scores(s, 1)[0] / without)] for name, s in cases.items())
    print_table(["Covariates", *COLUMNS], rows)


def groups(data: Path) -> None:
    """Count the totals between groups that lie in their simulated intervals."""
    school = {"period": "D", "end": "2013-12-06", "nodes": data / "highschool" / "nodes.csv.gz"}
    ward = {"period": "4h", "nodes": data / "hospital" / "nodes.csv.gz"}
    gravity = read(data, "gravity")
    blocs = pd.DataFrame({"node": gravity.labels, "group": np.arange(gravity.n_nodes) % 6}).astype(
        str
    )
    cases = {
        "flights, by region": (read(data, "flights"), "region", 8),
        "highschool, by class": (load(data, "highschool", weight="count", **school), "class", 2),
        "hospital, by status": (load(data, "hospital", weight="count", **ward), "status", 8),
        "enron, by title": (read(data, "enron", nodes=data / "enron/nodes.csv.gz"), "title", 8),
        "gravity, six arbitrary groups": (read(data, "gravity", nodes=blocs), "group", 8),
    }
    rows = []
    for name, (series, by, count) in cases.items():
        inside = []
        for t in range(len(series) - count, len(series)):
            flows, edges = (
                nf.FluxBalance().fit(series[:t]).forecast().aggregate(by),
                series.edges_at(t),
            )
            true = (
                sum_by_group(series, by, edges.pairs, edges.weights).reindex(flows.index).fillna(0)
            )
            inside += true.between(flows.weight_lower, flows.weight_upper)[
                flows["mean"] > 1
            ].tolist()
        rows.append([name, str(len(inside)), f"{np.mean(inside):.0%}"])
    print_table(["Totals", "Count", "Coverage"], rows)


def main() -> None:
    parser = argument_parser(__doc__)
    parts = {"accuracy": accuracy, "held-out": partial(accuracy, sets=HELD_OUT)}
    parts |= {"covariates": covariates, "groups": groups}
    parser.add_argument("part", choices=[*parts, "peer"])
    parser.add_argument("--peer", type=Path, help="the Python that has statsforecast")
    arguments = parser.parse_args()
    if arguments.part != "peer":
        parts[arguments.part](arguments.data)
    else:
        header = ["Series", "h = 1", "h = 3", "Our seconds", "AutoETS's", "Ratio"]
        rows = (
            [name, *beside_autoets(read(arguments.data, name), cycle, arguments.peer)]
            for name, (_, cycle) in SETS.items()
        )
        print_table(header, rows)


if __name__ == "__main__":
    main()
