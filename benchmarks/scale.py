"""Time, peak memory and growth of every call, on a small input, a large one and ten times that.

The baseline of each row is `pandas.read_csv` of the same files, in the same run. Linux only.
"""

import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import networkx as nx

import netforecast as nf
from benchmarks import scale_calls as calls
from benchmarks import scale_inputs as inputs
from benchmarks.markdown import print_table
from benchmarks.reading import PERIODS
from benchmarks.tasks import argument_parser
from benchmarks.timing import best_seconds, cost, median_seconds
from netforecast.errors import LimitError

SERIES = [*inputs.SIMULATED, *PERIODS]
COLUMNS = "Small, s", "Large, s", "10x, s", "Growth", "Large, MB", "10x, MB", "Growth", "Baselines"
RUNS = 3
PATIENCE = 2.0


def least_cost(prepare: Callable, given) -> tuple[float, float]:
    """Return the least seconds and the most megabytes of a few runs; NaN if past a limit."""
    runs = []
    try:
        while len(runs) < RUNS and sum(took for took, _ in runs) < PATIENCE:
            runs.append(cost(prepare(given)))
    except LimitError:
        return math.nan, math.nan
    times, memories = zip(*runs, strict=True)
    return min(times), max(memories)


def table(title: str, chosen: dict, make_sizes: Callable[[Path], list]) -> None:
    """Measure size by size, so that no call inherits the scattered heap of a larger input."""
    with tempfile.TemporaryDirectory() as folder:
        sizes = make_sizes(Path(folder))
        baseline = median_seconds(sizes[1].baseline, 3)
        print(f"\n### {title}: {', '.join(f'{given.size:,}' for given in sizes)} rows")
        for prepare in chosen.values():
            prepare(sizes[0])()  # Imports and compiles.
        smaller = [{name: least_cost(call, x) for name, call in chosen.items()} for x in sizes[:2]]

        def row(name: str) -> list[str]:
            (small, _), (large, held) = (costs[name] for costs in smaller)
            tenfold, most = least_cost(chosen[name], sizes[2])
            times = f"{small:.3f}", f"{large:.3f}", f"{tenfold:.2f}", f"{tenfold / large:.1f}"
            memories = f"{held:.1f}", f"{most:.0f}", f"{most / held:.1f}"
            return [name, *times, *memories, f"{large / baseline:.1f}"]

        print_table(["Call", *COLUMNS], map(row, chosen))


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
    parser.add_argument("--inputs", nargs="*", default=[*SERIES, "citations", "texts"])
    parser.add_argument("--calls", nargs="*", help="only the calls whose names start so")
    parser.add_argument("--whole", action="store_true", help="run no call on a sample; takes hours")
    arguments = parser.parse_args()
    data, wanted = arguments.data, tuple(arguments.calls or [""])
    tables = [
        ("citations", calls.ON_CITATIONS, inputs.citations_at_three_sizes),
        ("texts", calls.ON_TEXTS, partial(inputs.texts_at_three_sizes, data)),
    ]
    for name in SERIES:
        sizes = partial(inputs.events_at_three_sizes, name, data)
        tables.append((name, calls.ON_WHOLE_SETS, partial(sizes, whole=True)))
        tables.append((name, calls.ON_SAMPLES, partial(sizes, whole=arguments.whole)))
    for name, listed, make_sizes in tables:
        chosen = {label: call for label, call in listed.items() if label.startswith(wanted)}
        if chosen and name in arguments.inputs:
            # Each table gets a clean heap. It is forked, since the calls cannot be pickled.
            process = get_context("fork").Process(target=table, args=(name, chosen, make_sizes))
            process.start()
            process.join()
            assert process.exitcode == 0
    if not arguments.calls:
        start_up()
        for events in (5_000, 50_000, 500_000):
            drawing(events)


if __name__ == "__main__":
    main()
