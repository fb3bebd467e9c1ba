import numpy as np
import pytest
import statsmodels.api as sm

from netforecast.core.calibration import Calibration, background_rate, calibrate
from netforecast.core.logistic import expit, fit_logistic, logit


@pytest.fixture(scope="module")
def cases():
    rng = np.random.default_rng(0)
    features = rng.normal([[0], [50], [0]], [[1], [20], [0.01]], (3, 3000))
    return features, rng.random(3000) < expit(-3 + np.array([1, 0.03, -40]) @ features)


def test_without_a_penalty_it_is_statsmodels_logit(cases):
    features, outcome = cases
    ours = fit_logistic(features, outcome, ridge=1e-9)
    theirs = sm.Logit(outcome, sm.add_constant(features.T)).fit(disp=0)
    np.testing.assert_allclose(ours.params, theirs.params, rtol=1e-4)
    np.testing.assert_allclose(ours.predict(features), theirs.predict(), atol=1e-4)


def test_weights_count_as_repeated_cases(cases):
    features, outcome = cases
    weights = np.where(outcome, 1, 7)
    ours = fit_logistic(features, outcome, weights.astype(float), ridge=1e-9)
    repeated = sm.Logit(outcome.repeat(weights), sm.add_constant(features.T.repeat(weights, 0)))
    theirs = repeated.fit(disp=0)
    np.testing.assert_allclose(ours.params, theirs.params, rtol=1e-4)


def test_probabilities_as_outcomes_give_back_their_own_coefficients(cases):
    chance = expit(-3 + np.array([1, 0.03, -40]) @ cases[0])
    params = fit_logistic(cases[0], chance, ridge=1e-9).params
    np.testing.assert_allclose(params, [-3, 1, 0.03, -40], rtol=1e-3)


def test_the_penalty_does_not_depend_on_the_features_units(cases):
    features, outcome = cases[0][:, :60], cases[1][:60]
    rescaled = features * np.array([[1000], [0.001], [1]]) + 5
    np.testing.assert_allclose(
        fit_logistic(rescaled, outcome).predict(rescaled),
        fit_logistic(features, outcome).predict(features),
    )


@pytest.mark.parametrize("cut", [-1, 9.5, 20], ids=["always", "separated", "never"])
def test_degenerate_data_give_probabilities(cut):
    x = np.arange(20.0)
    features = np.array([x, 2 * x, np.ones(20)])
    fit = fit_logistic(features, x > cut)
    assert np.isfinite(fit.params).all()
    assert fit.params[3] == 0
    assert ((fit.predict(features) > 0.5) == (x > cut)).all()


def test_left_out_log_odds_are_close_to_those_of_refits(cases):
    features, outcome = cases[0][:, :150], cases[1][:150]
    fit = fit_logistic(features, outcome, ridge=1e-9, leave_out=True)
    design = sm.add_constant(features.T)
    refits = [
        design[i] @ sm.Logit(np.delete(outcome, i), np.delete(design, i, 0)).fit(disp=0).params
        for i in range(150)
    ]
    in_sample = np.abs(fit.log_odds(features) - refits).mean()
    assert np.abs(fit.left_out - refits).mean() < in_sample / 5


def test_logit_and_expit_are_inverse_and_finite():
    p = np.array([1e-9, 0.3, 0.999])
    np.testing.assert_allclose(expit(logit(p)), p)
    assert np.isfinite(logit(np.array([0.0, 1.0]))).all()
    assert 0 < expit(np.array(-1e9)) < expit(np.array(1e9)) < 1


def test_calibration_recovers_the_true_curve():
    rng = np.random.default_rng(0)
    scores = rng.lognormal(size=20_000)
    truth = scores**2 / (scores**2 + 4)
    curve = calibrate(scores, rng.random(20_000) < truth, 0.001)
    np.testing.assert_allclose(curve(scores), truth, atol=0.02)
    assert curve.background == 0.001


def test_calibration_keeps_a_ranking_that_the_outcomes_contradict():
    scores = np.arange(1.0, 101)
    probabilities = calibrate(scores, scores <= 20, 0.0)(scores)
    assert (np.diff(probabilities) > 0).all()
    assert probabilities.mean() == pytest.approx(0.2, abs=0.01)


def test_calibration_with_nothing_to_learn_from():
    scores = np.array([0.0, 0.25])
    assert calibrate(np.array([]), np.array([], bool), 0.0)(scores) == pytest.approx(0.5, abs=0.01)
    assert Calibration(0.0)(scores) is scores
    assert [background_rate(0, 99), background_rate(0, 0)] == [0.005, 0]
