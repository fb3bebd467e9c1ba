"""What the commands tell users must be something that they can type."""

import io
import sys
import warnings

import pandas as pd
import pytest

import netforecast as nf
from netforecast.cli import main
from netforecast.cli.console import reworded

COLLEGE = "example:college --end 2004-04-26"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    return main(line.split())


def test_an_ordinary_forecast_gives_no_warning_and_names_the_nodes_models(capsys):
    with warnings.catch_warnings(action="always", category=nf.NetforecastWarning):
        assert run(f"forecast {COLLEGE} --nodes-output nodes.csv") == 0
    assert "ARIMA" not in capsys.readouterr().err
    assert pd.read_csv("nodes.csv")["model"].isin(["naive", "line"]).any()


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        (f"links {COLLEGE} --weight count", "use the model fba"),
        (f"links {COLLEGE} --model netseer-r", "choose from"),
        ("citations example:citations --statistics links --expected 999", "--expected 148"),
        ("citations example:citations --expected 0", "expected must be"),
        ("embed example:college --update fit.nf --save fit.nf", "would overwrite"),
    ],
)
def test_errors_name_flags_and_models_as_they_are_typed(capsys, line, advice):
    assert run(line) == 1
    assert advice in capsys.readouterr().err


def test_past_links_of_a_cumulative_series_come_with_a_hint(capsys):
    assert run(f"links {COLLEGE} --model last") == 0
    assert "--new" in capsys.readouterr().out


def test_a_saved_citation_fit_is_scored_and_refitted_with_its_own_model():
    history = nf.CitationHistory.simulate(150)
    model = nf.Egocentric(statistics=["citations"], batch=10)
    model.fit(history).save("fit.nf")
    assert run("citations fit.nf --test 20 -o scores.csv") == 0
    expected = model.evaluate(history, test=20)["loglik"].tolist()
    assert pd.read_csv("scores.csv")["loglik"].tolist() == pytest.approx(expected)
    assert run("citations fit.nf --train 50 --save again.nf") == 0
    assert nf.load("again.nf").model == model


def test_a_file_is_written_even_if_nobody_reads_the_summary(monkeypatch, tmp_path):
    class Gone(io.StringIO):
        def write(self, text):
            raise BrokenPipeError

        def fileno(self):
            return spare.fileno()

    with (tmp_path / "spare").open("w") as spare, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", Gone())
        run("citations example:citations --statistics links --expected 5 -o list.csv")
    assert len(pd.read_csv("list.csv")) == 300


@pytest.mark.parametrize(
    "text",
    ["Preset(weights_opt=8, weights_param=0.001, level=2) fits.", "The row 'ann, size=3 , bob'."],
)
def test_models_and_quoted_data_keep_their_words(text):
    assert reworded(f"{text} Give unit='s'.") == f"{text} Give --unit 's'."
