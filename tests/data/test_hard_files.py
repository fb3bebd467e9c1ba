"""Files that are easy to misread, and the advice that comes with a refusal."""

import ast
import datetime
import gzip
import re
import warnings
import zipfile

import igraph
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.data.io.writing import write_graph, write_table
from netforecast.errors import DataError, NetforecastError

HEADER = "source,target,time\n"
CONTACTS = "20\t101\t102\n40\t100\t103\n60\t102\t101\n80\t103\t100\n100\t101\t103\n120\t102\t100\n"
TRIPS = "from,to,date\n1,2,2022-05-02\n2,,2022-05-03\n2,3,2022-05-04\n3,1,soon\n"


def sizes(series):
    return [graph.number_of_edges() for graph in series]


def edges(graph):
    return set(map(frozenset, graph.edges))


def advice(message):
    """Return the options in a message's first sentence of advice, up to any alternative."""
    offered = re.search(r'\b[a-z_]+=(?:"|True|False|\d).*?(?:, or |\.(?: |$)|;(?!")|$)', message)[0]
    found = re.findall(r'([a-z_]+)=("[^"]*"|True|False|\d+)', offered)
    return {name: ast.literal_eval(value) for name, value in found}


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (HEADER + "a,b,202151\na,b,202152\na,b,202201\n", {"period": 1}, [1, 1, 1]),
        (HEADER + "a,b,202012\na,b,202102\n", {"period": 1}, [1, 0, 1]),
        (HEADER + "a,b,03/04/2020\na,b,04/04/2020\n", {"period": "D"}, [1, 1]),
        (HEADER + "a,b,30/01/20\na,b,31/01/20\n", {"period": "D"}, [1, 1]),
        ("from,to,date\nann,bob;cy,2020-01-06\ncy,bob,2020-01-07\n", {"period": "D"}, [2, 1]),
        ('from,to,date\n1,"2, 3",2020-01-06\n3,2,2020-01-07\n', {"period": "D"}, [2, 1]),
        (TRIPS, {"period": "D"}, [1, 0, 1]),
        ("1 2\t1 10\n2 3\t1 11\n1 3\t1 12\n", {"period": 1}, [1, 1, 1]),
        ("1 7 8 A B\n1 8 9 B B\n3 7 9 A B\n", {"period": 1}, [2, 0, 1]),
        ("Mail,of,staff\n" + HEADER + "a,b,0\n", {"period": 1}, [1]),
        ("Mail\n1,2,0\n2,3,1\n", {"period": 1}, [1, 1]),
        ("a,b,c\n1,2,0\n2,3,1\n", {"period": 1, "source": 1, "target": 2, "time": 3}, [1, 1]),
        ("from,to,date,time\n1,2,2020-01-01,10:00\n", {"period": "D"}, [1]),
        ("source,target,time,time\n1,2,0,5\n", {"period": 1}, [1]),
        ("source,target,time,source\na,b,0,x\n", {"period": 1}, [1]),
        ("source,target,time,target\n1,2,0,x\n", {"period": 1}, [1]),
        ("source;target;time;w\n1;2;0;1.234\n", {"period": 1, "weight": "w"}, [1]),
        ("% bip positive\n1 1 1 0\n1 2 1 0\n2 1 1 0\n", {"period": 1}, [3]),
        (HEADER + "é,b,0\n", {"period": 1, "encoding": "ascii"}, [1]),
    ],
)
def test_following_the_advice_of_a_refusal_succeeds(file, content, options, expected):
    with pytest.raises(DataError) as refusal:
        nf.read_series(file(content), **options)
    assert sizes(nf.read_series(file(content), **options | advice(str(refusal.value)))) == expected


@pytest.mark.parametrize(
    ("content", "suffix", "expected"),
    [
        ("ann,bob\ncy,dee\n", ".csv", 2),
        ("a b friend\nb c foe\n", ".txt", 2),
        ("1 2 5\n2 3 1\n3 1 4\n", ".txt", 3),
        (",5,7,2\n5,,3,4\n7,3,,1\n2,4,1,\n", ".csv", 3),
    ],
)
def test_following_the_advice_on_a_folder_succeeds(folder, content, suffix, expected):
    with pytest.raises(DataError) as refusal:
        nf.read_series(folder(content, suffix))
    series = nf.read_series(folder(content, suffix), **advice(str(refusal.value)))
    assert sizes(series) == [expected] * 3


