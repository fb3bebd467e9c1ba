"""Out-of-sample accuracy of the default forecast, against netseer and the baselines."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.speed import run_peer
from benchmarks.tasks import TASKS, argument_parser, geometric_mean, load
from netforecast.core.metrics import Tally
from netforecast.data.keys import contains, unpack
from netforecast.pairs.history import History

FIRST_ORIGIN = 15
GROWING = ("college", "hepth", "bitcoin-otc", "fbfriends")
WINDOWED = tuple(name for name in TASKS if name not in GROWING)
TOTALS = ("nodes", "active_nodes", "edges", "new_nodes", "new_edges")
FURTHER = {
    "mathoverflow": {"period": "M"},
    "dblp-coauthors": {"period": 1},
    "as733": {"period": "3D"},
    "wikipedia": {"period": 86400, "bipartite": True},
}


def all_origins(models: dict, series: nf.GraphSeries, stride: int = 1) -> pd.DataFrame:
    result = nf.backtest(models, series, origins=range(FIRST_ORIGIN, len(series), stride))
    assert result.failures.empty, result.failures
    return result.table


def spacing(series: nf.GraphSeries) -> int:
    """Thin out the origins of a large series to 20 or more."""
    large = series.cumulative or series.n_nodes > 5_000
    return max((len(series) - FIRST_ORIGIN) // 20, 1) if large else 1


def show(title: str, rows: dict) -> pd.DataFrame:
    table = pd.DataFrame(rows).T
    print(f"\n{title}\n{table.to_string(float_format='{:.4f}'.format)}", flush=True)
    return table


def against_netseer(data: Path, reference: Path) -> None:
    """Compare with each netseer on the origins that it answered, and keep the harder of the two."""
    recorded = pd.read_csv(reference).query("outcome == 'answered' and method != 'last'")
    rows = {}
    for name, task in TASKS.items():
        ours = nf.backtest(nf.FluxBalance(), load(data, name), origins=task.origins).table
        ours = ours.set_index("origin")
        scores = ["edge_error", "node_error", "edge_f1", "new_edge_f1"]
        peers = {
            m: g.set_index("origin")[scores]
            for m, g in recorded[recorded.task == name].groupby("method")
        }
        rows[name] = {}
        for score, best in zip(scores[:3], (min, min, max), strict=True):
            peer = best(peers.values(), key=lambda table, score=score: table[score].mean())
            rows[name] |= {
                score: ours.loc[peer.index, score].mean(),
                f"{score}, peer": peer[score].mean(),
            }
        rows[name]["new_edge_f1"] = ours["new_edge_f1"].fillna(0).mean()
        if "netseer-r" in peers:
            rows[name]["new_edge_f1, R"] = peers["netseer-r"]["new_edge_f1"].fillna(0).mean()
    table = show("Against the better netseer, at its three origins", rows)
    for score in ("edge_error", "node_error"):
        ratio = geometric_mean(table[score] / table[f"{score}, peer"])
        print(f"{score}: {ratio:.3f} times the peer's, in the geometric mean")
    both = table[["new_edge_f1", "new_edge_f1, R"]].dropna().mean()
    print(f"new_edge_f1: {both.iloc[0]:.3f} against R's {both.iloc[1]:.3f}")


def against_pypi(data: Path, python: Path) -> None:
    """Take as many new links as PyPI's netseer proposes, at the origins where it answers."""
    rows = {}
    for name in WINDOWED:
        series, scores = load(data, name), []
        # The peer takes minutes for each origin of the two largest.
        for origin in (20,) if name in ("fbwall", "eu-core") else TASKS[name].origins:
            try:
                with tempfile.TemporaryDirectory() as folder:
                    *_, edges = run_peer(python, series[:origin], Path(folder))
            except subprocess.CalledProcessError:
                continue
            forecast = nf.FluxBalance().fit(series[:origin]).forecast()
            theirs = new_among_known(forecast, series.pair(*edges.T))
            chance = forecast.probabilities * ~contains(forecast.last_edges, forecast.pairs)
            ours = forecast.pairs[np.argsort(-chance, kind="stable")[: len(theirs)]]
            true = new_among_known(forecast, series.edges_at(origin).pairs)
            hits = np.array([contains(true, pairs).sum() for pairs in (ours, theirs)])
            scores.append(2 * hits / (len(theirs) + len(true)))
        ours, theirs = np.mean(scores, axis=0)
        rows[name] = {"origins": len(scores), "ours": ours, "PyPI": theirs}
    show("New-edge F1, with as many new edges as PyPI's netseer proposes", rows)


def new_among_known(forecast, pairs: np.ndarray) -> np.ndarray:
    known = np.maximum(*unpack(pairs)) < forecast.series.n_nodes
    return np.unique(pairs[known & ~contains(forecast.last_edges, pairs)])


def link_backtests(series_by_name: dict, title: str) -> None:
    models = {
        "ours": nf.FluxBalance(),
        "last": nf.LastSnapshot(),
        "decayed": nf.DecayedCounts(),
    }
    tables = {name: all_origins(models, s, spacing(s)) for name, s in series_by_name.items()}
    for score in ("edge_f1", "edge_error", "average_precision", "brier", "degree_distance"):
        means = {name: t.groupby("model", sort=False)[score].mean() for name, t in tables.items()}
        table = show(f"{title}: {score}", means)
        if score == "average_precision":
            windowed = table.drop(list(GROWING), errors="ignore")
            gain = geometric_mean(windowed["ours"] / windowed["decayed"]) - 1
            print(f"Gain over decayed counts on windowed series: {gain:.1%}")
    ours = {name: t[t["model"] == "ours"] for name, t in tables.items()}
    ours["all origins"] = pd.concat(ours.values())
    columns = [f"{total}_coverage" for total in (*TOTALS, "degree")]
    rows = {name: {"origins": len(t), **t[columns].mean()} for name, t in ours.items()}
    show(f"{title}: coverage of 90% intervals", rows)


