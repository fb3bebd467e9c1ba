import gzip

import pandas as pd
import pytest

import netforecast as nf
from netforecast.data.io.tables import read_table
from netforecast.errors import DataError, OptionError

CLEAN = "source,target,time,amount\n1,2,2020-01-13,1.5\n2,10,2020-01-14,2000\n10,1,2020-01-16,3\n"
ROWS = CLEAN.split("\n", 1)[1]
EXPECTED = [("2020-01-13", 1, 2, 1.5), ("2020-01-14", 2, 10, 2000), ("2020-01-16", 10, 1, 3)]


def edges(path, **options):
    series = nf.read_series(
        path, **{"period": "D", "directed": True, "weight": "amount", **options}
    )
    return [
        (str(time), *edge)
        for time, graph in zip(series.times, series, strict=True)
        for edge in graph.edges(data="weight")
    ]


def with_dates(spelling):
    text = CLEAN
    for day, *_ in EXPECTED:
        text = text.replace(day, pd.Timestamp(day).strftime(spelling))
    return text


FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";")
    .replace(".", ",")
    .replace("2000", "2.000"),
    "quoted thousands": CLEAN.replace("2000", '"2,000"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": "  " + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "spaces and times of day": with_dates("%Y-%m-%d 23:00").replace(",", " "),
    "spaces before quotes": CLEAN.replace(",2020", ', "2020')
    .replace("3,", '3",')
    .replace("4,", '4",')
    .replace("6,", '6",'),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "synonyms": " From , RECEIVER,Time Stamp,Amount \n" + ROWS,
    "title": "Mail from staff, by date\nExported:,2021-01-01,,\n,,,\n" + CLEAN,
    "separator line": "sep=,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "comments": '# a "note\n' + CLEAN.replace("\n10", "\n% one, two, three, four\n#tight\n10"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "no last line end": CLEAN.strip(),
    "ids with .0": CLEAN.replace("\n1,", "\n1.0,")
    .replace("\n2,", "\n2.0,")
    .replace("\n10,", "\n10.0,"),
    "SNAP": "# A graph\n# FromNodeId\tToNodeId\tUnixTS\tamount\n" + ROWS.replace(",", "\t"),
    **{
        spelling: with_dates(spelling)
        for spelling in (
            "%d/%m/%Y",
            "%m/%d/%y 11:30 PM",
            "%d.%m.%Y 23:30",
            "%Y/%m/%d",
            "%Y-%m-%dT00:00:00+09:00",
            "%d %B %Y",
            "%d-%b-%y",
            '"%b %d, %Y"',
            "%Y-%m-%dT23:30:00.5Z",
            "%Y-%m-%d 23:30:00 UTC",
            '"%a, %d %b %Y 22:30:00 -0100"',
        )
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_files_give_the_same_result_as_clean_ones(file, form):
    assert edges(file(FORMS[form])) == EXPECTED


def test_other_containers(file, tmp_path):
    table = pd.read_csv(file(CLEAN), parse_dates=["time"])
    table.to_parquet(tmp_path / "events.parquet")
    with pd.ExcelWriter(tmp_path / "events.xlsx") as book:
        pd.DataFrame(["Notes"]).to_excel(book, sheet_name="About", header=False, index=False)
        table.to_excel(book, sheet_name="Mail", startrow=2, startcol=1, index=False)
    assert edges(file(gzip.compress(CLEAN.encode()), "EVENTS.CSV.GZ")) == EXPECTED
    assert edges(tmp_path / "events.parquet") == EXPECTED
    assert edges(tmp_path / "events.xlsx") == EXPECTED
    with pd.ExcelWriter(tmp_path / "events.xlsx", mode="a") as book:
        table[:1].to_excel(book, sheet_name="Draft", index=False)
    with pytest.raises(DataError, match="sheet="):
        edges(tmp_path / "events.xlsx")
    assert edges(tmp_path / "events.xlsx", sheet="Draft") == EXPECTED[:1]


def test_files_without_a_header(file):
    snap = file("# Directed graph\n1 2 0\n2 3 86400\n")
    assert edges(snap, unit="s", weight="count") == [
        ("1970-01-01", 1, 2, 1),
        ("1970-01-02", 2, 3, 1),
    ]
    konect = file("% asym positive\n% 2 3 3\n1 2 5 0\n2 3 7 1\n", "out.mail")
    assert edges(konect, period=1, weight="weight") == [("0", 1, 2, 5), ("1", 2, 3, 7)]
    assert edges(file(ROWS), time=3, weight="4") == EXPECTED
    words = file("to,date,0\ndate,from,1\n")
    assert edges(words, period=1, weight="count") == [
        ("0", "to", "date", 1),
        ("1", "date", "from", 1),
    ]


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "07", "7"],
        ["NA", "None", "nan"],
        ["1", "1.0", "1e0"],
        ["-0", "0", "0x0"],
        ["#java", "#python", "%d"],
        ["'t Hooft", "1", "99999999999999999999"],
        [-7, 2, 9007199254740993],
    ],
)
def test_ids_survive(file, ids):
    rows = [f"{a},{b},0" for a, b in zip(ids, ids[1:] + ids[:1], strict=True)]
    assert (
        nf.read_series(file("\n".join(["source,target,time", *rows])), period=1).labels.tolist()
        == ids
    )