@pytest.mark.parametrize(
    ("times", "period"),
    [
        ([0.5, 4.9, 5.5, 9.9, 10.5, 14.9, 15.5, 17.5], 5),
        (np.arange(0, 0.55, 0.01), 0.1),
        (pd.date_range("2020", periods=55, freq="10ms"), "100ms"),
    ],
)
def test_the_end_that_is_offered_for_fractions_keeps_the_period(times, period):
    events = pd.DataFrame({"source": "a", "target": "b", "time": times})
    with pytest.warns(nf.NetforecastWarning) as caught:
        short = nf.GraphSeries.from_events(events, period=period)
    with warnings.catch_warnings(action="error"):
        whole = nf.GraphSeries.from_events(events, period=period, **advice(str(caught[0].message)))
    assert (len(whole), whole.records.counts.sum()) == (len(short) + 1, len(times))


def test_the_time_may_come_first_although_one_equals_an_id(file):
    for period in (1, 20):
        series = nf.read_series(file(CONTACTS, "contacts.dat"), period=period)
        assert sorted(series.labels) == [100, 101, 102, 103]
    assert "columns time, source, target" in " ".join(series.notes)


@pytest.mark.parametrize("first", ["ann,bob,2019,urgent", "ann,bob", "ann"])
def test_a_first_row_is_refused_as_a_later_one_would_be(file, first):
    with pytest.raises(DataError, match=r"[Ll]ine 1 has"):
        nf.read_series(file(f"{first}\nbob,cy,2019\ncy,dee,2020\ndee,bob,2021\n"), period=1)


def test_a_damaged_row_does_not_make_spaces_the_separator(file):
    rows = "1/13/2020 1:05 PM;a;b\n" * 3 + "1/14/2020 1:05 PM;a;b;x\n1/15/2020 1:05 PM;a;b\n"
    with pytest.raises(DataError, match="Line 4 has 4 fields"):
        nf.read_series(file(rows), period="D")


def test_a_header_among_the_rows_hides_none(file):
    with pytest.raises(DataError, match="Line 3 looks like the header, but line 1"):
        nf.read_series(file("ann,bob,1\ncy,bob,1\n" + HEADER + "zoe,bob,2\n"), period=1)


def test_titles_and_unused_columns_are_named(file, folder):
    series = nf.read_series(file("Mail\n\nof 2020\nsource,target,time,kind\na,b,0,x\n"), period=1)
    assert re.search("titles.*line 1, 3.*not used: 'kind'", " ".join(series.notes))
    assert "not used: 'kind'" in " ".join(
        nf.read_series(folder("from,to,kind\na,b,x", ".csv")).notes
    )


def test_two_stray_quotes_swallow_no_rows(file):
    rows = [f"a{i},b,{i // 10},note" for i in range(40)]
    rows[3], rows[30], rows[35] = 'a,b,0,"oops', 'a,b,3,5 inch"', "a,b,3,"
    with pytest.raises(DataError, match="Line 5 opens a quote that runs to line 32"):
        nf.read_series(file("\n".join(["source,target,time,note", *rows])), period=1)


def test_edge_lists_without_a_header_lose_no_row(folder):
    series = nf.read_series(folder("ann,bob\ncy,dee\ndee,eli\n", ".csv"), source="1", target="2")
    assert sizes(series) == [3, 3, 3]


@pytest.mark.parametrize(
    "content",
    ["Santa Fe Reno\nReno Boise\nBoise Provo\n", "Santa Fe El Paso {}\nEl Paso Las Cruces {}\n"],
)
def test_names_with_spaces_are_not_cut_in_two(folder, content):
    with pytest.raises(DataError, match="quotes around"):
        nf.read_series(folder(content, ".edgelist"))


def test_quoted_names_with_spaces(folder):
    graph = nf.read_series(folder('"Santa Fe" "El Paso"\nReno "El Paso"\n', ".edgelist"))[0]
    assert edges(graph) == {frozenset(["Santa Fe", "El Paso"]), frozenset(["Reno", "El Paso"])}


def test_unusable_rows_are_counted_and_the_ids_keep_their_type(file):
    with pytest.warns(nf.NetforecastWarning, match="unusable"):
        series = nf.read_series(file(TRIPS), period="D", unusable="drop")
    assert series.labels.tolist() == [1, 2, 3]
    assert re.search(r"1 unusable.*line 5.*1 unusable.*line 3", " ".join(series.notes))


