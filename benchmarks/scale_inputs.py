"""The inputs of the scale benchmark, each at three sizes, with what its calls need ready."""

from functools import cached_property
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.reading import PERIODS, copies

SIMULATED = {"hubs": (200_000, 20), "long": (200_000, 2_000)}
SAMPLE = 50_000


class Events:
    """A file of events, its series and its default forecast."""

    def __init__(self, table: pd.DataFrame, period, folder: Path) -> None:
        self.table, self.period, self.size = table, period, len(table)
        self.folder = folder / str(self.size)
        self.folder.mkdir(exist_ok=True)
        self.path = self.folder / "events.csv"
        table.to_csv(self.path, index=False)
        self.series = nf.read_series(self.path, period=period)

    def baseline(self) -> None:
        pd.read_csv(self.path, parse_dates=["time"] if isinstance(self.period, str) else None)

    @cached_property
    def forecast(self):
        return nf.FluxBalance().fit(self.series).forecast()


class Citations:
    """Simulated papers of about five references each, as files and a history without topics."""

    def __init__(self, papers: int, folder: Path) -> None:
        citations, table = nf.CitationHistory.simulate(papers).to_frames()
        self.size, self.folder = len(citations), folder / str(papers)
        self.folder.mkdir()
        self.path, self.papers = self.folder / "citations.csv", self.folder / "papers.csv"
        citations.to_csv(self.path, index=False)
        table[["node", "time"]].to_csv(self.papers, index=False)
        self.history = nf.CitationHistory.from_frames(self.path, self.papers)

    def baseline(self) -> None:
        pd.read_csv(self.path)
        pd.read_csv(self.papers, parse_dates=["time"])


class Texts:
    """A graph of documents, repeated so many times on other nodes."""

    def __init__(self, edges: pd.DataFrame, nodes: pd.DataFrame, count: int, folder: Path) -> None:
        shifts = (nodes["node"].max() + 1) * np.arange(count)
        edges = pd.concat([edges + shift for shift in shifts])
        nodes = pd.concat([nodes.assign(node=nodes["node"] + shift) for shift in shifts])
        self.size, self.folder = len(edges), folder / str(len(edges))
        self.folder.mkdir()
        self.path, self.nodes = self.folder / "edges.csv", self.folder / "nodes.csv"
        edges.to_csv(self.path, index=False)
        nodes.to_csv(self.nodes, index=False)
        self.graph = nx.from_pandas_edgelist(edges)
        self.text = dict(zip(nodes["node"], nodes["text"], strict=True))

    def baseline(self) -> None:
        pd.read_csv(self.path)
        pd.read_csv(self.nodes)

    @cached_property
    def fit(self):
        return nf.DetGP(epochs=1).fit(self.graph, self.text)


def with_hubs(events: int, periods: int) -> pd.DataFrame:
    """Draw events on recurring pairs, among nodes with heavy-tailed degrees that keep arriving."""
    rng, pairs, nodes = np.random.default_rng(0), events // 3, events // 12
    source, target = (nodes * rng.random((2, pairs)) ** [[3], [1]]).astype(int)
    chosen = (pairs * rng.random(events) ** 2).astype(int)
    earliest = np.maximum(2 * np.maximum(source, target)[chosen] / nodes - 1, 0) * 0.9
    times = (periods * rng.uniform(earliest, 1)).astype(int)
    table = pd.DataFrame({"source": source[chosen], "target": target[chosen], "time": times})
    return table.sort_values("time", kind="stable")


def among_some_nodes(events: pd.DataFrame, count: int) -> pd.DataFrame:
    """Keep the rows of a random set of nodes, which is as large as gives about so many."""
    ends = events[["source", "target"]].to_numpy()
    luck = np.random.default_rng(0).random(ends.max() + 1)[ends].max(axis=1)
    return events[luck <= np.quantile(luck, count / len(events))]


def events_at_three_sizes(name: str, data: Path, folder: Path, whole: bool) -> list[Events]:
    """Return a small input, a large one and ten times that. The large one is whole or a sample."""
    if name in SIMULATED:
        size, periods = SIMULATED[name]
        size = size if whole else SAMPLE
        return [Events(with_hubs(n, periods), 1, folder) for n in (size // 10, size, size * 10)]
    events = pd.read_csv(data / name / "events.csv.gz", usecols=["source", "target", "time"])
    large = events if whole else among_some_nodes(events, SAMPLE)
    tables = among_some_nodes(large, len(large) // 10), large, copies(large, 10)
    return [Events(table, PERIODS[name], folder) for table in tables]


def citations_at_three_sizes(folder: Path) -> list[Citations]:
    return [Citations(papers, folder) for papers in (1_000, 10_000, 100_000)]


def texts_at_three_sizes(data: Path, folder: Path) -> list[Texts]:
    edges = pd.read_csv(data / "cora-text/edges.csv.gz", usecols=["source", "target"])
    nodes = pd.read_csv(data / "cora-text/nodes.csv.gz", usecols=["node", "text"])
    few = among_some_nodes(edges, len(edges) // 10)
    small = Texts(few, nodes[nodes["node"].isin(few.to_numpy().ravel())], 1, folder)
    return [small, Texts(edges, nodes, 1, folder), Texts(edges, nodes, 10, folder)]
