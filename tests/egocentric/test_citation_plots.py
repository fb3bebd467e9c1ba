import numpy as np
import pytest
from matplotlib.figure import Figure

import netforecast as nf
from netforecast.errors import OptionError
from netforecast.report import citation_plots as plots


@pytest.fixture
def ax():
    return Figure().subplots()


def test_coefficients_and_paths_are_drawn_per_standard_deviation(online_fit, ax):
    effect = online_fit.params["citations"] * online_fit.trained.spread[0]
    online_fit.plot("coefficients", terms=["citations"], ax=ax)
    assert ax.lines[0].get_xdata() == pytest.approx([effect])
    plots.plot_paths(online_fit, terms=["citations"], ax=ax)
    assert ax.lines[2].get_ydata()[-1] == pytest.approx(effect)


def test_lines_hold_the_results(online_fit, yearly, ax):
    plots.plot_baseline(online_fit, ax=ax)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), online_fit.baseline)
    ax = plots.plot_history(yearly, ax=Figure().subplots())
    assert [line.get_ydata()[-1] for line in ax.lines] == [240, len(yearly.pairs)]


@pytest.mark.parametrize("kind", ["coefficients", "paths", "drift", "expected"])
def test_names_are_never_parsed_as_math(frames, kind, ax):
    citations, papers, topics = frames(210)
    broken = r"$\frac{}$".__add__
    citations, papers["node"] = citations.map(broken), papers.node.map(broken)
    papers["title"] = papers.title.map(broken)
    topics = topics.rename(index=broken, columns=broken)
    history = nf.CitationHistory.from_frames(citations, papers, topics)
    fit = nf.Egocentric(statistics=["topics"], online="approximate", penalty=5).fit(history)
    fit.plot(kind, ax=ax).figure.draw_without_rendering()
    texts = ax.get_legend().get_texts() if ax.get_legend() else ax.get_yticklabels()
    assert all(text.get_text().startswith(r"$\frac{}$") for text in texts)


def test_a_frozen_fit_has_no_paths_or_drift(history, ax):
    fit = nf.Egocentric(statistics="published").fit(history)
    for plot in (plots.plot_paths, plots.plot_drift):
        with pytest.raises(OptionError, match="online="):
            plot(fit, ax=ax)
