from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

import netforecast as nf
from netforecast.data.citations.history import DAY
from netforecast.data.citations.simulator import FIELDS
from netforecast.egocentric.count_forecast import _ceilings
from netforecast.egocentric.design import Design
from netforecast.errors import DataError, OptionError


def test_rich_statistics_equal_their_definitions(history, recount):
    terms = nf.Egocentric(statistics="rich").fit(history, build=40, train=40).terms
    design, n = Design(terms), 150
    for paper in (220, 20, n):
        design.linear(np.zeros(len(terms.names)), design.citer(paper))
    y, theta = history.reference_matrix[:n][:, :n].toarray(), history.topics.to_numpy()
    counts = recount(history, history.clock[n], 180 * DAY)
    age = (history.clock[n] - history.clock[:n]) / (180 * DAY)
    near = y + y.T + np.eye(n)
    profile = 0.3 * theta[:n] + 0.7 * near @ theta[:n] / near.sum(axis=1, keepdims=True)
    similarity = np.sqrt(profile) @ np.sqrt(theta[n])

    def phrases(text):
        stems = [word[:6] for word in text.lower().split()]
        return [*stems, *map(" ".join, pairwise(stems))]

    texts = (history.attributes.title + " ") * 3 + history.attributes.text
    counted = CountVectorizer(analyzer=phrases).fit_transform(texts)
    words = TfidfTransformer(sublinear_tf=True).fit(counted[: terms.known]).transform(counted)
    words = words.toarray()
    cosine = words[:n] @ words[n]
    at_birth = (2 * cosine + y @ cosine) / (2 + counts.references)
    context = (3 * at_birth + at_birth @ y) / (3 + counts.citations)

    def weights(closeness):
        return closeness * 0.5 ** (age / 2) / (closeness @ 0.5 ** (age / 2))

    def votes(first):
        second = weights((y @ (first @ y) / (counts.references + 1)) ** 2)
        return np.log(first @ y + 5 * first + 1 / n), np.log(second @ y + 1 / n)

    voters = weights((cosine * context) ** 2)
    lift = voters @ y / (weights(np.ones(n)) @ y + 3 / n)
    niche = weights((y @ lift / (counts.references + 2)) ** 2)
    expected = [
        *np.log1p(counts[["citations", "recent_citations", "references"]]).to_numpy().T,
        np.log(age + 0.1),
        np.log(0.5 ** ((age - age[-1]) / 2) / (counts.references + 1) @ y + 0.02),
        *(similarity, np.log(profile + 0.1 / 3) @ theta[n], *votes(weights(similarity**12))),
        *(cosine, np.log(context + cosine.mean() / 10), *votes(voters)),
        *(np.log(voters @ y + 1 / n), np.log(niche @ y + 5 * niche + 1 / n)),
    ]
    assert_allclose(design.table[:, :n], expected, atol=1e-5)


def test_a_new_paper_is_ranked_by_the_fitted_rates(history, recount):
    fit = nf.Egocentric(statistics="published").fit(history)
    time = history.clock[-1] + np.median(np.diff(history.clock))
    terms = recount(history, time, 180 * DAY).join(history.topics * [0.25, 0, 0.75])
    links, topics = (
        terms[part] @ fit.params[part] for part in (terms.columns[:8], terms.columns[8:])
    )
    expected = pd.Series(
        softmax(links.clip(*fit.steps[0].limits) + topics), history.labels
    ).nlargest(5)
    for topics in ({"x": 1, "z": 3}, [0.25, 0, 0.75]):
        table = fit.recommend(topics=topics, k=5)
        assert table.node.tolist() == expected.index.tolist()
        assert_allclose(table.probability, expected)


@pytest.mark.parametrize("statistics", ["published", "rich"])
def test_text_finds_papers_of_its_field(statistics):
    history = nf.CitationHistory.simulate(300)
    fit = nf.Egocentric(statistics=statistics).fit(history)
    texts = pd.Series(history.text, history.labels)[fit.recommend("hazard cohort frailty").node]
    assert (texts.str.count(FIELDS[3].replace(" ", "|")) > 10).sum() >= 8
    assert any(set(words.split(", ")) <= set(FIELDS[3].split()) for words in fit.top_words(4))
    with pytest.warns(nf.NetforecastWarning, match="no word"):
        fit.recommend("quark")


def test_text_is_read_in_the_users_own_topics(online_fit):
    assert set(online_fit.top_words(2)["y"].split(", ")) <= set(f"{FIELDS[2]} {FIELDS[3]}".split())
    codes = online_fit.history.codes(online_fit.recommend("hazard risk trial", k=5).node.tolist())
    assert online_fit.history.topics.iloc[codes].mean().idxmax() == "y"


