import networkx as nx
import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.diagnostic import acorr_ljungbox

import netforecast as nf
from netforecast.fluxbalance.schemes import SCHEMES, Scheme

WEIGHTS = ["fitted", *SCHEMES, lambda age: 0.5**age, nf.DecayedCounts()]


def forecast_of(graphs, h=1, **options):
    return nf.FluxBalance(**options).fit(nf.GraphSeries.from_graphs(graphs)).forecast(h)


@pytest.mark.parametrize("weights", WEIGHTS)
def test_the_graph_has_the_expected_size_within_its_bounds(mail, weights):
    forecast = nf.FluxBalance(weights=weights).fit(mail()).forecast(h=2)
    graph, nodes, totals = forecast.graph, forecast.nodes, forecast.intervals()["mean"]

    assert list(graph) == nodes.index.tolist()
    assert (pd.Series(dict(graph.degree)) <= nodes["upper"]).all()
    assert (nodes["lower"] <= nodes["degree"] + 1e-6).all()
    assert graph.number_of_edges() == len(forecast.edges) == round(totals["edges"])
    assert [node for node, new in graph.nodes(data="new") if new] == ["new-1", "new-2"]
    assert forecast.edges["probability"].between(0, 1).all()
    assert forecast.solver.gap < 0.02
    assert "for 25, from data through 23" in repr(forecast)


@pytest.mark.parametrize("weights", ["fitted", "harmonic"])
def test_the_same_triangle_stays(weights):
    forecast = forecast_of([nx.cycle_graph(3)] * 20, h=3, weights=weights)
    assert dict(forecast.graph.degree) == {0: 2, 1: 2, 2: 2}
    assert forecast.nodes[["degree", "lower", "upper"]].to_numpy().tolist() == [[2, 2, 2]] * 3


@pytest.mark.parametrize("snapshots", [3, 8])
def test_a_straight_line_of_edge_counts_continues(snapshots):
    graphs = [nx.gnm_random_graph(150, 400 + 390 * t, seed=t) for t in range(snapshots)]
    forecast = forecast_of(graphs, h=2)
    assert forecast.graph.number_of_edges() == 400 + 390 * (snapshots + 1)


def test_a_growing_graph_keeps_every_edge(mail):
    series = mail(cumulative=True)
    forecast = nf.FluxBalance().fit(series).forecast()
    assert all(forecast.graph.has_edge(*edge) for edge in series[-1].edges)
    assert (forecast.probability(list(series[-1].edges)) == 1).all()
    assert forecast.edges["new"].any()


def test_without_the_edge_bound_degrees_fill_their_bounds(mail):
    bounded, free = (nf.FluxBalance(edge_bound=b).fit(mail()).forecast() for b in (True, False))
    assert len(free.edges) > 1.2 * len(bounded.edges)
    assert (pd.Series(dict(free.graph.degree)) <= free.nodes["upper"]).all()


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ("uniform", [1, 1, 1, 1]),
        ("binary", [1, 1, 1, 0.001]),
        ("proportional", [1, 0.5, 0.5, 0.001]),
        ("linear", [1, 1 / 3, 1, 0.001]),
        ("harmonic", [5 / 6, 1 / 3, 1, 0.001]),
        ("exponential", [1, 0.64 / 1.44, 1 / 1.44, 0.001]),
        ("last", [0.001, 0.001, 1, 0.001]),
        (lambda age: age, [1, 2 / 3, 0.001, 0.001]),
    ],
)
def test_schemes_equal_their_formulas(scheme, expected):
    events = pd.DataFrame(
        [(0, 1, 0), (0, 1, 1), (1, 2, 0), (2, 3, 2)], columns=["source", "target", "time"]
    )
    series = nf.GraphSeries.from_events(events, period=1)
    pairs = series.pair(series.codes([0, 1, 2, 0]), series.codes([1, 2, 3, 2]))
    assert Scheme(weights=scheme).fit(series).score(pairs, 1) == pytest.approx(expected)


def test_shuffled_rows_change_nothing(mail, fit):
    shuffled = mail(events=lambda table: table.sample(frac=1, random_state=1))
    pd.testing.assert_frame_equal(
        nf.FluxBalance().fit(shuffled).forecast().edges, fit.forecast().edges, check_exact=True
    )


# Other labels draw other samples of the pairs that the fitted weights learn from.
@pytest.mark.parametrize(("weights", "noise"), [("harmonic", 1e-3), ("fitted", 0.02)])
def test_relabelled_nodes_keep_the_objective(mail, weights, noise):
    def relabel(table):
        return table.assign(source=1000 - table["source"], target=1000 - table["target"])

    model = nf.FluxBalance(weights=weights)
    ours, theirs = (model.fit(s).forecast().solver for s in (mail(), mail(events=relabel)))
    assert ours.objective == pytest.approx(theirs.objective, rel=noise)


@pytest.mark.filterwarnings("error")
def test_young_nodes_get_a_forecast_and_a_sentence_but_no_warning(mail):
    fit = nf.FluxBalance().fit(mail())
    assert "See fit.node_models" in " ".join(fit.summary().sentences)
    youngest = fit.series.labels[-1]
    assert fit.node_models.loc[youngest, "fallback"] == "too short"
    assert np.isfinite(fit.forecast().nodes.loc[youngest, "degree"])