@pytest.mark.parametrize("top", [HEADER, ""])
@pytest.mark.parametrize("row", ["Total,,3\n", "from,to,when\n"])
def test_a_row_that_is_left_out_does_not_make_the_ids_text(file, top, row):
    path = file(f"{top}7,8,0\n8,9,1\n{row}")
    columns = {} if top else {"source": "1", "target": "2", "time": "3", "header": False}
    with pytest.warns(nf.NetforecastWarning, match="unusable"):
        series = nf.read_series(path, period=1, unusable="drop", **columns)
    assert series.labels.tolist() == [7, 8, 9]


@pytest.mark.parametrize("sep", [",", ";", "\t", "|"])
def test_quotes_within_an_id_stay(file, sep):
    names = ['"Big" Al', "Big Al", 'Al "Big"', '"A" & "B"', '"Big", Al'.replace(sep, "")]
    rows = [["source", "target", "time"], *([name, '"bob" ', "0"] for name in names)]
    series = nf.read_series(file("\n".join(map(sep.join, rows))), period=1)
    assert set(series.labels) == {*names, "bob"}


def test_quotes_after_backslashes_are_refused(file):
    with pytest.raises(DataError, match=r"Line 3 .*backslash"):
        nf.read_series(file(HEADER + '"d","x",0\n"a \\"b\\" c","x",1\n'), period=1)


def test_ends_of_one_name_are_chosen_by_number(file, folder):
    ends = {"source": 1, "target": 2, "header": True}
    assert nf.read_series(file("id,id,time\n7,b,0\n"), period=1, **ends).labels.tolist() == [
        "7",
        "b",
    ]
    assert nf.read_series(folder("id,id\na,b\n", ".csv"), **ends).labels.tolist() == ["a", "b"]


def test_lists_with_another_separator_name_its_option(file):
    with pytest.raises(DataError, match="member_sep="):
        nf.read_series(file('authors,year\n"a,b",1\n'), members="authors", period=1)


def test_a_separator_line_needs_no_header(file):
    assert sizes(nf.read_series(file("sep=;\r\n7;8;0\r\n8;9;1\r\n"), period=1)) == [1, 1]


def test_the_ends_of_a_spell_are_not_taken_for_ego_and_alter(file):
    with pytest.raises(DataError, match="'ego', 'from' could each be the source"):
        nf.read_series(file("ego,alter,from,to,year\na,b,1,2,0\n"), period=1)


@pytest.mark.parametrize(("last", "labels"), [("9", [7, 8, 9]), ("07", ["07", "7", "8"])])
@pytest.mark.parametrize("filler", ["", ",,\n", " \n"])
def test_the_last_block_of_a_large_file_may_settle_the_type(file, last, labels, filler):
    series = nf.read_series(file(HEADER + "7,8,0\n" * 400_000 + f"{filler}{last},8,0\n"), period=1)
    assert (series.labels.tolist(), series.records.counts.sum()) == (labels, 400_001)


def test_a_comment_among_the_rows_is_counted(file):
    series = nf.read_series(file("# Mail\n" + HEADER + "a,b,0\n# of calls,b,0\n"), period=1)
    assert "1 lines among the rows were taken as comments" in " ".join(series.notes)


def test_ids_that_look_alike_are_pointed_out_in_every_reader(file, folder):
    with pytest.warns(nf.NetforecastWarning, match="look alike"):
        nf.read_series(folder("ann bob\nAnn cy\n", ".edges"))
    with pytest.warns(nf.NetforecastWarning, match="look alike"):
        nf.read_series(file(HEADER + "ann,x,0\nAnn,x,0\n"), period=1, bipartite=True)
    with pytest.warns(nf.NetforecastWarning, match="Most ids are numbers"):
        nf.read_series(file(HEADER + "\uff11,2,0\n3,4,0\n"), period=1)


def test_the_times_of_papers_are_read_as_they_are_spelt(file):
    papers = file("node,date\n1,2020.09\n2,2020.10\n", "papers.csv")
    history = nf.CitationHistory.from_frames(file("2 1\n"), papers, time_format="%Y.%m")
    assert history.times.month.tolist() == [9, 10]


