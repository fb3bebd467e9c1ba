"""The command, the plots, saved files, and life without JAX."""

import io
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import netforecast as nf
from netforecast.cli import main
from netforecast.data.io.tables import read_table
from netforecast.errors import DataError, DependencyError
from netforecast.report.embedding_plots import plot_embedding, plot_outliers, plot_training

SAVED = Path(__file__).parent / "saved"
TEXT = {"007": "red fox", "7": "red hen", "NA": "old hen", "=1+1": "blue sea", "x": "deep sea"}
EDGES = [("007", "7", 1), ("7", "NA", 5), ("=1+1", "x", 2)]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(EDGES, columns=["From", "To", "n"]).to_csv("edges.csv", sep=";", index=False)
    pd.Series(TEXT, name="Abstract").rename_axis("id").to_csv("nodes.csv")
    Path("empty.csv").touch()
    Path("twice.csv").write_text("node,text\nx,one\nx,another\n")
    nf.simulate_linear(snapshots=4).save("series.nf")
    return tmp_path


def embed(arguments):
    return main(["embed", *arguments.split()])


def written(path):
    return read_table(path, ("node",)).frame.set_index("node").astype(float)


def test_the_command_writes_what_python_gives_and_updates_a_saved_fit(folder):
    assert embed("edges.csv --nodes nodes.csv --weight n --epochs 0 -o a.csv --save fit.nf") == 0
    graph = nx.Graph([(u, v, {"weight": w}) for u, v, w in EDGES])
    fit = nf.DetGP(epochs=0).fit(graph, TEXT)
    assert written("a.csv").index.tolist() == fit.embeddings.index.tolist()
    np.testing.assert_allclose(written("a.csv"), fit.embeddings, atol=1e-7)

    Path("more.csv").write_text("node,text\nnew,blue hen\n")
    assert embed("edges.csv --nodes more.csv --weight n --update fit.nf -o b.csv") == 0
    expected = fit.update(graph, {"new": "blue hen"}).embeddings
    np.testing.assert_allclose(written("b.csv"), expected, atol=1e-7)


def test_the_command_writes_vectors_and_outliers_by_snapshot(folder, capsys):
    assert embed("series.nf --model taoa --epochs 0 --by-snapshot -o v.csv --outliers o.csv") == 0
    fit = nf.TAOA(epochs=0).fit(nf.load("series.nf"))
    for name, table in (("v.csv", fit.embeddings), ("o.csv", fit.outliers)):
        np.testing.assert_allclose(pd.read_csv(name), table.reset_index(), atol=1e-7)
    assert "Likeliest outliers" in capsys.readouterr().out


def test_the_command_writes_clusters_and_says_who_moved(folder, capsys):
    assert (
        embed("series.nf --model spectral --clusters c.csv --n-clusters 3 --moved-since 1 --k 2")
        == 0
    )
    fit = nf.Spectral().fit(nf.load("series.nf"))
    assert pd.read_csv("c.csv", index_col="node")["cluster"].to_dict() == fit.clusters(3).to_dict()
    listed = capsys.readouterr().out.partition("Who moved most since 1")[2]
    assert all(f" {node} " in listed for node in fit.moved(1, k=2)["node"])


def test_the_command_searches_a_citation_history(folder, capsys):
    papers = pd.DataFrame({"node": list(TEXT), "time": range(5), "title": TEXT.values()})
    citations = pd.DataFrame([(v, u) for u, v, _ in EDGES], columns=["source", "target"])
    nf.CitationHistory.from_frames(citations, papers).save("history.nf")
    assert embed("history.nf --epochs 0 --query deep --k 1 --save fit.nf") == 0
    assert "deep sea" in capsys.readouterr().out
    assert main(["citations", "fit.nf", "--statistics", "citations"]) == 0
    assert "Log partial likelihood" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("edges.csv --nodes nodes.csv -o nodes.csv", "would overwrite"),
        ("series.nf --model taoa -o a.csv --outliers a.csv", "would overwrite"),
        ("series.nf --save series.nf", "would overwrite"),
        ("edges.csv --nodes nodes.csv --directed", "cannot use --directed"),
        ("edges.csv --nodes nodes.csv --text title", "no column 'title'"),
        ("empty.csv --nodes nodes.csv", "empty.csv: There are no edges"),
        ("edges.csv --nodes twice.csv", "two texts ('x') in line 3"),
        ("edges.csv --model detgp", "--nodes"),
        ("series.nf --outliers o.csv", "--model taoa"),
        ("series.nf --model sthn --query words", "--query is for DetGP"),
        ("series.nf --n-clusters 2", "needs a file in --clusters"),
        ("edges.csv --nodes nodes.csv --moved-since 1", "models of a series"),
        ("series.nf --model spectral --epochs 1", "Unknown Spectral option 'epochs'"),
        ("series.nf --text title", "is for DetGP"),
        ("series.nf --update series.nf", "holds a GraphSeries"),
        ("series.nf --update series.nf --seed 1", "has its own"),
    ],
)
def test_the_command_refuses_what_it_would_otherwise_ignore(folder, capsys, arguments, message):
    assert embed(arguments) == 1
    assert message in capsys.readouterr().err


