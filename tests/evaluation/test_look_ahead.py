"""Everything after the origin is altered, and no forecast of any model moves."""

from dataclasses import dataclass, field
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.core.forecast import LinkForecast
from netforecast.core.model import Model
from netforecast.evaluation.abilities import HasIntervals, HasNodes
from netforecast.fluxbalance.schemes import SCHEMES

ORIGIN = 12
ANY_KIND = {
    "fba": nf.FluxBalance,
    "last": nf.LastSnapshot,
    "union": nf.Union,
    "decayed": nf.DecayedCounts,
}
ONE_KIND = {
    **{f"fba-{name}": partial(nf.FluxBalance, weights=name) for name in SCHEMES},
    "fba-function": lambda: nf.FluxBalance(weights=lambda age: 0.5**age),
    "fba-link-model": lambda: nf.FluxBalance(weights=nf.DecayedCounts()),
    "fba-season": partial(nf.FluxBalance, season=3),
    "netseer": nf.FluxBalance.netseer,
    "adamic-adar": nf.AdamicAdar,
    "sots": nf.SOTS,
    "earlier": nf.EarlierMethod,
    "spectral": lambda: nf.Spectral(dimensions=4),
    "ttgwnn": lambda: nf.TTGWNN(dimensions=32, epochs=2, walks=4),
    "sthn": lambda: nf.STHN(dimensions=32, epochs=2, walks=4),
    "taoa": lambda: nf.TAOA(dimensions=32, epochs=2),
}


@dataclass(frozen=True, kw_only=True)
class Recorded(Model):
    """A model that keeps the forecasts that a backtest asks of it."""

    model: Model
    forecasts: list = field(default_factory=list)

    def fit(self, series):
        fit, forecasts = self.model.fit(series), self.forecasts

        class RecordedFit:
            def forecast(self, h):
                forecasts.append(fit.forecast(h))
                return forecasts[-1]

        return RecordedFit()


def two_futures(events, **options):
    """Two series with one past, but other edges, nodes, weights, attributes and lengths after."""
    rng = np.random.default_rng(1)
    source, target = rng.integers(-30, 90, (2, 900))
    time, amount = rng.integers(ORIGIN, ORIGIN + 8, 900), rng.lognormal(6, size=900)
    future = pd.DataFrame({"source": source, "target": target, "time": time, "amount": amount})
    altered = pd.concat([future, events[events["time"] < ORIGIN]])

    ids, later = np.arange(20), np.arange(-30, 90)
    nodes = pd.DataFrame({"node": ids, "time": 0, "team": ids % 3, "title": list("ab") * 10})
    changes = pd.DataFrame({"node": later, "time": ORIGIN, "team": later * 7, "title": "c"})
    tables = [nodes, pd.concat([nodes, changes])]
    if options.get("bipartite"):
        tables = [None, None]
    return [
        nf.GraphSeries.from_events(rows, period=1, nodes=table, **options)
        for rows, table in zip((events, altered), tables, strict=True)
    ]


def tables_of(forecast):
    nodes = pd.Series(dict(forecast.graph.nodes(data=True))).to_frame()
    tables = [forecast.edges, nodes]
    if isinstance(forecast, LinkForecast):
        tables += [forecast.links, forecast.partners(forecast.labels[0], k=100)]
    if isinstance(forecast, HasIntervals):
        tables.append(forecast.intervals())
    if isinstance(forecast, HasNodes):
        tables.append(forecast.nodes)
    return tables


def assert_blind_to_the_future(model, true, altered):
    direct = model.fit(true[:ORIGIN]).forecast(2)
    others = [model.fit(altered[:ORIGIN]).forecast(2)]
    bt = nf.backtest(Recorded(model=model, forecasts=others), altered, h=2, origins=[ORIGIN])
    assert bt.failures.empty
    assert len(others) == 2
    assert not nx.utils.graphs_equal(true[ORIGIN], altered[ORIGIN])
    for other in others:
        for ours, theirs in zip(tables_of(direct), tables_of(other), strict=True):
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


@pytest.mark.parametrize("name", ANY_KIND)
def test_on_every_kind_of_series(events, kind, name):
    assert_blind_to_the_future(ANY_KIND[name](), *two_futures(events, **kind))


@pytest.mark.parametrize("name", ONE_KIND)
def test_on_a_plain_series(events, name):
    assert_blind_to_the_future(ONE_KIND[name](), *two_futures(events))


def test_a_change_before_the_origin_is_noticed(events):
    true, _ = two_futures(events)
    _, altered = two_futures(events[events["time"] != ORIGIN - 1])
    with pytest.raises(AssertionError, match="DataFrame"):
        assert_blind_to_the_future(nf.DecayedCounts(), true, altered)
