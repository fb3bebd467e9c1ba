"""Out-of-sample shape of the simulated graphs, beside smoothing each statistic by itself."""

import subprocess
import tempfile
from pathlib import Path

import igraph
import numpy as np
import pandas as pd
from scipy.special import stdtrit

import netforecast as nf
from benchmarks.markdown import print_table
from benchmarks.tasks import argument_parser, geometric_mean
from netforecast.data.keys import contains, locate, unpack

ORIGINS, DRAWS = 6, 40
ENRON = {"period": "M", "start": "2000-01-01", "end": "2001-11-30"}
CHOSE_THE_DEFAULTS = {
    "enron": ("enron", ENRON),
    "hospital": ("hospital", {"period": "4h"}),
    "highschool": ("highschool", {"period": "1h", "end": "2013-12-05 15:59:59"}),
    "vis-coauthors": ("vis-coauthors", {"period": 1}),
    "eu-core, directed": ("eu-core", {"period": 604800, "end": 50 * 604800 - 1, "directed": True}),
    "wikipedia, bipartite": ("wikipedia", {"period": 86400, "bipartite": True}),
    "college, growing": ("college", {"period": "D", "cumulative": True, "end": "2004-05-20"}),
}
CHOSE_NOTHING = {
    "fbwall": ("fbwall", {"period": "W", "end": "2007-10-28"}),
    "bitcoin-otc": ("bitcoin-otc", {"period": "M", "end": "2013-06-30"}),
    "icews": ("icews", {"period": "W"}),
    "bikeshare": ("bikeshare", {"period": "D", "end": "2014-05-20"}),
    "trade": ("trade", {"period": 1, "start": 1950, "end": 1975}),
}


def read(data: Path, name: str) -> nf.GraphSeries:
    folder, options = (CHOSE_THE_DEFAULTS | CHOSE_NOTHING)[name]
    return nf.read_series(data / folder / "events.csv.gz", **options)


def statistics(pairs: np.ndarray) -> dict[str, float]:
    """Measure the undirected graph without its isolated nodes, by igraph."""
    ends = np.unique(np.column_stack(unpack(pairs)), return_inverse=True)[1].reshape(-1, 2)
    graph = igraph.Graph(ends.tolist()).simplify()
    if graph.ecount() == 0:
        return {}
    degrees, n, random = np.array(graph.degree()), graph.vcount(), np.random.default_rng(0)
    outbreaks = []
    for _ in range(10):
        open_ = np.flatnonzero(random.random(graph.ecount()) < 0.25).tolist()
        sizes = graph.subgraph_edges(open_, delete_vertices=False).connected_components().sizes()
        outbreaks.append(np.square(sizes).sum() / n)
    return {
        "edges": len(pairs),
        "active nodes": n,
        "transitivity": graph.transitivity_undirected("zero"),
        "local clustering": graph.transitivity_avglocal_undirected("zero"),
        "largest degree": degrees.max(),
        "degrees' variation": degrees.std() / degrees.mean(),
        "assortativity": np.nan_to_num(graph.assortativity_degree()),
        "giant component": max(graph.connected_components().sizes()) / n,
        "modularity": graph.community_multilevel().modularity,
        "largest core": max(graph.coreness()),
        "outbreak": np.mean(outbreaks),
    }


def smoothed(past: pd.DataFrame, growing: bool) -> pd.DataFrame:
    """Forecast each statistic by an exponential mean, plus t errors as large as its last 12."""
    values = past.diff().dropna() if growing else past
    means = values.ewm(alpha=0.5).mean()
    errors = (values - means.shift()).dropna().tail(12)
    draws = stdtrit(len(errors), (np.arange(DRAWS) + 0.5) / DRAWS)[:, None]
    centre = means.iloc[-1] + growing * past.iloc[-1]
    return pd.DataFrame(
        centre.to_numpy() + draws * np.sqrt((errors**2).mean()).to_numpy(), columns=past.columns
    )


def crps(draws: pd.DataFrame, true: pd.Series) -> pd.Series:
    """The fair estimate of the continuous ranked probability score."""
    n = len(draws)
    spread = (2 * np.arange(n) - n + 1) @ np.sort(draws, axis=0) / (n * (n - 1))
    return (draws - true).abs().mean() - spread


def covered(draws: pd.DataFrame, true: pd.Series) -> pd.Series:
    lower, upper = np.quantile(draws, [0.05, 0.95], axis=0, method="weibull")
    return (lower <= true) & (true <= upper)


def brier_ratio(forecast, drawn: list[np.ndarray], actual: np.ndarray) -> np.ndarray:
    """Return the candidates' Brier scores by frequency, less its sampling noise, and by table."""
    rows, listed = locate(np.concatenate(drawn), forecast.pairs)
    often = np.bincount(rows[listed], minlength=len(forecast.pairs)) / len(drawn)
    linked = contains(actual, forecast.pairs)
    by_frequency = (often - linked) ** 2 - often * (1 - often) / (len(drawn) - 1)
    return np.array([by_frequency.sum(), ((forecast.probabilities - linked) ** 2).sum()])


