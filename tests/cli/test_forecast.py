import io
import subprocess
import sys
import warnings

import networkx as nx
import pandas as pd
import pytest

import netforecast as nf
from netforecast.cli import COMMANDS, main
from netforecast.cli.console import reworded
from netforecast.cli.options import ReadOptions
from netforecast.cli.scenarios import node_label
from netforecast.errors import DataError, OptionError


@pytest.fixture
def events(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    series = nf.simulate_linear(snapshots=8)
    rows = [(*edge, time) for time, graph in enumerate(series) for edge in graph.edges]
    pd.DataFrame([(3, 3, 0), *rows], columns=["From", "To", "Step"]).to_csv("in.csv", index=False)
    pd.DataFrame({"node": range(65), "Team": list("abcde") * 13}).to_csv("nodes.csv", index=False)
    return tmp_path / "in.csv"


def run(options):
    return main(["forecast", "in.csv", "--period", "1", *options.split()])


def written_edges():
    return set(map(frozenset, pd.read_csv("out.csv", dtype=str)[["source", "target"]].to_numpy()))


def test_the_command_gives_what_python_gives(events, capsys):
    assert run("--horizon 2 --weights harmonic --output out.csv --nodes-output degrees.csv") == 0
    model = nf.FluxBalance(weights="harmonic")
    expected = model.fit(nf.read_series(events, period=1)).forecast(2)
    assert events.with_name("out.csv").read_text() == expected.edges.to_csv(index=False)
    assert pd.read_csv("degrees.csv")["degree"].tolist() == pytest.approx(
        expected.nodes["degree"].tolist()
    )
    printed = capsys.readouterr().out
    assert "9, from data through 7" in printed
    assert "1 loops" in printed


@pytest.mark.parametrize(("name", "read"), [("g.graphml", nx.read_graphml), ("g.gml", nx.read_gml)])
def test_the_suffix_chooses_the_format(events, capsys, name, read):
    assert run(f"-o {name} --nodes nodes.csv --by team") == 0
    assert read(name).nodes["1"]["Team"] == "b"
    assert "Flows by Team" in capsys.readouterr().out


def test_a_scenario_takes_ids_as_they_are_typed(events):
    assert run("-o out.csv --require 0 60 --remove 1 --remove 2 --max-degree 4=1 --arrivals 0") == 0
    edges = written_edges()
    assert {"0", "60"} in edges
    assert not any(node in ("1", "2") or node.startswith("new") for edge in edges for node in edge)
    assert sum("4" in edge for edge in edges) <= 1


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--horizon 0", 1, "horizon must be"),
        ("--time when", 1, "Name one with --time."),
        ("--end 0", 1, "snapshots"),
        ("--missing 0..3 --missing 4..7", 1, "every snapshot"),
        ("--weights harmonc", 1, "Did you mean 'harmonic'"),
        ("--forbid 0 999", 1, "Unknown node 999"),
        ("--max-degree many", 1, "NODE=COUNT"),
        ("--by team", 1, "--nodes"),
        ("--nodes-output in.csv", 1, "overwrite"),
        ("--nodes-output out.csv", 1, "overwrite"),
        ("--nodes-output out.pdf", 1, ".csv or .tsv"),
        ("--horizont 2", 2, "--horizon"),
    ],
)
def test_bad_input_is_one_message_and_leaves_the_output_alone(
    events, capsys, options, status, words
):
    events.with_name("out.csv").write_text("old")
    assert run(f"-o out.csv {options}") == status
    assert words in capsys.readouterr().err
    assert events.with_name("out.csv").read_text() == "old"


def test_warnings_are_plain_lines_and_ctrl_c_is_quiet(events, capsys, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(nf.FluxBalance, "fit", interrupt)
    with warnings.catch_warnings():
        warnings.simplefilter("always", nf.NetforecastWarning)
        assert run("--missing 50") == 130
    assert capsys.readouterr().err.splitlines() == [
        "Warning: --missing '50' lies outside the series, and marks nothing.",
        "Interrupted.",
    ]


def test_a_console_without_the_labels_script_shows_escapes(events, monkeypatch):
    events.with_name("nodes.csv").write_text("node,équipe\n1,a\n", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert run("--nodes nodes.csv") == 0
    assert rb"\xe9quipe" in sys.stdout.buffer.getvalue()


def test_help_lists_the_commands_and_imports_none():
    command = [sys.executable, "-X", "importtime", "-m", "netforecast", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in result.stdout for name in COMMANDS)
    assert "pandas" not in result.stderr


def test_options_override_an_examples_own():
    series = ReadOptions(period="M", cumulative=False, end="2004-06").series("example:college")
    assert (len(series), series.cumulative) == (3, False)


def test_typed_ids_find_their_labels():
    table = pd.DataFrame({"source": [1, 2], "target": ["1", "07"], "time": 0})
    series = nf.GraphSeries.from_events(table, period=1, bipartite=True)
    assert node_label(series, "2") == ("source", 2)
    assert node_label(series, "07") == ("target", "07")
    assert node_label(series, "target:1") == node_label(series, "1", "target") == ("target", "1")
    with pytest.raises(OptionError, match="Both sides"):
        node_label(series, "1")
    with pytest.raises(DataError, match="Unknown node"):
        node_label(series, "7")


def test_messages_name_flags_but_leave_users_text_alone():
    message = """Give time_format="%Y", dayfirst=False or end=. Unknown node 'a=1', 'id=2 b'."""
    assert (
        reworded(message)
        == """Give --time-format "%Y", --no-dayfirst or --end. Unknown node 'a=1', 'id=2 b'."""
    )
