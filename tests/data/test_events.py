import datetime
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.errors import DataError, LimitError, OptionError


def read(rows, columns=("source", "target", "time"), **options):
    return nf.GraphSeries.from_events(pd.DataFrame(rows, columns=list(columns)), **options)


def at(times, **options):
    """A series in which each time has an edge of its own."""
    return read([(0, i + 1, time) for i, time in enumerate(times)], **options)


def sizes(series):
    return [graph.number_of_edges() for graph in series]


def text(series):
    return " ".join(series.summary().sentences)


def test_a_period_without_events_is_an_empty_snapshot():
    assert sizes(read([("a", "b", 0), ("a", "b", 2)], period=1)) == [1, 0, 1]
    assert sizes(read([("a", "b", 0), ("a", "c", 2)], period=1, cumulative=True)) == [1, 1, 2]


@pytest.mark.parametrize(
    ("period", "times", "first"),
    [
        (10, [0, 9, 10, 19], "0"),
        (0.1, [0.2, 0.29, 0.3, 0.399], "0.2"),
        ("5", [-5, -1, 0, 4], "-5"),
        (
            "D",
            ["2020-01-01", "2020-01-01 23:59:59", "2020-01-02", "2020-01-02 23:00"],
            "2020-01-01",
        ),
        ("W", ["2020-01-06", "2020-01-12", "2020-01-13", "2020-01-19"], "2020-01-06/2020-01-12"),
        (
            "W-SAT",
            ["2020-01-05", "2020-01-11", "2020-01-12", "2020-01-18"],
            "2020-01-05/2020-01-11",
        ),
        ("ME", ["1969-12-01", "1969-12-31", "1970-01-01", "1970-01-31"], "1969-12"),
        ("3M", ["2020-01-01", "2020-03-31", "2020-04-01", "2020-06-30"], "2020-01"),
        ("Q", ["2020-04-01", "2020-06-01", "2020-07-01", "2020-09-01"], "2020Q2"),
        ("Y", ["2019-01-01", "2019-12-31", "2020-01-01", "2020-12-31"], "2019"),
        (
            "4H",
            [f"2020-01-01 {t}" for t in ("04:00", "07:59", "08:00", "11:59")],
            "2020-01-01 04:00:00",
        ),
    ],
)
def test_an_event_on_an_edge_opens_the_later_period(period, times, first):
    series = at(times[::-1], period=period)
    assert sizes(series) == [2, 2]
    assert str(series.times[0]) == first
    assert (
        series[:1].time_after(1) == pytest.approx(series.times[1])
        if period == 0.1
        else series[:1].time_after(1) == series.times[1]
    )


def test_kinds_of_network():
    rows = [(1, 2, 0, 1.5), (2, 1, 0, 2.0), (1, 1, 0, 4.0), (1, 2, 1, 8.0)]
    columns = ("source", "target", "time", "amount")

    def last(**options):
        return set(
            read(rows, columns, period=1, cumulative=True, **options)[-1].edges(data="weight")
        )

    assert last(weight="amount") == {(1, 2, 11.5)}
    assert last(weight="count", directed=True) == {(1, 2, 2), (2, 1, 1)}
    assert last(weight="amount", bipartite=True) == {
        (("source", 1), ("target", 2), 9.5),
        (("source", 2), ("target", 1), 2.0),
        (("source", 1), ("target", 1), 4.0),
    }


def test_what_is_set_aside_is_counted_with_the_option_that_keeps_it():
    rows = [("a", "b", 0, "x"), ("a", "b", 0, "x"), ("a", "b", 0, "y"), ("c", "c", 0, "x")]
    columns = ("source", "target", "time", "kind")
    series = read(rows, columns, period=1, weight="count")
    for words in ("directed=True", "'kind'", "1 loops", "1 exactly repeated", 'duplicates="drop"'):
        assert words in text(series)
    assert list(series[0].edges(data="weight")) == [("a", "b", 3)]
    dropped = read(rows, columns, period=1, weight="count", duplicates="drop")
    assert list(dropped[0].edges(data="weight")) == [("a", "b", 2)]


def test_a_column_called_count_is_not_silently_ignored():
    columns = ("source", "target", "time", "count")
    with pytest.raises(DataError, match='weight="4"'):
        read([(1, 2, 0, 5)], columns, period=1, weight="count")
    assert read([(1, 2, 0, 5)], columns, period=1, weight="4").records.weights == [5]


