"""Amounts, their covariates and what-ifs, on flows whose true model is known."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import netforecast as nf
from netforecast.cli import main
from netforecast.fluxbalance.optimise.rerouting import MOST_GROWTH, reroute

N, PERIODS, TREATY, ELASTICITY = 22, 22, 0.4, 0.8


def world(treaty=0.0, elasticity=0.0, cycle=0.0, seed=0):
    """Return flows, node and pair tables. Even exporters are steady, and odd ones volatile."""
    rng = np.random.default_rng(seed)
    source, target = np.nonzero(~np.eye(N, dtype=bool))
    level, phase = rng.normal(5, 1.5, len(source)), rng.integers(4, size=len(source))
    signed = rng.integers(4, 2 * PERIODS, len(source))
    gdp = rng.normal(0, 1, N) + rng.normal(0, 0.15, (PERIODS, N)).cumsum(axis=0)
    tables = []
    for t in range(PERIODS):
        logs = (
            level + treaty * (signed <= t) + elasticity * gdp[t, source] + cycle * (phase == t % 4)
        )
        logs += rng.normal(0, np.where(source % 2, 0.2, 0.04))
        columns = {"source": source, "target": target, "time": t, "weight": np.exp(logs)}
        tables.append(pd.DataFrame(columns).assign(treaty=1 * (signed <= t)))
    rows = pd.concat(tables, ignore_index=True)
    times, nodes = np.divmod(np.arange(gdp.size), N)
    nodes = pd.DataFrame({"node": nodes, "time": times, "gdp": np.exp(gdp.ravel())})
    return rows.drop(columns="treaty"), nodes, rows.drop(columns="weight")


def read(flows, **options):
    return nf.GraphSeries.from_events(flows, period=1, directed=True, weight="weight", **options)


def by_pair(forecast, column="weight"):
    return forecast.links.set_index(["source", "target"])[column].sort_index()


@pytest.fixture(scope="module")
def plain():
    blocs = pd.DataFrame({"node": range(N), "bloc": ["east", "<b>west"] * (N // 2)})
    return nf.FluxBalance().fit(read(world()[0], nodes=blocs))


def test_intervals_are_as_narrow_as_each_flow_is_steady(plain):
    forecast = plain.forecast()
    widths = np.log(by_pair(forecast, "weight_upper") / by_pair(forecast, "weight_lower"))
    found = widths.groupby(lambda pair: pair[0] % 2).median()
    assert found.tolist() == pytest.approx(2 * norm.ppf(0.95) * np.array([0.04, 0.2]), rel=0.25)


def test_sure_flows_have_means_near_their_medians_and_add_up(plain):
    forecast = plain.forecast()
    links, total = forecast.links, forecast.intervals().loc["total_weight", "mean"]
    ratios = (links["expected_weight"] / links["median_weight"]).groupby(links["source"] % 2)
    assert ratios.median().tolist() == pytest.approx(np.exp(np.square([0.04, 0.2]) / 2), abs=0.015)
    assert ratios.min().min() > 0.99
    assert links["expected_weight"].sum() == pytest.approx(total, rel=1e-3)
    assert forecast.nodes["strength"].sum() == pytest.approx(2 * total, rel=1e-3)
    blocs = forecast.aggregate("bloc")["weight_mean"]
    assert blocs.sum() == pytest.approx(total)
    within = links.query("source % 2 == 0 and target % 2 == 0")["expected_weight"]
    assert blocs["east", "east"] == pytest.approx(within.sum())


def test_the_median_with_zeros_is_that_of_the_simulations(mail):
    forecast = nf.FluxBalance().fit(mail(weight="amount", cycle=[6])).forecast()
    links = forecast.links
    assert (links.query("probability <= 0.5")["median_weight"] == 0).all()
    likely, graphs = links.query("probability > 0.65"), list(forecast.simulate(150))
    assert len(likely) > 20
    drawn = [
        np.median([graph.get_edge_data(u, v, {"weight": 0})["weight"] for graph in graphs])
        for u, v in zip(likely["source"], likely["target"], strict=True)
    ]
    assert np.median(drawn / likely["median_weight"]) == pytest.approx(1, abs=0.08)


def test_each_pair_keeps_its_own_season():
    flows = world(cycle=1.0)[0]
    forecast = nf.FluxBalance(season=4).fit(read(flows)[:-1]).forecast()
    true = flows.query("time == time.max()").set_index(["source", "target"])["weight"]
    assert np.abs(np.log(by_pair(forecast) / true)).mean() < 0.13  # The noise alone gives 0.096.


def test_planted_effects_move_the_forecast_by_their_size():
    flows, nodes, pairs = world(TREATY, ELASTICITY)
    fit = nf.FluxBalance().fit(read(flows, nodes=nodes, pairs=pairs))
    gdp = nodes.query("time == time.max()").drop(columns="time")
    unsigned = pairs.query("time == time.max() and treaty == 0").drop(columns="time")[:20]
    usual = by_pair(fit.forecast(nodes=gdp, pairs=unsigned))
    treaty = np.log(by_pair(fit.forecast(nodes=gdp, pairs=unsigned.assign(treaty=1))) / usual)
    chosen = treaty.index.isin(pd.MultiIndex.from_frame(unsigned[["source", "target"]]))
    assert treaty[chosen].mean() == pytest.approx(TREATY, rel=0.15)
    assert treaty[~chosen].abs().max() < 0.02
    richer = gdp.assign(gdp=gdp["gdp"] * np.where(gdp["node"] == 2, 1.3, 1))
    boom = np.log(by_pair(fit.forecast(nodes=richer, pairs=unsigned)) / usual)
    assert boom[2].mean() == pytest.approx(ELASTICITY * np.log(1.3), rel=0.15)


def test_a_treaty_known_in_advance_makes_a_link_likely():
    flows, _, pairs = world()
    linked = np.random.default_rng(0).random(len(flows)) < np.where(pairs["treaty"], 0.9, 0.1)
    series = nf.GraphSeries.from_events(flows[linked], period=1, directed=True, pairs=pairs)
    unsigned = pairs.query("time == time.max() and treaty == 0")[:10].assign(time=PERIODS)
    fit, named = (
        nf.FluxBalance().fit(series),
        list(zip(unsigned.source, unsigned.target, strict=True)),
    )
    assert np.mean(fit.forecast(pairs=unsigned).probability(named)) < 0.2
    assert np.mean(fit.forecast(pairs=unsigned.assign(treaty=1)).probability(named)) > 0.75


def test_a_backtest_reads_later_values_only_of_what_is_known():
    flows, nodes, pairs = world(TREATY, ELASTICITY)
    late = PERIODS - 1
    other_gdp = nodes.assign(gdp=nodes["gdp"].where(nodes["time"] < late, 1.0))
    other_treaties = pairs.assign(treaty=pairs["treaty"].where(pairs["time"] < late, 0))

    def run(nodes, pairs, known=()):
        series = read(flows, nodes=nodes, pairs=pairs)
        return nf.backtest(nf.FluxBalance(), series, origins=1, known=known)

    pd.testing.assert_frame_equal(run(nodes, pairs).table, run(other_gdp, other_treaties).table)
    informed = run(nodes, pairs, ["treaty"])
    pd.testing.assert_frame_equal(informed.table, run(other_gdp, pairs, ["treaty"]).table)
    misled = run(nodes, other_treaties, ["treaty"])
    assert informed.table["weight_error"][0] < misled.table["weight_error"][0]
    assert any("known in advance" in s and "treaty" in s for s in informed.summary().sentences)


def test_no_covariate_is_dropped_in_silence(tmp_path):
    flows, nodes, pairs = world()
    with pytest.warns(nf.NetforecastWarning, match=r"22 rows .* forecast\(nodes=\)"):
        read(flows.query("time < time.max()"), nodes=nodes)
    with pytest.warns(nf.NetforecastWarning, match="in no snapshot"):
        series = read(flows, pairs=pairs.replace({"source": {0: 99}}))
    series.save(tmp_path / "flows.nf")
    pd.testing.assert_frame_equal(
        nf.load(tmp_path / "flows.nf").pair_attributes, series.pair_attributes
    )
    with pytest.raises(nf.NetforecastError, match="no past values of 'gdp'"):
        nf.FluxBalance().fit(series).forecast(nodes=nodes)
    with pytest.raises(nf.NetforecastError, match="two different rows"):
        read(flows, pairs=pairs.drop(columns="time"))


def test_scale_multiplies_the_named_amounts_and_no_others(plain):
    usual = plain.forecast()
    changed = plain.forecast(scenario=nf.Scenario(scale={(0, 1): 0.5, 2: 3}))
    for column in ("weight", "weight_upper", "median_weight", "expected_weight"):
        ratios = by_pair(changed, column) / by_pair(usual, column)
        wanted = [0.5 if pair == (0, 1) else 3 if 2 in pair else 1 for pair in ratios.index]
        assert ratios.tolist() == pytest.approx(wanted)
    difference = changed.versus(usual)
    moved = (changed.intervals() - usual.intervals()).loc["total_weight", "mean"]
    for table, ends in (difference.pairs, 1), (difference.nodes, 2), (difference.groups("bloc"), 1):
        assert table["difference"].sum() == pytest.approx(ends * moved, rel=1e-3)


@pytest.mark.parametrize("demand", [{"forbid": [(0, 1)]}, {"scale": {(0, 1): 0.2}}])
def test_a_lost_amount_is_rerouted_within_the_totals(plain, demand):
    usual = by_pair(plain.forecast(), "expected_weight")
    rerouted = plain.forecast(scenario=nf.Scenario(**demand, reallocate=True))
    change = by_pair(rerouted, "expected_weight") - usual
    assert change[0, 1] == pytest.approx(
        -usual[0, 1] * (1 if "forbid" in demand else 0.8), rel=1e-3
    )
    for end in ("source", "target"):
        assert change.groupby(end).sum().abs().max() < 0.01 * usual[0, 1]


@pytest.mark.parametrize("directed", [True, False])
def test_rerouting_solves_its_programme(directed):
    import cvxpy as cp

    rng = np.random.default_rng(0)
    first, second = np.nonzero(np.triu(rng.random((8, 8)) < 0.7, 1))
    second, amounts, totals = (
        second + 8 * directed,
        rng.gamma(2, size=len(first)),
        rng.gamma(6, size=16),
    )
    rows, x = np.arange(16)[:, None], cp.Variable(len(first))
    gain = cp.sum(x) * (1 + np.log(MOST_GROWTH)) - cp.sum(cp.rel_entr(x, amounts))
    cp.Problem(
        cp.Maximize(gain), [1.0 * ((rows == first) | (rows == second)) @ x <= totals]
    ).solve()
    assert amounts * reroute(amounts, first, second, totals) == pytest.approx(x.value, abs=0.01)


def test_bad_scales_and_baselines_are_refused(plain, fit):
    with pytest.raises(nf.NetforecastError, match="positive"):
        nf.Scenario(scale={0: 0})
    with pytest.raises(nf.NetforecastError, match="series has none"):
        fit.forecast(scenario=nf.Scenario(scale={0: 2}))
    with pytest.raises(nf.NetforecastError, match="Unknown node"):
        plain.forecast(scenario=nf.Scenario(scale={(0, 99): 2}))
    with pytest.raises(nf.NetforecastError, match="same h"):
        plain.forecast(2).versus(plain.forecast())


def test_a_weighted_report_leads_with_flows_and_the_scenario(plain, tmp_path):
    forecast = plain.forecast(scenario=nf.Scenario(scale={0: 0.5}))
    page = forecast.report(tmp_path / "flows.html").read_text()
    titles = re.findall(r"<h2[^>]*>(.*?)</h2>", page)
    assert titles[:3] == ["The largest flows", "The scenario beside its baseline", "The answer"]
    assert "<b>west" not in page
    cells = forecast.plot("matrix", by="bloc").images[0].get_array()
    assert cells.sum() == pytest.approx(forecast.links["expected_weight"].sum())


def test_the_command_line_scales_and_takes_future_covariates(tmp_path, monkeypatch, capsys):
    flows, _, pairs = (table.query("time < 8") for table in world(TREATY))
    future = pairs.query("time == 7").assign(time=8, treaty=1)
    monkeypatch.chdir(tmp_path)
    for name, table in {"flows": flows, "pairs": pairs, "future": future}.items():
        table.to_csv(f"{name}.csv", index=False)
    reading = "flows.csv --period 1 --directed --weight weight --pairs pairs.csv"
    suppose = "--future-pairs future.csv --scale 0,1=0.5 --scale 2=3"
    main(f"forecast {reading} {suppose} -o out.csv".split())
    assert "None of this is causal" in capsys.readouterr().out
    scenario = nf.Scenario(scale={(0, 1): 0.5, 2: 3})
    wanted = nf.FluxBalance().fit(read(flows, pairs=pairs)).forecast(1, scenario, pairs=future)
    assert pd.read_csv("out.csv")["weight"].tolist() == pytest.approx(
        wanted.edges["weight"].tolist()
    )
    main(f"backtest {reading} --origins 1 --known treaty".split())
    assert "known in advance" in " ".join(capsys.readouterr().out.split())
