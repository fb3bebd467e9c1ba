import re
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.errors import DataError, OptionError
from netforecast.report.answer import answer_section
from netforecast.report.page import picture, write_page
from netforecast.report.settings import fingerprint
from netforecast.report.wording import percentage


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
    assert f"is {mean:.0f} edges (90% interval: {lower:.0f} to {upper:.0f})" in page.text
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
    ours, best = percentage(means["edge_error"]["ours"]), percentage(errors.min())
    assert (f"off by {ours} on average, and that of the {errors.idxmin()} by {best}") in page.text
    assert f"Error in the number of edges {ours} {errors.idxmin()} {best}" in page.text
    assert (
        f"{percentage(means['edge_f1']['ours'])} {f1.idxmax()} {percentage(f1.max())}" in page.text
    )


def test_a_graph_that_is_not_of_the_expected_size_gets_no_total_of_its_own(page_of, series):
    forecast = nf.FluxBalance(weights="uniform", edge_bound=False).fit(series[:4]).forecast()
    expected, size = round(forecast.intervals().loc["edges", "mean"]), len(forecast.edges)
    text = page_of(forecast).text
    assert size > expected
    assert f"the forecast is {expected} edges" in text
    assert f"That is {size - expected} edges more than the forecast" in text
    assert f" {size} edges" not in text


def snapshots_of(sizes, **options):
    """A series in which each snapshot has so many edges that were never seen before."""
    times = np.repeat(range(len(sizes)), sizes)
    pairs = np.random.default_rng(0).permutation(np.transpose(np.triu_indices(60, 1)))
    events = pd.DataFrame(pairs[: len(times)], columns=["source", "target"]).assign(time=times)
    return nf.GraphSeries.from_events(events, period=1, **options)


def test_a_network_that_has_stopped_growing_is_not_flattered(page_of):
    series = snapshots_of([60] * 8 + [30, 15, 9] + [5] * 26, cumulative=True)
    page = page_of(nf.FluxBalance().fit(series).forecast())
    assert re.search(r"the forecast is \d new edges? \(90% .*?\), on top of 664", page.text)
    assert "none of its last 7 snapshots added more than 5 edges, against 60 on" in page.text
    assert "Do its graphs look real?" not in page.headings
    assert "Degree distribution" not in page.titles


def test_a_lull_that_has_passed_before_is_no_death():
    def told(sizes):
        forecast = nf.LastSnapshot().fit(snapshots_of(sizes)).forecast()
        return "died out" in " ".join(answer_section(forecast, []).sentences)

    day = [50] * 8 + [1] * 8
    assert told(day)
    assert not told(day * 2)


def test_what_has_nothing_to_show_is_left_out(page_of):
    page = page_of(nf.GraphSeries.from_graphs([nx.path_graph(3), nx.empty_graph(3)]))
    assert page.headings == ["The data, and what was set aside", "Settings and versions"]
    page = page_of(nf.FluxBalance().fit(nf.GraphSeries.from_graphs([nx.path_graph(5)] * 3)))
    assert not [title for title in page.titles if re.search("residuals|Ljung|of nodes", title)]


def test_a_scenario_has_one_total_in_both_sections(page_of):
    series = nf.example("flights", end="2013-01-03")
    page = page_of(nf.FluxBalance().fit(series).forecast(1, nf.Scenario(remove=[("source", "UA")])))
    total = re.search(r"The expected total is (\d+)", page.text)[1]
    assert f"The total weight is {total} (" in page.text


def test_a_report_loads_nothing_and_shows_no_raw_values(page):
    links = [value for _, attributes in page.tags for value in map(attributes.get, ("src", "href"))]
    assert all(link.startswith(("data:", "#")) for link in filter(None, links))
    assert not {"script", "link"} & {tag for tag, _ in page.tags}
    assert not re.search(r"\bnan\b|np\.|<NA>| at 0x|Timestamp\(|Period\(", page.text)