def test_codes_follow_first_time_then_label():
    series = read([("z", 3, 0), ((1, "t"), "a", 1), (2.5, "z", 1)], period=1)
    assert series.labels.tolist() == [3, "z", 2.5, "a", (1, "t")]
    assert series.first_seen.tolist() == [0, 0, 1, 1, 1]


def test_ids_are_one_node_whatever_type_pandas_gave_their_column():
    assert read([(1.0, 2, 0), (2.0, 10**12, 0)], period=1).labels.tolist() == [1, 2, 10**12]
    assert read([(1, "2", 0), (2, "x", 0)], period=1).labels.tolist() == ["1", "2", "x"]


def test_likely_slips_among_the_ids_are_pointed_out():
    with pytest.warns(nf.NetforecastWarning, match="'Ann' and 'ann' look alike"):
        read([("Ann", "bob", 0), ("ann", "bob", 0)], period=1)
    with pytest.warns(nf.NetforecastWarning, match="'2' and '2.0' look alike"):
        read([("1", "2.0", 0), ("2", "1", 0)], period=1)
    with pytest.warns(nf.NetforecastWarning, match="'n/a' is not"):
        read([("1", "2", 0), ("3", "n/a", 0)], period=1)


def test_lateness_is_a_half_where_times_only_name_the_period():
    assert at([0, 2, 5, 7, 8], period=4, end=11).records.lateness.tolist() == [
        0,
        0.5,
        0.25,
        0.75,
        0.5,
    ]
    assert set(at(["2020-01-01", "2020-02-01"], period="M").records.lateness) == {0.5}


DAYS = pd.date_range("2020-01-01 12:00", "2020-03-31 12:00")


@pytest.mark.parametrize(
    ("times", "options", "length"),
    [
        (DAYS, {}, 3),
        (DAYS[:-2], {}, 3),
        (DAYS[:-10], {}, 2),
        (DAYS[:-10], {"end": "2020-03"}, 3),
        (DAYS[:-10], {"end": datetime.date(2020, 3, 31)}, 3),
        (DAYS, {"end": "2020-03-30"}, 2),
        (DAYS, {"end": "2020-05"}, 5),
        (DAYS, {"start": "2019-12"}, 4),
        (DAYS[(DAYS.day < 10) | (DAYS == "2020-01-11 12:00")][:-3], {}, 2),
        (DAYS[(DAYS.day < 10) | (DAYS == "2020-03-11 12:00")], {}, 3),
        (["2020-01-01", "2020-02-01", "2020-03-01"], {"end": "2020-03-01"}, 3),
        (["2020-01-15", "2020-02-15", "2020-03-15"][1:], {}, 2),
        (pd.period_range("2020-01", periods=3, freq="M"), {}, 3),
    ],
)
def test_only_a_partial_last_period_is_left_out(times, options, length):
    series = at(times, period="M", **options)
    assert len(series) == length
    assert ("only in part, and was left out" in text(series)) == (series.n_nodes <= len(times))


@pytest.mark.parametrize(
    ("times", "period"),
    [
        (DAYS[:-12], "M"),
        (DAYS, "W"),
        (np.arange(25), 10),
        (pd.date_range("2020", periods=9, freq="h"), "4h"),
    ],
)
def test_the_end_that_the_warning_offers_keeps_the_period(times, period):
    with pytest.warns(nf.NetforecastWarning) as caught:
        short = at(times, period=period)
    assert len(at(times, period=period, end=str(caught[0].message).split('"')[1])) == len(short) + 1


def test_a_partial_first_period_stays_and_is_marked():
    assert not at(DAYS, period="M").partial_first
    for series in (at(DAYS[20:], period="M"), at(DAYS, period="M", start="2020-01-21")):
        assert (series.partial_first, series[1:].partial_first) == (True, False)
        assert sizes(series) == [11, 29, 31]


def test_stray_dates_are_refused_with_their_rows_and_the_remedy():
    with pytest.raises(DataError, match=r'row 91 \(1979-12-31.*start="2020-01-01"'):
        at([*DAYS, pd.Timestamp("1979-12-31")], period="M")
    with pytest.raises(DataError, match='end="2020-03"'):
        at([*DAYS, pd.Timestamp("2200-01-01")], period="M")
    assert len(at([*DAYS, pd.Timestamp("1979-12-31")], period="M", start="2020-01-01")) == 3
    with pytest.raises(DataError, match=r'20 of 111 rows.*start="2020-01-01"'):
        at([*DAYS, *[pd.Timestamp(0)] * 20], period="M")
    assert len(at([*range(20), *range(100, 120)], period=1)) == 120


