import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from netforecast.core.coefficients import Coefficients, Estimates
from netforecast.core.covariance import Covariance, clustered, dyadic, two_way
from netforecast.errors import OptionError


@pytest.fixture(scope="module")
def cases():
    """Least squares on the pairs of 15 nodes in two periods, with an effect of each node."""
    random = np.random.default_rng(0)
    _, source, target = np.nonzero(np.ones((2, 1, 1)) * (1 - np.eye(15)))
    x, effect = random.normal(size=(2, 15))
    design = np.c_[np.ones(len(source)), x[source], 1000 * x[target]]
    outcome = 2 * (effect[source] + effect[target]) + random.normal(size=len(source))
    fit = sm.OLS(outcome, design).fit()
    return fit, fit.normalized_cov_params, design * fit.resid[:, None], source, target


class Fit(Coefficients):
    def __init__(self, params, covariance, terms="abc"):
        self.own = Estimates(pd.Index([*terms]), params, covariance, np.arange(len(terms)), {})

    @property
    def _estimates(self):
        return self.own


def test_dyadic_errors_sum_over_all_cases_that_share_a_node(cases):
    _, bread, scores, source, target = cases
    ends = np.c_[source, target]
    share = (ends[:, None, :, None] == ends[None, :, None, :]).any(axis=(2, 3))
    expected = bread @ scores.T @ share @ scores @ bread
    covariance = dyadic(bread, scores, source, target)
    np.testing.assert_allclose(covariance.estimate, expected)
    np.testing.assert_allclose(np.diag(covariance.matrix), np.diag(expected))
    assert np.linalg.eigvalsh(expected)[0] < -1e-12 < np.linalg.eigvalsh(covariance.matrix)[0]


def test_one_way_and_two_way_errors_equal_statsmodels(cases):
    fit, bread, scores, source, target = cases
    for ours, groups in [
        (clustered(bread, scores, source), source),
        (two_way(bread, scores, source, target), np.c_[source, target]),
    ]:
        theirs = fit.get_robustcov_results("cluster", groups=groups, use_correction=False)
        np.testing.assert_allclose(ours.matrix, theirs.cov_params())


def test_the_correction_is_the_jackknife_that_refits_without_each_group(cases):
    fit, bread, scores, source, _ = cases
    outcome, design = fit.model.endog, fit.model.exog
    refits = [sm.OLS(outcome[source != g], design[source != g]).fit().params for g in range(15)]
    moves = np.array(refits) - fit.params
    ours = clustered(bread, scores, source, design)
    np.testing.assert_allclose(ours.matrix, moves.T @ moves)
    assert ((ours.df >= 3) & (ours.df <= 14)).all()


def test_no_variance_falls_below_that_of_independent_pairs():
    scores = np.array([[1.0], [-1.0], [1.0], [-1.0]])  # Around a square, they cancel at each node.
    covariance = dyadic(np.eye(1), scores, np.arange(4), np.array([1, 2, 3, 0]))
    assert covariance.estimate.item() == -4
    assert covariance.matrix.item() == pytest.approx(4)


def test_tables_and_tests_equal_statsmodels(cases):
    fit = cases[0].model.fit(use_t=False)
    ours = Fit(fit.params, Covariance(fit.cov_params()))
    table = ours.tidy(0.1)
    expected = np.c_[fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int(0.1)]
    np.testing.assert_allclose(table.drop(columns="df"), expected, atol=1e-12)
    assert ours.tidy(per_sd=True)["estimate"].tolist() == [fit.params[1], 2 * fit.params[2]]
    theirs = fit.wald_test(np.eye(3)[1:], use_f=False, scalar=True)
    nested = Fit(fit.params[:1], Covariance(np.eye(1)), "a")
    for test in ours.wald_test(["b", "c"]), ours.wald_test(nested):
        assert test.tolist() == pytest.approx([theirs.statistic, theirs.pvalue, 2, np.inf])
    with pytest.raises(OptionError, match="nested"):
        nested.wald_test(ours)
    with pytest.raises(OptionError, match="Unknown term"):
        ours.wald_test("d")


def test_a_wald_test_of_one_term_is_its_t_test(cases):
    fit, bread, scores, source, target = cases
    ours = Fit(fit.params, dyadic(bread, scores, source, target, fit.model.exog))
    assert ours.wald_test("b")["pvalue"] == pytest.approx(ours.pvalues["b"])
