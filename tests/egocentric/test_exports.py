import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import netforecast as nf
from netforecast.cli import main
from netforecast.egocentric.design import Design
from netforecast.errors import DataError

# One made-up literature in each database's style. B cites A and a book; C cites A, B, the book and
# an article that no one cited before.
PAPERS = pd.DataFrame(
    {
        "year": [2001, 2002, 2003],
        "doi": ["10.1000/a(1)3.0.CO;2-Q", "", "10.1000/c"],
        "title": ['"Open quote on graphs', "Forecasts, and their errors", "Hazards"],
        "abstract": ["Nodes and edges.", "Trends.", "Cohorts."],
        "volume": [1, 2, 3],
        "page": [10, 20, 30],
    }
)
WOS = PAPERS.set_axis(["PY", "DI", "TI", "AB", "VL", "BP"], axis=1).assign(
    UT=["A", "B", "C"],
    AU=["van Ames, JK; Birk, L", "Müller, T", "Birk, L"],
    J9=["J GRAPHS", "J TRENDS", "J GRAPHS"],
    CR=[
        "[Anonymous], NO TITLE CAPTURED",
        "AMES J, 2000, PREPRINT, DOI DOI 10.1000/A(1)3.0.CO;2-Q; Cole A. B., 1990, BIG BOOK",
        "Van Ames, JK, 2001, J GRAPH, V1, P10; MULLER T, 2002, J TRENDS; COLE AB, 1990, BIG BOOK; "
        "Dunn E, 1999, J RISK, V9, P1, DOI [10.1000/d, DOI 10.1000/D]",
    ],
)
SCOPUS = PAPERS.set_axis(["Year", "DOI", "Title", "Abstract", "Volume", "Page start"], axis=1)
SCOPUS = SCOPUS.assign(
    EID=["A", "B", "C"], Authors=["van Ames J.K., Birk L.", "Müller T.", "Birk L."]
)
SCOPUS_STYLES = {
    "until 2022": (
        "van Ames, J.K., Birk, L., On graphs (2001) J. Graphs, 1 (2), pp. 10-19",
        "Müller, T., Forecasts, and their errors (2002) J. Trends",
        "Cole, A.B., (1990) The Big Book, , Leeds, Loom",
        "Dunn, E., Risks (1999) J. Risk, 9, pp. 1-5",
    ),
    "2023": (
        "Van Ames J.K., Et al., On graphs, J. Graphs, 1, 2, pp. 10-19, (2001)",
        "Muller T., Forecasts, and their errors, J. Trends, 2, (2002)",
        "Cole A. B., The Big Book, (1990)",
        "Dunn E., Risks (1950), J. Risk, 9, pp. 1-5, (1999)",
    ),
    "2025": (
        "van Ames J.K.; Birk L., Open quote on graphs, J. Graphs, (2001)",
        "Müller T., Forecasts, and their errors, J. Trends, 2, pp. 20-29, (2002)",
        "Cole A.B.; Eck N.-J., The Big Book, pp. 1-99, (1990)",
        "Dunn E.; Cole A.B., Risks, J. Risk, 9, (1999)",
    ),
}


def tagged(table):
    lines = ["\ufeffFN Clarivate Analytics Web of Science", "VR 1.0"]
    for _, record in table.astype(str).iterrows():
        lines.append("PT J")
        for tag, value in record[record != ""].items():
            parts = value.split("; ") if tag in ("AU", "CR") else value.split(" ", 1)
            lines.append(f"{tag} " + "\r\n   ".join(parts))
        lines += ["ER", ""]
    return "\r\n".join([*lines, "EF"])


def tabbed(table):
    table = table.astype(str).assign(PT="J")[["PT", "AU", *table.columns.drop("AU")]]
    return "\n".join(["\t".join(table), *("\t".join(row) + "\t" for row in table.to_numpy())])


def assert_is_the_literature(history):
    assert history.times.tolist() == [2001, 2002, 2002, 2003, 2003]
    own, outside = (np.flatnonzero(history.outside == kind) for kind in (False, True))
    cites = history.reference_matrix.toarray()[own][:, [*own, *outside]]
    assert cites.tolist() == [[0, 0, 0, 0, 0], [1, 0, 0, 0, 0], [1, 1, 0, 1, 0]]
    assert history.first_citations.sum() == 2
    assert history.attributes.title[own].tolist() == PAPERS.title.tolist()
    assert history.attributes.text[own].tolist() == PAPERS.abstract.tolist()


@pytest.mark.parametrize("write", [tagged, tabbed, lambda table: table.to_csv(index=False)])
def test_web_of_science_in_each_of_its_forms(tmp_path, write):
    (path := tmp_path / "savedrecs.txt").write_text(write(WOS), "utf-8")
    history = nf.CitationHistory.from_export(path)
    assert_is_the_literature(history)
    assert history.attributes.authors[0] == "VANAMES J; BIRK L"
    assert "Of the 7 references" in history.notes[0] and "3 (42.9%) match" in history.notes[0]


