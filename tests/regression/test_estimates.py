from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import netforecast as nf
from benchmarks.placebo import effects, regression, tabulate
from benchmarks.placebo._networks import COVARIATES, EFFECTS, simulate
from netforecast.errors import DataError, NetforecastWarning

LOGIT, POISSON = sm.families.Binomial(), sm.families.Poisson()


def assert_same_fit(series, formula, table, theirs, family=LOGIT):
    """Compare estimates and errors, which the two libraries list in different orders."""
    for cov_type in "nonrobust", "HC0":
        ours = nf.NetworkRegression(formula, cov_type=cov_type).fit(series)
        glm = smf.glm(f"y ~ {theirs}", table, family=family).fit(tol=1e-12, cov_type=cov_type)
        assert ours.nobs == glm.nobs
        np.testing.assert_allclose(np.sort(ours.params), np.sort(glm.params), rtol=1e-6)
        np.testing.assert_allclose(np.sort(ours.bse), np.sort(glm.bse), rtol=1e-5)


@pytest.mark.parametrize(
    ("formula", "theirs"),
    [
        (
            "lag + reciprocity + shared_partners + activity + popularity + time",
            "lag + back + otp + out_i + in_j + t",
        ),
        (
            "cycles + shared_targets + I(shared_sources > 0) + sender(indegree) + both(outdegree)",
            "itp + osp + I(isp > 0) + in_i + I(out_i + out_j)",
        ),
        (
            "lag * same(team) + difference(age) + receiver(-1 * -age^2) + sender(team)",
            "lag * I(team_i == team_j) + I(abs(age_i - age_j)) + I(age_j ** 2) + team_i",
        ),
        (
            "0 + C(time) + lag:C(receiver(team), 'v') + sender(team == 'u'):np.log1p(activity)",
            "0 + C(t) + lag:team_j + I(1 * (team_i == 'u')):np.log1p(out_i)",
        ),
        ("lag + lag(2) + scale(activity)", "lag + lag2 + standardize(out_i)"),
    ],
)
def test_directed_ties_equal_statsmodels(panel, written_out, formula, theirs):
    assert_same_fit(panel, formula, written_out(panel, 1 + ("lag(2)" in formula)), theirs)


def test_undirected_ties_with_newcomers_equal_statsmodels(written_out):
    series = nf.simulate_linear(seed=0)[:8]
    groups = pd.DataFrame({"g": np.array([*"abc"])[np.arange(series.n_nodes) % 3]})
    series = replace(series, attributes=pd.concat({0: groups}))
    counts = " + ".join(f"I(1 * (g_i == '{g}') + (g_j == '{g}'))" for g in "bc")
    theirs = f"lag + otp + I(out_i + out_j) + {counts}"
    assert_same_fit(
        series, "lag + shared_partners + activity + both(g)", written_out(series), theirs
    )


@pytest.fixture(scope="module")
def flows():
    random = np.random.default_rng(0)
    distance = random.uniform(1, 9, (12, 12))
    waves = random.poisson(8 / distance, (4, 12, 12)) * random.gamma(2, 1e6, (4, 12, 12))
    source, target = np.nonzero(1 - np.eye(12))
    pairs = pd.DataFrame({"source": source, "target": target, "km": distance[source, target]})
    return nf.GraphSeries.from_matrices(waves, weight="weight", pairs=pairs), distance


def test_amounts_equal_statsmodels_poisson(flows, written_out):
    series, distance = flows
    table = written_out(series).assign(km=lambda rows: distance[rows["i"], rows["j"]])
    formula = "log1p(amount) + log(km) + sender(node) + receiver(node)"
    theirs = "np.log1p(amount) + np.log(km) + C(i) + C(j)"
    assert_same_fit(series, formula, table, theirs, POISSON)
    errors = nf.NetworkRegression(formula).fit(series).bse
    assert errors.dropna().index.tolist() == ["Intercept", "log1p(amount)", "log(km)"]


def test_amounts_are_forecast_by_the_equation(flows):
    series, distance = flows
    fit = nf.NetworkRegression("log(km)").fit(series)
    links = fit.forecast().links
    expected = (
        np.exp(fit.params.iloc[0]) * distance[links.source, links.target] ** fit.params.iloc[1]
    )
    np.testing.assert_allclose(links["expected_weight"], expected)
    np.testing.assert_allclose(links["weight"] * links["probability"], expected)


