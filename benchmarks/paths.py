"""Simulated paths against what followed: edges kept, first-time links that recur, an epidemic."""

from itertools import pairwise
from pathlib import Path

import igraph
import numpy as np

import netforecast as nf
from benchmarks.markdown import print_table
from benchmarks.shape import CHOSE_NOTHING, CHOSE_THE_DEFAULTS, read
from benchmarks.tasks import argument_parser
from netforecast.data.keys import contains, union, unpack

STEPS, ORIGINS, PATHS = 4, 3, 10
TRANSMISSION = (0.001, 0.003, 0.01, 0.03)


def turnover(seen: np.ndarray, path: list[np.ndarray]) -> np.ndarray:
    """Count the edges kept and those there were, and likewise of first-time links."""
    counts = np.zeros(4)
    for before, after in pairwise(path):
        kept, first = contains(after, before), ~contains(seen, before)
        counts += kept.sum(), len(before), kept[first].sum(), first.sum()
        seen = union(seen, before)
    return counts


def persistence(series: nf.GraphSeries) -> list[str]:
    real, simulated = np.zeros(4), np.zeros(4)
    for origin in len(series) - STEPS - 2 * np.arange(ORIGINS):
        seen, paths = (
            union(series[:origin].records.pairs),
            nf.FluxBalance().fit(series[:origin]).simulate(STEPS),
        )
        real += turnover(seen, [series.edges_at(origin + k).pairs for k in range(STEPS)])
        for number in range(PATHS):
            simulated += turnover(seen, [draw.edges for draw in paths.draw(number)])
    ours, true = simulated[::2] / simulated[1::2], real[::2] / real[1::2]
    ratios = ours / np.where(true > 0, true, np.nan)
    return [f"{x:.3f}" for x in np.column_stack([ours, true, ratios]).ravel()]


def outbreak(pairs: np.ndarray, contacts: np.ndarray, n: int, rate: float) -> float:
    """The mean final size from a random pupil, if each 20 seconds transmit with this chance."""
    random, edges, sizes = np.random.default_rng(0), np.column_stack(unpack(pairs)), []
    for _ in range(50):
        open_ = edges[random.random(len(edges)) > (1 - rate) ** contacts]
        components = np.array(igraph.Graph(n, open_.tolist()).connected_components().sizes())
        sizes.append(components @ components / n)
    return float(np.mean(sizes))


def epidemic(data: Path) -> None:
    folder, rows = data / "highschool", []
    for nodes in (folder / "nodes.csv.gz", None):
        series = nf.read_series(
            folder / "events.csv.gz", period="D", weight="count", nodes=nodes, end="2013-12-06"
        )
        for origin in (3, 4):
            simulator, day = (
                nf.FluxBalance().fit(series[:origin]).forecast().simulator(0),
                series.edges_at(origin),
            )
            draws, n = [simulator.draw(number) for number in range(40)], series.n_nodes
            cells = []
            for rate in TRANSMISSION:
                ours = np.mean([outbreak(d.edges, d.weights, n, rate) for d in draws])
                cells.append(f"{ours:.1f} / {outbreak(day.pairs, day.weights, n, rate):.1f}")
            rows.append([str(series.times[origin]), "yes" if nodes else "no", *cells])
    print_table(
        ["Day", "Classes known", *(f"Simulated / real at {rate}" for rate in TRANSMISSION)], rows
    )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("part", choices=["persistence", "epidemic"])
    arguments = parser.parse_args()
    if arguments.part == "epidemic":
        epidemic(arguments.data)
        return
    names = [name for name in CHOSE_THE_DEFAULTS | CHOSE_NOTHING if "growing" not in name]
    header = ["Series", "Kept", "Real", "Ratio", "First links that recur", "Real", "Ratio"]
    print_table(header, ([name, *persistence(read(arguments.data, name))] for name in names))


if __name__ == "__main__":
    main()
