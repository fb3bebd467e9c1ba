import gzip
import json
from pathlib import Path

import networkx as nx
import pytest

import netforecast as nf
from netforecast.r import netseer
from netforecast.r.bridge import Reply


@pytest.fixture(scope="session")
def recorded():
    """What netseer made at each stage, as record.py saved it."""
    return json.loads(gzip.decompress(Path(__file__).with_name("netseer.json.gz").read_bytes()))


@pytest.fixture
def replay(recorded, monkeypatch):
    """Return a recorded series and its horizon, and let the recording answer in place of R."""

    def start(name, failure="", drop=(), **changes):
        case = recorded[name]

        def call(function, packages, time_limit, graphs, arguments):
            assert [graph["size"] for graph in graphs] == list(map(len, case["graphs"]))
            assert arguments["h"] == case["h"]
            values = case["stages"][f"{arguments.get('weights_opt', 8):g}"] | changes
            return Reply({key: values[key] for key in values.keys() - set(drop)}, failure)

        monkeypatch.setattr(netseer, "call", call)
        graphs = [nx.Graph(dict(lists)) for lists in case["graphs"]]
        named = [nx.relabel_nodes(graph, "v{:03}".format) for graph in graphs]
        return nf.GraphSeries.from_graphs(named, cumulative=name == "cumulative"), case["h"]

    return start