@pytest.mark.parametrize("style", SCOPUS_STYLES)
def test_scopus_in_each_of_its_styles(style):
    a, b, book, article = SCOPUS_STYLES[style]
    export = SCOPUS.assign(References=[None, f"{a}; {book}", f"{a}; {b}; {book}; {article}"])
    history = nf.CitationHistory.from_export(export)
    assert_is_the_literature(history)
    assert history.attributes.authors[0] == "VANAMES J; BIRK L"
    assert history.attributes.title[history.outside].iloc[0] == "The Big Book"


def test_openalex():
    def links(*ids):
        return "|".join(f"https://openalex.org/{each}" for each in ids)

    export = PAPERS.rename(columns={"year": "publication_year", "title": "display_name"}).assign(
        id=[links("W1"), links("W2"), links("W3")],
        referenced_works=["", links("W1", "W8"), links("W1", "W2", "W8", "W9")],
        **{"authorships.author.id": [links("A1", "A2"), links("A3"), links("A2")]},
    )
    history = nf.CitationHistory.from_export(export)
    assert_is_the_literature(history)
    assert history.attributes.authors[0] == "A1; A2"


def test_a_folder_of_overlapping_parts_is_one_export_and_survives_frames(tmp_path):
    for name, part in ("1.txt", WOS[::-1][:2]), ("2.txt", WOS[:2]):
        (tmp_path / name).write_text(tagged(part), "utf-8")
    history = nf.CitationHistory.from_export(tmp_path)
    assert_is_the_literature(history)
    assert_is_the_literature(nf.CitationHistory.from_frames(*history.to_frames()))
    assert nf.CitationHistory.from_export(tmp_path, outside=False).labels.tolist() == list("ABC")


def test_works_that_share_an_author_year_and_venue_stay_apart():
    first, second = (f"Dunn E, 1999, J RISK, V9, P{page}" for page in (1, 50))
    export = WOS.assign(CR=[f"{first}; {second}", second, ""])
    history = nf.CitationHistory.from_export(export)
    assert history.outside.sum() == 2 and history.labels[history.reference_matrix.indices] == second


PART = "Dunn E., Mapping of risks by combined co-citation analysis. {}, J. Risk, 9, {}, (1999)"


@pytest.mark.parametrize(
    ("first", "second", "works"),
    [
        (PART.format("I", "pp. 1-9"), PART.format("II", "pp. 10-19"), 2),
        (PART.format("I", "pp. 1-9"), PART.format("I", "pp. 7-9"), 1),
        (
            "Cole A, 1926, J A, V16, P317, DOI 10.1000/x",
            "Dunn E, 1977, J B, V2, P6, DOI 10.1000/x",
            2,
        ),
        (
            "Cole A, 1926, J A, V16, P317, DOI 10.1000/x",
            "Cole A, 1926, J A, V16, P3, DOI 10.1000/x",
            1,
        ),
        ("Cole A, 2005, J A, DOI 10.1002/(", "Dunn E, 2006, J B, DOI 10.1002/(", 2),
        ("Cole A, 1991, J A, V2, P71", "Cole A, 1991, J A, V0002, P00071", 1),
    ],
    ids=["parts", "mistyped page", "wrong DOI", "right DOI", "broken DOI", "zeros"],
)
def test_a_shared_key_joins_only_references_to_one_work(first, second, works):
    base, column = (SCOPUS, "References") if "pp." in first else (WOS, "CR")
    export = base.assign(**{column: [first, f"{first}; {second}", second]})
    history = nf.CitationHistory.from_export(export)
    assert history.outside.sum() == works and len(history.pairs) == 2 + works


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WOS.drop(columns="CR").to_csv(), "no column of references"),
        (WOS.assign(PY=[2001, "soon", 2003]).to_csv(), "(?i)line 3.*soon|soon.*line 3"),
        (WOS.assign(PY=2001).to_csv(), "Export several years"),
        (WOS.drop(columns=["UT", "TI"]).to_csv(), "no id, DOI or title in line 3"),
        (tagged(WOS)[:-10], "file is cut"),
        ("@article{a, title={A}}", "BibTeX"),
    ],
)
def test_unusable_exports_are_refused(tmp_path, text, message):
    (path := tmp_path / "export.csv").write_text(text, "utf-8")
    with pytest.raises(DataError, match=message):
        nf.CitationHistory.from_export(path)


@pytest.fixture(scope="module")
def export(frames):
    """A simulated literature, of which the export holds two papers in three."""
    citations, papers, _ = frames(240, yearly=True)
    papers = papers.assign(AU=[f"Name{n % 29} A;Name{n % 7} B" for n in papers.index])
    papers = papers.assign(J9=[f"J {n % 5}" for n in papers.index], DI="10.1000/" + papers.node)
    first = papers.AU.str.split(";").str[0]
    written = first + ", " + papers.time.astype(str) + ", " + papers.J9 + ", DOI " + papers.DI
    lists = (
        citations.target.map(written.set_axis(papers.node)).groupby(citations.source).agg(";".join)
    )
    table = papers.rename(columns={"node": "UT", "time": "PY", "title": "TI", "text": "AB"})
    return table.assign(CR=table.UT.map(lists))[table.index % 3 > 0]


