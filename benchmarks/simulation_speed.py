"""The time of a fit and 100 draws beside tergm's, and how one draw's time grows with the edges."""

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.markdown import print_table
from benchmarks.shape import read, run_tergm
from benchmarks.tasks import FBFRIENDS, argument_parser, load
from benchmarks.timing import median_seconds, seconds

DRAWS, PATIENCE = 100, 150


def against_tergm(series: nf.GraphSeries) -> list[str]:
    ours = median_seconds(lambda: list(nf.FluxBalance().fit(series).forecast().simulate(DRAWS)), 1)
    cells = [f"{series.n_nodes}", f"{ours:.2f}"]
    for estimate in ("CMPLE", "CMLE"):
        answer = run_tergm(series, estimate, DRAWS, PATIENCE)
        cells += [f"{answer[0]:.1f}", f"{answer[0] / ours:.1f}"] if answer else ["no answer", ""]
    return cells


def with_hubs(edges: int) -> nf.GraphSeries:
    """Six snapshots whose largest degree grows in proportion to the edges."""
    random, nodes = np.random.default_rng(0), edges // 4
    popularity = 1 / np.arange(1, nodes + 1)
    source = random.choice(nodes, 6 * edges, p=popularity / popularity.sum())
    events = {"source": source, "target": random.integers(nodes, size=6 * edges)}
    return nf.GraphSeries.from_events(
        pd.DataFrame(events | {"time": np.arange(6).repeat(edges)}), period=1
    )


def one_draw(series: nf.GraphSeries) -> list[str]:
    forecast, simulators = nf.FluxBalance().fit(series).forecast(), []
    preparing = seconds(lambda: simulators.append(forecast.simulator(0)))
    drawing = np.mean([seconds(lambda k=k: simulators[0].draw(k)) for k in range(3)])
    return [f"{len(forecast.chosen):,}", f"{preparing:.2f}", f"{drawing:.3f}"]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("part", choices=["tergm", "growth"])
    arguments = parser.parse_args()
    data = arguments.data
    if arguments.part == "tergm":
        header = ["Series", "Nodes", "Ours, s", "CMPLE, s", "Ratio", "CMLE, s", "Ratio"]
        names = ("enron", "hospital")
        print_table(header, ([name, *against_tergm(read(data, name)[:-1])] for name in names))
        return
    one_draw(with_hubs(400))
    inputs = {
        f"hubs, {edges:,} events a period": with_hubs(edges) for edges in (2_000, 20_000, 200_000)
    }
    inputs["fbfriends, 24 months"] = load(data, "fbfriends")[: FBFRIENDS.origins[0]]
    header = ["Series", "Edges", "Pilot draws and set-up, s", "One draw, s"]
    print_table(header, ([name, *one_draw(series)] for name, series in inputs.items()))


if __name__ == "__main__":
    main()
