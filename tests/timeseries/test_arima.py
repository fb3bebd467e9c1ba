import io
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.stattools import kpss

from netforecast.errors import DataError, DependencyError, OptionError
from netforecast.timeseries.arima import auto_arima, fit_arima
from netforecast.timeseries.classic import classic_arima

Z90 = 1.6448536269514722


def simulate(ar, d, ma, mean=0.0, n=60, seed=0):
    shocks = np.random.default_rng(seed).normal(size=n + 100)
    series = lfilter([1, *ma], [1, *(-np.array(ar))], shocks)[100:] + mean
    for _ in range(d):
        series = series.cumsum()
    return series


def degree_like(count, length, seed=0):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.gamma(1, 3, (count, 1)), (count, length)).astype(float)
    counts[::2] = counts[::2].cumsum(1)
    return counts


@pytest.mark.parametrize(
    ("ar", "d", "ma", "mean", "n"),
    [
        ([], 1, [], 2.0, 12),
        ([0.6], 0, [], 5.0, 20),
        ([], 0, [0.7], 5.0, 14),
        ([], 2, [-0.5], 0.0, 30),
        ([0.5], 1, [0.4], 1.0, 60),
        ([0.5, -0.4], 0, [0.3, 0.5], 3.0, 120),
        ([0.3, 0, 0, 0, -0.5], 1, [], 0.0, 80),
        ([0.4], 0, [0.2, 0, 0, 0, 0.5], 0.0, 120),
    ],
)
def test_fixed_orders_agree_with_statsmodels(ar, d, ma, mean, n):
    series, order = simulate(ar, d, ma, mean, n), (len(ar), d, len(ma))
    ours = fit_arima([series], order, constant=bool(mean))
    with warnings.catch_warnings(action="ignore"):
        theirs = ARIMA(series, order=order, trend="ct"[d] if mean else "n").fit()
    assert ours.loglik()[0] == pytest.approx(theirs.llf, abs=1e-3)
    assert ours.table()["aicc"][0] == pytest.approx(theirs.aicc, abs=2e-3)
    expected, (forecast, sd) = theirs.get_forecast(6), ours.forecast(6)
    assert forecast[0] == pytest.approx(expected.predicted_mean, abs=0.01)
    # statsmodels divides the squared errors by their number; R and we, by the degrees of freedom.
    freedom = n - d - len(ar) - len(ma) - bool(mean)
    assert sd[0] * np.sqrt(freedom / (n - d)) == pytest.approx(expected.se_mean, rel=2e-3)
    assert ours.residuals()[0, d:] == pytest.approx(theirs.resid[d:], abs=0.01)
    assert np.isnan(ours.residuals()[0, :d]).all()


@pytest.mark.parametrize(("engine", "lags"), [("numba", 1), ("fable", 2)])
def test_differencing_follows_the_kpss_test_of_statsmodels(engine, lags):
    values = np.array([simulate([0.3], seed % 3, [], n=25, seed=seed) for seed in range(90)])
    with warnings.catch_warnings(action="ignore"):
        once, twice = (
            np.array([kpss(series, nlags=lags)[1] < 0.05 for series in np.diff(values, d)])
            for d in (0, 1)
        )
    expected = np.where(twice & (once | (engine == "fable")), 2, once)
    assert auto_arima(values, engine=engine).table()["d"].tolist() == expected.tolist()


@pytest.mark.parametrize("n", [150, 2000])
def test_the_search_finds_the_true_model(n):
    series = [simulate([0.5], 1, [], 1.0, n, seed) for seed in range(30)]
    assert auto_arima(series).table()["model"].mode()[0] == "ARIMA(1,1,0) with drift"


def test_intervals_cover_at_their_level():
    series = np.array([simulate([0.5], 0, [], 10, 81, seed) for seed in range(600)])
    mean, sd = auto_arima(series[:, :-1]).forecast(1)
    assert np.mean(np.abs(series[:, -1:] - mean) < Z90 * sd) == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize(
    ("series", "expected", "sd", "reason"),
    [
        ([2] * 20, [2, 2], 0, "constant"),
        ([0] * 5, [0, 0], 0, "constant"),
        ([400, 790, 1180], [1570, 1960], 0, "exactly linear"),
        (0.1 * np.arange(30), [3.0, 3.1], 0, "exactly linear"),
        ([7], [7, 7], 0, "too short"),
        ([1, 3], [3, 3], 2, "too short"),
        ([1, 2, 9], [9, 9], 5, "too short"),
        ([3, 7, 8, 8], [8, 8], np.sqrt(17 / 3), "too short"),
        (1 + 1e-15 * (np.arange(20) % 3), [1, 1], 0, "constant"),
        (1e-200 * (np.arange(20) % 3), [0, 0], 0, "no admissible model"),
    ],
)
def test_fallbacks_are_right_and_recorded(series, expected, sd, reason):
    fit = auto_arima([series])
    mean, spread = fit.forecast(2)
    assert mean[0] == pytest.approx(expected)
    assert spread[0] == pytest.approx([sd, sd * np.sqrt(2)], abs=1e-9)
    assert fit.fell_back[0]
    assert fit.table()["fallback"][0] == reason