def test_ids_with_a_point_are_changed_only_together(file):
    series = nf.read_series(file(HEADER + "1.0,1.1,0\n2.0,1.0,0\n"), period=1)
    assert series.labels.tolist() == ["1.0", "1.1", "2.0"]


def test_large_ids_stay_apart(tmp_path):
    large = [2**63 + 1, 2**63 + 2, 3]
    events = pd.DataFrame({"source": np.array(large, np.uint64), "target": [4, 5, 6], "time": 0})
    events.to_parquet(tmp_path / "ids.parquet")
    series = nf.load(nf.read_series(tmp_path / "ids.parquet", period=1).save(tmp_path / "s.nf"))
    assert sorted(series.labels.tolist()) == sorted([*large, 4, 5, 6])


def test_arrow_dates(tmp_path):
    days = [datetime.date(2024, 1, day) for day in (1, 2, 3)]
    events = pd.DataFrame({"source": list("abc"), "target": list("bca"), "date": days})
    events.to_parquet(tmp_path / "dates.parquet")
    assert sizes(nf.read_series(tmp_path / "dates.parquet", period="D")) == [1, 1, 1]
    for table in (events, events.astype({"date": "date32[pyarrow]"})):
        assert sizes(nf.GraphSeries.from_events(table, period="D")) == [1, 1, 1]


@pytest.mark.parametrize("options", [{}, {"time_format": "%G-W%V"}])
def test_iso_weeks(file, options):
    path = file("source,target,week\na,b,2020-W52\na,b,2020-W53\na,b,2021-W01\n")
    starts = nf.read_series(path, period="W", **options).times.start_time
    assert [day.isocalendar()[:3] for day in starts] == [(2020, 52, 1), (2020, 53, 1), (2021, 1, 1)]


@pytest.mark.parametrize(
    "spelling",
    [
        *("Fri 31. 1. 2020", "January 31st, 2020", "31 Jan 2020 2:56 pm", "2020-W05-5"),
        *("Fri Jan 31 10:00:00 +0000 2020", "2020/1/31 10:00:00.25", "1 Feb 2020 01:00 +02:00"),
    ],
)
def test_spellings_of_one_day(spelling):
    events = pd.DataFrame({"source": [1], "target": 2, "time": spelling})
    assert str(nf.GraphSeries.from_events(events, period="D").times[0]) == "2020-01-31"


def test_quarters_and_months():
    for times in (["2020Q4", "2021-Q1"], ["Dec 2020", "January 2021"], ["2020-12", "2021/01"]):
        events = pd.DataFrame({"source": 1, "target": 2, "time": times})
        assert str(nf.GraphSeries.from_events(events, period="Q").time_after(1)) == "2021Q2"


def test_the_columns_of_temporal_graph_benchmarks(file):
    series = nf.read_series(file(",u,i,ts,label,idx\n0,1,2,0.0,0,1\n1,2,3,1.0,0,2\n"), period=1)
    assert [list(graph.edges) for graph in series] == [[(1, 2)], [(2, 3)]]


def test_zip_files(tmp_path):
    with zipfile.ZipFile(tmp_path / "events.zip", "w") as archive:
        archive.writestr("mail/events.csv", HEADER + "a,b,0\nb,c,1\n")
        archive.writestr("__MACOSX/mail/._events.csv", b"\xff")
        archive.writestr("README.txt", "About")
    with zipfile.ZipFile(tmp_path / "waves.zip", "w") as archive:
        archive.writestr("g10.edges", "1 2\n")
        archive.writestr("g2.edges", "1 2\n2 3\n")
    assert sizes(nf.read_series(tmp_path / "events.zip", period=1)) == [1, 1]
    assert sizes(nf.read_series(tmp_path / "waves.zip")) == [2, 1]
    with pytest.raises(NetforecastError, match="unzipped"):
        nf.read_series(tmp_path / "waves.zip", period=1)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.net", '*Vertices 2\n1 "a" [1-3]\n2 "b"\n*Arcs\n1 2 1 [1-2]\n', "temporal Pajek"),
        ("a.csv", 'Source,Target,timeset\na,b,"<[2001.0, 2002.0]>"\n', "Gephi's timesets"),
        ("a.dl", "DL n=3\nformat = edgelist1\ndata:\n1 2\n", "UCINET"),
        ("a.txt", "dl n = 3\ndata:\n1 2\n", "UCINET"),
        ("a.json", '[{"source": 1}]', "JSON"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "Excel 97"),
        ("a.rds", gzip.compress(b"X\n", mtime=0), "R data"),
    ],
)
def test_a_format_that_is_not_read_is_called_by_its_name(file, name, content, words):
    with pytest.raises(DataError, match=words):
        nf.read_series(file(content, name), period=1)


