import subprocess
import sys
import zipfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pandas.testing import assert_frame_equal, assert_series_equal

import netforecast as nf
from netforecast.baselines import MemoryFit
from netforecast.core import saved
from netforecast.core.model import Model
from netforecast.errors import DataError, NetforecastWarning


def events(**options):
    random = np.random.default_rng(0)
    ends = (random.random((2, 1200)) ** 3 * 70).astype(int)
    table = pd.DataFrame({"source": ends[0], "target": ends[1], "time": np.arange(1200) // 120})
    return nf.GraphSeries.from_events(table, period=1, **options)


PLAIN, WEIGHTED = events(), events(directed=True, weight="count")
CASES = {
    "default": (nf.FluxBalance(), PLAIN),
    "weighted": (nf.FluxBalance(level=0.7), WEIGHTED),
    "bipartite": (nf.FluxBalance(weights=nf.RuleOfThumb()), events(bipartite=True)),
    "preset": (nf.FluxBalance.netseer(), events(cumulative=True)),
    "sots": (nf.SOTS(), PLAIN),
    "regression": (nf.NetworkRegression("lag + log1p(amount)"), WEIGHTED),
    "last": (nf.LastSnapshot(), WEIGHTED),
}


@dataclass(frozen=True, kw_only=True)
class Union(Model):
    """A user's model, with the name of one of the package's."""

    def fit(self, series):
        return MemoryFit(self, series, series.edges_at(0).pairs)


def reloaded(value, folder):
    return nf.load(value.save(folder / "saved.nf"))


def forbid_fitting(monkeypatch, model):
    monkeypatch.setattr(type(model), "fit", lambda *_: pytest.fail("The model was fitted again."))


@pytest.mark.parametrize("case", CASES)
def test_a_saved_forecast_keeps_its_numbers_without_its_model(case, tmp_path, monkeypatch):
    model, series = CASES[case]
    fit = model.fit(series[:-1])
    forecast = fit.forecast()
    assert_frame_equal(reloaded(fit, tmp_path).forecast().links, forecast.links)
    scores = nf.compare(forecast, series[-1])
    forecast.save(tmp_path / "forecast.nf")

    forbid_fitting(monkeypatch, model)
    loaded = reloaded(nf.load(tmp_path / "forecast.nf"), tmp_path)
    assert (loaded.model, loaded.time, repr(loaded)) == (model, forecast.time, repr(forecast))
    assert nx.utils.graphs_equal(loaded.graph, forecast.graph)
    for table in {"edges", "links", "nodes", "bounds"} & set(dir(forecast)):
        assert_frame_equal(getattr(loaded, table), getattr(forecast, table), check_exact=True)
    assert_frame_equal(loaded.top(3), forecast.top(3))
    assert_series_equal(nf.compare(loaded, series), scores)


def test_the_rest_is_made_again_only_if_it_agrees(tmp_path):
    scenario = nf.Scenario(remove={0}, forbid=[(1, 69)])
    forecast = nf.FluxBalance().fit(PLAIN).forecast(2, scenario)
    loaded = reloaded(forecast, tmp_path)
    assert not forecast.versus(loaded).pairs["difference"].any()
    assert loaded.solver == forecast.solver
    assert loaded.probability([(1, 69), (0, 68)]).tolist() == [0, 0]
    assert nx.utils.graphs_equal(loaded.simulate(1)[0], forecast.simulate(1)[0])
    assert_frame_equal(loaded.intervals(0.61), forecast.intervals(0.61))

    changed = replace(loaded, model=nf.FluxBalance(weights="last"))  # As a later release might.
    assert_frame_equal(changed.intervals(0.8), forecast.intervals(0.8))
    assert len(changed.plot("totals", ax=Figure().subplots(2))) == 2
    for more in (changed.remake, lambda: changed.simulate(1), lambda: changed.plot("horizons")):
        with pytest.raises(DataError, match="would forecast otherwise"):
            more()


def test_a_large_forecast_saves_its_candidates(tmp_path, monkeypatch):
    monkeypatch.setattr(saved, "MOST_PAIRS_SAVED", 0)
    forecast = nf.FluxBalance().fit(WEIGHTED[:-1]).forecast()
    loaded = reloaded(forecast, tmp_path)
    assert len(loaded.saved_links.unlisted[0]) == 0
    assert_series_equal(nf.compare(loaded, WEIGHTED), nf.compare(forecast, WEIGHTED))
    with pytest.warns(NetforecastWarning, match="mean probability"):
        scores = nf.compare(replace(loaded, recipe=None), WEIGHTED)
    assert scores["edge_f1"] == nf.compare(forecast, WEIGHTED)["edge_f1"]


def test_code_is_never_saved(tmp_path):
    fit = nf.FluxBalance(weights=lambda age: 0.5**age).fit(PLAIN)
    path = PLAIN.save(tmp_path / "kept.nf")
    with pytest.raises(DataError, match="holds no code"):
        fit.save(path)
    assert len(nf.load(path)) == len(PLAIN)
    capped = fit.forecast(scenario=nf.Scenario(max_degree=2))
    loaded = reloaded(capped, tmp_path)
    assert_frame_equal(loaded.edges, capped.edges)
    assert repr(loaded.model) == repr(fit.model)
    with pytest.raises(DataError, match="cannot hold the code"):
        loaded.simulate()


def test_a_backtest_is_saved_whole(tmp_path):
    backtest = nf.backtest({"own": Union(), "last": nf.LastSnapshot()}, PLAIN, h=[1, 2], origins=3)
    loaded = reloaded(backtest, tmp_path)
    for table in ("table", "calibration", "means"):
        assert_frame_equal(getattr(loaded, table), getattr(backtest, table), check_exact=True)
    assert repr(loaded) == repr(backtest)
    assert (repr(loaded.models["own"]), loaded.baseline()) == ("Union()", "last")


def test_a_users_model_cannot_pass_for_ours(tmp_path):
    assert type(reloaded(Union().fit(PLAIN), tmp_path).model) is Union
    assert type(reloaded(nf.Union().fit(PLAIN), tmp_path).model) is nf.Union


def test_a_new_process_finds_the_classes_and_imports_nothing_that_a_file_names(tmp_path):
    nf.FluxBalance.netseer().fit(PLAIN).forecast().save(tmp_path / "a.nf")
    with zipfile.ZipFile(tmp_path / "b.nf", "w") as archive:
        archive.writestr(
            "netforecast.json", '{"version": 2, "value": ["kind", "this.s", ["dict"]]}'
        )
    code = """
import sys, netforecast as nf
print(nf.load("a.nf").time)
try: nf.load("b.nf")
except nf.NetforecastError as error: print("unknown" in str(error), "this" in sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.split() == ["10", "True", "False"], run.stderr


def test_a_forecast_is_scored_on_its_own_period():
    forecast = nf.LastSnapshot().fit(PLAIN[:6]).forecast(2)
    expected = nf.compare(forecast, PLAIN[7])
    assert_series_equal(nf.compare(forecast, PLAIN), expected)
    assert nf.compare(forecast, events(start=7))["edge_f1"] == expected["edge_f1"]
    for actual, message in [
        (PLAIN[:7], "is for 7, and the series runs from 0 through 6"),
        (WEIGHTED, "not directed"),
        (replace(PLAIN, step=2), "same period"),
        (events(missing=7), "not recorded"),
    ]:
        with pytest.raises(DataError, match=message):
            nf.compare(forecast, actual)


def test_only_a_series_own_file_holds_anything_after_its_last_snapshot(tmp_path):
    times = pd.date_range("2020-01-06", periods=45)
    table = pd.DataFrame({"source": "a", "target": ["b"] * 35 + ["partial"] * 2 + ["cut"] * 8})
    teams = pd.Categorical(["north", "south", "renamed"])
    nodes = pd.DataFrame({"node": [*"aba"], "time": times[[0, 0, 36]], "team": teams})
    read = partial(nf.GraphSeries.from_events, table.assign(time=times), period="W", nodes=nodes)
    with pytest.warns(NetforecastWarning):
        series, longer = read(end=times[36]), read()

    def secrets(value):
        text = zipfile.ZipFile(value.save(tmp_path / "saved.nf")).read("netforecast.json").decode()
        return [word for word in ("partial", "cut", "renamed") if f'"{word}"' in text]

    fit, backtest = nf.LastSnapshot().fit(series), nf.backtest(nf.LastSnapshot(), series)
    assert secrets(series) == ["partial", "renamed"]
    for value in (series[:], longer[:5], fit, fit.forecast(), backtest):
        assert secrets(value) == []


def test_the_latest_events_alone_give_the_scores_of_all_or_are_refused():
    forecast = nf.LastSnapshot().fit(PLAIN[:9]).forecast()
    latest = events(start=9)
    assert latest.n_nodes < forecast.series.n_nodes
    assert_series_equal(nf.compare(forecast, latest), nf.compare(forecast, PLAIN))
    with pytest.raises(DataError, match="starts within the period forecast"):
        nf.compare(forecast, replace(latest, partial_first=True))
    growing = nf.LastSnapshot().fit(events(cumulative=True)[:9]).forecast()
    with pytest.raises(DataError, match="lacks edges that came before"):
        nf.compare(growing, events(start=9, cumulative=True))


def test_unobserved_ties_of_a_wave_read_alone_are_not_scored():
    waves = np.random.default_rng(0).choice([0, 1, np.nan], (3, 8, 8))
    first, second, last = (pd.DataFrame(wave, [*"abcdefgh"], [*"abcdefgh"]) for wave in waves)
    earlier = [wave.iloc[1:, 1:] for wave in (first, second)]  # The newcomer sorts first.
    whole = nf.GraphSeries.from_matrices([*earlier, last])
    forecast = nf.LastSnapshot().fit(whole[:2]).forecast()
    alone = nf.GraphSeries.from_matrices([last], times=[2])
    assert_series_equal(nf.compare(forecast, alone), nf.compare(forecast, whole))


def test_files_of_format_2_open_whole():
    folder = Path(__file__).with_name("saved")
    fit, forecast, backtest = (
        nf.load(folder / f"{n}-2.nf") for n in ("fit", "forecast", "backtest")
    )
    assert fit.forecast().time == forecast.time == pd.Timestamp("2021-03-29 12:00:00")
    assert (len(forecast.edges), len(forecast.nodes)) == (9, 8)
    assert forecast.links["probability"].sum() == pytest.approx(8.503997)
    assert forecast.intervals().loc["edges", "upper"] == 10
    assert nf.compare(forecast, backtest.series)["brier"] == pytest.approx(0.21968516)
    assert backtest.means.loc["Union", "edge_recall"].item() == pytest.approx(0.9444444)
    event = pd.DataFrame({"source": [9], "target": [0], "time": ["2021-03-30 11:30+02:00"]})
    longer = backtest.series.extend(event)
    assert (longer.records.counts.sum(), longer[-1].nodes[9]) == (101, {"team": "b"})


def test_a_forecast_is_scored_only_against_periods_of_its_own_clock():
    times = pd.date_range("2024-05-01", periods=240, freq="h", tz="UTC")
    events = pd.DataFrame({"source": 0, "target": np.arange(240) % 7 + 1, "time": times})
    utc, tokyo = (
        nf.GraphSeries.from_events(events, period="D", zone=zone) for zone in (None, "Asia/Tokyo")
    )
    forecast = nf.LastSnapshot().fit(tokyo[:5]).forecast()
    assert nf.compare(forecast, tokyo)["edge_f1"] == 1
    with pytest.raises(DataError, match="same zone="):
        nf.compare(forecast, utc)