def test_an_empty_last_snapshot_leaves_everything_defined(mail):
    forecast = nf.FluxBalance().fit(mail(end=24)).forecast()
    assert np.isfinite(forecast.intervals().to_numpy()).all()
    assert forecast.links["probability"].between(0, 1).all()


def test_missing_snapshots_are_not_zeros(mail, fit):
    series = mail(missing=[(10, 13), 23])
    forecast = nf.FluxBalance().fit(series).forecast()
    assert forecast.time == 24
    assert len(forecast.edges) == pytest.approx(len(fit.forecast().edges), rel=0.15)


def test_probabilities_are_calibrated_and_beat_decayed_counts(mail):
    series, expected, seen = mail(periods=30), [], []
    for origin in range(20, 30):
        links = nf.FluxBalance().fit(series[:origin]).forecast().links
        actual = series[origin]
        expected += links["probability"].tolist()
        seen += [actual.has_edge(*pair) for pair in zip(links.source, links.target, strict=True)]
    bands = pd.DataFrame({"expected": expected, "seen": seen})
    means = bands.groupby(np.digitize(expected, [0.1, 0.3, 0.6])).mean()
    assert means["seen"].to_numpy() == pytest.approx(means["expected"].to_numpy(), abs=0.07)
    table = nf.backtest([nf.FluxBalance(), nf.DecayedCounts()], series).table
    precision = table.groupby("model")["average_precision"].mean()
    assert precision["FluxBalance"] > precision["DecayedCounts"]


def test_expected_degrees_add_up_to_the_expected_edges(fit):
    forecast = fit.forecast(h=2)
    edges = forecast.intervals().loc["edges", "mean"]
    assert forecast.nodes["degree"].sum() == pytest.approx(2 * edges, rel=0.01)


def test_the_path_holds_each_horizons_intervals(fit):
    path = fit.path(3).query("h == 3").set_index("total")
    expected = fit.forecast(h=3).intervals()
    assert path[expected.columns].to_numpy() == pytest.approx(expected.to_numpy())
    assert set(path["time"]) == {26}


def test_the_summary_shows_effects_with_standard_errors(fit):
    # Pairs have steady rates, which several overlapping features measure together.
    effects = fit.tidy(per_sd=True).loc["seen earlier"]
    assert effects.filter(regex="^occurrence|^events|^share", axis=0)["estimate"].sum() > 0
    assert (effects["std_err"] > 0).all()
    assert "ARIMA forecast, larger" in effects.index
    assert "std_err" in repr(fit)


def test_ljung_box_equals_statsmodels(fit):
    checks = fit.diagnostics()
    for node in fit.series.labels[:10]:
        row, model = checks.degrees.loc[node], fit.node_models.loc[node]
        residuals = checks.degree_residuals[node].dropna()
        oracle = acorr_ljungbox(residuals, [int(row["lags"])], model_df=model["p"] + model["q"])
        assert [row["ljung_box"], row["p_value"]] == pytest.approx(oracle.iloc[0].tolist())
    assert "Ljung-Box" in repr(checks)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: nf.FluxBalance(weights="harmonik"), "Did you mean 'harmonic'"),
        (lambda s: nf.FluxBalance(wieghts="last"), "Did you mean 'weights'"),
        (lambda s: nf.FluxBalance(level=90), "between 0 and 1"),
        (lambda s: nf.FluxBalance(season=20).fit(s), "two whole cycles"),
        (lambda s: nf.FluxBalance(weights=lambda age: 1 / age).fit(s), "at age 0"),
        (lambda s: nf.FluxBalance(weights=lambda age: -1).fit(s), "gave -1"),
        (lambda s: nf.FluxBalance(weights=nf.FluxBalance()).fit(s), "link model"),
        (lambda s: nf.FluxBalance().fit(s[:1]), "at least 2 snapshots"),
        (lambda s: nf.FluxBalance().fit(list(s)), "from_graphs"),
        (lambda s: nf.FluxBalance().fit(s).forecast(h=0), "at least 1"),
        (lambda s: nf.FluxBalance().fit(s).forecast(h=10**6), "limit"),
        (lambda s: nf.FluxBalance().fit(s).forecast().simulate(10**9), "limit"),
    ],
)
def test_bad_input_names_the_cause(mail, call, message):
    with pytest.raises(nf.NetforecastError, match=message):
        call(mail())


def test_a_hub_does_not_make_the_candidates_quadratic():
    leaves = np.arange(1, 20_001)
    events = pd.DataFrame({"source": 0, "target": leaves, "time": leaves % 4})
    forecast = nf.FluxBalance().fit(nf.GraphSeries.from_events(events, period=1)).forecast()
    assert forecast.solver.columns < 10 * len(leaves)


def test_a_warning_points_at_the_users_own_line():
    with pytest.warns(nf.NetforecastWarning, match="ARIMA needs 5") as caught:
        nf.FluxBalance().fit(nf.simulate_linear(seed=0)[:4])
    assert caught[0].filename == __file__
