import pandas as pd
import pytest

import netforecast as nf
from netforecast.cli import main


@pytest.fixture
def run(frames, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    citations, papers, topics = frames(240)
    topics.to_csv("topics.csv")
    parts = {"all": papers, "old": papers[:200], "new": papers[200:]}
    for name, part in parts.items():
        part.to_csv(f"{name}-papers.csv", index=False)
        citations[citations.source.isin(part.node)].to_csv(f"{name}.csv", index=False)

    def command(line, status=0):
        for name in parts:
            tables = f"{name}.csv --papers {name}-papers.csv --topics topics.csv"
            line = line.replace(name.upper(), tables)
        assert main(["citations", *line.split()]) == status
        return capsys.readouterr()[status]

    return command


def test_coefficients_are_those_of_python(run, history):
    printed = run("ALL --statistics citations,topics --train 2005..2012-06 --recent 90D -o b.csv")
    model = nf.Egocentric(statistics=["citations", "topics"], recent="90D")
    expected = model.fit(history, train=("2005", "2012-06")).estimates
    pd.testing.assert_frame_equal(pd.read_csv("b.csv", index_col=0), expected)
    assert "ratio_per_sd" in printed


def test_scores_are_those_of_python(run, history):
    printed = run(
        "ALL --statistics published --online full --batch 20 --test 2016.. --k 5 -o scores.csv"
    )
    expected = nf.Egocentric(statistics="published", online="full", batch=20).evaluate(
        history, test=(2016, None), k=5
    )
    assert pd.read_csv("scores.csv").loglik.tolist() == pytest.approx(expected.loglik.tolist())
    assert f"top 5 {expected.recall.mean():.3f}" in printed


def test_a_saved_fit_is_updated_and_asked(run, online_fit):
    run(
        "OLD --statistics published --online full --batch 25 --window 60 --build 40 --train 70 "
        "--save first.nf"
    )
    run("ALL --update first.nf --save second.nf")
    run("second.nf --recommend hazard -o list.csv")
    assert pd.read_csv("list.csv").node.tolist() == online_fit.recommend("hazard").node.tolist()
    assert "lacks 200 of the papers" in run("NEW --update first.nf", status=1)
    assert "cited" in run("second.nf --paper paper-200")
    assert online_fit.expected_citations(20).index[0] in run("second.nf --expected 20 --k 1")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("all.csv", "--papers"),
        ("all.csv --topics topics.csv", "--papers"),
        ("ALL --authors Ames", "of --recommend"),
        ("ALL --statistics links --span 1", 'give "1Y"'),
        ("all.csv --papers absent.csv", "absent.csv"),
        ("all.csv --papers all.csv", "all.csv: There is no time column"),
        ("ALL -o all-papers.csv", "would overwrite"),
        ("ALL --test 10 --expected 5", "only one"),
        ("ALL --test 10 --save fit.nf", "no fit"),
        ("ALL --train soon", "whole number"),
        ("NEW --update fit.nf --batch 5", "keeps the saved"),
        ("example:citations --statistics citation", "Did you mean 'citations'"),
    ],
)
def test_mistakes_get_a_message(run, line, message):
    assert message in run(line, status=1)


def test_an_interrupt_stops_the_fit_and_writes_nothing(run, monkeypatch, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("netforecast.egocentric.design.softmax", interrupt)
    arguments = "citations all.csv --papers all-papers.csv --topics topics.csv --save fit.nf"
    assert main(arguments.split()) == 130
    assert not list(tmp_path.glob("*.nf"))
