import gzip

import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.data.citations.continuation import check_continues
from netforecast.errors import DataError

read = nf.CitationHistory.from_frames
PAPERS = pd.DataFrame({"node": list("abcd"), "time": [2000, 2001, 2001, 2002]})


def cites(*pairs):
    return pd.DataFrame(map(tuple, pairs), columns=["source", "target"])


def assert_same(one, other):
    assert one.labels.equals(other.labels)
    check_continues(one, other, list(other.covariates))


def test_what_cannot_be_modelled_is_counted_in_one_warning():
    with pytest.warns(nf.NetforecastWarning) as caught:
        history = read(cites("ba", "ba", "db", "bc", "cd", "dd", "dx", "dy", "xa"), PAPERS)
    assert history.to_frames()[0].to_numpy().tolist() == [["b", "a"], ["d", "b"]]
    (warning,) = caught
    assert str(warning.message) == (
        "Left out 7 of 9 citations: 1 by a paper that is not among the papers, 2 of a paper that "
        "is not among the papers, 1 of the citing paper itself, 1 of a paper of the same time, "
        "1 of a later paper, 1 repeated."
    )
    assert "Left out 7 of 9" in repr(history)


def test_row_order_and_saving_change_nothing(frames, tmp_path):
    tables = frames(80, yearly=True)
    history = read(*tables)
    assert_same(read(*(table.sample(frac=1, random_state=0) for table in tables)), history)
    assert_same(nf.load(history.save(tmp_path / "history.nf")), history)


def test_ids_keep_their_spelling_and_their_type():
    papers = PAPERS.assign(node=["7", "07", "NA", "007"])
    history = read(cites(("07", "7"), ("007", "NA")), papers)
    assert history.labels.tolist() == ["7", "07", "NA", "007"] and history.cited.tolist() == [0, 2]
    assert read(cites((2, 10)), PAPERS.assign(node=[10, 2, 3, 4])).labels.tolist() == [10, 2, 3, 4]


def test_accents_and_spaces_have_one_spelling():
    assert read(cites("ba"), PAPERS.assign(text="cafe\u0301\u00a0noir")).text[0] == "café noir"


def test_topics_become_proportions_and_a_missing_row_is_counted():
    topics = pd.DataFrame({"p": [1, 30, 0, 9], "q": [3, 10, 2, 9]}, list("dabz"))
    with pytest.warns(nf.NetforecastWarning, match="without topics, which match no other: 1"):
        shares = read(cites("ba"), PAPERS, topics).topics
    np.testing.assert_array_equal(shares, [[0.75, 0.25], [0, 1], [0, 0], [0.25, 0.75]])


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ((cites("ab", "ad", "db"), PAPERS), "source is the citing paper"),
        ((cites("xy"), PAPERS), "same ids"),
        ((cites(), PAPERS), "no rows"),
        (([("b", "a")], PAPERS), "not a list"),
        ((cites("ba", ("", "a")), PAPERS), "blank id in row 1"),
        ((cites("ba"), PAPERS.assign(node=list("abca"))), "two different rows"),
        ((cites("ba"), PAPERS.assign(time=[1, 2, None, 4])), "row 2"),
        ((cites("ba"), PAPERS.assign(date="2001-01-01")), "could each be the time"),
        ((cites("ba"), PAPERS, pd.DataFrame({"p": [-1]}, ["a"])), "negative"),
        ((cites("ba"), PAPERS, pd.DataFrame({"p": 1, "year": 2000}, ["a"])), "columns ..year"),
        ((cites("ba"), PAPERS, pd.DataFrame({"p": [1, 1]})), "papers' ids"),
    ],
)
def test_bad_tables_are_refused(tables, message):
    with pytest.raises(DataError, match=message):
        read(*tables)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"node": ["d"], "time": [2005]}, "already in the history"),
        ({"node": ["e"], "time": [2002]}, "one time together"),
        ({"node": ["e"], "time": ["2005-01-01"]}, "both be dates"),
        ({"node": ["e"], "time": [2005], "pages": [3]}, "Give the same"),
    ],
)
def test_only_later_papers_of_the_same_form_extend_a_history(new, message):
    with pytest.raises(DataError, match=message):
        read(cites("ba"), PAPERS).extend(cites("ea"), pd.DataFrame(new))


def test_files_as_people_save_them_give_the_same_history(frames, tmp_path):
    citations, papers, topics = frames(60)
    papers["pages"], topics = np.arange(60) / 4, topics / 4
    paths = [tmp_path / name for name in ("cites.txt.gz", "papers.csv", "topics.xlsx")]
    rows = citations.to_csv(sep="\t", header=False, index=False)
    paths[0].write_bytes(gzip.compress(f"# Citations\n{rows}".encode()))
    headers = {"node": " DOI", "time": "Date", "text": "Abstract", "title": "TITLE"}
    rows = papers.rename(columns=headers).to_csv(
        sep=";", decimal=",", index=False, date_format="%d.%m.%Y %H:%M:%S"
    )
    paths[1].write_text(f"My papers\n\n{rows}", "utf-8-sig", newline="\r\n")
    topics.to_excel(paths[2])
    assert_same(read(*paths), read(citations, papers, topics))