def test_a_known_paper_is_ranked_without_its_own_references(frames):
    citations, papers, topics = frames(200)
    model = nf.Egocentric(statistics="rich", online="full", batch=20, penalty=1)
    tables = []
    for target in ("paper-7", "paper-90"):
        citations.loc[citations.source == "paper-150", "target"] = target
        history = nf.CitationHistory.from_frames(citations, papers, topics)
        table = model.fit(history, build=30, train=60).recommend(paper="paper-150", k=500)
        assert table.node[table.cited].tolist() == [target] and len(table) == 149
        tables.append(table.drop(columns="cited"))
    pd.testing.assert_frame_equal(*tables)


def test_expected_citations_match_what_follows():
    history = nf.CitationHistory.simulate(1200)
    past = history.until(history.event_times[999])
    fit = nf.Egocentric(statistics=["log_age", "log_citations", "review"]).fit(past, train=300)
    expected = fit.expected_citations(150)[past.labels]
    actual = history.reference_matrix[history.citers[1000:1150]].sum(axis=0)[: past.n_papers]
    assert expected.sum() == pytest.approx(actual.sum(), rel=0.1)
    assert np.corrcoef(expected, actual)[0, 1] > 0.3


def test_next_years_counts_beat_last_years_and_their_intervals_hold():
    history = nf.CitationHistory.simulate(2000)
    past, model = history.until("2018"), nf.Egocentric(statistics=["log_age", "log_citations"])
    table = model.fit(past, train=200).expected_citations(span="1Y").loc[past.labels]
    last, actual = (
        history.reference_matrix[history.times.year == year].sum(axis=0)[: past.n_papers]
        for year in (2018, 2019)
    )
    assert np.linalg.norm(table.expected - actual) < 0.8 * np.linalg.norm(last - actual)
    assert table.expected.sum() == pytest.approx(500, rel=0.1)  # 100 papers of 5 references.
    assert 0.85 < np.mean((table.lower <= actual) & (actual <= table.upper)) < 0.95
    assert table.title.tolist() == past.attributes.title.tolist()


def test_no_rank_is_forecast_a_much_larger_share_than_it_had(yearly):
    means = np.r_[np.ones(yearly.n_papers - 1), 1000]
    last = yearly.reference_matrix[yearly.times == yearly.times[-1]].sum(axis=0)
    ceiling = last.max() / last.sum() * means.sum() + 3
    assert _ceilings(yearly, 1, means)[-1] == pytest.approx(ceiling) and ceiling < 200


@pytest.mark.parametrize("online", [None, "coefficients"])
def test_a_count_far_beyond_those_of_training_does_not_run_away(frames, online):
    citations, papers, _ = frames(240, yearly=True)
    rush = pd.DataFrame({"node": [f"rush-{n}" for n in range(300)], "time": papers.time.max()})
    citations = pd.concat([citations, pd.DataFrame({"source": rush.node, "target": "paper-100"})])
    history = nf.CitationHistory.from_frames(citations, pd.concat([papers[["node", "time"]], rush]))
    fit = nf.Egocentric(statistics=["recent_citations"], online=online).fit(history, build=50)
    assert fit.params.iloc[0] > 0.05
    assert fit.recommend(k=1).probability[0] < 0.1


def test_drift_starts_at_a_papers_topics_and_ends_where_predictions_stand(online_fit):
    history = online_fit.history
    cited = history.references(200)
    each = [online_fit.topic_drift(label) for label in history.labels[cited]]
    assert_allclose([drift.iloc[0] for drift in each], history.topics.iloc[cited])
    assert_allclose([drift.iloc[-1] for drift in each], online_fit._design.perceived.T[cited])
    together = online_fit.topic_drift(cited_by=history.labels[200])
    assert_allclose(together, np.mean(each, axis=0))
    assert together.iloc[-1].sum() == pytest.approx(1) and together.diff().abs().max().max() > 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.recommend(), "text= or paper="),
        (lambda fit: fit.recommend(["a"]), "one string"),
        (lambda fit: fit.recommend("a", paper="paper-9"), "not both"),
        (lambda fit: fit.recommend(paper="nobody"), "no paper 'nobody'"),
        (lambda fit: fit.recommend(paper="paper-1"), "nothing to cite"),
        (lambda fit: fit.recommend(topics=[1, 2]), "each of the 3 topics"),
        (lambda fit: fit.recommend(topics={"w": 1}), "each of the 3 topics"),
        (lambda fit: fit.expected_citations(10_000), "half the history"),
        (lambda fit: fit.expected_citations(5, span="1Y"), "not both"),
        (lambda fit: fit.expected_citations(span="soon"), 'give "1Y"'),
        (lambda fit: fit.expected_citations(span="30Y"), "shorter than the history"),
        (lambda fit: fit.expected_citations(span="1Y", level=90), "between 0 and 1"),
        (lambda fit: fit.topic_drift(), "Name some papers"),
        (lambda fit: fit.topic_drift(cited_by="paper-1"), "no papers to follow"),
    ],
)
def test_bad_questions_are_refused(online_fit, call, message):
    with pytest.raises((DataError, OptionError), match=message):
        call(online_fit)


