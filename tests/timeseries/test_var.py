import io

import numpy as np
import pytest
from statsmodels.tsa.api import VAR

from netforecast.timeseries.var import Panel, Var, schwarz_criteria

TRUE = np.array([[0.3, -0.2], [0.5, 0.2], [0.1, 0.4], [-0.2, 0.0], [0.0, 0.15]])


def simulate(params, count, periods, seed=0, noise=None):
    rng = np.random.default_rng(seed)
    lags = len(params) // 2
    values = rng.normal(size=(count, periods + 20, 2)) if noise is None else noise
    for t in range(lags, periods + 20):
        values[:, t] += params[0] + values[:, t - lags : t][:, ::-1].reshape(count, -1) @ params[1:]
    return Panel(values[:, 20:], np.zeros(count, int))


@pytest.mark.parametrize("lags", [1, 2, 3])
def test_without_shrinkage_each_series_equals_statsmodels(lags):
    panel = Panel(simulate(TRUE, 4, 25).values, np.array([0, 0, 5, 9]))
    var = Var.fit(panel, lags)
    params, forecasts = var.own_params(panel, 0), var.forecast(panel, 3, 0)
    for i, values in enumerate(panel.values):
        oracle = VAR(values[max(panel.starts[i] - lags, 0) :]).fit(lags)
        np.testing.assert_allclose(params[i], oracle.params, atol=1e-9)
        np.testing.assert_allclose(forecasts[i], oracle.forecast(values, 3)[-1], atol=1e-9)


def test_without_shrinkage_a_series_equals_r(rscript, tmp_path):
    panel = simulate(TRUE, 3, 25)
    np.savetxt(tmp_path / "z.txt", panel.values[1])
    code = """
        fit <- vars::VAR(read.table(commandArgs(TRUE)[1]), p = 2)
        ahead <- sapply(predict(fit, n.ahead = 3)$fcst, function(x) x[3, 1])
        write.table(rbind(t(vars::Bcoef(fit))[c(5, 1:4), ], ahead), row.names = F, col.names = F)
    """
    oracle = np.loadtxt(io.StringIO(rscript(code, tmp_path / "z.txt", packages=["vars"])))
    var = Var.fit(panel, 2)
    np.testing.assert_allclose(var.own_params(panel, 0)[1], oracle[:5], atol=1e-9)
    np.testing.assert_allclose(var.forecast(panel, 3, 0)[1], oracle[5], atol=1e-9)


def test_one_series_gives_statsmodels_criteria_covariance_and_responses():
    panel = simulate(TRUE, 1, 60)
    oracle = VAR(panel.values[0])
    np.testing.assert_allclose(schwarz_criteria(panel, 3), oracle.select_order(3).ics["bic"][1:])
    var = Var.fit(panel, 2)
    np.testing.assert_allclose(var.residual_cov, oracle.fit(2).sigma_u_mle)
    np.testing.assert_allclose(var.impulse_responses(6), oracle.fit(2).ma_rep(6), atol=1e-12)


def test_shrinkage_follows_its_formula_and_ends_at_the_pooled_fit():
    panel = simulate(TRUE, 30, 12)
    var = Var.fit(panel, 1)
    design, targets = np.c_[np.ones(11), panel.values[7, :-1]], panel.values[7, 1:]
    expected = np.linalg.solve(
        design.T @ design + 10 * np.eye(3), design.T @ targets + 10 * var.params
    )
    np.testing.assert_allclose(var.own_params(panel, 10)[7], expected)
    np.testing.assert_allclose(var.own_params(panel, 1e12)[7], var.params, atol=1e-9)


def test_simulated_coefficients_and_order_are_recovered():
    panel = simulate(TRUE, 5000, 20)
    assert schwarz_criteria(panel, 4).argmin() + 1 == 2
    var = Var.fit(panel, 2)
    np.testing.assert_allclose(var.params, TRUE, atol=0.012)
    assert (np.abs(var.params - TRUE).ravel() < 4 * np.sqrt(np.diag(var.params_cov))).all()


@pytest.mark.parametrize("shrinkage", [0, 10])
def test_constant_and_proportional_series_are_continued(shrinkage):
    halving = 0.5 ** np.arange(6)
    for values, expected in [
        (np.zeros((6, 2)), [0, 0]),
        (np.full((6, 2), 0.7), [0.7, 0.7]),
        (np.c_[halving, 3 * halving], [1 / 64, 3 / 64]),
    ]:
        panel = Panel(values[None], np.zeros(1, int))
        var = Var.fit(panel, 2)
        np.testing.assert_allclose(var.forecast(panel, 1, shrinkage)[0], expected, atol=1e-7)


def test_an_explosive_series_stays_finite():
    panel = Panel(10.0 ** np.arange(5).reshape(1, 5, 1), np.zeros(1, int))
    assert np.isfinite(Var.fit(panel, 1).forecast(panel, 1000, 0)).all()


def test_no_lag_reaches_across_a_missing_period():
    values = np.random.default_rng(0).random((1, 30, 2))
    missing = np.isin(np.arange(30), [7, 20, 21])
    fit = Var.fit(Panel(values, np.zeros(1, int), missing), lags=2)
    times = np.array([t for t in range(2, 30) if not missing[t - 2 : t + 1].any()])
    design = np.column_stack([np.ones(len(times)), values[0, times - 1], values[0, times - 2]])
    np.testing.assert_allclose(fit.params, np.linalg.lstsq(design, values[0, times])[0])