def test_missing_periods_are_not_zeros():
    series = at(range(8), period=1, missing=[1, (4, 5)])
    assert np.flatnonzero(series.missing).tolist() == [1, 4, 5]
    assert sizes(series) == [1, 0, 1, 1, 0, 0, 1, 1]
    assert "Not recorded: 1, 4, 5" in text(series)
    assert at(DAYS, period="M", missing=("2020-02-20", "2020-03")).missing.tolist() == [0, 1, 1]
    assert at(DAYS, period="D", missing="2020-03").last_recorded == 59
    with pytest.warns(nf.NetforecastWarning, match="marks nothing"):
        at(range(3), period=1, missing=7)


def test_a_collapse_is_reported_but_a_weekend_is_not():
    assert 'end="9"' in text(at(np.repeat(range(12), [30] * 10 + [4, 1]), period=1))
    assert "collapses" not in text(at(np.repeat(range(14), ([30] * 5 + [2, 2]) * 2), period=1))


def test_zones_are_turned_into_utc():
    utc = pd.date_range("2020-03-28", periods=72, freq="h", tz="UTC")
    for times in (utc, utc.tz_convert("Europe/Paris"), utc.tz_convert("Asia/Kolkata").astype(str)):
        assert sizes(at(times, period="D")) == [24, 24, 24]
    assert sizes(at(utc, period="D", start="2020-03-29T02:00:00+02:00")) == [24, 24]


@pytest.mark.parametrize("zone", ["Europe/Paris", "America/Lima"])
def test_local_midnights_are_dates(zone):
    months = pd.date_range("2020-02-01", periods=4, freq="MS", tz=zone)
    for times in (months, months.astype(str), months.strftime("%d %b %Y %H:%M %z")):
        assert at(times, period="M").times.equals(pd.period_range("2020-02", "2020-05", freq="M"))


@pytest.mark.parametrize(
    "spelling",
    ["Wed 01/04/2020", "10:00 01/04/2020", "1. 4. 2020", "01 04 2020", "01-04-20T10:00"],
)
def test_day_and_month_are_never_guessed(spelling):
    with pytest.raises(DataError, match="day and month in doubt"):
        at([spelling], period="D")
    assert str(at([spelling], period="D", dayfirst=True).times[0]) == "2020-04-01"
    assert str(at([spelling], period="D", dayfirst=False).times[0]) == "2020-01-04"


def test_dates_written_as_numbers_get_no_months_13_to_99():
    for times, spelling in (([202012, 202101], "%Y%m"), ([20201130, 20201201], "%Y%m%d")):
        with pytest.raises(DataError, match=f'time_format="{spelling}"'):
            at(times, period=1)
        assert sizes(at(times, period="M", time_format=spelling)) == [1, 1]
    assert sizes(at([202012, 202101], period=100)) == [1, 1]
    assert sizes(at([202099, 202100], period=1)) == [1, 1]


def test_a_time_is_no_position():
    series = at(DAYS, period="M")
    for key in ("2020-01", slice("2020-01", "2020-02")):
        with pytest.raises(DataError, match=r"series\.loc"):
            series[key]
    with pytest.raises(IndexError, match="no snapshot 3 among 3"):
        series[3]


def test_numbers_become_dates_only_by_their_unit():
    for times, unit in (([1700000000], "s"), ([1700000000000], "ms")):
        assert str(at(times, period="D", unit=unit).times[0]) == "2023-11-14"
    assert sizes(at([0, 59, 60, 119, 120], period=60, unit="s", end=119)) == [2, 2]
    assert str(at([20200131], period="M", time_format="%Y%m%d").times[0]) == "2020-01"


def test_too_many_snapshots_are_refused_before_the_memory_is_taken():
    tracemalloc.start()
    with pytest.raises(LimitError, match="snapshots, past the limit"):
        at(pd.date_range("2010", "2020", freq="YS"), period="1s")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