def test_pajeks_times_are_not_dropped_in_a_folder(folder):
    with pytest.raises(DataError, match="temporal Pajek"):
        nf.read_series(folder("*Vertices 2\n*Arcs\n1 2 1 [1-2]\n", ".net"))


@pytest.mark.filterwarnings("ignore:.*Infinite value:RuntimeWarning")
@pytest.mark.parametrize("kind", ["gml", "graphml"])
def test_numbers_as_igraph_writes_them(tmp_path, file, kind):
    graph = igraph.Graph([(0, 1), (1, 2)], edge_attrs={"weight": [5e-05, 1e20]})
    graph.vs["name"], graph.vs["distance"] = [41, 507, 9002], [-np.inf, np.inf, 2]
    graph.vs["motto"] = ["a 1e5 Inf b"] * 3
    nodes = file("id,team\n41,a\n507,a\n9002,b\n", "graphs/nodes.csv")
    graph.write(str(tmp_path / f"graphs/g.{kind}"), kind)
    result = nf.read_series(tmp_path / "graphs", weight="weight", nodes=nodes)[0]
    assert list(result.edges(data="weight")) == [(41, 507, 5e-05), (507, 9002, 1e20)]
    assert result.nodes[507] == {"distance": np.inf, "motto": "a 1e5 Inf b", "team": "a"}


def test_graphml_with_spaces_around_a_boolean(folder):
    text = (
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><key id="k" for="node" '
        'attr.name="staff" attr.type="boolean"/><graph edgedefault="undirected">'
        '<node id="a"><data key="k"> true </data></node></graph></graphml>'
    )
    assert nf.read_series(folder(text, ".graphml"))[0].nodes["a"] == {"staff": True}


@pytest.mark.parametrize(
    "links", ["*Edgeslist\n1 2 3", "*Arcslist\n1 2 3\n3 2", "*Matrix\n0 1 1\n1 0 0\n1 0 0"]
)
def test_pajeks_lists_and_matrices_as_igraph_reads_them(folder, links):
    path = folder(f'*Vertices 3\n1 "a"\n2 "b c"\n3 "d"\n{links}\n', ".net")
    peer = igraph.Graph.Read_Pajek(str(path / "g1.net"))
    expected = {frozenset(peer.vs[edge]["name"]) for edge in peer.get_edgelist()}
    graph = nf.read_series(path)[0]
    assert (edges(graph), graph.number_of_edges()) == (expected, len(expected))


def test_a_node_table_may_be_indexed_by_line():
    nodes = pd.DataFrame({"colour": ["red", "007"]}, pd.Index(["a", "b"], name="line"))
    events = pd.DataFrame({"source": ["a"], "target": "b", "time": 0})
    graph = nf.GraphSeries.from_events(events, period=1, nodes=nodes)[0]
    assert dict(graph.nodes(data="colour")) == {"a": "red", "b": "007"}


@pytest.mark.parametrize(
    "labels",
    [["a\r=1+1", "b"], ["#REF!", "1E+15"], ["1.0", "2.0"], ["#a", "a"], ["a,b,c\nd", "\u00a0e"]],
)
def test_labels_survive_a_forecast_written_as_csv(tmp_path, labels):
    table = pd.DataFrame({"source": labels[:1], "target": labels[1], "time": 0})
    path = write_table(table, tmp_path / "out.csv")
    assert len(pd.read_csv(path)) == 1
    assert list(nf.read_series(path, period=1, directed=True)[0].edges) == [tuple(labels)]


def test_a_gzip_file_carries_its_own_name(tmp_path):
    table = write_table(pd.DataFrame({"a": [1]}), tmp_path / "out.csv.gz")
    graph = write_graph(nf.simulate_linear()[0], tmp_path / "out.gml.gz")
    for path in (table, graph):
        assert path.read_bytes()[10:].split(b"\0")[0] == path.stem.encode()