def test_the_summary_says_what_was_learnt_from(online_fit):
    text = " ".join(repr(online_fit).split())
    assert "Trained on 70 of" in text and f"penalty of {online_fit.penalty:g}, chosen" in text


def test_a_file_of_version_1_loads_and_goes_on():
    fit = nf.load(Path(__file__).with_name("fit-version-1.nf"))
    assert fit.model == nf.Egocentric(
        statistics="published", online="full", batch=10, penalty=3, n_topics=3, cov_type="nonrobust"
    )
    assert fit.params["citations"] == pytest.approx(-0.032081, abs=1e-6)
    papers = pd.DataFrame({"node": ["new"], "time": ["2030-01-01"], "review": 0})
    citations = pd.DataFrame({"source": ["new"], "target": ["paper-3"]})
    later = fit.update(fit.history.extend(citations, papers.assign(title="Lasso", text="ridge")))
    assert later.steps[-1].stop == fit.steps[-1].stop + 1
    assert "new" in later.recommend("lasso", k=100).node.tolist()


@pytest.mark.parametrize(
    ("name", "recommended", "expected"),
    [
        ("fit", ("paper-34", 0.131205809), ("paper-55", 1.209537651)),
        ("rich", ("paper-129", 0.098096181), ("paper-126", 0.766221944)),
    ],
)
def test_files_of_version_1_predict_as_that_version_did(name, recommended, expected):
    fit = nf.load(Path(__file__).with_name(f"{name}-version-1.nf"))
    shares = fit.recommend("lasso ridge", k=1).set_index("node").probability
    assert shares.to_dict() == pytest.approx(dict([recommended]))
    assert fit.expected_citations(10).head(1).to_dict() == pytest.approx(dict([expected]))


@st.composite
def small_histories(draw):
    n = draw(st.integers(2, 12))

    def column(values):
        return draw(st.lists(values, min_size=n, max_size=n))

    papers = pd.DataFrame({"node": range(n), "time": column(st.integers(0, 8))})
    if draw(st.booleans()):
        papers["text"] = column(st.sampled_from(["", "the", "aa bb", "bb cc", "dd", "ee dd"]))
    pairs = draw(st.lists(st.tuples(*[st.integers(0, n - 1)] * 2), min_size=3, max_size=30))
    pairs = [sorted(pair, key=papers.time.get, reverse=True) for pair in pairs]
    topics = pd.DataFrame(column(st.tuples(*[st.integers(0, 2)] * 2)))
    citations = pd.DataFrame(pairs, columns=["source", "target"])
    return citations, papers, topics if draw(st.booleans()) else None


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    small_histories(),
    st.sampled_from(["published", "links", "rich"]),
    st.sampled_from([None, "coefficients", "approximate", "full"]),
)
def test_any_small_history_gives_a_valid_answer_or_a_clear_error(tables, statistics, online):
    model = nf.Egocentric(statistics=statistics, online=online, batch=2)
    try:
        history = nf.CitationHistory.from_frames(*tables)
        fit = model.fit(history)
        assert np.isfinite(fit.params).all() and fit.llf <= 1e-9 and repr(fit)
        assert fit.expected_citations(1).between(0, 1).all()
        shares = fit.recommend(paper=history.labels[-1], k=99).probability
        assert shares.sum() == pytest.approx(1)
        scores = model.evaluate(history, k=2)
        assert np.isfinite(scores.loglik).all() and (scores.loglik <= 1e-9).all()
        assert scores[["rank", "recall", "baseline"]].stack().between(0, 1).all()
        counts = fit.expected_citations(span=2)
        assert np.isfinite(counts.expected).all() and counts.lower.between(0, counts.upper).all()
    except nf.NetforecastError:
        pass


@pytest.mark.parametrize(("frequency", "span"), [("YS", "1Y"), ("YE", "1Y"), ("MS", "1M")])
def test_counts_by_calendar_steps_are_those_by_numbered_steps(frames, frequency, span):
    citations, papers, _ = frames(240, yearly=True)
    steps = papers.time - papers.time.min()
    dates = pd.date_range("2000-01-01", periods=steps.max() + 1, freq=frequency)[steps]
    numbered, dated = (
        nf.Egocentric(statistics=["citations"]).fit(
            nf.CitationHistory.from_frames(citations, papers.assign(time=times))
        )
        for times in (steps, dates)
    )
    expected = numbered.expected_citations(span=1).expected
    found = dated.expected_citations(span=span).expected[expected.index]
    assert found.sum() == pytest.approx(expected.sum(), rel=0.01)
    np.testing.assert_allclose(found, expected, rtol=0.1, atol=0.05)
    for fit, uneven in (numbered, 0.5), (numbered, 1.5), (dated, f"1.5{span[-1]}"):
        with pytest.raises(DataError, match="whole steps"):
            fit.expected_citations(span=uneven)