def test_an_id_is_one_node_in_a_column_of_integers_and_in_one_of_text(file):
    path = file("source,target,time\n7,07,0\n8,7,0\n")
    assert nf.read_series(path, period=1).labels.tolist() == ["07", "7", "8"]


def test_row_names_do_not_hide_repeated_rows(file):
    path = file('"","source","target","time"\n"1","a","b",0\n"2","a","b",0\n')
    options = {"period": 1, "duplicates": "drop"}
    assert nf.read_series(path, **options).records.counts.tolist() == [1]
    assert nf.GraphSeries.from_events(pd.read_csv(path), **options).records.counts.tolist() == [1]
    assert nf.read_series(path, source="1", **options).records.counts.tolist() == [1, 1]


def test_quoted_text_keeps_its_lines_and_marks(file):
    table = read_table(file('node,text\n1,"One, ""two""\n# three"\n# remark\n2,5" disks\n')).frame
    assert table["text"].tolist() == ['One, "two"\n# three', '5" disks']


@pytest.mark.parametrize(
    ("content", "words", "settled_by"),
    [
        (
            CLEAN.replace("2,10", "é,10").encode("cp1252"),
            "Line 3 is not UTF-8.*encoding=",
            {"encoding": "cp1252"},
        ),
        (CLEAN.encode("utf-16"), "encoding=", {"encoding": "utf-16"}),
        (CLEAN.encode("utf-16-le"), "encoding=", {"encoding": "utf-16-le"}),
        (
            "source,target,time,amount\n1,2,03/04/2020,1",
            "'03/04/2020'.*line 2.*dayfirst=",
            {"dayfirst": True},
        ),
        (
            "source,target,date,time,amount\n1,2,2020-01-01,10:00,1",
            "'date', 'time'.*time=",
            {"time": "date"},
        ),
        ('source,target,time,amount\n1,2,2020-01-01,"1,234"', "line 2.*decimal=", {"decimal": ","}),
        ("source;target;time;amount\n1;2;2020-01-01;1.234", "line 2.*decimal=", {"decimal": "."}),
        ("source,target,time,amount\n1,2,1700000000,1", "unit=", {"unit": "s"}),
        (
            "caller,callee,time,amount\n" + ROWS,
            "no source column.*source=",
            {"source": "caller", "target": "callee"},
        ),
        (ROWS, 'time="3"', {"time": "3", "weight": "4"}),
        (
            "120 1 2\n100 2 1\n",
            "no header to name the time",
            {"time": 1, "source": 2, "target": 3, "unit": "s", "weight": None},
        ),
        ("Title\n\n" + CLEAN.replace("\n2,10", "\n# remark\n\n2,"), "blank id in line 7", None),
        (",2,2020-01-13\n2,1,2020-01-13\n", "no column 'amount'", None),
        (CLEAN + "3,4\n", "Line 5 has 2 fields", None),
        (CLEAN + "Total,,,2004.5\n", "line 5", None),
        (CLEAN.replace("1.5", '"1.5'), "quote", None),
        (CLEAN.replace("1.5", '"1.5').replace(",3", ',3"'), "Line 2 opens.*to line 4", None),
        ('source,target,time,a\n1,2,0,"hi\n2,3,0,\n3,4,0,"ho\n', "Line 2 opens.*to line 4", None),
        (CLEAN.replace("1.5", "n/a"), "'n/a'.*line 2", None),
        (CLEAN.replace("2,10", "2,#REF!"), "spreadsheet has spoilt.*line 3", None),
        (CLEAN.replace("\n2,10", "\n#2,10"), "Line 3 could be a comment", None),
        ("source,target,time\n" + ROWS, "3 names and the rows have 4", None),
        ("source,target,time\n", "no rows", None),
        ("", "no rows", None),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused(file, content, words, settled_by):
    path = file(content)
    with pytest.raises(DataError, match=f"events.csv.*{words}"):
        edges(path)
    if settled_by:
        assert edges(path, **settled_by)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.xz", "a.xlsx", "a.parquet", "a.nf", "a.gml"])
def test_a_file_that_is_not_what_its_name_says_is_refused(file, name):
    with pytest.raises(DataError, match=name):
        nf.read_series(file(CLEAN, name))


def test_bad_paths_and_options(file, tmp_path):
    with pytest.raises(DataError, match="No such file"):
        edges(tmp_path / "absent.csv")
    with pytest.raises(DataError, match="damaged"):
        edges(file(gzip.compress(CLEAN.encode())[:-12], "cut.csv.gz"))
    with pytest.raises(DataError, match="path of a file"):
        edges(pd.DataFrame())
    for option in ({"encodng": "utf-8"}, {"encoding": "klingon"}, {"sep": "::"}, {"header": "no"}):
        with pytest.raises(OptionError):
            edges(file(CLEAN), **option)


@pytest.mark.parametrize(
    "content",
    [
        "node,title,age,zip\n1,NA,40.5,007\n2,,NA,010\n",
        "Staff list\n\n ID ;title;age;zip\r\n1;NA;40,5;007\r\n2;;;010\r\nguest;x;1;020\r\n",
        ",About,,\nnode,title,age,zip\n1,NA,40.5,007\n2,,n/a,010\n",
        "person\ttitle\tage\tzip\n1\tNA\t40.5\t007\n2\t\t\t010\n",
    ],
)
def test_node_tables(file, content):
    graph = nf.read_series(file(CLEAN), period="D", nodes=file(content, "nodes.csv"))[0]
    assert dict(graph.nodes(data=True)) == {
        1: {"title": "NA", "age": 40.5, "zip": "007"},
        2: {"zip": "010"},
    }


def test_attributes_are_numbers_however_their_thousands_are_set_off(file):
    nodes = file("node;pay\n1;1\u00a0200,5\n2;\u22123\u202f000\n", "nodes.csv")
    graph = nf.read_series(file(CLEAN), period="D", nodes=nodes)[0]
    assert dict(graph.nodes(data="pay")) == {1: 1200.5, 2: -3000}


def test_doubtful_node_tables(file):
    with pytest.raises(DataError, match=r"nodes\.csv.*no header"):
        edges(file(CLEAN), nodes=file("1,boss\n2,clerk\n", "nodes.csv"))
    with pytest.warns(nf.NetforecastWarning, match="'about 9' is no number"):
        edges(file(CLEAN), nodes=file("node,age\n1,7\n2,8\n10,about 9\n", "nodes.csv"))


def test_prose_full_of_column_names_does_not_change_the_separator(tmp_path):
    rows = [f"{i},2001,each node has a source node and a target node in time" for i in range(9)]
    (tmp_path / "papers.csv").write_text("\n".join(["node,time,text", *rows]))
    assert read_table(tmp_path / "papers.csv").frame.columns.tolist() == ["node", "time", "text"]


def test_hexadecimal_ids_stay_as_written(file):
    path = file("source,target,time\n0x7ffd12345678,0x7ffd12345680,0\n")
    assert nf.read_series(path, period=1).labels.tolist() == ["0x7ffd12345678", "0x7ffd12345680"]


def test_rows_keep_their_lines_among_comments_and_long_values(file):
    long = "a line\n" * 100
    start = "# remark\n" * 100 + "node,n,text\n" + "1,2,x\n" * 100 + "\n# remark\n"
    table = read_table(file(f'{start}007,3,"{long}end"\n' + "-1,4,y\n" * 100)).frame
    assert table["node"].tolist() == ["1"] * 100 + ["007"] + ["-1"] * 100
    assert table["n"].tolist() == [2] * 100 + [3] + [4] * 100
    assert table["text"].iloc[100] == f"{long}end"
    assert table.index[99:101].tolist() == [201, 204]
    for fault in (b"1,2\n", b"1,2,\xe9\n", b"1,2,\0\n", b'1,2,"open\n'):
        with pytest.raises(DataError, match="Line 204 "):
            read_table(file(start.encode() + fault))


def test_each_table_of_a_citation_history_finds_its_own_sheet(tmp_path):
    def workbook(name, **sheets):
        with pd.ExcelWriter(tmp_path / name) as book:
            for sheet, table in sheets.items():
                table.to_excel(book, sheet_name=sheet, index=False)
        return tmp_path / name

    citations = pd.DataFrame({"source": [2, 3], "target": [1, 1]})
    papers = pd.DataFrame({"node": [1, 2, 3], "time": [2001, 2002, 2003]})
    both = workbook("both.xlsx", Papers=papers, Citations=citations)
    apart = workbook("a.xlsx", Draft=citations[:1], Final=citations), workbook("b.xlsx", S=papers)
    assert len(nf.CitationHistory.from_frames(both, both).pairs) == 2
    assert len(nf.CitationHistory.from_frames(*apart, sheet="Final").pairs) == 2
    with pytest.raises(OptionError, match="Final"):
        nf.CitationHistory.from_frames(*apart, sheet="Finl")


def test_a_stray_quote_is_placed_by_its_line_after_long_values(tmp_path):
    text = "source,target,time,note\n" + 'a,b,1,"two\nlines"\n' * 100
    (tmp_path / "mail.csv").write_text(text + 'a,b,1,"x\na,b,1,"y\n')
    with pytest.raises(DataError, match="Line 202 opens a quote that runs to line 203"):
        nf.read_series(tmp_path / "mail.csv", period=1)