def test_covariates_are_read_at_the_start_unless_current(panel, written_out):
    values = np.random.default_rng(1).normal(size=(4, 30))
    series = replace(panel, attributes=pd.DataFrame(values).stack().to_frame("x"))
    table = written_out(series).assign(now=lambda rows: values[rows["t"], rows["i"]])
    assert_same_fit(series, "sender(x) + sender(current(x))", table, "x_i + now")


def test_formation_and_persistence_are_two_regressions(panel, written_out):
    fit = nf.NetworkRegression(formation="reciprocity + sender(age)").fit(panel)
    table = written_out(panel)
    forming = smf.logit("y ~ back + age_i", table.query("lag == 0")).fit(disp=0)
    kept = table.query("lag == 1")["y"].mean()
    np.testing.assert_allclose(fit.params["formation"], forming.params, rtol=1e-6)
    assert fit.params["persistence", "Intercept"] == pytest.approx(np.log(kept / (1 - kept)))
    np.testing.assert_allclose(fit.forecast().links.query("~new")["probability"], kept)


def test_a_cumulative_series_has_only_formation():
    events = pd.DataFrame({"source": [0, 2, 0, 1], "target": [1, 3, 2, 0], "time": [0, 0, 1, 1]})
    fit = nf.NetworkRegression("1").fit(
        nf.GraphSeries.from_events(events, period=1, cumulative=True)
    )
    assert fit.nobs == 4  # One of the four open pairs was linked.
    assert fit.forecast(2).probability([(0, 1), (0, 3)]) == pytest.approx([1, 1 - 0.75**2])


def test_unobserved_and_impossible_ties_are_no_cases(written_out, matrices):
    waves = matrices(simulate(30, 2, np.random.default_rng(0), hidden=0.2))
    waves[1, 0, 1:] = waves[1, 1:, 0] = 10
    series = nf.GraphSeries.from_matrices(waves, directed=True, impossible=10)
    assert_same_fit(series, "lag + reciprocity", written_out(series), "lag + back")
    assert nf.NetworkRegression("lag").fit(series).forecast().probability([(0, 5)]) == 0


