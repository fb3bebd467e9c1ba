"""Time, peak memory and growth of every call, on a small input, a large one and ten times that.

The baseline of each row is `pandas.read_csv` of the same files, in the same run. Linux only.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import networkx as nx

import netforecast as nf
from benchmarks import scale_calls as calls
from benchmarks import scale_inputs as inputs
from benchmarks.reading import PERIODS
from benchmarks.tasks import argument_parser
from benchmarks.timing import best_seconds, cost, median_seconds
from netforecast.errors import LimitError

SERIES = [*inputs.SIMULATED, *PERIODS]
COLUMNS = "Small, s", "Large, s", "10x, s", "Growth", "Large, MB", "10x, MB", "Growth", "Baselines"
RUNS = 3
PATIENCE = 2.0


def least_cost(prepare: Callable, given) -> tuple[float, float]:
    """Return the least seconds and the most megabytes of a few runs, or of one that is long."""
    runs = [cost(prepare(given))]
    while len(runs) < RUNS and sum(took for took, _ in runs) < PATIENCE:
        runs.append(cost(prepare(given)))
    times, memories = zip(*runs, strict=True)
    return min(times), max(memories)


def row(prepare: Callable, sizes: list, baseline: float) -> str:
    try:
        prepare(sizes[0])()  # Imports and compiles.
        (small, _), (large, held), (tenfold, most) = (least_cost(prepare, x) for x in sizes)
    except LimitError as error:
        return f"refused: {error}"
    return (
        f"{small:.3f} | {large:.3f} | {tenfold:.2f} | {tenfold / large:.1f} "
        f"| {held:.1f} | {most:.0f} | {most / held:.1f} | {large / baseline:.1f}"
    )


def table(title: str, listed: dict, make_sizes: Callable[[Path], list], wanted: list[str]) -> None:
    chosen = {name: call for name, call in listed.items() if name.startswith(tuple(wanted))}
    if not chosen:
        return
    with tempfile.TemporaryDirectory() as folder:
        sizes = make_sizes(Path(folder))
        baseline = median_seconds(sizes[1].baseline, 3)
        print(f"\n### {title}: {', '.join(f'{given.size:,}' for given in sizes)} rows\n")
        print(f"| Call | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
        for name, prepare in chosen.items():
            print(f"| {name} | {row(prepare, sizes, baseline)} |", flush=True)


def start_up() -> None:
    """Compare whole processes with one that imports pandas."""
    scripts = {
        "import pandas": ["-c", "import pandas"],
        "import netforecast": ["-c", "import netforecast"],
        "netforecast --help": ["-m", "netforecast", "--help"],
    }
    run = partial(subprocess.run, capture_output=True, check=True)
    times = best_seconds(*(partial(run, [sys.executable, *script]) for script in scripts.values()))
    for label, took in zip(scripts, times, strict=True):
        print(f"{label}: {took:.3f} s, {took / times[0]:.2f} times pandas")


def drawing(events: int) -> None:
    """Compare drawing simulated graphs with building them, given their nodes and edges."""
    series = nf.GraphSeries.from_events(inputs.with_hubs(events, 20), period=1)
    graphs = nf.FluxBalance().fit(series).forecast().simulate(10)
    parts = [(list(graph.nodes(data=True)), list(graph.edges)) for graph in graphs]

    def build() -> None:
        for nodes, edges in parts:
            graph = nx.Graph()
            graph.add_nodes_from(nodes)
            graph.add_edges_from(edges)

    ours, theirs = best_seconds(lambda: [len(graph) for graph in graphs], build)
    print(f"Drawing a graph of {len(parts[0][1]):,} edges: {ours / theirs:.2f} times building it")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--inputs", nargs="*", default=["ratios", *SERIES, "citations", "texts"])
    parser.add_argument("--calls", nargs="*", default=[""], help="the starts of some calls' names")
    parser.add_argument("--whole", action="store_true", help="run no call on a sample; takes hours")
    arguments = parser.parse_args()
    data, wanted = arguments.data, arguments.calls
    for name in arguments.inputs:
        if name == "ratios":
            start_up()
            for events in (5_000, 50_000, 500_000):
                drawing(events)
        elif name == "citations":
            table(name, calls.ON_CITATIONS, inputs.citations_at_three_sizes, wanted)
        elif name == "texts":
            table(name, calls.ON_TEXTS, partial(inputs.texts_at_three_sizes, data), wanted)
        else:
            sizes = partial(inputs.events_at_three_sizes, name, data)
            table(name, calls.ON_WHOLE_SETS, partial(sizes, whole=True), wanted)
            table(name, calls.ON_SAMPLES, partial(sizes, whole=arguments.whole), wanted)


if __name__ == "__main__":
    main()
