import networkx as nx
import pandas as pd
import pytest

import netforecast as nf
from netforecast.cli import main


@pytest.fixture
def events(tmp_path):
    graphs = nf.simulate_linear(snapshots=6, seed=0)
    table = pd.concat(nx.to_pandas_edgelist(g).assign(time=t) for t, g in enumerate(graphs))
    table.to_csv(tmp_path / "events.csv", index=False)
    return tmp_path / "events.csv"


def run(events, *arguments):
    return main(["links", str(events), "--period", "1", *map(str, arguments)])


def test_the_file_holds_the_forecasts_links(events, tmp_path, capsys):
    assert run(events, "--horizon", 2, "-o", tmp_path / "links.csv") == 0
    expected = nf.SOTS().fit(nf.read_series(events, period=1)).forecast(2).links
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "links.csv"), expected)
    assert "Forecast for 7, from data through 5" in capsys.readouterr().out


def test_links_are_filtered_before_the_top_is_taken(events, tmp_path):
    assert run(events, "--node", 7, "--new", "--top", 4, "-o", tmp_path / "links.csv") == 0
    table = pd.read_csv(tmp_path / "links.csv")
    assert len(table) == 4
    assert table["new"].all()
    assert (table[["source", "target"]] == 7).any(axis=1).all()


def test_first_lists_only_pairs_never_linked(events, tmp_path):
    assert run(events, "--first", "-o", tmp_path / "links.csv") == 0
    table, past = pd.read_csv(tmp_path / "links.csv"), nx.from_pandas_edgelist(pd.read_csv(events))
    assert len(table) > 100
    assert not any(map(past.has_edge, table["source"], table["target"]))


def test_top_per_node_is_the_forecasts_top(events, tmp_path):
    expected = nf.SOTS().fit(nf.read_series(events, period=1)).forecast().top(3, "first")
    assert run(events, "--top-per-node", 3, "--first", "-o", tmp_path / "top.csv") == 0
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "top.csv"), expected)
    assert run(events, "--top-per-node", 3, "--node", 7, "-o", tmp_path / "top.csv") == 0
    assert pd.read_csv(tmp_path / "top.csv")["node"].tolist() == [7, 7, 7]


def test_an_empty_list_is_said_in_words(events, capsys):
    assert run(events, "--model", "last", "--new") == 0
    assert "No such link" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--k", 0], "k must be"),
        (["--top-per-node", 0], "top-per-node must be"),
        (["--node", "nobody"], "Unknown node"),
        (["--model", "sot"], "Did you mean 'sots'"),
        (["--weight", "count"], "weighted"),
    ],
)
def test_bad_input_is_named(events, capsys, arguments, words):
    assert run(events, *arguments) == 1
    assert words in capsys.readouterr().err


def test_the_input_is_never_overwritten(events):
    before = events.read_bytes()
    assert run(events, "-o", events) == 1
    assert events.read_bytes() == before