def test_labels_stay_text(odd_page, odd_labels):
    page = odd_page
    assert "b" not in {tag for tag, _ in page.tags}
    assert "forbid=[('<b>x</b>', '$x$')]" in page.text
    assert "constraints=no_demands" in page.text
    assert "which has no intervals" in page.text
    assert set(odd_labels[:-1]) <= page.drawn


def test_a_series_too_short_for_a_backtest_is_called_untested(page_of, series):
    page = page_of(nf.FluxBalance().fit(series[:2]))
    assert "untested. A backtest at horizon 1 needs 3 snapshots, and there are 2" in page.text
    assert "The fitted model" in page.headings


def test_failed_past_forecasts_are_told(page_of):
    series = nf.GraphSeries.from_graphs([nx.empty_graph(4)] * 2 + [nx.path_graph(4)] * 2)
    assert "1 of the past forecasts failed. DataError" in page_of(nf.Union().fit(series)).text


def test_a_backtests_verdicts_follow_each_scores_direction(page_of):
    models = {"<i>": nf.FluxBalance(), "last": nf.LastSnapshot()}
    bt = nf.backtest(models, nf.simulate_linear(snapshots=10, seed=0))
    skill = bt.skill().loc["<i>", 1]
    assert skill.loc["edge_error", "upper"] < 0
    assert skill.loc["edge_f1", "upper"] < 0
    verdict = re.search(r"Against last at horizon 1, <i> was (.*?)\.", page_of(bt).text)[1]
    better, worse = verdict.split(", but clearly worse on ")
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
    return nf.DetGP(epochs=0).fit(graph, {node: f"w{node % 3} w{node % 5}" for node in graph})


@pytest.mark.parametrize(
    ("make", "drawn", "words"),
    [
        (lambda series: series, "Degree distribution", "The network is undirected"),
        (lambda s: nf.FluxBalance().fit(s).diagnostics(), "residuals of edges", "Ljung-Box"),
        (lambda s: nf.anomalies(nf.DecayedCounts(), s), "Surprise", "robust standard deviations"),
        (saved_crosscheck, "Stages", "FluxBalance.netseer(weights_opt=8"),
        (lambda s: nf.SOTS().fit(s[-4:]), "Impulse responses", "the likeliest new link joins"),
        (lambda s: nf.SOTS().fit(s).pair(0, 1), "0 and 1", "The probability of a link"),
        (citations, "Perceived topics", "similarity times popularity"),
        (lambda s: nf.TAOA(epochs=0).fit(s[-3:]), "Likeliest outliers", "TAOA fit to data"),
        (text_embedding, "The vectors of", "DetGP fit"),
    ],
)
def test_every_result_has_a_report_and_a_default_plot(page_of, series, make, drawn, words):
    result = make(series)
    page = page_of(result)
    assert any(drawn in title for title in page.titles)
    assert words in page.text
    assert plt.get_fignums() == []
    result.plot()
    assert all(ax.has_data() for ax in plt.gcf().axes)


def test_the_same_result_gives_the_same_picture_under_any_style(series):
    first = picture(series, "network", "")
    with plt.style.context("dark_background"):
        assert picture(series, "network", "") == first


def test_the_fingerprint_tells_series_apart(series):
    again = nf.GraphSeries.from_graphs(list(series))
    assert fingerprint(again) == fingerprint(series) != fingerprint(series[:-1])


@pytest.mark.parametrize("name", ["events.csv", "page.html.gz", "nowhere/page.html"])
def test_a_path_that_is_no_pages_is_refused(series, tmp_path, name):
    with pytest.raises(OptionError, match=r"\.html"):
        series.report(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_leaves_the_old_report(tmp_path, monkeypatch):
    path = tmp_path / "page.html"
    path.write_text("old")

    def write_half(self, text, *options):
        self.write_bytes(text[:100].encode())
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", write_half)
    with pytest.raises(DataError, match="No space left"):
        write_page("Title", [], path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