@pytest.mark.parametrize(
    ("times", "options", "error", "words"),
    [
        ([2019], {"period": "Y"}, DataError, 'unit="s".*period=1'),
        ([1700000000000], {"period": "D", "unit": "s"}, DataError, 'unit="ms"'),
        (["2020-01-01"], {"period": 7}, DataError, "no unit"),
        (["2020-01-01", "soon"], {"period": "D"}, DataError, "'soon'.*row 1"),
        (["2020-01-01", None], {"period": "D"}, DataError, "no readable time in row 1"),
        (["13/04/2020"], {"period": "D", "dayfirst": False}, DataError, "no readable time"),
        (["31/02/2020"], {"period": "D"}, DataError, "no readable time"),
        (["20-01-13", "20-01-14"], {"period": "D"}, DataError, "day and year in doubt"),
        (["2020-01-13 10:00 CST"], {"period": "D"}, DataError, "no readable time"),
        (["2020-01-13 10:00 GMT+2"], {"period": "D"}, DataError, "no readable time"),
        (["19-12-30", "20-01-02", "21-01-02"], {"period": "Y"}, DataError, "day and year"),
        (["1/13/65", "1/13/70"], {"period": "Y"}, DataError, "century"),
        (["13-Jan-65", "13-Jan-70"], {"period": "Y"}, DataError, "century"),
        (["on 01/04/2020"], {"period": "D"}, DataError, "no readable time"),
        (["10:30"], {"period": "D"}, DataError, "no readable time"),
        (["03/04/2020"], {"period": "D"}, DataError, "dayfirst=True"),
        (["13/04/2020", "04/13/2020"], {"period": "D"}, DataError, "row 1"),
        (["2020-01-01 10:00Z", "2020-01-01 10:00"], {"period": "D"}, DataError, "without a zone"),
        (["2020-01-01"], {"period": "D", "start": "03/04/2020"}, DataError, "year first"),
        (["2020-01-01"], {"period": "D", "time_format": "%Q"}, OptionError, "time_format"),
        ([0, np.inf], {"period": 1}, DataError, "row 1"),
        ([0], {"period": 1, "start": "2020-01"}, DataError, "plain numbers"),
        ([0], {"period": 1, "start": 5}, DataError, "No event lies"),
        ([0], {"period": 1, "missing": 0}, DataError, "every snapshot"),
        ([0, 1], {"period": 1, "missing": (1, 0)}, OptionError, "ends before"),
        ([0], {}, OptionError, "period="),
        *[([0], {"period": p}, OptionError, "Unknown period") for p in ("m", "weekly", 0, -1, "")],
        ([0], {"period": 1, "cumulativ": True}, OptionError, "Did you mean 'cumulative'"),
        ([0], {"period": 1, "directed": "no"}, OptionError, "directed"),
        ([0], {"period": 1, "weight": "amount"}, DataError, "no column 'amount'"),
        ([0], {"period": 1, "time": "source"}, OptionError, "two roles"),
    ],
)
def test_bad_input_names_its_cause(times, options, error, words):
    with pytest.raises(error, match=words):
        at(times, **options)


@pytest.mark.parametrize("blank", [None, np.nan, "", " "])
def test_a_blank_id_is_refused_by_row(blank):
    with pytest.raises(DataError, match=r"blank id.* in row 1"):
        read([("a", "b", 0), ("a", blank, 0)], period=1)


def test_attributes_hold_from_their_time_on_and_no_earlier():
    nodes = pd.DataFrame({"node": [1, 1, 2, 9], "time": [2, -5, 1, 0], "rank": list("BACD")})
    series = read([(1, 2, t) for t in range(3)], period=1, nodes=nodes)
    assert [dict(graph.nodes(data="rank")) for graph in series] == [
        {1: "A", 2: None},
        {1: "A", 2: "C"},
        {1: "B", 2: "C"},
    ]
    assert "B" not in series[:2].attributes["rank"].tolist()
    assert series[1:][0].nodes[1] == {"rank": "A"}


