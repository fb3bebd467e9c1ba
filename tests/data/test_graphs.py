import gc

import igraph
import networkx as nx
import pandas as pd
import pytest

import netforecast as nf
from netforecast.errors import DataError, OptionError

from_graphs = nf.GraphSeries.from_graphs


def edge_sets(graphs):
    return [set(map(frozenset, graph.edges())) for graph in graphs]


def test_a_node_may_leave_and_return_and_absent_is_not_isolated():
    isolated = nx.Graph([("a", "b")])
    isolated.add_node("c")
    series = from_graphs([nx.path_graph("abc"), nx.path_graph("ab"), isolated, None])
    assert [sorted(graph) for graph in series[:3]] == [["a", "b", "c"], ["a", "b"], ["a", "b", "c"]]
    assert sorted(series[1:][0]) == ["a", "b"]
    assert series.missing.tolist() == [False, False, False, True]
    assert "Not recorded: 3" in repr(series[3:])


def test_growth_is_cumulative_only_when_declared():
    graphs = [nx.path_graph(n) for n in (2, 3, 4)]
    for amount, graph in enumerate(graphs, 1):
        nx.set_edge_attributes(graph, amount, "weight")
    assert not from_graphs(graphs).cumulative
    series = from_graphs(graphs, cumulative=True, weight="weight")
    assert all(map(nx.utils.graphs_equal, series, graphs))
    assert from_graphs(graphs, cumulative=True).records.snapshot.tolist() == [0, 1, 2]
    with pytest.raises(DataError, match="lacks 1"):
        from_graphs(graphs[::-1], cumulative=True)


def test_directions_weights_and_loops():
    graph = nx.MultiDiGraph(
        [(0, 1, {"w": 2}), (0, 1, {"w": 3}), (1, 0, {"w": 4}), (1, 1, {"w": 9})]
    )
    assert list(from_graphs([graph], weight="w")[0].edges(data="weight")) == [(0, 1, 5), (1, 0, 4)]
    series = from_graphs([graph], directed=False, weight="count")
    assert list(series[0].edges(data="weight")) == [(0, 1, 3)]
    assert all(words in " ".join(series.notes) for words in ("directed=True", "'w'", "1 loops"))


def test_igraph_names_sides_and_attributes():
    graph = igraph.Graph(
        [(0, 1), (0, 2)], vertex_attrs={"name": ["u", "p", "q"], "type": [False, True, True]}
    )
    graph.vs["age"] = [30, None, 2]
    result = from_graphs([graph], bipartite=True)[0]
    assert list(result.edges) == [
        (("source", "u"), ("target", "p")),
        (("source", "u"), ("target", "q")),
    ]
    assert result.nodes["source", "u"]["age"] == 30
    assert edge_sets(from_graphs([igraph.Graph.Ring(4)])) == edge_sets([nx.cycle_graph(4)])


@pytest.mark.parametrize(
    ("times", "following"),
    [
        ([1990, 1995], "2000"),
        (["2020-01-31", "2020-02-29"], "2020-03"),
        (["2020-01-31", "2020-02-01"], "2020-02-02"),
        (["2019-12-25", "2020-01-01"], "2020-01-08 00:00:00"),
        (pd.period_range("2020Q3", periods=2, freq="Q"), "2021Q1"),
    ],
)
def test_times_continue(times, following):
    assert str(from_graphs([nx.path_graph(2)] * 2, times=times).time_after(1)) == following


@pytest.mark.parametrize(
    ("graphs", "options", "words"),
    [
        (nx.path_graph(2), {}, "list of"),
        ([], {}, "no graphs"),
        ([1], {}, "Item 0"),
        ([nx.Graph([(0, 1)]), nx.DiGraph([(0, 1)])], {}, "directed=False"),
        ([nx.path_graph(2)], {"directed": True}, "undirected"),
        ([nx.path_graph(2)], {"weight": "w"}, "no attribute 'w'"),
        ([nx.path_graph(2)], {"bipartite": True}, "no side"),
        ([nx.Graph([(("source", 0), ("source", 1))])], {"bipartite": True}, "within a side"),
        ([nx.Graph([(frozenset(), 1)])], {}, "frozenset"),
        ([nx.path_graph(2)] * 3, {"times": [1, 3, 6]}, "equally spaced"),
        ([nx.path_graph(2)] * 3, {"times": [1]}, "one for each"),
    ],
)
def test_bad_graphs_are_refused(graphs, options, words):
    with pytest.raises(DataError, match=words):
        from_graphs(graphs, **options)


def by_igraph(kind):
    def write(graph, path):
        named = igraph.Graph.TupleList((str(a), str(b)) for a, b in graph.edges)
        named.write(str(path), kind)

    return write


