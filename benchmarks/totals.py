"""The edge count's error and intervals beside the best naive rule, and the hubs' intervals.

statsforecast needs an environment of its own, whose Python is given as --peer:
    python -m venv peer && peer/bin/pip install statsforecast
"""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.markdown import print_table
from benchmarks.tasks import argument_parser, geometric_mean
from netforecast.pairs.history import node_sums

ORIGINS, HORIZONS, LEVEL = 24, (1, 3), 0.9
# Each series' folder, its options, and the cycle that the naive rules and the peers are told.
CHOSE_THE_DEFAULTS = {
    "hospital, 2 h": ("hospital", {"period": "2h"}, 12),
    "highschool, 1 h": ("highschool", {"period": "1h"}, 24),
    "bikeshare, daily to May": ("bikeshare", {"period": "D", "end": "2014-05-31"}, 7),
    "eu-core, daily to day 299": ("eu-core", {"period": 86400, "end": 300 * 86400 - 1}, 7),
    "college, weekly": ("college", {"period": "W"}, 1),
    "enron, weekly": ("enron", {"period": "W", "start": "2000-01-01", "end": "2002-02-28"}, 1),
    "fbwall, daily": ("fbwall", {"period": "D"}, 7),
    "icews, daily": ("icews", {"period": "D"}, 7),
    "bitcoin-otc, monthly": ("bitcoin-otc", {"period": "M"}, 1),
    "mathoverflow, monthly": ("mathoverflow", {"period": "M"}, 1),
}
CHOSE_NOTHING = {
    "england, daily": ("england", {"period": "D"}, 7),
    "gravity, yearly": ("gravity", {"period": 1}, 1),
    "vis-coauthors, yearly": ("vis-coauthors", {"period": 1}, 1),
    "vis-citations, yearly": ("vis-citations", {"period": 1}, 1),
    "icews, weekly": ("icews", {"period": "W"}, 1),
    "bikeshare, daily to October": ("bikeshare", {"period": "D", "end": "2014-10-31"}, 7),
    "wikipedia, 6 h": ("wikipedia", {"period": 21600, "bipartite": True}, 4),
}
HUBS = {
    "mathoverflow": ("mathoverflow", {"period": "M"}),
    "dblp-coauthors": ("dblp-coauthors", {"period": 1}),
    "hepth, cumulative": ("hepth-citations", {"period": "M", "cumulative": True}),
    "bitcoin-otc, cumulative": ("bitcoin-otc", {"period": "M", "cumulative": True}),
    "college, cumulative": ("college", {"period": "D", "cumulative": True, "end": "2004-06-10"}),
    "fbwall": ("fbwall", {"period": "W"}),
    "enron": ("enron", {"period": "M", "start": "2000-01-01", "end": "2002-02-28"}),
    "eu-core": ("eu-core", {"period": 604800, "end": 75 * 604800 - 1}),
    "hospital": ("hospital", {"period": "4h"}),
    "trade": ("trade", {"period": 1, "start": 1960}),
    "as733": ("as733", {"period": "3D"}),
    "wikipedia": ("wikipedia", {"period": 86400, "bipartite": True}),
}

STATSFORECAST = """
import json, sys, warnings
import numpy as np
from statsforecast.models import AutoARIMA, AutoETS
warnings.simplefilter("ignore")
counts, cycle, origins = json.load(sys.stdin)
def forecast(model, past):
    try:
        found = model(season_length=cycle).forecast(past, 3, level=[90])
    except NotImplementedError:  # AutoETS refuses the shortest series.
        return [[past[-1]] * 3] * 3
    return [np.maximum(found[key], 0).tolist() for key in ("mean", "lo-90", "hi-90")]
pasts = [np.array(counts[max(t - 200, 0):t], float) for t in origins]
print(json.dumps({m.__name__: [forecast(m, past) for past in pasts] for m in (AutoETS, AutoARIMA)}))
"""


def naive_rules(past: np.ndarray, cycle: int, h: int) -> list[float]:
    """The last value, the last cycle, and an exponential mean of the same phase."""
    in_phase = past[max(len(past) - 1 - -h % cycle, 0) :: -cycle]
    return [past[-1], in_phase[0], np.average(in_phase, weights=0.5 ** np.arange(len(in_phase)))]


