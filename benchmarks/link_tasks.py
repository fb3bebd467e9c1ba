"""The series on which link probabilities are compared: every shared set, in every kind.

Citation networks are left out, since their known nodes gain no links among themselves.

Run as a script with an earlier netforecast on the path, it saves that version's forecasts.
"""

from pathlib import Path

import networkx as nx
import numpy as np

import netforecast as nf
from benchmarks.tasks import argument_parser

WEEK, DAY = 604_800, 86_400
ORIGINS = 4
WITH_ATTRIBUTES = ("enron", "hospital", "highschool")

TUNING = {
    "college": {"period": "W"},
    "enron": {"period": "M", "start": "2000-01-01", "end": "2002-02-28", "directed": True},
    "hospital": {"period": "4h"},
    "fbwall": {"period": "W"},
    "bitcoin-otc": {"period": "M", "cumulative": True, "end": "2013-12-31"},
    "wikipedia": {"period": DAY, "bipartite": True},
    "vis-coauthors": {"period": 1},
    "trade": {"period": 1, "start": 1960, "directed": True, "weight": "weight"},
    "bikeshare": {"period": "D", "end": "2014-05-31", "directed": True, "weight": "count"},
    "mathoverflow": {"period": "M"},
    "vgrnn-colab": {"period": 1},
    "vgrnn-facebook": {"period": 1},
}
HELD_OUT = {
    "eu-core": {"period": WEEK, "end": 75 * WEEK - 1, "directed": True},
    "highschool": {"period": "2h"},
    "dblp-coauthors": {"period": 1},
    "icews": {"period": "W", "directed": True},
    "england": {"period": "D", "directed": True, "weight": "weight"},
    "gravity": {"period": 1, "directed": True, "weight": "weight"},
    "as733": {"period": "D", "end": "1999-06-22"},
    "fbfriends": {"period": "M", "cumulative": True, "end": "2007-12-31"},
    "knecht": {},
}
SETS = TUNING | HELD_OUT


def read(data: Path, name: str) -> nf.GraphSeries:
    folder = data / name
    if name == "knecht":
        waves = (np.genfromtxt(path) == 1 for path in sorted((folder / "waves").iterdir()))
        graphs = [nx.from_numpy_array(w, create_using=nx.DiGraph, edge_attr=None) for w in waves]
        return nf.GraphSeries.from_graphs(graphs)
    nodes = folder / "nodes.csv.gz" if name in WITH_ATTRIBUTES else None
    return nf.read_series(folder / "events.csv.gz", nodes=nodes, **SETS[name])


def origins(series: nf.GraphSeries) -> list[int]:
    """Return the last few lengths of history that are followed by a snapshot with events."""
    followed = np.unique(series.records.snapshot)
    return followed[followed >= 3][-ORIGINS:].tolist()


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    for name in SETS:
        series = read(arguments.data, name)
        for origin in origins(series):
            forecast = nf.FluxBalance().fit(series[:origin]).forecast()
            np.savez(
                arguments.output / f"{name}-{origin}.npz",
                pairs=forecast.pairs,
                probabilities=forecast.probabilities,
                background=forecast.background,
            )


if __name__ == "__main__":
    main()