def test_fixed_attributes_may_be_indexed_by_node_or_name_their_side():
    nodes = pd.DataFrame({"year": [1970, 1980]}, index=["b", "a"])
    assert read([("a", "b", 0)], period=1, nodes=nodes)[0].nodes["a"] == {"year": 1980}
    nodes = pd.DataFrame({"node": [1, 1], "side": ["Target", "source"], "size": [5, 6]})
    graph = read([(1, 1, 0)], period=1, bipartite=True, nodes=nodes)[0]
    assert dict(graph.nodes(data="size")) == {("source", 1): 6, ("target", 1): 5}
    with pytest.raises(DataError, match="both sides"):
        read([(1, 1, 0)], period=1, bipartite=True, nodes=nodes.drop(columns="side"))
    with pytest.raises(DataError, match="two different rows"):
        read([(1, 2, 0)], period=1, nodes=nodes)
    with pytest.raises(DataError, match="No id of the node table"):
        read([(3, 2, 0)], period=1, nodes=nodes)


def test_selection_by_time_includes_both_ends():
    series = at(DAYS, period="D")
    assert len(series.loc["2020-01":"2020-02"]) == 60
    assert len(series.loc["2020-02"]) == 29
    assert series.loc[series.times[3]].number_of_edges() == 1
    assert at(range(1990, 2000), period=1).loc[1995:].times.tolist() == list(range(1995, 2000))
    assert len(at(DAYS, period="12h").loc[:"2020-01-02"]) == 3
    with pytest.raises(DataError, match="no snapshot"):
        series.loc["2021":]


def test_the_example_has_the_published_size():
    college = nf.example("college")
    assert (college.n_nodes, college.records.counts.sum(), len(college)) == (1899, 59835, 195)
    assert (len(college[15]), college[15].number_of_edges()) == (522, 1672)
    with pytest.raises(OptionError, match="college"):
        nf.example("colege")


@pytest.mark.parametrize("dtype", ["float16", "float32", "Float32", "float[pyarrow]", "float64"])
def test_a_narrow_float_opens_the_period_that_it_shows(dtype):
    times = pd.Series(np.arange(20) / 10).astype(dtype)
    events = pd.DataFrame({"source": 1, "target": 2, "time": times})
    series = nf.GraphSeries.from_events(events, period=np.float32(0.1), end=np.float32(1.9))
    assert series.records.snapshot.tolist() == list(range(20))
    assert series.times.tolist() == [k / 10 for k in range(20)]
    assert series.loc[np.float32(0.7) :].times[0] == 0.7


def test_narrow_floats_as_the_times_of_graphs_and_papers():
    times = np.float32([0.7, 0.8, 0.9])
    series = nf.GraphSeries.from_graphs([nx.path_graph(2)] * 3, times=times)
    assert series.loc[:0.8].times.tolist() == [0.7, 0.8]
    papers = pd.DataFrame({"node": [1, 2, 3], "time": times})
    history = nf.CitationHistory.from_frames(pd.DataFrame({"source": [2, 3], "target": 1}), papers)
    assert (history.until(0.8).n_papers, history.until(times[2]).n_papers) == (2, 3)


@pytest.mark.parametrize(
    ("first", "per_unit", "options"),
    [
        (16 * 10**9, 10, {"period": 0.1}),
        (0, 10**13, {"period": 1e-13}),
        (1000, 1000, {"period": "1ms", "unit": "s"}),
    ],
)
def test_rounding_moves_no_event_out_of_its_period(first, per_unit, options):
    times = (first + np.arange(200)) / per_unit
    events = pd.DataFrame({"source": 1, "target": 2, "time": times})
    series = nf.GraphSeries.from_events(events, **options)
    assert series.records.snapshot.tolist() == list(range(200))
    assert "unit" in options or series.times.tolist() == times.tolist()


def test_a_slice_does_not_pass_the_readers_counts_for_its_own():
    series = read([(1, 2, 0), (1, 2, 1), (3, 3, 2), (4, 4, 2), (1, 2, 2)], period=1)
    assert "whole input" not in text(series[:])
    assert text(series[:2][:1]).count("In the whole input, 2 loops") == 1


def test_an_id_with_a_full_stop_looks_like_the_one_without():
    with pytest.warns(nf.NetforecastWarning, match="look alike"):
        assert read([("Ed", "Al", 0), ("Ed.", "Al", 0)], period=1).n_nodes == 3


def test_narrow_integer_ids_do_not_overflow():
    ids = np.arange(120, dtype=np.int8)
    events = pd.DataFrame({"source": ids, "target": ids, "time": 0})
    graph = nf.GraphSeries.from_events(events, period=1, bipartite=True)[0]
    assert set(graph.edges) == {(("source", i), ("target", i)) for i in range(120)}
