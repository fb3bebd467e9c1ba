import re
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
import pytest

import netforecast as nf
from netforecast.errors import DataError, OptionError
from netforecast.report.settings import fingerprint


@pytest.fixture(scope="module")
def page(page_of, forecast):
    return page_of(forecast)


def test_a_forecasts_report_goes_from_the_answer_to_the_settings(page, forecast):
    assert page.headings == [
        "The answer",
        "The network",
        "How well it did before",
        "Do its graphs look real?",
        "Diagnostics",
        "The data, and what was set aside",
        "Settings and versions",
    ]
    mean, _, lower, upper = forecast.intervals().loc["edges"]
    assert f"Edges: {mean:.0f} (90% interval: {lower:.0f} to {upper:.0f})" in page.text
    assert {"Edges", "Forecast for 10", "Error in the number of edges"} <= set(page.titles)
    assert repr(forecast.model) in page.text


def test_the_record_is_a_backtest_at_the_forecasts_horizon(page, series):
    rivals = {
        "last snapshot": nf.LastSnapshot(),
        "decayed counts": nf.DecayedCounts(),
        "rule of thumb": nf.RuleOfThumb(),
    }
    means = nf.backtest({"ours": nf.FluxBalance(), **rivals}, series, h=2).means.droplevel("h")
    errors, f1 = means["edge_error"][1:], means["edge_f1"][1:]
    assert (
        f"off by {means['edge_error']['ours']:.1%} on average, and that of the {errors.idxmin()} "
        f"by {errors.min():.1%}"
    ) in page.text
    assert f"those of the {f1.idxmax()} with {f1.max():.3f}" in page.text


def test_a_report_loads_nothing_and_shows_no_raw_values(page):
    links = [value for _, attributes in page.tags for value in map(attributes.get, ("src", "href"))]
    assert all(link.startswith(("data:", "#")) for link in filter(None, links))
    assert not {"script", "link"} & {tag for tag, _ in page.tags}
    assert not re.search(r"\bnan\b|np\.|<NA>| at 0x|Timestamp\(|Period\(", page.text)


def test_labels_stay_text(page_of, odd_series, odd_labels):
    def no_demands(u, candidates):
        return []

    scenario = nf.Scenario(forbid=[tuple(odd_labels[:2])], constraints=no_demands)
    page = page_of(nf.FluxBalance().fit(odd_series).forecast(1, scenario))
    assert "b" not in {tag for tag, _ in page.tags}
    assert "forbid=[('<b>x</b>', '$x$')]" in page.text
    assert "constraints=no_demands" in page.text
    assert "which has no intervals" in page.text
    assert set(odd_labels[:-1]) <= page.drawn


def test_a_series_too_short_for_a_backtest_is_called_untested(page_of, series):
    page = page_of(nf.FluxBalance().fit(series[:3]))
    assert "untested. A backtest at horizon 1 needs 4 snapshots, and there are 3" in page.text
    assert "The fitted model" in page.headings


def test_failed_past_forecasts_are_told(page_of):
    series = nf.GraphSeries.from_graphs([nx.empty_graph(4)] * 3 + [nx.path_graph(4)] * 2)
    assert "1 of the past forecasts failed. DataError" in page_of(nf.Union().fit(series)).text


def test_a_backtests_verdicts_follow_each_scores_direction(page_of):
    models = {"<i>": nf.FluxBalance(), "last": nf.LastSnapshot()}
    bt = nf.backtest(models, nf.simulate_linear(snapshots=10, seed=0))
    skill = bt.skill().loc["<i>", 1]
    assert skill.loc["edge_error", "upper"] < 0
    assert skill.loc["edge_f1", "upper"] < 0
    verdict = re.search(r"Against last at horizon 1, <i> was (.*?)\.", page_of(bt).text)[1]
    better, worse = verdict.split(", but worse on ")
    assert "the error in the number of edges" in better
    assert "the F1 of all edges" in worse


def saved_crosscheck(series):
    saved = nf.FluxBalance.netseer().fit(series).forecast().graph
    return nf.r.crosscheck(series, reference=saved)


def citations(series):
    model = nf.Egocentric(online="approximate", penalty=1.0, n_topics=3, batch=20)
    return model.fit(nf.CitationHistory.simulate(120))


def text_embedding(series):
    graph = series[-1]
    return nf.DetGP(epochs=1).fit(graph, {node: f"w{node % 3} w{node % 5}" for node in graph})


@pytest.mark.parametrize(
    ("make", "picture", "words"),
    [
        (lambda series: series, "Degree distribution", "The network is undirected"),
        (lambda s: nf.FluxBalance().fit(s).diagnostics(), "residuals of edges", "Ljung-Box"),
        (lambda s: nf.anomalies(nf.DecayedCounts(), s), "Surprise", "robust standard deviations"),
        (saved_crosscheck, "Stages", "FluxBalance.netseer(weights_opt=8"),
        (lambda s: nf.SOTS().fit(s[-4:]), "Impulse responses", "the likeliest new link joins"),
        (lambda s: nf.SOTS().fit(s).pair(0, 1), "0 and 1", "The probability of a link"),
        (citations, "Perceived topics", "A ranking by citations so far"),
        (lambda s: nf.TAOA(epochs=1).fit(s[-3:]), "Likeliest outliers", "TAOA fit to data"),
        (text_embedding, "The vectors of", "DetGP fit"),
    ],
)
def test_every_result_has_a_report_and_a_default_plot(page_of, series, make, picture, words):
    result = make(series)
    page = page_of(result)
    assert any(picture in title for title in page.titles)
    assert words in page.text
    assert plt.get_fignums() == []
    result.plot()
    assert all(ax.has_data() for ax in plt.gcf().axes)


def test_the_same_result_gives_the_same_file_under_any_style(series, tmp_path):
    first = series.report(tmp_path / "a.html").read_bytes()
    with plt.style.context("dark_background"):
        assert series.report(tmp_path / "b.html").read_bytes() == first


def test_the_fingerprint_tells_series_apart(series):
    again = nf.GraphSeries.from_graphs(list(series))
    assert fingerprint(again) == fingerprint(series) != fingerprint(series[:-1])


@pytest.mark.parametrize("name", ["events.csv", "page.html.gz", "nowhere/page.html"])
def test_a_path_that_is_no_pages_is_refused(series, tmp_path, name):
    with pytest.raises(OptionError, match=r"\.html"):
        series.report(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_leaves_the_old_report(series, tmp_path, monkeypatch):
    path = tmp_path / "page.html"
    path.write_text("old")

    def write_half(self, text, *options):
        self.write_bytes(text[:100].encode())
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", write_half)
    with pytest.raises(DataError, match="No space left"):
        series.report(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_plotting_does_not_load_networkx():
    script = "import sys, netforecast.report; sys.exit('networkx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
