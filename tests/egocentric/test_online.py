import dataclasses

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import log_softmax
from scipy.stats import rankdata

import netforecast as nf
from netforecast.data.citations.history import DAY
from netforecast.egocentric.design import Design
from netforecast.egocentric.drift import Window
from netforecast.errors import DataError, LimitError, OptionError

MODELS = [
    nf.Egocentric(statistics="published"),
    nf.Egocentric(statistics="links", online="coefficients", batch=25),
    nf.Egocentric(statistics="published", online="approximate", batch=25, penalty=10),
    nf.Egocentric(statistics="rich", online="full", batch=25, citer_fraction=0.5, penalty=1),
]


def assert_same_fit(one, other):
    pd.testing.assert_frame_equal(one.paths, other.paths, atol=1e-8)
    pd.testing.assert_series_equal(one.bse, other.bse)
    pd.testing.assert_frame_equal(*(f.recommend("graph node", k=30) for f in (one, other)))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("by_year", [False, True])
def test_updating_in_parts_equals_one_run(history, yearly, model, by_year, tmp_path):
    data, split = yearly if by_year else history, {"build": 40, "train": 70}
    fit = model.fit(data.until(2013), **split).update(data.until(2014))
    fit = nf.load(fit.save(tmp_path / "fit.nf")).update(data)
    assert_same_fit(fit, model.fit(data, **split))


def test_update_takes_an_extended_history_and_leaves_the_old_fit_alone(frames):
    citations, papers, _ = frames(200)
    model, split = (
        nf.Egocentric(statistics="published", online="full", batch=30, n_topics=3),
        {"build": 20, "train": 60},
    )
    new = citations.source.isin(papers.node[150:])
    old = model.fit(nf.CitationHistory.from_frames(citations[~new], papers[:150]), **split)
    before = old.recommend("lasso ridge")
    whole = model.fit(nf.CitationHistory.from_frames(citations, papers), **split)
    assert_same_fit(old.update(old.history.extend(citations[new], papers[150:])), whole)
    pd.testing.assert_frame_equal(old.recommend("lasso ridge"), before)


def test_update_refuses_a_history_with_another_past(frames, online_fit):
    citations, papers, topics = frames(240)
    extra = pd.concat([papers, papers[:1].assign(node="missed")])
    for changed, cause in [
        ((citations[1:], papers, topics), f"references of '{citations.source[0]}' differ"),
        ((citations, papers[1:], topics), "lacks 1 of the papers, such as 'paper-1'"),
        ((citations, extra, topics), "1 more papers up to .*, such as 'missed'"),
        ((citations, papers.assign(time=papers.time - pd.Timedelta("1h")), topics), "the time of"),
        ((citations, papers, topics.assign(x=2)), "topics differ"),
        ((citations, papers, None), "topics differ"),
        ((citations, papers.assign(text="other"), topics), "text differs"),
        ((citations, papers.assign(time=papers.time.dt.year), topics), "dates and the other num"),
    ]:
        with pytest.raises(DataError, match=cause):
            online_fit.update(nf.CitationHistory.from_frames(*changed))
    with pytest.raises(DataError, match="update takes a CitationHistory"):
        online_fit.update(citations)


def test_scores_equal_those_of_the_written_out_table(history, written_out):
    model = nf.Egocentric(statistics=["citations", "review"], batch=20)  # Many rates are tied.
    fit = model.fit(history, build=30, train=50)
    params, events = fit.params, []
    for _, rows in written_out(history, range(100, 120), 180 * DAY).groupby("event"):
        linear, cited = rows[params.index].mul(params).sum(axis=1), rows.cited.to_numpy()
        linear = linear.clip(*fit.steps[0].limits)
        best, worst = (rankdata(-linear, method)[cited] for method in ("min", "max"))
        found = sum(np.mean(np.arange(a, b + 1) <= 30) for a, b in zip(best, worst, strict=True))
        ranks = rankdata(-linear)[cited] / len(rows)
        events.append((log_softmax(linear)[cited].mean(), ranks.mean(), found, cited.sum()))
    loglik, rank, found, count = np.mean(events, axis=0)
    batch = model.evaluate(history, build=30, train=50, test=45, k=30).loc[1]
    assert batch[["loglik", "rank", "recall"]].tolist() == pytest.approx(
        [loglik, rank, found / count]
    )
    assert batch[["events", "citations"]].tolist() == [20, 20 * count]


def test_a_batch_is_scored_before_it_is_learnt(history):
    split = {"build": 40, "train": 70, "test": 50}
    frozen = nf.Egocentric(statistics="published", batch=25).evaluate(history, **split).loglik
    online = (
        nf.Egocentric(statistics="published", batch=25, online="full")
        .evaluate(history, **split)
        .loglik
    )
    assert online[0] == frozen[0] and online[1] != frozen[1]


def test_nothing_later_reaches_topics_penalty_or_scores(frames):
    citations, papers, _ = frames(200)
    model = nf.Egocentric(statistics="rich", online="full", batch=20, n_topics=3)
    split = {"build": 30, "train": 50, "test": 40}
    table = model.evaluate(nf.CitationHistory.from_frames(citations, papers), **split)
    later = papers.time > table.end[0]
    papers.loc[later, "text"] = "graph quark gluon"
    citations.loc[citations.source.isin(papers.node[later]), "target"] = "paper-1"
    altered = model.evaluate(nf.CitationHistory.from_frames(citations, papers), **split)
    assert altered.loc[0].equals(table.loc[0]) and altered.attrs == table.attrs
    assert altered.loglik[1] != table.loglik[1]


