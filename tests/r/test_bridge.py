"""The child process: first with stand-ins for it, then with real R."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pytest

import netforecast as nf
from netforecast.errors import DataError, DependencyError, OptionError
from netforecast.r import bridge
from netforecast.r.reticulate import predict_graph


@pytest.fixture
def child(tmp_path, monkeypatch):
    """Call a Python program in place of the one that holds R."""
    monkeypatch.setattr(bridge, "HERE", tmp_path)
    monkeypatch.setattr(bridge, "_check_installed", lambda: None)

    def call(code, time_limit=60):
        start = "import os, sys, time, pathlib; os.chdir(sys.argv[1])\n"
        start += "def keep(name, text): pathlib.Path(name + '.result').write_text(text)\n"
        (tmp_path / "child.py").write_text(start + code)
        return bridge.call("anything", [], time_limit)

    return call


@pytest.fixture
def live(rscript):
    pytest.importorskip("rpy2")
    return rscript


def test_a_crash_is_reported_with_what_came_before_it(child):
    reply = child("keep('early', '[1]'); print('out of memory', flush=True); os._exit(9)")
    assert reply == bridge.Reply({"early": [1]}, "R crashed, with exit status 9. out of memory")


def test_a_stuck_child_is_stopped(child):
    reply = child("keep('pid', str(os.getpid())); time.sleep(600)", time_limit=2)
    assert "no answer in 2 seconds" in reply.failure
    with pytest.raises(ProcessLookupError):
        os.kill(reply.values["pid"], 0)


def test_missing_packages_come_with_their_command(child):
    with pytest.raises(DependencyError, match=r'install.packages\(c\("netseer", "urca"\)\)'):
        child("""keep('absent', '["netseer", "urca"]')""")


def test_missing_r_and_missing_rpy2_come_with_their_commands(monkeypatch, tmp_path):
    fit = nf.r.Netseer().fit(nf.simulate_linear(snapshots=4))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("R_HOME", raising=False)
    with pytest.raises(DependencyError, match="micromamba install"):
        fit.forecast()
    monkeypatch.setenv("R_HOME", str(tmp_path))
    monkeypatch.setitem(sys.modules, "rpy2", None)
    with pytest.raises(DependencyError, match=r'pip install ".\[r\]"'):
        fit.forecast()


@pytest.mark.parametrize("limit", [0, -1, float("inf"), float("nan"), "10"])
def test_a_bad_time_limit_is_refused(limit):
    with pytest.raises(OptionError, match="time_limit"):
        nf.r.Netseer(time_limit=limit)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DataError, match="no file"):
        nf.r.read_rds(tmp_path / "graphs.rds")


def test_the_wrappers_python_half_takes_reticulates_scalars():
    graph = {"directed": False, "size": 2, "source": 2, "target": 1, "edge_data": []}
    named = {**graph, "node_data": {"name": ["b", "a"]}}
    assert predict_graph([named] * 3, 2.0, weights_opt=6.0) == {
        "graph_mean": {"size": 2, "source": [1], "target": [2], "names": ["a", "b"]},
        "graph_lower": None,
        "graph_upper": None,
    }


def test_read_rds(live, tmp_path):
    code = r"""
        setwd(commandArgs(TRUE))
        first <- igraph::make_graph(c("NA", "Zo\u00eb", "Zo\u00eb", "07"), directed = FALSE)
        second <- igraph::make_graph(c("07", "NA"), isolates = "Zo\u00eb", directed = FALSE)
        saveRDS(list(a = first, b = second), "named \"); stop('.rds")
        ring <- igraph::make_ring(3, directed = TRUE) + 1
        igraph::E(ring)$weight <- c(0.1, 2, 3)
        igraph::V(ring)$age <- c(30L, NA, 50L, 60L)
        saveRDS(list(graph_mean = ring, graph_lower = NULL), "forecast.rds")
        saveRDS(data.frame(x = 1), "table.rds")
    """
    live(code, tmp_path, packages=["igraph"])
    with ThreadPoolExecutor(1) as pool:  # R itself runs on a main thread only
        series = pool.submit(nf.r.read_rds, tmp_path / "named \"); stop('.rds").result()
    assert nx.utils.edges_equal(series[0].edges, [("NA", "Zoë"), ("Zoë", "07")])
    assert nx.utils.edges_equal(series[1].edges, [("07", "NA")])
    assert set(series[1]) == {"NA", "Zoë", "07"}
    ring = nf.r.read_rds(tmp_path / "forecast.rds")
    assert list(ring.edges(data="weight")) == [(1, 2, 0.1), (2, 3, 2), (3, 1, 3)]
    assert dict(ring.nodes(data="age")) == {1: 30, 2: None, 3: 50, 4: 60}
    with pytest.raises(DataError, match=r"holds a data\.frame"):
        nf.r.read_rds(tmp_path / "table.rds")


def test_real_r_is_stopped_at_the_time_limit(live, tmp_path, monkeypatch):
    (tmp_path / "graphs.R").write_text("")
    (tmp_path / "bridge.R").write_text("stuck <- function(keep) { keep('early', 1); repeat {} }")
    monkeypatch.setattr(bridge, "SCRIPTS", tmp_path)
    began = time.monotonic()
    reply = bridge.call("stuck", [], 8)
    assert time.monotonic() - began >= 8
    assert reply.values == {"early": [1]}
    assert "no answer in 8 seconds" in reply.failure
    with pytest.raises(DependencyError, match="R lacks nosuch"):
        bridge.call("stuck", ["stats", "nosuch"], 60)


def test_r_users_get_netseers_shape_through_reticulate(rscript, monkeypatch):
    monkeypatch.setenv("RETICULATE_PYTHON", sys.executable)
    code = """
        source(reticulate::import("netforecast.r")$PREDICT_GRAPH)
        rings <- lapply(5:10, igraph::make_ring)
        ahead <- predict_graph(rings, h = 2)
        cat(names(ahead), is.null(ahead$graph_lower), igraph::is_named(ahead$graph_mean), "")
        cat(igraph::vcount(ahead$graph_mean), igraph::ecount(ahead$graph_mean), "")
        name <- function(g) igraph::set_vertex_attr(g, "name", value = letters[seq_along(g)])
        named <- lapply(rings, name)
        cat(igraph::V(predict_graph(named, conf_level1 = 80)$graph_upper)$name[10:11])
    """
    printed = rscript(code, packages=["igraph", "reticulate"])
    # The last ring fills every degree bound, so the newcomers get no edge.
    assert printed == "graph_mean graph_lower graph_upper TRUE FALSE 12 10 j new-1"


def test_real_netseer_agrees_and_keeps_the_users_labels(live):
    live("NULL", packages=["netseer", "feasts", "urca"])
    graphs = nf.simulate_linear(snapshots=8, nodes=12, edges=20, new_nodes=2, seed=4)
    series = nf.GraphSeries.from_graphs(nx.relabel_nodes(g, lambda v: f"n{99 - v}") for g in graphs)
    check = nf.r.crosscheck(series[:-1], actual=series[-1])
    assert check.agrees, check
    assert check.version in repr(check)
    assert check.scores.loc["edge_f1", "netseer"] > 0.7
