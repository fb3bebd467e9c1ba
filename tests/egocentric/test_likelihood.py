import dataclasses
import io
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from statsmodels.base.model import LikelihoodModel
from statsmodels.duration.hazard_regression import PHReg

import netforecast as nf
from netforecast.data.citations.history import DAY
from netforecast.data.keys import pack, union
from netforecast.egocentric import running
from netforecast.egocentric.counts import LinkCounts, move
from netforecast.egocentric.design import Design
from netforecast.egocentric.terms import Terms
from netforecast.errors import DataError

STATISTICS = [["links", "review"], ["published", "review"]]


def cox(rows, names):
    return PHReg(np.ones(len(rows)), rows[names], rows.cited * 1, strata=rows.event.to_numpy())


def test_statistics_equal_a_recount_wherever_the_replay_jumps(history, yearly, recount):
    for data, recent in [(history, 400 * DAY), (yearly, 2)]:
        counts = LinkCounts.before(data)
        for paper in [30, 31, 200, 90, 239, 0, 150]:
            time, before = data.clock[paper], counts.values.copy()
            size = data.clock.searchsorted(time)
            changed = move(counts, size, data.clock.searchsorted(time - recent))
            assert_array_equal(counts.values[:size], recount(data, time, recent))
            assert not counts.values[size:].any()
            assert set(np.flatnonzero((before != counts.values).any(axis=1))) <= set(changed)


@pytest.mark.parametrize("statistics", STATISTICS)
@pytest.mark.parametrize("by_year", [False, True])
def test_estimates_equal_phreg(history, yearly, written_out, statistics, by_year):
    data, recent, span = (yearly, 2, 2) if by_year else (history, "400D", 400 * DAY)
    fit = nf.Egocentric(statistics=statistics, recent=recent, cov_type="nonrobust").fit(
        data, build=50, train=40
    )
    rows = written_out(data, fit.training, span)
    peer = cox(rows, fit.params.index).fit()
    assert_allclose(fit.params, peer.params, atol=2e-5)
    assert_allclose(fit.bse, peer.bse, rtol=1e-5)
    assert_allclose(fit.conf_int(0.1), peer.conf_int(0.1), atol=2e-5)
    assert_allclose(fit.pvalues, peer.pvalues, atol=1e-4)
    assert_allclose(fit.hazard_ratios.hazard_ratio, np.exp(peer.params), rtol=1e-4)
    assert fit.llf == pytest.approx(peer.llf, abs=1e-8)
    assert fit.aic == pytest.approx(2 * len(peer.params) - 2 * peer.llf)

    rates = rows.assign(rate=np.exp(rows[fit.params.index] @ peer.params)).groupby("event")
    breslow = (rates.cited.sum() / rates.rate.sum()).cumsum()
    breslow = breslow.groupby(data.event_times[breslow.index]).last()
    assert_allclose(fit.baseline, breslow, rtol=1e-4)
    assert list(fit.baseline.index) == list(breslow.index)


@pytest.mark.parametrize("statistics", STATISTICS)
def test_estimates_equal_coxph(history, written_out, statistics, rscript, tmp_path):
    plain, classical = (
        nf.Egocentric(statistics=statistics, cov_type=kind).fit(history, build=50, train=40)
        for kind in ("CR0", "nonrobust")
    )
    written_out(history, plain.training, 180 * DAY).to_csv(tmp_path / "rows.csv")
    code = (
        "library(survival); d <- read.csv(commandArgs(TRUE)[1]); d$one <- 1; "
        "by <- function(g) { d$g <- g; coxph(Surv(one, cited == 'True') ~ "
        f"{' + '.join(plain.params.index)} + strata(event), d, ties = 'breslow', cluster = g) }}; "
        "f <- by(d$X); v <- vcov(f) + vcov(by(d$event)) - vcov(by(seq_len(nrow(d)))); "
        "write.csv(cbind(coef(f), sqrt(diag(f$naive.var)), f$loglik[2], v))"
    )
    printed = rscript(code, tmp_path / "rows.csv", packages=["survival"])
    params, errors, llf, *two_way = pd.read_csv(io.StringIO(printed), index_col=0).to_numpy().T
    assert_allclose(plain.params, params, atol=2e-5)
    assert_allclose(classical.bse, errors, rtol=1e-5)
    assert plain.llf == pytest.approx(llf[0], abs=1e-7)
    scale = np.outer(errors, errors)
    assert_allclose(plain._estimates.covariance.estimate / scale, two_way / scale, atol=1e-4)


