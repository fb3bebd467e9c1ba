import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.cli import main


@pytest.fixture
def mail(tmp_path, monkeypatch):
    """Nine weeks of messages, in two files that meet within the ninth."""
    monkeypatch.chdir(tmp_path)
    source, target = np.random.default_rng(0).integers(0, 30, (2, 756))
    times = pd.date_range("2020-01-06", periods=756, freq="2h")
    table = pd.DataFrame({"from": source, "to": target + 30, "date": times})
    table[:700].to_csv("old.csv", index=False)
    table[700:].to_csv("new.csv", index=False)
    assert main(["append", "mail.nf", "old.csv", "--period", "W", "--directed"]) == 0
    return nf.GraphSeries.from_events(table, period="W", directed=True)


def test_last_weeks_forecast_is_scored_when_this_week_arrives(mail, capsys):
    assert main(["forecast", "mail.nf", "--save", "next.nf"]) == 0
    assert main(["compare", "next.nf", "mail.nf"]) == 1
    assert "once all of that period has been added" in capsys.readouterr().err
    assert main(["append", "mail.nf", "new.csv", "--period", "W"]) == 0
    assert "8 snapshots with 672 events, and now has 9 with 756" in capsys.readouterr().out
    assert main(["compare", "next.nf", "mail.nf", "-o", "scores.csv"]) == 0
    expected = nf.backtest(
        {"forecast": nf.FluxBalance(), "last": nf.LastSnapshot()}, mail, origins=1
    )
    scores = pd.read_csv("scores.csv", index_col="score")
    assert np.allclose(scores.T, expected.table[scores.index].astype(float), equal_nan=True)


def test_a_partial_period_can_be_declared_whole(mail):
    assert main(["append", "mail.nf", "--end", "2020-03-08", "-o", "whole.nf"]) == 0
    assert [nf.load(path).records.counts.sum() for path in ("mail.nf", "whole.nf")] == [672, 700]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("append mail.nf old.csv", '--overlap "replace"'),
        ("append mail.nf new.csv --period D", "cannot change"),
        ("append mial.nf new.csv", "There is no mial.nf"),
        ("append new.csv mail.nf", "end its name in .nf"),
        ("compare mail.nf mail.nf", "Name the saved forecast first"),
    ],
)
def test_a_refusal_leaves_the_files_as_they_were(mail, tmp_path, capsys, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(arguments.split()) == 1
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
