"""The pooled VAR's estimates, against tables written out in full, and its placebo tests."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.api import OLS

import netforecast as nf
from benchmarks.panels import hide, simulated_waves
from benchmarks.placebo import tabulate
from benchmarks.placebo.sots import effects, placebos, unequal_nodes
from netforecast.data.keys import contains

SERIES = nf.GraphSeries.from_matrices(hide(simulated_waves(14, waves=7), seed=0))


def written_out(fit):
    """List the usable cases of each pair: the period, its lags, their instruments and outcomes."""
    tracks = fit._last.tracks
    for pair, values, start in zip(
        tracks.pairs, tracks.panel.values, tracks.panel.starts, strict=True
    ):
        seen = [not contains(SERIES.unobserved_at(t), np.array([pair]))[0] for t in tracks.periods]
        z = values.astype(float)
        yield [
            np.r_[t, z[t - 1], z[t - 1] - (z[: t - 1].mean(axis=0) if t > 1 else 0), z[t]]
            for t in range(start, len(z))
            if seen[t] and seen[t - 1]
        ]


def test_the_classical_fit_equals_statsmodels():
    fit = nf.SOTS(lags=1, cov_type="nonrobust").fit(SERIES)
    table = np.array([case for cases in written_out(fit) for case in cases])
    oracle = OLS(table[:, -1], np.c_[np.ones(len(table)), table[:, 1:3]]).fit(use_t=False)
    ours = fit.tidy().loc["occurrence"]
    np.testing.assert_allclose(ours[["estimate", "std_err"]].T, [oracle.params, oracle.bse])
    assert fit.pooled.granger["p"].iloc[0] == pytest.approx(oracle.pvalues[1])


def test_the_slopes_equal_two_stage_least_squares_with_dummies_for_the_periods():
    fit, rows = nf.SOTS(lags=1).fit(SERIES), []
    for cases in written_out(fit):
        for k, case in enumerate(cases[:-1], 1):
            later = len(cases) - k
            deviation = (case - np.mean(cases[k:], axis=0)) * np.sqrt(later / (later + 1))
            rows.append(np.r_[case[0], deviation[1:3], case[3:5], deviation[5:]])
    table = np.array(rows)
    periods = pd.get_dummies(table[:, 0]).to_numpy(float)
    instruments, lags = np.c_[table[:, 3:5], periods], np.c_[table[:, 1:3], periods]
    oracle = np.linalg.solve(instruments.T @ lags, instruments.T @ table[:, 5:])
    np.testing.assert_allclose(fit.pooled.params.iloc[1:], oracle[:2])
    np.testing.assert_allclose(fit.tidy()["std_err"], fit.pooled.bse.T.to_numpy().ravel())


def test_lasting_differences_between_pairs_are_no_effect():
    random = np.random.default_rng(0)
    runs = (placebos("", unequal_nodes(40, 60, 14, 0.3, random)) for _ in range(60))
    rejected = tabulate(trial for run in runs for trial in run)["rejected"].droplevel([0, 1])
    assert 1 < rejected["cluster"] < 8
    assert rejected["nonrobust"] > 80


def test_a_planted_effect_is_found_and_covered():
    random = np.random.default_rng(0)
    found = tabulate(trial for _ in range(12) for trial in effects(random)).droplevel([0, 1])
    assert found.loc["cluster", ["rejected", "covered"]].min() > 80


def test_two_snapshots_give_a_forecast_and_no_test():
    fit = nf.SOTS().fit(SERIES[:2])
    assert "too short" in repr(fit)
    assert fit.pooled.granger["p"].isna().all()
    assert fit.pooled.impulse_responses(2)["upper"].isna().any()
    assert len(fit.forecast().links)
