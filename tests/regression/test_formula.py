from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import netforecast as nf
from netforecast.errors import LimitError, NetforecastWarning, OptionError


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("lag + print(1)", "Unknown function 'print'"),
        ("I(lag.__class__())", "Unknown function"),
        ("{[x for x in lag]}", "Cannot"),
        ("I(lag[0])", "Cannot use"),
        ("log(lag, base=2)", "without keywords"),
        ("y ~ lag", "right side alone"),
        ("I(activity > 3 & lag)", "brackets"),
        ("lag +", "Cannot read"),
        ("activity + activity^2", r"I\(x\^2\)"),
        ("log(activity) ** 2", r"I\(x\^2\)"),
        ("same(first name)", "backticks"),
        ("lag(0)", "how many snapshots"),
        ("same(a, b)", "takes 1 argument"),
        ("0", "no term"),
        (" ", "line of text"),
        (None, "Give a formula"),
    ],
)
def test_a_bad_formula_is_refused_at_once(formula, cause):
    with pytest.raises(OptionError, match=cause):
        nf.NetworkRegression(formula)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("reciprocty", "Did you mean 'reciprocity'"),
        ("same(tem)", "Did you mean 'team'"),
        ("`km`", "Read it with pairs="),
        ("age", r"sender\(age\)"),
        ("indegree", r"sender\(indegree\)"),
        ("same(lag)", "describes pairs"),
        ("current(reciprocity)", "earlier snapshot"),
        ("sender(current(indegree))", "earlier snapshot"),
        ("sender(team == 'x')", "choose from 'u', 'v', 'w'"),
    ],
)
def test_a_wrong_name_gets_the_right_one(panel, formula, cause):
    with pytest.raises(OptionError, match=cause):
        nf.NetworkRegression(formula).fit(panel)


@pytest.mark.parametrize(
    ("column", "written"),
    [
        ("class", "class"),
        ("team.2020", "team.2020"),
        ("école", "école"),
        ("degree", "`degree`"),
        ("1 / 0 + exit()", "`1 / 0 + exit()`"),
        ("it's", "`it's`"),
    ],
)
def test_names_and_values_from_a_file_stay_text(panel, column, written):
    teams = panel.attributes["team"].map({"u": "0", "v": "1/0", "w": "exit()"})
    series = replace(panel, attributes=teams.to_frame(column))
    fit = nf.NetworkRegression(f"sender({written})").fit(series)
    assert fit.params.index[-1] == f"sender({written})[exit()]"
    np.testing.assert_allclose(fit.params, nf.NetworkRegression("sender(team)").fit(panel).params)


def test_a_column_named_as_a_term_is_not_guessed_at(panel):
    series = replace(panel, attributes=panel.attributes.rename(columns={"age": "degree"}))
    with pytest.raises(OptionError, match="both a column and a term"):
        nf.NetworkRegression("sender(degree)").fit(series)
    fits = [
        nf.NetworkRegression(f"sender({n})").fit(s)
        for n, s in [("degree()", series), ("degree", panel)]
    ]
    np.testing.assert_allclose(fits[0].params, fits[1].params)


def test_missing_covariates_leave_cases_out_and_pairs_in_the_forecast(panel):
    ages = panel.attributes["age"].mask(np.arange(30) < 3)
    series = replace(panel, attributes=ages.to_frame())
    with pytest.warns(NetforecastWarning, match=r"261 cases lack a term, most often sender\(age\)"):
        fit = nf.NetworkRegression("sender(age)").fit(series)
    assert fit.nobs == 3 * 27 * 29
    at_the_mean = 1 / (1 + np.exp(-fit.params @ [1, ages.mean()]))
    assert fit.forecast().probability([(0, 5)]) == pytest.approx(at_the_mean)
    assert nf.NetworkRegression("sender(fill(age, 0))").fit(series).nobs == 3 * 30 * 29


def test_a_missing_covariate_takes_its_mean_inside_an_interaction(panel):
    nodes = panel.attributes.assign(age=panel.attributes["age"] + 12)[3:]
    with pytest.warns(NetforecastWarning, match="lack a term"):
        model = nf.NetworkRegression("lag * sender(age) + lag:sender(team == 'u') + sender(team)")
        fit = model.fit(replace(panel, attributes=nodes))
    links = fit.forecast().links.query("source < 3")
    age, (u, v, w) = nodes["age"].mean(), ((nodes["team"] == each).mean() for each in "uvw")
    assert set(links["new"]) == {False, True}
    expected = [
        expit(fit.params @ [1, lag, age, v, w, lag * age, lag * u]) for lag in ~links["new"]
    ]
    np.testing.assert_allclose(links["probability"], expected)


def test_both_ends_share_one_scale_and_one_reference(panel, matrices):
    waves, ages = matrices(panel), np.sort(panel.attributes["age"])
    nodes = pd.DataFrame({"node": range(30), "age": ages, "form": [3, 2] * 14 + [2, 1]})
    series = nf.GraphSeries.from_matrices(waves, directed=False, nodes=nodes)
    raw, scaled, forms = (
        nf.NetworkRegression(f"both({x})").fit(series).params
        for x in ("age", "scale(age)", "C(form)")
    )
    assert scaled.iloc[1] == pytest.approx(raw.iloc[1] * ages.std())
    assert forms.index[1:].tolist() == ["both(C(form))[2]", "both(C(form))[3]"]


def test_a_pair_is_scored_without_every_level_among_those_asked_for(panel):
    fit = nf.NetworkRegression("I(lag == '1')").fit(panel)
    untied = fit.forecast().pairs[fit.forecast().probabilities.argmin()][None]
    assert fit.score(untied, 1) == pytest.approx(expit(fit.params["Intercept"]))


def test_an_indicator_of_pairs_is_zero_where_not_listed(panel, matrices):
    pairs = pd.DataFrame({"source": range(29), "target": range(1, 30), "next": 1})
    waves = matrices(panel)
    fit = nf.NetworkRegression("next").fit(nf.GraphSeries.from_matrices(waves, pairs=pairs))
    share = waves[1:, pairs["source"], pairs["target"]].mean()
    assert fit.nobs == 3 * 30 * 29
    assert fit.params.sum() == pytest.approx(np.log(share / (1 - share)))


def test_too_many_columns_or_cases_are_refused(panel):
    large = nf.GraphSeries.from_graphs([nx.path_graph(9_000)] * 2)
    with pytest.raises(LimitError, match="40,495,500 cases"):
        nf.NetworkRegression("lag", max_cases=None).fit(large)
    with pytest.raises(LimitError, match="901 columns"):
        nf.NetworkRegression("sender(node):receiver(node)").fit(panel)