def run_tergm(series: nf.GraphSeries, estimate: str, draws: int, limit: float = 150):
    """Return tergm's seconds and its draws from the last four snapshots, or None for no answer."""
    times = [t for t in range(len(series)) if len(series.edges_at(t).pairs)][-4:]
    rows = [(k, *unpack(p)) for k, t in enumerate(times) for p in series.edges_at(t).pairs.tolist()]
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder) / "edges.txt", rows, fmt="%d")
        command = [
            "Rscript",
            Path(__file__).with_name("tergm.R").absolute(),
            str(series.n_nodes),
            estimate,
            str(draws),
        ]
        try:
            done = subprocess.run(
                command, cwd=folder, capture_output=True, text=True, timeout=limit, check=True
            )
        except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
            return None
        draw, source, target = np.loadtxt(Path(folder) / "draws.txt", int, ndmin=2).T
    pairs = series.pair(source, target)
    return float(done.stdout.split()[-1]), [pairs[draw == k] for k in range(draws)]


def score(series: nf.GraphSeries, tergm: bool) -> tuple[pd.DataFrame, float]:
    """Return each statistic's coverage and CRPS by method, and the ratio of the Brier scores."""
    start = max(len(series) - ORIGINS - 40, 0)
    observed = {t: statistics(series.edges_at(t).pairs) for t in range(start, len(series))}
    observed = pd.DataFrame(observed).T.dropna()
    rows, briers = [], []
    for origin in observed.index[-ORIGINS:]:
        forecast, true = nf.FluxBalance().fit(series[:origin]).forecast(), observed.loc[origin]
        simulator = forecast.simulator(0)
        graphs = {"ours": [simulator.draw(number).edges for number in range(DRAWS)]}
        briers.append(brier_ratio(forecast, graphs["ours"], series.edges_at(origin).pairs))
        if tergm and (answer := run_tergm(series[:origin], "CMPLE", DRAWS)):
            graphs["tergm"] = answer[1]
        draws = {
            name: pd.DataFrame(map(statistics, edges)).fillna(0) for name, edges in graphs.items()
        }
        draws["smoothing"] = smoothed(observed.loc[: origin - 1], series.cumulative)
        columns = {
            (name, f.__name__): f(table, true)
            for name, table in draws.items()
            for f in (covered, crps)
        }
        if "tergm" in draws:
            columns["ours beside tergm", "crps"] = columns["ours", "crps"]
        rows.append(pd.DataFrame(columns).astype(float))
    table = pd.concat(rows).groupby(level=0, sort=False).mean()
    # A bipartite graph has no triangles to forecast.
    return table[table["smoothing", "crps"] > 0], np.divide(*np.sum(briers, axis=0))


def summary(table: pd.DataFrame) -> list[str]:
    cells = [f"{table[name, 'covered'].mean():.0%}" for name in ("ours", "smoothing")]
    cells.append(
        f"{geometric_mean((table['ours', 'crps'] / table['smoothing', 'crps']).clip(0.1)):.2f}"
    )
    if "tergm" in table and len(both := table.dropna(subset=[("tergm", "crps")])):
        ratio = geometric_mean(
            (both["ours beside tergm", "crps"] / both["tergm", "crps"]).clip(0.01)
        )
        return [*cells, f"{both['tergm', 'covered'].mean():.0%}", f"{ratio:.2f}"]
    return [*cells, "", ""]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("sets", nargs="*", help="by default, all")
    parser.add_argument("--tergm", action="store_true", help="also run R's tergm, where n < 400")
    arguments = parser.parse_args()
    tables, briers = {}, {}
    for name in arguments.sets or CHOSE_THE_DEFAULTS | CHOSE_NOTHING:
        series = read(arguments.data, name)
        tables[name], briers[name] = score(series, arguments.tergm and series.n_nodes < 400)
    table = pd.concat(tables)
    header = ["Covered", "By smoothing", "CRPS over smoothing's", "By tergm", "CRPS over tergm's"]
    rows = [[name, *summary(part), f"{briers[name]:.3f}"] for name, part in tables.items()]
    for label, names in (
        ("Chose the defaults", CHOSE_THE_DEFAULTS),
        ("Chose nothing", CHOSE_NOTHING),
        ("All", tables),
    ):
        if names := [name for name in names if name in tables]:
            rows.append(
                [
                    label,
                    *summary(table.loc[names]),
                    f"{geometric_mean([briers[n] for n in names]):.3f}",
                ]
            )
    print_table(["Series", *header, "Brier ratio"], rows)
    parts = table.groupby(level=1, sort=False)
    print_table(["Statistic", *header], ([name, *summary(part)] for name, part in parts))


if __name__ == "__main__":
    main()