def test_plots_show_the_fit_and_keep_labels_as_text():
    names = {0: r"$\broken{$", 1: "_hidden"}
    graphs = [nx.relabel_nodes(graph, names) for graph in nf.simulate_linear(snapshots=4)]
    fit = nf.TAOA(dimensions=32, epochs=2).fit(nf.GraphSeries.from_graphs(graphs))
    figure = Figure()
    grouped, plain, training, outliers, clusters, moved = figure.subplots(6)
    groups = {node: names[node % 2] for node in range(2, 20)}
    plot_embedding(fit, groups=groups, annotate=[names[0]], ax=grouped)
    plot_embedding(fit, time=1, ax=plain)
    plot_training(fit, ax=training)
    plot_outliers(fit, k=100, ax=outliers)
    fit.plot("clusters", n_clusters=3, ax=clusters)
    fit.plot("moved", start=0, k=100, ax=moved)
    figure.savefig(io.BytesIO(), dpi=20)

    assert [t.get_text() for t in grouped.get_legend().get_texts()] == [*names.values(), "others"]
    assert [len(points.get_offsets()) for points in grouped.collections] == [9, 9, 27]
    assert len(plain.collections[0].get_offsets()) == len(graphs[1])
    assert training.lines[0].get_ydata().tolist() == fit.training["validation"].tolist()
    ends = [bar.get_x() + bar.get_width() for bar in outliers.containers[-1]]
    assert ends == pytest.approx(fit.outliers_at()["score"].tolist())
    sizes = [len(points.get_offsets()) for points in clusters.collections]
    assert sizes == fit.clusters(3).value_counts().tolist()
    assert [bar.get_width() for bar in moved.patches] == fit.moved(0, k=100)["distance"].tolist()
    with pytest.raises(DataError, match="names none of the nodes"):
        plot_embedding(fit, groups={"stranger": 1}, ax=plain)


@pytest.mark.parametrize("name", ["detgp", "ttgwnn", "sthn", "taoa"])
def test_files_of_version_1_still_give_their_vectors(name):
    expected = pd.read_csv(SAVED / "first-vectors.csv", index_col="model").loc[name]
    found = nf.load(SAVED / f"{name}-1.nf").at().iloc[0, :4]
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("package", ["jax", "optax"])
def test_fitting_without_the_extra_says_what_to_install(package, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(DependencyError, match=rf"{package}.*\[embed\]"):
        nf.DetGP().fit(nx.path_graph(3), {0: "a"})
    with pytest.raises(DependencyError, match=rf"{package}.*\[embed\]"):
        nf.STHN().fit(nf.simulate_linear(snapshots=4))


def test_the_baseline_is_fitted_and_saved_fits_are_updated_without_jax():
    code = f"""
import sys
sys.modules["jax"] = sys.modules["optax"] = None
import networkx as nx, netforecast as nf
nf.DetGP(), nf.TTGWNN(), nf.STHN(), nf.TAOA()
fit = nf.load({str(SAVED / "detgp-1.nf")!r})
graph = nx.Graph([(fit.embeddings.index[0], "q")])
print(fit.update(graph, dict.fromkeys(graph, "red sea")).embeddings.shape)
print(nf.Spectral(dimensions=4).fit(nf.GraphSeries.from_graphs([graph])).at().shape)
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout.splitlines() == ["(2, 8)", "(2, 4)"], result.stderr