@pytest.mark.parametrize("scale", [0.05, 3, -3, 100])
def test_running_sums_survive_rates_that_differ_hugely(history, written_out, scale):
    terms = nf.Egocentric(statistics="links").fit(history).terms
    params, events = scale * np.array([1, -0.2, 8, 0.3, -1, 0.5, -1, 0.1]), np.arange(5, 90)
    rows = written_out(history, events, 180 * DAY)
    rows["linear"] = rows[terms.names] @ params
    share = np.exp(rows.linear - rows.groupby("event").linear.transform(logsumexp))
    centred = rows[terms.names] - rows[terms.names].mul(share, axis=0).groupby(
        rows.event
    ).transform("sum")
    weight = (share * rows.groupby("event").cited.transform("sum")).to_numpy()
    sums = Design(terms).sums(params, events)
    assert_allclose(sums.log_totals, rows.groupby("event").linear.agg(logsumexp), atol=1e-8)
    assert_allclose(sums.score, centred[rows.cited].sum(), atol=1e-6)
    assert_allclose(sums.information, (centred.T * weight).dot(centred.to_numpy()), atol=1e-4)
    assert_array_equal(Design(terms).sums(params, events, derivatives=False).logliks, sums.logliks)


def test_a_large_risk_set_is_not_summed_afresh_at_every_event(monkeypatch):
    n = 12_000
    papers = pd.DataFrame({"node": range(n), "time": range(n)})
    citations = pd.DataFrame({"source": range(n - 20, n), "target": range(20)})
    terms = Terms(nf.CitationHistory.from_frames(citations, papers), ("citations",), n, 1.0)
    rebuild = Mock(wraps=running._rebuild)
    monkeypatch.setattr(running, "_accumulate", running._accumulate.py_func)
    monkeypatch.setattr(running, "_rebuild", rebuild)
    monkeypatch.setattr(running, "_CHUNK_EVENTS", 7)
    sums = Design(terms).sums(np.zeros(1), np.arange(20))
    assert_allclose(sums.log_totals, np.log(citations.source))
    assert rebuild.call_count == 1


def test_long_fits_in_chunks_from_a_pilot_reach_the_same_maximum(history, monkeypatch):
    model = nf.Egocentric(statistics="links")
    plain = model.fit(history)
    monkeypatch.setattr("netforecast.egocentric.newton._PILOT_EVENTS", 20)
    monkeypatch.setattr("netforecast.egocentric.running._CHUNK_EVENTS", 7)
    assert_allclose(model.fit(history).params, plain.params, atol=1e-6)


def test_the_model_is_one_that_statsmodels_can_fit_and_test(history):
    fit = nf.Egocentric(statistics=["citations", "review"], cov_type="CR0").fit(history)
    assert isinstance(fit.results.model, LikelihoodModel)
    assert_allclose(fit.results.model.fit(disp=False).params, fit.params, atol=1e-6)
    assert fit.results.t_test("review = 0").pvalue == pytest.approx(fit.pvalues["review"])
    assert f"{fit.params['review']:.4g}" in str(fit.results.summary())


def test_likelihood_ratio_tests_need_nested_fits(history):
    def fit(*statistics, train=None):
        return nf.Egocentric(statistics=statistics, cov_type="nonrobust").fit(history, train=train)

    small, large = fit("citations"), fit("citations", "review", "buyer")
    statistic = 2 * (large.llf - small.llf)
    assert large.lr_test(small).tolist() == pytest.approx([statistic, np.exp(-statistic / 2), 2])
    for other, message in [(fit("seller"), "some, but"), (fit("citations", train=50), "same ev")]:
        with pytest.raises(DataError, match=message):
            large.lr_test(other)


