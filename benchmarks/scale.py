"""Time, peak memory and growth of every call, on a small input, a large one and ten times that.

The baseline of each row is `pandas.read_csv` of the same events, in the same run.
"""

import gc
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import psutil

import netforecast as nf
from benchmarks.reading import PERIODS, copies
from benchmarks.tasks import argument_parser
from benchmarks.timing import median_seconds, seconds
from netforecast.data.writing import write_graph, write_table


def with_hubs(events: int, periods: int) -> pd.DataFrame:
    """Draw events on recurring pairs, among nodes with heavy-tailed degrees that keep arriving."""
    rng, pairs, nodes = np.random.default_rng(0), events // 3, events // 12
    source, target = (nodes * rng.random((2, pairs)) ** [[3], [1]]).astype(int)
    chosen = (pairs * rng.random(events) ** 2).astype(int)
    earliest = np.maximum(2 * np.maximum(source, target)[chosen] / nodes - 1, 0) * 0.9
    times = (periods * rng.uniform(earliest, 1)).astype(int)
    table = pd.DataFrame({"source": source[chosen], "target": target[chosen], "time": times})
    return table.sort_values("time", kind="stable")


class Input:
    """A file of events, and what the calls need ready before they are timed."""

    def __init__(self, events: pd.DataFrame, period, folder: Path) -> None:
        self.size, self.period, self.folder = len(events), period, folder
        self.path = folder / f"events-{len(events)}.csv"
        events.to_csv(self.path, index=False)
        self.series = self.read()
        self.series.save(folder / f"{self.size}.nf")

    def read(self) -> nf.GraphSeries:
        return nf.read_series(self.path, period=self.period)

    def baseline(self) -> None:
        pd.read_csv(self.path, parse_dates=["time"] if isinstance(self.period, str) else None)

    def solved(self):
        """Forecast afresh from a fit, so that no table is cached."""
        return self.fit.forecast()

    def command(self, name: str, *options: str) -> Callable:
        command = [sys.executable, "-m", "netforecast", name, self.path, "--period", self.period]
        command = [*map(str, command), *options]
        return partial(subprocess.run, command, cwd=self.folder, capture_output=True, check=True)

    @cached_property
    def fit(self):
        return nf.FluxBalance().fit(self.series)

    @cached_property
    def texts(self) -> tuple[nx.Graph, dict]:
        graph = nx.compose_all(self.series[-3:])
        words = (5000 * np.random.default_rng(0).random((len(graph), 20)) ** 3).astype(int)
        return graph, {
            node: " ".join(map(str, row)) for node, row in zip(graph, words, strict=True)
        }

    @cached_property
    def citations(self) -> nf.CitationHistory:
        citations, papers = nf.CitationHistory.simulate(self.size // 20).to_frames()
        return nf.CitationHistory.from_frames(citations, papers[["node", "time"]])


def links(model, given: Input) -> Callable:
    return lambda: model.fit(given.series).forecast().links


def draw(result) -> None:
    from matplotlib import pyplot

    result.plot()
    pyplot.gcf().canvas.draw()
    pyplot.close("all")


# Each entry prepares, and returns the call to time.
EVERYWHERE: dict[str, Callable[[Input], Callable]] = {
    "read_series": lambda x: x.read,
    "save": lambda x: partial(x.series.save, x.folder / "saved.nf"),
    "load": lambda x: partial(nf.load, x.folder / f"{x.size}.nf"),
    "FluxBalance": lambda x: lambda: nf.FluxBalance().fit(x.series).forecast(),
    "FluxBalance, harmonic": lambda x: (
        lambda: nf.FluxBalance(weights="harmonic").fit(x.series).forecast()
    ),
    "fc.graph": lambda x: partial(getattr, x.solved(), "graph"),
    "fc.summary, nodes, links": lambda x: (
        lambda fc=x.solved(): (fc.summary(), fc.nodes, fc.links)  # noqa: B008
    ),
    "simulate(3)": lambda x: partial(list, x.solved().simulate(3)),
    "DecayedCounts": partial(links, nf.DecayedCounts()),
}
# These take longer, and run on the simulated hubs alone unless --everything is given.
LONGER: dict[str, Callable[[Input], Callable]] = {
    "write CSV": lambda x: partial(write_table, x.solved().edges, x.folder / "out.csv"),
    "write GraphML": lambda x: partial(write_graph, x.solved().graph, x.folder / "out.graphml"),
    "from_graphs": lambda x: partial(nf.GraphSeries.from_graphs, list(x.series[-5:])),
    "backtest": lambda x: partial(nf.backtest, nf.FluxBalance(), x.series, origins=3),
    "anomalies": lambda x: partial(nf.anomalies, nf.FluxBalance(), x.series[-10:]),
    "plot": lambda x: partial(draw, x.solved()),
    "report": lambda x: partial(x.solved().report, x.folder / "report.html"),
    "AdamicAdar": partial(links, nf.AdamicAdar()),
    "SOTS": partial(links, nf.SOTS()),
    "TTGWNN, 3 epochs": lambda x: links(nf.TTGWNN(epochs=3), x),
    "STHN, 3 epochs": lambda x: links(nf.STHN(epochs=3), x),
    "TAOA, 3 epochs": lambda x: links(nf.TAOA(epochs=3), x),
    "DetGP, 3 epochs": lambda x: partial(nf.DetGP(epochs=3).fit, *x.texts),
    "DetGP.update": lambda x: partial(nf.DetGP(epochs=1).fit(*x.texts).update, *x.texts),
    "Egocentric, links": lambda x: partial(nf.Egocentric().fit, x.citations),
    "netforecast forecast": lambda x: x.command("forecast", "--output", "out.csv"),
    "netforecast backtest": lambda x: x.command("backtest", "--origins", "3"),
    "netforecast links": lambda x: x.command("links", "--output", "out.csv"),
    "netforecast report": lambda x: x.command("report", "--output", "out.html"),
}


def measure(call: Callable) -> tuple[float, float]:
    """Return a call's seconds, and the most megabytes that it added to what was resident."""
    process, done = psutil.Process(), threading.Event()

    def resident() -> int:
        try:
            return sum(each.memory_info().rss for each in (process, *process.children()))
        except psutil.NoSuchProcess:
            return 0

    def watch() -> None:
        while not done.is_set():
            readings.append(resident())
            time.sleep(0.01)

    gc.collect()
    readings, watcher = [resident()], threading.Thread(target=watch)
    watcher.start()
    try:
        took = seconds(call)
    finally:
        done.set()
        watcher.join()
    return took, (max(readings) - readings[0]) / 1e6


def sizes(name: str, data: Path) -> tuple[list[pd.DataFrame], object]:
    """Return the small, the large and the tenfold events of an input, and their period."""
    if name not in PERIODS:
        events, periods = (50_000, 20) if name == "hubs" else (200_000, 2_000)
        return [with_hubs(n, periods) for n in (events // 10, events, events * 10)], 1
    events = pd.read_csv(data / name / "events.csv.gz")
    small = events[(events["source"] % 4 == 0) & (events["target"] % 4 == 0)]
    return [small, events, copies(events, 10)], PERIODS[name]


def run(name: str, data: Path, calls: dict, folder: Path) -> None:
    tables, period = sizes(name, data)
    inputs = [Input(table, period, folder) for table in tables]
    baseline = median_seconds(inputs[1].baseline, 3)
    print(f"\n### {name}: {', '.join(f'{given.size:,}' for given in inputs)} events\n")
    print("| Call | Small, s | Large, s | 10x, s | Growth | Large, MB | 10x, MB | Over read_csv |")
    print("|---" * 8 + "|")
    for label, prepare in calls.items():
        prepare(inputs[0])()  # Imports and compiles.
        (small, _), (large, held), (tenfold, most) = (measure(prepare(x)) for x in inputs)
        print(
            f"| {label} | {small:.3f} | {large:.3f} | {tenfold:.2f} | {tenfold / large:.1f} "
            f"| {held:.0f} | {most:.0f} | {large / baseline:.1f} |",
            flush=True,
        )


def start_up() -> None:
    """Compare whole processes with one that imports pandas, and a simulation with NetworkX."""
    scripts = {
        "import pandas": ["-c", "import pandas"],
        "import netforecast": ["-c", "import netforecast"],
    }
    scripts["netforecast --help"] = ["-m", "netforecast", "--help"]
    times = {
        label: median_seconds(
            partial(subprocess.run, [sys.executable, *script], capture_output=True)
        )
        for label, script in scripts.items()
    }
    for label, took in times.items():
        print(f"{label}: {took:.3f} s, {took / times['import pandas']:.2f} times pandas")

    def build(nodes: list, edges: list) -> None:
        graph = nx.Graph()
        graph.add_nodes_from(nodes)
        graph.add_edges_from(edges)

    for events in (5_000, 50_000, 500_000):
        series = nf.GraphSeries.from_events(with_hubs(events, 20), period=1)
        graphs = nf.FluxBalance().fit(series).forecast().simulate(10)
        parts = [(list(graph.nodes(data=True)), list(graph.edges)) for graph in graphs]
        ours = median_seconds(lambda graphs=graphs: [len(graph) for graph in graphs])
        theirs = median_seconds(lambda parts=parts: [build(*part) for part in parts])
        print(
            f"Drawing a graph of {len(parts[0][1]):,} edges: {ours / theirs:.2f} times building it"
        )


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--inputs", nargs="*", default=["hubs", "long", *PERIODS])
    parser.add_argument("--calls", nargs="*", help="only the calls whose names start so")
    parser.add_argument("--everything", action="store_true", help="every call on every input")
    arguments = parser.parse_args()
    if not arguments.calls:
        start_up()
    for name in arguments.inputs:
        calls = EVERYWHERE | (LONGER if name == "hubs" or arguments.everything else {})
        wanted = tuple(arguments.calls or [""])
        with tempfile.TemporaryDirectory() as folder:
            run(
                name,
                arguments.data,
                {k: v for k, v in calls.items() if k.startswith(wanted)},
                Path(folder),
            )


if __name__ == "__main__":
    main()
