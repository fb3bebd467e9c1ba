from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import netforecast as nf
from netforecast.cli import main
from netforecast.core.coefficients import COLUMNS
from netforecast.errors import DataError, OptionError

MODEL = nf.NetworkRegression("lag + reciprocity + same(team)")


class Stated:
    """A fit whose estimates are given."""

    def __init__(self, rows, **facts):
        self.rows, self.facts = rows, facts

    def tidy(self, per_sd):
        return pd.DataFrame.from_dict(self.rows, "index", columns=["estimate", "std_err", "p"])


@pytest.fixture
def table():
    first = Stated({"x": (1.23456, 0.5, 0.02)}, Observations=1200)
    second = Stated({"[a_b] & <i>": (-2e-5, 3e-6, 1e-9), "x": (0.1, 0.5, 0.8)})
    return nf.coefficient_table({"50%": first, "B": second})


def test_a_table_as_text(table):
    assert str(table).splitlines()[1:-2] == [
        "                 50%             B",
        "-------------------------------------",
        "x              1.235*        0.100",
        "              (0.500)       (0.500)",
        "[a_b] & <i>              -0.000020***",
        "                         (0.000003)",
        "-------------------------------------",
        "Observations   1,200",
    ]


def test_labels_stay_text_in_latex_and_html(table):
    lines = table.to_latex().splitlines()
    assert lines[2] == r" & 50\% & B \\"
    assert lines[4] == r"x & $1.235^{*}$ & $0.100$ \\"
    assert lines[6].startswith(r"{[}a\_b{]} \& \textless{}i\textgreater{} &  & $-0.000020^{***}$")
    rows = ElementTree.fromstring(table.to_html()).findall("tbody/tr")
    assert [cell.text for cell in rows[2]] == ["[a_b] & <i>", None, "-0.000020***"]


def test_the_plot_shows_each_fits_intervals_per_deviation(panel, written_out):
    fit = MODEL.fit(panel)
    spread = written_out(panel)["back"].std(ddof=0)
    both = nf.coefficient_table([fit, fit], terms={"reciprocity": "Returned"}, per_sd=True)
    ax = both.plot(ax=Figure().subplots())
    assert [label.get_text() for label in ax.get_yticklabels()] == ["Returned"]
    (segment,) = ax.collections[1].get_segments()
    np.testing.assert_allclose(segment[:, 0], spread * fit.conf_int().loc["reciprocity"])
    with pytest.raises(OptionError, match="fits that have coefficients"):
        nf.coefficient_table([MODEL])


def test_a_regression_is_a_link_model(panel):
    whole = nf.FluxBalance(weights=MODEL)
    tested = nf.backtest(
        {"alone": MODEL, "whole": whole, "last": nf.LastSnapshot()}, panel[:4], origins=1
    )
    scores = tested.table.set_index("model")["log_loss"]
    assert tested.failures.empty and scores["alone"] < scores["last"]
    fit = whole.fit(panel)
    pd.testing.assert_frame_equal(fit.tidy(), MODEL.fit(panel).tidy())
    assert all(graph.number_of_edges() for graph in fit.simulate(h=2, n=2)[0])
    checked = nf.goodness_of_fit(MODEL, panel, origins=1, n=5)
    assert len(checked.table) and "come from FluxBalance" in checked.summary().sentences[0]
    with pytest.raises(DataError, match=r"needs 3 snapshots .* has 2"):
        nf.goodness_of_fit(MODEL, panel[:2])


def test_a_longer_horizon_learns_from_snapshots_as_far_apart(panel, matrices):
    waves = matrices(panel)
    links = nf.NetworkRegression("lag").fit(panel).forecast(2).links
    np.testing.assert_allclose(links.query("~new")["probability"], waves[2:][waves[:2] == 1].mean())
    with pytest.warns(nf.NetforecastWarning, match="No snapshots lie 2 periods apart"):
        nf.NetworkRegression("lag").fit(panel[:2]).forecast(2)


def test_future_covariates_move_the_forecast(panel):
    fit = nf.NetworkRegression("sender(age)").fit(panel)
    forecast = fit.forecast(nodes=pd.DataFrame({"node": [0], "age": [3.0]}))
    assert forecast.probability([(0, 1)]) == pytest.approx(1 / (1 + np.exp(-fit.params @ [1, 3])))


def test_the_learners_effects_are_tidy_and_clustered(panel):
    fit = nf.FluxBalance().fit(replace(panel, attributes=None))
    effects, independent = fit.effects(), fit.effects(cov_type="HC0")
    assert fit.tidy().columns.tolist() == COLUMNS and effects.equals(fit.tidy()[COLUMNS[:2]])
    assert effects["estimate"].equals(independent["estimate"])
    assert (effects["std_err"] / independent["std_err"]).median() > 1.1
    assert len(fit.plot("coefficients", ax=Figure().subplots()).get_yticklabels()) == 20


def test_the_command_writes_what_python_gives(panel, tmp_path, capsys):
    matplotlib.use("agg")
    saved, output, page = panel.save(tmp_path / "panel.nf"), tmp_path / "t.csv", tmp_path / "r.html"
    options = ["--formation", "lag(2)", "--output", output, "--report", page]
    assert main(["regress", str(saved), MODEL.formula, *map(str, options)]) == 0
    written = pd.read_csv(output).query("model == '(1)'")
    np.testing.assert_allclose(written[COLUMNS], MODEL.fit(panel).tidy())
    assert "formation: lag(2)" in capsys.readouterr().out and "lag(2)" in page.read_text()
    assert (
        main(["backtest", str(saved), "--models", "~ minimum(activity, 3)", "--origins", "1"]) == 0
    )
    assert main(["regress", str(saved), "lag + same(teem)"]) == 1
    assert "Did you mean 'team'" in capsys.readouterr().err