def test_covariates_may_be_categories_or_far_from_zero(frames):
    citations, papers, _ = frames(150)
    papers = papers.assign(kind=papers.review.map({0: "a", 1: "b"}), far=1e9 + 1e3 * papers.review)
    history = nf.CitationHistory.from_frames(citations, papers)
    fits = [nf.Egocentric(statistics=[name]).fit(history) for name in ("review", "kind", "far")]
    assert fits[1].params["kind[b]"] == pytest.approx(fits[0].params["review"])
    assert 1e3 * fits[2].params["far"] == pytest.approx(fits[0].params["review"], rel=1e-4)
    papers.loc[5, "far"] = np.nan
    with pytest.raises(DataError, match="no value for 1 papers, such as 'paper-6'"):
        nf.Egocentric(statistics=["far"]).fit(nf.CitationHistory.from_frames(citations, papers))
    papers["far"] = ["about 3", *papers.review[1:].astype(str)]
    with pytest.raises(DataError, match="holds numbers, but 'about 3'"):
        nf.Egocentric(statistics=["far"]).fit(nf.CitationHistory.from_frames(citations, papers))


def test_rare_blank_and_late_categories_are_pooled(frames):
    citations, papers, _ = frames(240)
    papers["kind"] = ["a", "b", *[None] * 2] * 25 + [f"rare {n}" for n in range(135)] + ["late"] * 5
    history = nf.CitationHistory.from_frames(citations, papers)
    marks = nf.Egocentric(statistics=["kind"]).fit(history, build=50, train=150).terms.covariates
    assert marks.sum().to_dict() == {"kind[b]": 25, "kind[(other)]": 190}


def test_constant_collinear_and_separating_terms_stay_finite(frames):
    citations, papers, _ = frames(150)
    papers = papers.assign(flat=7, twin=papers.review, never=~papers.node.isin(citations.target))
    history = nf.CitationHistory.from_frames(citations, papers)
    alone = nf.Egocentric(statistics=["review"]).fit(history)
    with pytest.warns(nf.NetforecastWarning, match="did not vary in training: flat"):
        fit = nf.Egocentric(statistics=["review", "flat"]).fit(history)
    assert fit.params.tolist() == pytest.approx([alone.params["review"], 0])
    assert np.isnan(fit.bse["flat"]) and fit.aic == pytest.approx(alone.aic)
    with pytest.warns(nf.NetforecastWarning, match="weak prior"):
        twins = nf.Egocentric(statistics=["review", "twin"]).fit(history)
    assert twins.params.tolist() == pytest.approx([alone.params["review"] / 2] * 2, rel=1e-2)
    with pytest.warns(nf.NetforecastWarning, match="weak prior"):
        assert -10 < nf.Egocentric(statistics=["never"]).fit(history).params["never"] < -2


def test_the_published_fits_of_hepth_are_reproduced(data_dir):
    paths = [data_dir / "hepth-citations" / f"{n}.csv.gz" for n in ("events", "nodes", "topics")]
    history = nf.CitationHistory.from_frames(*paths)
    # The authors' stored fit keeps the self-citations that the reader leaves out.
    raw = pd.read_csv(paths[0])
    pairs = union(pack(*(history.labels.get_indexer(raw[end]) for end in ("source", "target"))))
    model = nf.Egocentric(statistics=["citations"], cov_type="nonrobust")
    fit = model.fit(dataclasses.replace(history, pairs=pairs), train=("2001-05-22", "2001-09-19"))
    assert fit.params["citations"] == pytest.approx(0.0038070, abs=5e-8)
    assert fit.llf == pytest.approx(-178738.261, abs=2e-3)
    assert fit.bse["citations"] ** 2 == pytest.approx(5.114e-10, rel=1e-4)

    # Their 19,004 building events include three papers that cite only themselves.
    params = nf.Egocentric(statistics="published").fit(history, build=19_001, train=1000).params
    expected = [0.01361, 0.00012, 0.02051, -0.00126, -0.00066, -0.00388, 0.03215, 0.00091]
    assert params[:8].round(5).tolist() == expected