def growth(data: Path) -> None:
    """Compare the counts of growing graphs with the last snapshot and its increment repeated."""
    rows = {}
    for name in GROWING:
        series = load(data, name)
        sizes = {
            "node": np.array([series.known_at(t) for t in range(len(series))]),
            "edge": np.cumsum(History(series).first_links),
        }
        errors = []
        for origin in range(FIRST_ORIGIN, len(series)):
            fit = nf.FluxBalance().fit(series[:origin])
            for h in range(1, min(5, len(series) - origin) + 1):
                # These are the sizes that the programme fills; solving it would only take longer.
                outcomes = fit.margins(h).totals.outcomes()
                nodes, edges = (round(outcomes[name].mean()) for name in ("nodes", "edges"))
                for kind, ours in (("node", nodes), ("edge", edges)):
                    before, last, true = sizes[kind][[origin - 2, origin - 1, origin + h - 1]]
                    guesses = np.array([ours, last + h * (last - before), last])
                    errors.append((kind, h, *np.abs(guesses / true - 1)))
        means = pd.DataFrame(errors, columns=["kind", "h", "ours", "increment", "last"])
        means = means.groupby(["kind", "h"]).mean()
        for kind in sizes:
            own = means.loc[kind]
            rows[name, kind, "over the increment's"] = own["ours"] / own["increment"]
            rows[name, kind, "reduction on last"] = 1 - own["ours"] / own["last"]
    show("Count errors of growing graphs, by horizon", rows)


def kinds(data: Path) -> None:
    """Score directed, bipartite, weighted and seasonal series, and departures."""
    models = {"ours": nf.FluxBalance(), "last": nf.LastSnapshot()}
    series = {f"{name}, directed": load(data, name, directed=True) for name in ("enron", "eu-core")}
    series["trade, directed"] = load(data, "trade", directed=True, weight="weight")
    series["wikipedia, bipartite"] = load(data, "wikipedia", **FURTHER["wikipedia"])
    tables = {name: all_origins(models, s) for name, s in series.items()}
    show("Edge F1", {name: t.groupby("model")["edge_f1"].mean() for name, t in tables.items()})

    trade = tables["trade, directed"].query("time >= 1980").groupby("model")
    scores = ["recurring_weight_error", "total_weight_error", "total_weight_coverage"]
    show("trade from 1980", trade[scores].mean().T.to_dict())

    rows = {}
    for name, options, cycle in (("eu-core", {"period": 86400}, 7), ("hospital", {}, 6)):
        seasonal = load(data, name, **options)
        table = all_origins(
            {"found": nf.FluxBalance(), "season=1": nf.FluxBalance(season=1)}, seasonal
        )
        rows[name] = table.groupby("model")["edge_error"].mean().to_dict()
        edges = np.bincount(seasonal.records.snapshot, minlength=len(seasonal))
        true, repeated = edges[FIRST_ORIGIN:], edges[FIRST_ORIGIN - cycle : -cycle]
        rows[name]["last cycle"] = np.abs(repeated[true > 0] / true[true > 0] - 1).mean()
    show("Edge-count error of seasonal series", rows)
    show("as733: AUC of departures", {"as733": departures(load(data, "as733", period="D"))})


def departures(series: nf.GraphSeries) -> dict:
    scores = {"ours": [], "last degree": []}
    for origin in range(FIRST_ORIGIN, len(series), 2):
        n = series.known_at(origin - 1)
        last, then = (
            np.bincount(np.concatenate(unpack(series.edges_at(t).pairs)), minlength=n)[:n]
            for t in (origin - 1, origin)
        )
        if last.any() and then.any():
            active = nf.FluxBalance().fit(series[:origin]).forecast().nodes["active"].to_numpy()
            for name, ranking in (("ours", active[:n]), ("last degree", last.astype(float))):
                staying = Tally(ranking[(last > 0) & (then > 0)])
                staying.add_negatives(ranking[(last > 0) & (then == 0)])
                scores[name].append(staying.auc)
    return {name: np.nanmean(values) for name, values in scores.items()}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("part", choices=["netseer", "pypi", "origins", "aside", "growth", "kinds"])
    parser.add_argument("--reference", type=Path, help="netseer's recorded scores, for that part")
    parser.add_argument("--peer", type=Path, help="the Python of PyPI's netseer, for that part")
    arguments = parser.parse_args()
    data = arguments.data
    if arguments.part == "netseer":
        against_netseer(data, arguments.reference)
    elif arguments.part == "pypi":
        against_pypi(data, arguments.peer)
    elif arguments.part == "origins":
        link_backtests({name: load(data, name) for name in TASKS}, "All origins")
    elif arguments.part == "aside":
        link_backtests({n: load(data, n, **o) for n, o in FURTHER.items()}, "Further data")
    else:
        {"growth": growth, "kinds": kinds}[arguments.part](data)


if __name__ == "__main__":
    main()
