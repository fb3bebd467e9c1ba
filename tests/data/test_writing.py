import errno

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.data.io.writing import atomic_path, check_output, write_graph, write_table
from netforecast.errors import DataError, OptionError

LABELS = ["<b>", "$x$", 'say "hi"', "a&amp;b", "=1+1", "'t", "東京", "07", "7", "# x", " padded "]


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_failed_write_leaves_the_old_file_whole(tmp_path, fault):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises((KeyboardInterrupt, DataError)), atomic_path(path) as temporary:
        temporary.write_text("half")
        raise fault
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_write_keeps_links_and_permissions(tmp_path):
    (tmp_path / "real.csv").touch(mode=0o600)
    (tmp_path / "link.csv").symlink_to("real.csv")
    write_table(pd.DataFrame({"a": [1]}), tmp_path / "link.csv")
    assert (tmp_path / "real.csv").read_text() == "a\n1\n"
    assert (tmp_path / "real.csv").stat().st_mode & 0o777 == 0o600


def test_no_output_overwrites_an_input(tmp_path):
    source = tmp_path / "in.csv"
    source.touch()
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("in.csv", "soft.csv", "hard.csv", f"../{tmp_path.name}/in.csv"):
        with pytest.raises(OptionError, match="overwrite"):
            check_output(tmp_path / name, [source])
    for name, words in {
        "new.csv": "input folder",
        "no/new.csv": "no folder",
        "": "a folder",
    }.items():
        with pytest.raises(OptionError, match=words):
            check_output(tmp_path / name, [tmp_path])
    with pytest.raises(OptionError, match="overwrite"):
        nf.simulate_linear().save(source)


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame({"=head": ["=1+1", "+a", "-a", "@a", "'a", "a=b", -5, None], "x": -1.5})
    lines = write_table(table, tmp_path / "out.csv").read_text().replace(",-1.5", "").splitlines()
    assert lines == ["'=head,x", "'=1+1", "'+a", "'-a", "'@a", "''a", "a=b", "-5", ""]


def test_bipartite_labels_are_written_as_ids(tmp_path):
    edges = pd.DataFrame({"source": [("source", 1)], "target": [("target", "=x")]})
    assert write_table(edges, tmp_path / "e.tsv").read_text() == "source\ttarget\n1\t'=x\n"
    nodes = pd.DataFrame(
        {"degree": [2]}, pd.Index([("target", 1)], name="node", tupleize_cols=False)
    )
    assert write_table(nodes, tmp_path / "n.csv").read_text() == "node,side,degree\n1,target,2\n"


@pytest.mark.parametrize("suffix", [".graphml", ".gml"])
@pytest.mark.parametrize(
    "labels", [LABELS, [2, 10, 3], [("source", 1), ("target", "it's"), ("source", 2)]]
)
def test_graph_files_are_read_back_unchanged(tmp_path, suffix, labels):
    graph = nx.Graph()
    graph.add_nodes_from(labels, title="<i>", age=np.int64(3), label="x")
    graph.add_edge(*labels[:2], weight=np.float64(1.5))
    write_graph(graph, tmp_path / f"g{suffix}")
    result = nf.read_series(tmp_path, weight="weight", bipartite=isinstance(labels[0], tuple))[0]
    assert set(result) == set(labels)
    assert result.edges[labels[:2]] == {"weight": 1.5}
    assert sorted(map(str, result.nodes[labels[-1]].values())) == ["3", "<i>", "x"]


def test_labels_that_a_graph_file_cannot_hold_are_refused(tmp_path):
    for edge, words in {(7, "7"): "alike", ("a\x01", "b"): "control character"}.items():
        with pytest.raises(DataError, match=words):
            write_graph(nx.Graph([edge]), tmp_path / "g.graphml")


@pytest.mark.parametrize("suffix", [".gml", ".graphml", ".gml.gz", ".graphml.bz2", ".graphml.xz"])
def test_ids_2_and_10_and_a_last_node_without_edges_come_back(tmp_path, suffix):
    graph = nx.Graph([(2, 10)])
    graph.add_node(11)
    write_graph(graph, tmp_path / f"1{suffix}")
    series = nf.load(nf.read_series(tmp_path).save(tmp_path / "series.nf"))
    assert nx.utils.graphs_equal(series[0], graph)
