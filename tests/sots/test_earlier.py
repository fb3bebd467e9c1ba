import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.errors import DataError, LimitError, OptionError

# A path a-b-c, and then a-b alone, three times.
EVENTS = pd.DataFrame({"source": list("abaaa"), "target": list("bcbbb"), "time": [0, 0, 1, 1, 1]})
SERIES = nf.GraphSeries.from_events(EVENTS, period=1)
L2, L5 = np.log(2), np.log(5)
STATIC = L5 * L2 / (L5 + L2)


def lifted(scores):
    scores = np.array(scores) / np.mean([score for score in scores if score])
    return scores + scores[scores > 0].min() / 2


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"method": "static"}, [0, STATIC, 0]),
        ({"method": "static", "index": "adamic-adar"}, [0, L5 * L2 / np.log1p(L5 + L2), 0]),
        ({"method": "counts"}, [5 / 3 * L2, 0, L2 / 3]),
        ({"method": "counts", "window": 1}, [2 * L2, 0, 0]),
        ({"method": "similarity"}, [0, L2 / 6, 0]),
        ({"method": "product"}, lifted([0, 1, 0]) * lifted([5, 0, 1])),
        ({"method": "sum", "share": 0.2}, [0.8 * 5 / 4, 0.2 / 3, 0.8 / 4]),
    ],
)
def test_scores_of_ab_ac_and_bc_worked_on_paper(options, expected):
    fit = nf.EarlierMethod(decay=0.5, **options).fit(SERIES)
    np.testing.assert_allclose(fit.score(SERIES.pair([0, 0, 1], [1, 2, 2]), 1), expected)


def test_the_static_index_is_networkx_resource_allocation():
    graph = nx.gnm_random_graph(30, 80, seed=0)
    series = nf.GraphSeries.from_graphs([graph])
    source, target, index = np.array(list(nx.resource_allocation_index(graph))).T
    pairs = series.pair(series.codes(source.astype(int)), series.codes(target.astype(int)))
    scores = nf.EarlierMethod(method="static").fit(series).score(pairs, 1)
    np.testing.assert_allclose(scores, L2 * index)


def test_arima_continues_a_line_in_the_logarithm_of_the_counts():
    events = pd.DataFrame(
        {"source": 0, "target": 1, "time": np.repeat(range(5), [1, 3, 7, 15, 31])}
    )
    model = nf.EarlierMethod(method="counts", forecaster="arima")
    forecast = model.fit(nf.GraphSeries.from_events(events, period=1)).forecast(2)
    np.testing.assert_allclose(forecast.scores, [7 * L2], rtol=1e-6)


def test_every_method_runs_in_a_backtest():
    methods = ["static", "counts", "similarity", "product", "sum"]
    models = {method: nf.EarlierMethod(method=method) for method in methods}
    backtest = nf.backtest(models, nf.simulate_linear(snapshots=8, seed=0), origins=2)
    assert backtest.failures.empty
    assert backtest.means.loc[("sum", 1), "average_precision"] > 0.5


@pytest.mark.parametrize("kind", ["directed", "bipartite", "cumulative"])
def test_other_kinds_of_series_and_unknown_methods_are_refused(kind):
    with pytest.raises(DataError, match=kind):
        nf.EarlierMethod().fit(nf.GraphSeries.from_events(EVENTS, period=1, **{kind: True}))
    with pytest.raises(OptionError, match="Did you mean 'counts'"):
        nf.EarlierMethod(method="count")


def test_only_arima_lays_out_every_pair_in_every_period(monkeypatch):
    monkeypatch.setattr("netforecast.sots.tracks.MAX_SOTS_VALUES", 5)
    assert nf.EarlierMethod().fit(SERIES).forecast().scores.all()
    with pytest.raises(LimitError, match="smaller window"):
        nf.EarlierMethod(forecaster="arima").fit(SERIES).forecast().links.head()
