import io

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure

import netforecast as nf
from netforecast.report.sots_plots import plot_impulse_responses, plot_pair

NOT_MATH = r"$\nonsense{$"


@pytest.fixture(scope="module")
def series():
    names = {0: NOT_MATH}
    graphs = nf.simulate_linear(snapshots=8, seed=0)
    return nf.GraphSeries.from_graphs(
        [nx.relabel_nodes(graph, lambda node: names.get(node, str(node))) for graph in graphs]
    )


def test_both_cross_responses_are_drawn(series):
    fit = nf.SOTS().fit(series)
    ax = plot_impulse_responses(fit, steps=4, ax=Figure().subplots())
    expected = fit.pooled.impulse_responses(4).loc["similarity", "occurrence"]["response"]
    assert ax.lines[0].get_label() == "occurrence, after a rise in similarity"
    np.testing.assert_allclose(ax.lines[0].get_ydata(), expected)
    assert ax.lines[0].get_marker() != ax.lines[1].get_marker()


@pytest.mark.parametrize("dynamics", ["bivariate", "univariate"])
def test_a_pair_is_drawn_with_its_labels_as_text(series, dynamics):
    pair = nf.SOTS(dynamics=dynamics).fit(series).pair(NOT_MATH, "1")
    ax = plot_pair(pair, h=2, ax=Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    assert ax.get_title() == f"{NOT_MATH} and 1"
    np.testing.assert_allclose(ax.lines[2].get_ydata(), pair.forecast(2).iloc[:, 0])