def edge_counts(series: nf.GraphSeries, cycle: int, peer: Path | None) -> dict[tuple, float]:
    """Return each method's error, coverage and width, as means over the horizons."""
    counts = np.bincount(series.records.snapshot, minlength=len(series)).astype(float)
    first = {h: max(len(series) - h + 1 - ORIGINS, 3) for h in HORIZONS}
    origins = list(range(min(first.values()), len(series)))
    tables = [
        nf.FluxBalance().fit(series[:t]).path(3, LEVEL).query("total == 'edges'") for t in origins
    ]
    forecasts = {
        name: np.array([table[[centre, "lower", "upper"]].T for table in tables])
        for name, centre in (("mean", "mean"), ("median", "median"))
        if centre in tables[0]
    }
    if peer:
        given = json.dumps([counts.tolist(), cycle, origins])
        command = [peer, "-c", STATSFORECAST]
        done = subprocess.run(command, input=given, capture_output=True, text=True, check=True)
        forecasts |= {name: np.array(rows) for name, rows in json.loads(done.stdout).items()}
    scores = []
    for h in HORIZONS:
        used = np.arange(first[h], len(series) - h + 1)
        true = counts[used + h - 1]
        naive = np.array([naive_rules(counts[:t], cycle, h) for t in used])
        best = np.abs(naive - true[:, None]).mean(axis=0).min()
        scores.append({})
        for name, rows in forecasts.items():
            centre, lower, upper = rows[used - origins[0], :, h - 1].T
            scores[-1][name, "error"] = np.abs(centre - true).mean() / best
            scores[-1][name, "coverage"] = np.mean((lower <= true) & (true <= upper))
            scores[-1][name, "width"] = (upper - lower).mean() / best
    return pd.DataFrame(scores).mean().to_dict()


def totals(data: Path, sets: dict, peer: Path | None) -> None:
    rows = {
        name: edge_counts(nf.read_series(data / folder / "events.csv.gz", **options), cycle, peer)
        for name, (folder, options, cycle) in sets.items()
    }
    table = pd.DataFrame(rows).T.drop(
        columns=[("median", "coverage"), ("median", "width")], errors="ignore"
    )
    table.loc["All"] = [
        values.mean() if score == "coverage" else geometric_mean(values)
        for (_, score), values in table.items()
    ]
    header = ["Series", *(" ".join(column) for column in table)]
    print_table(header, ([name, *(f"{x:.3f}" for x in row)] for name, row in table.iterrows()))


def hubs(data: Path, origins: int = 10) -> None:
    """Count how often the ten largest expected degrees lie in their intervals."""
    rows = {}
    for name, (folder, options) in HUBS.items():
        series, inside = nf.read_series(data / folder / "events.csv.gz", **options), []
        for t in range(len(series) - origins, len(series)):
            nodes = nf.FluxBalance().fit(series[:t]).forecast().nodes.query("not new")
            nodes["true"] = node_sums(series.edges_at(t).pairs, series.n_nodes)[: len(nodes)]
            nodes["inside"] = nodes["true"].between(nodes["lower"], nodes["upper"])
            inside.append([nodes.nlargest(10, "degree")["inside"].mean(), nodes["inside"].mean()])
        rows[name] = np.mean(inside, axis=0)
    rows["All"] = np.mean(list(rows.values()), axis=0)
    header = ["Series", "Ten largest", "All nodes"]
    print_table(header, ([name, *(f"{x:.0%}" for x in row)] for name, row in rows.items()))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("part", choices=["edges", "aside", "hubs"])
    parser.add_argument("--peer", type=Path, help="the Python that has statsforecast")
    arguments = parser.parse_args()
    if arguments.part == "hubs":
        hubs(arguments.data)
    else:
        sets = CHOSE_THE_DEFAULTS if arguments.part == "edges" else CHOSE_NOTHING
        totals(arguments.data, sets, arguments.peer)


if __name__ == "__main__":
    main()
