import pandas as pd
import pytest

import netforecast as nf
from netforecast.cli import main
from netforecast.cli.models import MODELS, model_named
from netforecast.core.model import Model


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """A file of twelve periods, with nothing in period 8."""
    graphs = enumerate(nf.simulate_linear(snapshots=12, seed=0))
    rows = [(*edge, t) for t, graph in graphs for edge in graph.edges if t != 8]
    path = tmp_path_factory.mktemp("input") / "events.csv"
    pd.DataFrame(rows, columns=["source", "target", "time"]).to_csv(path, index=False)
    return path


def run(command, events, options):
    return main([command, str(events), "--period", "1", *options.split()])


@pytest.mark.parametrize("models", ["union last", "union,last", "union --model last"])
def test_backtest_writes_the_table_of_the_python_call(
    events, models, tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    options = f"--models {models} --horizon 1 2 --at 5 7 --window 3 --baseline union -o scores.csv"
    assert run("backtest", events, options) == 0
    assert "Against union" in capsys.readouterr().out
    named = {"union": nf.Union(), "last": nf.LastSnapshot()}
    bt = nf.backtest(named, nf.read_series(events, period=1), h=[1, 2], origins=[5, 7], window=3)
    written, expected = (t.drop(columns="failure") for t in (pd.read_csv("scores.csv"), bt.table))
    pd.testing.assert_frame_equal(written, expected, check_dtype=False)


def test_by_default_flux_balance_meets_the_last_snapshot(events, capsys):
    assert run("backtest", events, "--end 7 --origins 2") == 0
    printed = capsys.readouterr().out
    assert "Backtest of fba, last" in printed
    assert "intervals that held the truth" in printed
    assert "failed" not in printed


def test_anomalies_writes_the_table_asked_for(events, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("anomalies", events, "--model decayed --table nodes --top 2 -o nodes.csv") == 0
    assert "Anomalies under DecayedCounts" in capsys.readouterr().out
    nodes = pd.read_csv("nodes.csv")
    assert len(nodes) == 7 * 2
    assert nodes.loc[0, ["time", "degree"]].tolist() == [8, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--models lats", "Did you mean 'last'"),
        ("--models last --baseline union", "Unknown baseline"),
        ("--models last --origins 2 --at 3", "not both"),
        ("--models last --origins 40", "leave 11 origins"),
        ("--models last --horizon 0", "horizon must be"),
        ("--models adamic-adar --directed", "cannot take a directed"),
        ("--models last -o events.csv", "would overwrite"),
    ],
)
def test_mistakes_are_explained(events, options, message, capsys, monkeypatch):
    monkeypatch.chdir(events.parent)
    assert run("backtest", events, options) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("name", MODELS)
def test_every_name_makes_a_model(name):
    assert isinstance(model_named(name), Model)


def test_loops_are_counted_and_a_collapse_is_told_once(tmp_path, capsys):
    rows = [f"0,{node},{time}" for time in range(8) for node in range(20 if time < 7 else 2)]
    (tmp_path / "events.csv").write_text("\n".join(["source,target,time", *rows]))
    assert main(["backtest", str(tmp_path / "events.csv"), "--period", "1", "--model", "last"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "8 loops, rows from a node to itself, were dropped" in printed
    assert printed.count('--end "6"') == 1