@pytest.fixture(scope="module")
def fit(export):
    history = nf.CitationHistory.from_export(export[export.PY <= 2015])
    return nf.Egocentric(online="coefficients", batch=10).fit(history, train=(2005, 2012))


def test_later_records_change_nothing_earlier(export, fit):
    whole = nf.CitationHistory.from_export(export[::-1])
    later, direct = fit.update(whole), fit.model.fit(whole, train=(2005, 2012))
    pd.testing.assert_frame_equal(later.paths, direct.paths, atol=1e-6)
    split = {"train": (2005, 2012), "test": (2013, 2015), "k": 5}
    pd.testing.assert_frame_equal(*(fit.model.evaluate(h, **split) for h in (fit.history, whole)))


def test_an_update_must_keep_the_outside_works(export, fit):
    with pytest.raises(DataError, match="same outside="):
        fit.update(nf.CitationHistory.from_export(export, outside=False))


def test_link_models_leave_first_citations_out_of_the_likelihood(fit):
    links = nf.Egocentric(statistics=["citations"], cov_type="CR0").fit(fit.history)
    assert links._estimates.facts["Log-likelihood"] == pytest.approx(links.llf)


def test_statistics_of_authors_venues_and_outside_works_equal_their_definitions(fit):
    history, paper = fit.history, fit.history.citers[-1]
    design = Design(fit.terms)
    rows, values = design.values(design.citer(paper))
    found = dict(zip(np.array(fit.terms.names)[rows], values, strict=True))
    (citations, papers), size = history.to_frames(), values.shape[1]
    assert (papers.time[:size] < papers.time[paper]).all() and papers.time[size] == papers.time[
        paper
    ]
    names, earlier = papers.authors.str.split("; ").map(set), papers[:size]
    shares = names[:size].map(lambda own: bool(own & names[paper]))
    theirs = citations.target[citations.source.isin(earlier.node[shares])]
    cited_authors = set().union(*names[papers.node.isin(theirs)])
    counts = earlier.node.map(citations.target[citations.source.isin(earlier.node)].value_counts())
    expected = {
        "self_citation": shares,
        "cited_before": np.log1p(earlier.node.map(theirs.value_counts()).fillna(0)),
        "cited_author": names[:size].map(lambda own: bool(own & cited_authors)),
        "same_venue": earlier.venue == papers.venue[paper],
        "outside_work": earlier.outside,
        "outside_citations": earlier.outside * np.log1p(counts.fillna(0)),
    }
    for name, column in expected.items():
        assert 0 < np.count_nonzero(column) < size
        assert_allclose(found[name], column, atol=1e-6, err_msg=name)


def test_a_new_papers_authors_and_venue_enter_its_ranking(fit):
    def shares(**byline):
        return fit.recommend("graph node", k=999, **byline).set_index("node").probability

    venues = fit.history.attributes.venue.set_axis(fit.history.labels)
    change = np.log(shares(venue="j 2") / shares()).groupby(venues == "J 2").mean()
    assert change[True] - change[False] == pytest.approx(fit.params["same_venue"])
    assert shares(authors="Name3, Ann").equals(shares(authors=["NAME3 A"]))
    assert not shares(authors="Name3, Ann").equals(shares())
    with pytest.warns(nf.NetforecastWarning, match="Nobody"):
        shares(authors="Nobody")


def test_the_baseline_is_similarity_times_popularity(history, recount):
    topics, found = np.random.default_rng(0).dirichlet([1, 1, 1], history.n_papers), []
    bare = nf.CitationHistory(
        history.labels, history.times, history.pairs, history.covariates, pd.DataFrame(topics)
    )
    table = nf.Egocentric(statistics=["review"], recent="900D").evaluate(bare, test=20, k=15)
    for paper in history.citers[-20:]:
        counts = recount(history, history.clock[paper], 900 * 86_400e6)
        merit = (topics[:paper] @ topics[paper]) ** 2 * (1 + counts.recent_citations)
        found += list(np.isin(history.references(paper), merit.nlargest(15).index))
    assert table.baseline[0] == pytest.approx(np.mean(found))


def test_the_command_takes_an_export(export, tmp_path, capsys):
    export.to_csv(path := tmp_path / "export.csv")
    assert main(["citations", str(path), "--test", "2019..", "--k", "10"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "Among the export's own papers" in printed and "match one of its papers" in printed
    line = f"citations {path} --no-outside --statistics links --span 1 -o {tmp_path}/next.csv"
    assert main(line.split()) == 0
    table = pd.read_csv(tmp_path / "next.csv", index_col=0)
    assert list(table) == ["expected", "median", "lower", "upper", "title"] and len(table) == len(
        export
    )


def test_the_report_counts_the_events_that_it_scores(fit):
    from netforecast.report.citation_page import citation_sections

    record = citation_sections(fit)[1]
    scored = record.tables["Held-out citations"].events.sum()
    assert scored != fit.history.n_events // 5
    assert f"the last {scored} citing papers" in record.sentences[0]