def test_hidden_ties_bias_neither_coefficients_nor_density(matrices):
    random, truth, shifts, ratios = np.random.default_rng(0), EFFECTS | COVARIATES, [], []
    model = nf.NetworkRegression("+".join(truth))
    for _ in range(8):
        whole = simulate(60, 3, random, dependence=0)
        waves = np.where(random.random((3, 60, 60)) < 0.2, np.nan, matrices(whole))
        part = replace(nf.GraphSeries.from_matrices(waves), attributes=whole.attributes)
        full, hidden = model.fit(whole), model.fit(part)
        shifts.append((hidden.params - full.params) / hidden.bse)
        ratios.append(hidden.forecast().expected_links / full.forecast().expected_links)
    assert np.abs(np.mean(shifts, axis=0)).max() < 0.5
    assert np.mean(ratios) == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize(
    "kind", [{"directed": True}, {}, {"bipartite": True}, {"cumulative": True}]
)
def test_a_sample_stands_for_all_pairs(kind):
    random = np.random.default_rng(0)
    ends = (200 * random.random((2, 500)) ** 2).astype(int)[:, random.integers(500, size=900)]
    events = pd.DataFrame({"source": ends[0], "target": ends[1], "time": np.arange(900) // 300})
    series = nf.GraphSeries.from_events(events, period=1, **kind)
    formula = "lag + log1p(activity)" + " + shared_partners" * ("bipartite" not in kind)
    whole = nf.NetworkRegression(formula, max_cases=None, cov_type="HC0").fit(series)
    fits = [replace(whole.model, max_cases=4_000, seed=seed).fit(series) for seed in range(20)]
    assert len(fits[0].regression.sample.pairs) < whole.nobs / 5
    assert np.mean([fit.nobs for fit in fits]) == pytest.approx(whole.nobs, rel=0.03)
    assert "Observations" in whole.facts.keys() - fits[0].facts.keys()
    assert fits[0].facts["Observations, estimated"] == fits[0].nobs
    estimates = pd.DataFrame([fit.params for fit in fits]).dropna(axis=1)
    assert ((estimates.mean() - whole.params).abs() / whole.bse).max() < 0.5
    # The errors grow by what sampling adds.
    expected = np.sqrt(whole.bse**2 + estimates.var()).dropna()
    errors = pd.DataFrame([fit.bse for fit in fits]).mean().dropna()
    np.testing.assert_allclose(errors, expected, rtol=0.15)


def test_a_term_that_predicts_perfectly_gets_no_estimate(panel, matrices, written_out):
    waves, team = matrices(panel), panel.attributes["team"].to_numpy()
    waves[1:, team == "u"] = 0
    series = replace(nf.GraphSeries.from_matrices(waves), attributes=panel.attributes)
    rest = smf.logit("y ~ lag + team_i", written_out(series).query("team_i != 'u'")).fit(disp=0)
    for formula in "lag + sender(team)", "lag + sender(team == 'u') + sender(team == 'w')":
        with pytest.warns(NetforecastWarning, match="No finite estimate"):
            fit = nf.NetworkRegression(formula).fit(series)
        assert fit.params["lag"] == pytest.approx(rest.params["lag"])
        assert fit.tidy().iloc[2].isna().all()
        links = fit.forecast().links
        silent = team[links["source"]] == "u"
        assert links["probability"][silent].max() < 1e-4 < links["probability"][~silent].min()


def test_unequal_gaps_are_left_out_or_modelled(panel, matrices, written_out):
    series = nf.GraphSeries.from_matrices(matrices(panel), times=[0, 1, 2, 4])
    with pytest.warns(NetforecastWarning, match="1 of 3 transitions .* lag \\* gap"):
        regular = nf.NetworkRegression("lag").fit(series)
    np.testing.assert_allclose(regular.params, nf.NetworkRegression("lag").fit(panel[:3]).params)
    table = written_out(panel).assign(gap=lambda rows: 1 + (rows["t"] == 3))
    assert_same_fit(series, "lag * gap", table, "lag * gap")
    kept = table.query("lag == 1 and gap == 2")["y"].mean()
    links = nf.NetworkRegression("lag * gap").fit(series).forecast(2).links
    np.testing.assert_allclose(links.query("~new")["probability"], kept)


def test_equal_gaps_say_nothing_of_a_longer_one(panel):
    with pytest.warns(NetforecastWarning, match="no estimate for gap"):
        fit = nf.NetworkRegression("lag * gap").fit(panel)
    expected = nf.NetworkRegression("lag").fit(panel).forecast(2).expected_links
    assert fit.forecast(2).expected_links == pytest.approx(expected)


def test_shocks_to_whole_periods_are_no_trend():
    random, rejected = np.random.default_rng(0), []
    for _ in range(40):
        density = 0.2 * np.exp(0.4 * random.normal(size=(12, 1, 1)))
        series = nf.GraphSeries.from_matrices(1.0 * (random.random((12, 25, 25)) < density))
        fits = (nf.NetworkRegression("time", cov_type=each) for each in ("cluster", "CR0"))
        rejected.append([model.fit(series).pvalues["time"] < 0.05 for model in fits])
    default, by_nodes_alone = np.mean(rejected, axis=0)
    assert default <= 0.15 and by_nodes_alone > 0.4
    for waves, said in (4, "cannot tell a trend"), (5, "clustered by period too"):
        assert said in " ".join(
            nf.NetworkRegression("time").fit(series[:waves]).summary().sentences
        )


@pytest.mark.parametrize(("kind", "runs"), [(regression, 25), (effects, 12)])
def test_placebos_are_rejected_as_often_as_they_should_be(kind, runs):
    tables = tabulate(kind.trials(None, runs))
    table = tables.xs("cluster", level="cov_type")
    placebo, planted = (table.loc[effect] for effect in ("placebo", "planted"))
    if kind is regression:  # The simulated traits do mislead the classical errors.
        assert tables.xs("nonrobust", level="cov_type")["rejected"].mean() > 15
    assert 2 <= np.average(placebo["rejected"], weights=placebo["tests"]) <= 8
    assert np.average(planted["covered"], weights=planted["tests"]) >= 90
    assert np.average(planted["rejected"], weights=planted["tests"]) > 50


def test_a_series_of_the_wrong_kind_is_refused(panel):
    undirected = nf.GraphSeries.from_graphs([nx.path_graph(4), nx.cycle_graph(4)])
    for series, model, cause in [
        (undirected, nf.NetworkRegression("reciprocity"), "needs a directed series"),
        (undirected, nf.NetworkRegression("popularity"), "Use activity"),
        (undirected, nf.NetworkRegression("lag(2)"), "at least 3 snapshots"),
        (panel, nf.NetworkRegression("amount"), "weighted series"),
        (panel, nf.NetworkRegression("lag", outcome="amounts"), "no amounts"),
        (panel, nf.NetworkRegression("log(activity)"), "use log1p"),
        (panel, nf.NetworkRegression("difference(team)"), "holds categories"),
    ]:
        with pytest.raises(DataError, match=cause):
            model.fit(series)