WRITERS = [
    (".gml", nx.write_gml),
    (".graphml", nx.write_graphml),
    (".net", nx.write_pajek),
    (".edgelist", nx.write_edgelist),
    (".txt.gz", lambda graph, path: nx.write_edgelist(graph, path, data=False)),
    (".csv", lambda graph, path: nx.to_pandas_edgelist(graph).to_csv(path, index=False)),
    (".gml", by_igraph("gml")),
    (".graphml", by_igraph("graphml")),
    (".net", by_igraph("pajek")),
    (".ncol", lambda graph, path: nx.write_edgelist(graph, path, data=False)),
]


@pytest.mark.parametrize("name", [int, "node-{}".format])
@pytest.mark.parametrize(("suffix", "write"), WRITERS)
def test_folders_are_read_in_natural_order(tmp_path, suffix, write, name):
    graphs = [nx.path_graph(map(name, range(n + 1, 0, -1))) for n in range(1, 12)]
    for number, graph in enumerate(graphs, 1):
        write(graph, tmp_path / f"g{number}{suffix}")
    (tmp_path / "README.txt").write_text("About these graphs")
    (tmp_path / ".DS_Store").write_bytes(b"\xff")
    series = nf.read_series(tmp_path)
    assert not series.directed
    assert edge_sets(series) == edge_sets(graphs)


def test_a_folder_with_years_weights_and_a_node_table(tmp_path):
    (tmp_path / "trade_1999.ncol").write_text("NA 007 2.5\n007 NA 1\n")
    (tmp_path / "trade_2000.ncol").write_text("")
    (tmp_path / "nodes.csv").write_text("node,size\nNA,3\n")
    series = nf.read_series(tmp_path, directed=True, weight="weight", nodes=tmp_path / "nodes.csv")
    assert series.times.tolist() == [1999, 2000]
    assert set(series[0].edges(data="weight")) == {("NA", "007", 2.5), ("007", "NA", 1)}
    assert series[0].nodes["NA"] == {"size": 3}


def test_pajek_as_pajek_writes_it(tmp_path):
    (tmp_path / "1.net").write_text('*Vertices 3\n1 "a b" 0.1 0.2\n*Arcs\n*Edges\n1 2 1.5\n')
    (tmp_path / "2.net").write_text("% remark\n*Vertices 2\n*Arcs\n*Edges\n1 2\n")
    graph = nf.read_series(tmp_path, weight="weight")[0]
    assert (sorted(graph), list(graph.edges(data="weight"))) == (
        ["2", "3", "a b"],
        [("2", "a b", 1.5)],
    )


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.pdf": ""}, "No graph files"),
        ({"1.gml": "", "2.net": ""}, "mixes formats"),
        ({"jan.txt": "", "feb.txt": ""}, "do not sort by time"),
        ({"01-02-2020.txt": "", "02-01-2020.txt": ""}, "year first"),
        ({"Q1-2020.txt": "", "Q1-2021.txt": "", "Q2-2020.txt": ""}, "year first"),
        (
            {
                "1.gml": 'graph [ node [ id 0 label "a" ] node [ id 1 label "b" ] ]',
                "2.gml": 'graph [ node [ id 0 label "a" ] node [ id 1 label "a" ] ]',
            },
            "in 2.gml some share or lack one",
        ),
        ({"1.gml": "graph [ node ["}, "1.gml: This cannot be read as"),
        ({"1.graphml": "<graphml"}, "1.graphml: This cannot be read as"),
        ({"1.net": "*Vertices 1\n*Edges\n1 5"}, "1.net: Line 3"),
        ({"1.csv": "source,target,time\n1,2,0\n1,2,1"}, "one table of events"),
    ],
)
def test_bad_folders_are_refused(tmp_path, files, words):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(DataError, match=words):
        nf.read_series(tmp_path)


def test_years_typed_as_text_are_years():
    assert from_graphs([nx.path_graph(2)] * 2, times=["2000", "2001"]).time_after(1) == 2002
    with pytest.raises(DataError, match="a time for each graph"):
        from_graphs([nx.path_graph(2)], times=2000)


def test_unknown_options_are_refused(tmp_path):
    with pytest.raises(OptionError, match="period"):
        nf.read_series(tmp_path, period="D")
    with pytest.raises(OptionError, match="Did you mean 'weight'"):
        from_graphs([], weights="w")
    with pytest.raises(OptionError, match="cumulative"):
        from_graphs([nx.path_graph(2)], cumulative="no")


def test_too_many_absent_nodes_are_refused(monkeypatch):
    graphs = [nx.path_graph(5), None, nx.path_graph(2)]
    monkeypatch.setattr("netforecast.data.build.snapshots.MAX_ABSENCES", 2)
    with pytest.raises(nf.errors.LimitError, match=r"3 times.*table of events"):
        nf.GraphSeries.from_graphs(graphs)
    assert gc.isenabled()