def test_every_short_binary_series_gets_a_sane_forecast():
    values = (np.arange(2**10)[:, None] >> np.arange(10)) & 1
    for start in range(10):
        mean, sd = auto_arima(values, np.full(len(values), start)).forecast(3)
        assert np.abs(mean).max() < 5
        assert 0 <= sd.min() <= sd.max() < 10


def test_a_forecast_depends_on_its_own_series_alone():
    values = degree_like(300, 20)[np.arange(400) % 300]
    starts = np.arange(400) % 20
    values[np.arange(20) < starts[:, None]] = np.inf
    together = auto_arima(values, starts)
    assert len(together.models) <= 300
    for row in range(0, 400, 7):
        alone = auto_arima([values[row, starts[row] :]])
        assert np.array(alone.forecast(3))[:, 0] == pytest.approx(
            np.array(together.forecast(3))[:, row]
        )


def test_units_do_not_matter():
    values = degree_like(100, 20)
    plain, scaled = (auto_arima(values * unit).forecast(2)[0] / unit for unit in (1, 2.0**30))
    assert scaled == pytest.approx(plain, abs=0.01)


def test_an_empty_batch_is_fine():
    fit = auto_arima(np.zeros((0, 6)))
    assert fit.forecast(2)[0].shape == (0, 2)
    assert fit.table().empty


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"values": [1, 2, 3]}, DataError, "a row for each series"),
        ({"values": [[1, np.nan, 3]]}, DataError, "nan at position 1"),
        ({"values": [[1, 2, 3]], "starts": [3]}, DataError, "a column below 3"),
        ({"values": [[1, 2, 3]], "engine": "pmdarma"}, OptionError, "Did you mean 'pmdarima'"),
    ],
)
def test_bad_input_is_named(arguments, error, words):
    with pytest.raises(error, match=words):
        auto_arima(**arguments)


def test_the_pmdarima_engine_gives_its_forecasts_in_our_table():
    pmdarima = pytest.importorskip("pmdarima")
    series = simulate([0.7], 0, [], 5, 30)
    values = [series, np.full(30, 2.0)]
    fit = auto_arima(values, engine="pmdarima")
    with warnings.catch_warnings(action="ignore"):
        direct = pmdarima.auto_arima(series, seasonal=False, information_criterion="aicc")
    assert fit.forecast(3)[0] == pytest.approx(np.array([direct.predict(3), [2, 2, 2]]), abs=1e-6)
    pd.testing.assert_frame_equal(fit.table(), auto_arima(values).table(), rtol=1e-3)


def test_a_missing_pmdarima_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pmdarima", None)
    with pytest.raises(DependencyError, match=r"\[pmdarima\]"):
        auto_arima([[1, 2, 4, 3, 5]], engine="pmdarima")


def test_choices_and_bounds_agree_with_fable(rscript, tmp_path):
    values = degree_like(80, 20)
    np.savetxt(tmp_path / "values", values)
    code = """
        values <- as.matrix(read.table(commandArgs(TRUE)))
        data <- tsibble::tsibble(
          row = c(row(values)), time = c(col(values)), y = c(values), key = row, index = time)
        fits <- fabletools::model(data, fit = fable::ARIMA(y))
        ahead <- fabletools::forecast(fits, h = 1)
        write.csv(data.frame(model = sapply(fits$fit, fabletools::model_sum), mean = ahead$.mean,
                             sd = sqrt(distributional::variance(ahead$y))))
    """
    printed = rscript(code, tmp_path / "values", packages=["fable", "feasts", "urca"])
    theirs, fit = pd.read_csv(io.StringIO(printed)), auto_arima(values, engine="fable")
    mean, sd = (array[:, 0] for array in fit.forecast(1))
    same = theirs["model"].str.replace("w/", "with") == fit.table()["model"]
    assert same[~fit.fell_back].mean() >= 0.9
    assert mean[same] == pytest.approx(theirs["mean"][same], abs=0.02)
    assert sd[same] == pytest.approx(theirs["sd"][same], rel=0.005)


def test_classic_rules_agree_with_the_forecast_package(rscript, tmp_path):
    values = np.array([simulate([0.5], seed % 3, [0.3], 1, 25, seed) + 100 for seed in range(30)])
    np.savetxt(tmp_path / "values", values)
    code = """
        upper <- function(y) forecast::forecast(forecast::auto.arima(y), h = 1, level = 90)$upper
        cat(apply(as.matrix(read.table(commandArgs(TRUE))), 1, upper))
    """
    theirs = np.array(rscript(code, tmp_path / "values", packages=["forecast"]).split(), float)
    ours = [np.ravel(classic_arima(series).forecast(1)) @ [1, Z90] for series in values]
    assert ours == pytest.approx(theirs, rel=0.01)