def test_online_coefficients_follow_a_change(frames):
    citations, papers, _ = frames(600)
    papers["mark"] = np.where(papers.index < 200, papers.review, 1 - papers.review)
    history = nf.CitationHistory.from_frames(citations, papers)
    model = nf.Egocentric(statistics=["mark"], online="coefficients", batch=30)
    path = model.fit(history, build=20, train=150).paths["mark"]
    assert path.iloc[0] > 0.4 and path.iloc[-1] < path.iloc[0] - 0.3


def test_topic_steps_solve_their_objectives(history, written_out, monkeypatch):
    fit = nf.Egocentric(statistics="published").fit(history, build=40, train=70)
    events, papers, penalty = np.arange(100, 125), np.array([10, 60, 95, 110]), 2.0
    rows, params = written_out(history, events, 180 * DAY), fit.params
    topics, own = history.topics.to_numpy(), history.topics.to_numpy()[papers]
    slopes = params[-3:].to_numpy() * topics[history.citers[rows.event]]
    linear, cited, event = (rows[params.index] @ params).to_numpy(), rows.cited, rows.event.array

    def objective(flat, denominators):
        shift = np.zeros_like(topics)
        shift[papers] = flat.reshape(own.shape) - own
        moved = linear + (slopes * shift[rows.index]).sum(axis=1)
        totals = np.bincount(event, np.exp(moved))[event]
        return penalty * (shift**2).sum() - (moved - denominators * np.log(totals))[cited].sum()

    window = Window(Design(fit.terms), params.to_numpy(), events, papers)
    simplex = {"type": "eq", "fun": lambda flat: flat.reshape(own.shape).sum(axis=1) - 1}
    for ours, denominators in [(window.full(penalty), 1), (window.approximate(penalty), 0)]:
        options = {"bounds": [(0, 1)] * own.size, "constraints": simplex, "tol": 1e-10}
        best = minimize(objective, own.ravel(), denominators, **options)
        assert_allclose(ours.ravel(), best.x, atol=2e-3)
        assert np.abs(ours - own).max() > 0.05
    monkeypatch.setattr("netforecast.egocentric.drift.MAX_DRIFT_PAIRS", 99)
    with pytest.raises(LimitError, match="citer_fraction"):
        window.full(penalty)


def test_the_share_of_citers_is_seeded(history):
    def revised(**options):
        model = nf.Egocentric(statistics="published", online="full", penalty=1, **options)
        return model.fit(history, build=40, train=70).steps[1].papers

    some = revised(citer_fraction=0.1)
    assert set(some) < set(revised())
    assert_array_equal(some, revised(citer_fraction=0.1))
    assert set(some) != set(revised(citer_fraction=0.1, seed=1))


def test_no_split_or_batch_divides_a_year(yearly):
    model = nf.Egocentric(statistics="links", online="coefficients", batch=7)
    sizes = yearly.event_times.value_counts()
    for split in [{}, {"build": 33, "train": 41, "test": 50}, {"test": 31}]:
        table = model.evaluate(yearly, **split)
        spans = zip(table.start, table.end, strict=True)
        assert table.events.tolist() == [sizes[list(range(a, b + 1))].sum() for a, b in spans]
    fit = model.fit(yearly, build=33, train=41)
    trained = yearly.event_times[fit.training].value_counts()
    assert trained.equals(sizes[trained.index])


def test_ranges_of_time_are_inclusive_and_a_gap_is_learnt_unscored(history, yearly):
    model = nf.Egocentric(statistics="links", online="coefficients", batch=1000)
    for data, train, test in [
        (yearly, (2004, 2008), (2012, 2013)),
        (history, ("2004", "2008-12"), ("2012", 2013)),
    ]:
        years = data.event_times.year if data.dated else data.event_times
        assert set(years[model.fit(data, train=train).training]) == set(range(2004, 2009))
        table = model.evaluate(data, train=train, test=test)
        assert table.events.tolist() == [years.isin([2012, 2013]).sum()]
        frozen = dataclasses.replace(model, online=None).evaluate(data, train=train, test=test)
        assert frozen.loglik[0] != table.loglik[0]


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"build": 200, "train": 100}, "Lower build"),
        ({"build": 100, "train": 100, "test": 100}, "left to test"),
        ({"test": 1000}, "Lower build"),
        ({"train": (2005, 2010), "test": (2010, 2012)}, "must follow"),
        ({"train": (2005, 2010), "build": 5}, "not both"),
        ({"train": (1900, 1910)}, "No event falls"),
        ({"train": ("2005-01", "2006-01")}, "times are numbers"),
        ({"train": (1, 2, 3)}, "first, last"),
        ({"train": 0.5}, "whole number"),
    ],
)
def test_impossible_splits_are_refused(yearly, split, message):
    with pytest.raises((DataError, OptionError), match=message):
        nf.Egocentric(statistics="links").evaluate(yearly, **split)


@pytest.mark.parametrize(
    "options",
    [
        {"online": "ful"},
        {"penalty": 0},
        {"citer_fraction": 1.5},
        {"recent": "180"},
        {"recent": "soon"},
        {"recent": 180},
        {"statistics": []},
        {"statistics": "citation"},
        {"n_topics": 1},
        {"cov_type": "HC3"},
    ],
)
def test_bad_options_are_refused_by_name(history, options):
    with pytest.raises(OptionError, match=next(iter(options))[:9]):
        nf.Egocentric(**options).fit(history)


def test_without_topics_or_text_the_model_uses_links(frames):
    citations, papers, _ = frames(100)
    history = nf.CitationHistory.from_frames(citations, papers[["node", "time"]])
    with pytest.warns(nf.NetforecastWarning, match="only coefficients"):
        assert (
            len(nf.Egocentric(statistics="published", online="full").fit(history, train=50).params)
            == 8
        )
    with pytest.raises(DataError, match="needs topics="):
        nf.Egocentric(statistics=["topics"]).fit(history)
