import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import netforecast as nf
from benchmarks.placebo import egocentric, tabulate
from netforecast.data.citations.history import DAY

NAMES = ["citations", "recent_citations", "review"]


def by_hand(rows, params):
    """Each row's score residual, the root of its information, and its log probability."""
    rows = rows.rename_axis("paper").reset_index()
    linear = rows[NAMES] @ params
    logs = linear - linear.groupby(rows.event).transform(logsumexp)
    mean = rows[NAMES].mul(np.exp(logs), axis=0).groupby(rows.event).transform("sum")
    expected = np.exp(logs) * rows.groupby("event").cited.transform("sum")
    centred = rows[NAMES] - mean
    scores, roots = (centred.mul(by, axis=0) for by in (rows.cited - expected, expected**0.5))
    return rows, scores, roots, logs


@pytest.mark.parametrize("cov_type", ["CR0", "cluster"])
def test_clustered_errors_equal_a_sum_over_the_written_out_table(yearly, written_out, cov_type):
    fit = nf.Egocentric(statistics=NAMES, recent=2, cov_type=cov_type).fit(
        yearly, build=50, train=40
    )
    rows, scores, roots, _ = by_hand(written_out(yearly, fit.training, 2), fit.params)
    information = roots.T @ roots
    moves = np.linalg.solve(information, scores.T)
    covariance = -moves @ moves.T
    for members in (*rows.groupby("paper").groups.values(), *rows.groupby("event").groups.values()):
        own = roots.loc[members].T @ roots.loc[members] * (cov_type == "cluster")
        move = np.linalg.solve(information - own, scores.loc[members].sum())
        covariance += np.outer(move, move)
    # The jackknife passes over clusters whose leverage is under 1%.
    tolerance = 1e-8 if cov_type == "CR0" else 0.01
    assert_allclose(np.diag(fit._estimates.covariance.estimate), np.diag(covariance), tolerance)


def test_an_online_fit_has_the_errors_and_likelihood_of_its_discounted_events(history, written_out):
    model = nf.Egocentric(statistics=NAMES, online="coefficients", batch=20, cov_type="CR0")
    fit = model.fit(history.until(history.event_times[109]), build=40, train=30)
    rows, scores, _, logs = by_hand(written_out(history, range(40, 110), 180 * DAY), fit.params)
    weights = np.select([rows.event < 70, rows.event < 90], [0.81, 0.9], 1)
    moves = scores.mul(weights, axis=0) @ np.linalg.inv(fit.steps[-1].information)
    cited, citing = (moves.groupby(rows[by]).sum() for by in ("paper", "event"))
    covariance = cited.T @ cited + citing.T @ citing - moves.T @ moves
    assert_allclose(fit._estimates.covariance.estimate, covariance)
    text = " ".join(repr(fit).split())
    assert f"likelihood is {(weights * logs)[rows.cited].sum():,.1f} on" in text
    assert "AIC" not in text and f"{fit.llf:,.1f}" not in text


def test_tables_give_effects_for_one_standard_deviation(frames):
    citations, papers, _ = frames(150)
    history = nf.CitationHistory.from_frames(citations, papers.assign(tiny=papers.review / 100))
    plain, scaled = (nf.Egocentric(statistics=[name]).fit(history) for name in ("review", "tiny"))
    assert_allclose(plain.tidy(per_sd=True), scaled.tidy(per_sd=True), rtol=1e-4)
    assert scaled.hazard_ratios.hazard_ratio.iloc[0] > 1e10
    shown = [fit.summary().tables["Statistics"].iloc[0, 3:] for fit in (plain, scaled)]
    pd.testing.assert_series_equal(*shown, check_names=False, rtol=1e-4)


def test_the_robust_likelihood_ratio_test_of_one_term_agrees_with_its_t_test():
    history = egocentric.with_placebos(egocentric.simulate(0), 0)
    small, large = (
        nf.Egocentric(statistics=["planted", *more]).fit(history) for more in ([], ["noise_0"])
    )
    assert large.lr_test(small).pvalue == pytest.approx(large.pvalues["noise_0"], abs=0.02)


def test_placebos_are_rejected_as_often_as_they_should_be():
    table = tabulate(egocentric.trials(None, 12)).droplevel("network")
    assert 2 <= table.rejected["placebo", "cluster"] <= 8
    assert table.rejected["placebo", "nonrobust"] > 20
    assert table.rejected["planted", "cluster"] > 80 and table.covered["planted", "cluster"] > 80
