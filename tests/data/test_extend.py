from itertools import pairwise
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import netforecast as nf
from netforecast.errors import DataError, NetforecastWarning, OptionError

read = nf.GraphSeries.from_events
START = pd.Timestamp("2020-03-27")
CLOCKS = {
    "numbers": (7, lambda steps: steps),
    "fractions": (0.7, lambda steps: steps / 10),
    "days": ("W", lambda steps: (START + pd.to_timedelta(steps, "D")).astype(str)),
    "months": ("M", lambda steps: START + pd.to_timedelta(steps * 100, "h")),
    "zone": ("6h", lambda steps: paris(steps)),
    "offsets": ("6h", lambda steps: paris(steps).astype(str)),
}


def paris(steps):
    instants = START + pd.to_timedelta(steps * 120 + 30, "min")
    return instants.dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")


def contents(series):
    arrays = [series.first_seen, series.missing, series.sides, *vars(series.records).values()]
    tables = series.attributes, series.pair_attributes
    return (
        [(type(label), label) for label in series.labels.tolist()],
        (list(series.times), series.step, series.partial_first, series.cumulative, series.directed),
        [np.asarray(array).tolist() for array in arrays],
        [None if table is None else table.sort_index().to_csv() for table in tables],
    )


@st.composite
def cases(draw):
    """A table in the order of its times, the rows at which it is cut, and its options."""
    random = np.random.default_rng(draw(st.integers(0, 999)))
    size = draw(st.sampled_from([8, 60, 300]))
    steps = pd.Series(np.sort(random.integers(0, draw(st.integers(12, 40)), size)))
    ids = np.array(draw(st.sampled_from([[10, 2, -1, 7, 99, 5], ["7", "07", "NA", "b", "a", "c"]])))
    source, target = ids[random.integers(0, 3 + steps // 12, (2, size))]
    period, spell = CLOCKS[draw(st.sampled_from(list(CLOCKS)))]
    table = pd.DataFrame({"source": source, "target": target, "time": spell(steps)})
    table["amount"] = random.choice([0.1, 0.2, 1e9], size)
    options = {"period": period, "weight": draw(st.sampled_from([None, "count", "amount"]))}
    options |= {name: draw(st.booleans()) for name in ("cumulative", "directed", "bipartite")}
    options |= {"duplicates": draw(st.sampled_from(["keep", "drop"]))}
    shape = draw(st.sampled_from(["events", "spells", "groups", "covariates", "closed"]))
    if shape == "spells":
        ends = spell(steps + random.integers(0, 9, size))
        table["ended"], options["until"] = ends.where(random.random(size) < 0.8), "ended"
    elif shape == "groups":
        table["members"] = [f"{a};{b};z" for a, b in zip(source, target, strict=True)]
        options |= {"members": "members", "directed": False, "bipartite": False}
    elif shape == "covariates":
        dated = table.drop_duplicates(["source", "time"])
        options["nodes"] = dated[["source", "time", "amount"]].rename(columns={"source": "node"})
        options["pairs"] = table[["source", "target"]].assign(distance=1.0)
        options["bipartite"] = False
    options["closed"] = shape == "closed"
    cuts = draw(st.sets(st.integers(steps[3] + 1, 40), min_size=1, max_size=3))
    return table, np.searchsorted(steps, sorted(cuts)).tolist(), options


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(cases(), st.booleans())
def test_extending_piece_by_piece_equals_reading_at_once(tmp_path_factory, case, saved):
    table, cuts, options = case
    try:
        series, *expected = (read(table[:stop], **options) for stop in [*cuts, None])
    except DataError:  # Such as a first piece with nothing but loops.
        assume(False)
    for (start, stop), whole in zip(pairwise([*cuts, None]), expected, strict=True):
        if saved:
            series = nf.load(series.save(tmp_path_factory.getbasetemp() / "weekly.nf"))
        series = series.extend(table[start:stop])
        assert contents(series) == contents(whole)


@pytest.fixture
def mail():
    """Twelve messages a day, for five weeks from a Monday."""
    source, target = np.random.default_rng(0).integers(0, 9, (2, 420))
    times = pd.date_range("2020-01-06", periods=420, freq="2h")
    return pd.DataFrame({"source": source, "target": target + 9, "time": times})


@pytest.mark.parametrize("end", [None, "2020-01-29 23:00"])
def test_a_partial_period_is_completed(mail, end):
    series = read(mail if end else mail[:288], period="W", end=end)
    assert np.bincount(series.records.snapshot, series.records.counts).tolist() == [84] * 3
    waiting = series.extend(mail[288:300])
    assert len(waiting) == 3
    whole = waiting.extend(mail[300:])
    assert np.bincount(whole.records.snapshot, whole.records.counts).tolist() == [84] * 5
    assert len(series) == 3


def test_an_overlap_is_refused_replaced_or_added(mail):
    series = read(mail[:288], period="W")
    with pytest.raises(DataError, match=r"already holds .* row 287\. It would count twice"):
        series.extend(mail[287:])
    with pytest.raises(DataError, match=r"before the series' latest event .* row 5"):
        series.extend(mail[5:6].assign(source=99))
    whole = contents(read(mail, period="W"))
    assert contents(series.extend(mail[200:], overlap="replace")) == whole
    assert contents(series.extend(mail, start=mail["time"][288])) == whole
    assert series.extend(mail[200:], overlap="add").records.counts.sum() == 420 + 88


def test_a_spell_is_sent_again_with_its_end():
    spells = pd.DataFrame({"source": [1, 2], "target": [2, 3], "time": [0, 3], "until": [2, 5]})
    series = read(spells[:1].assign(until=np.nan), period=1, until="until").extend(spells)
    assert [graph.number_of_edges() for graph in series] == [1, 1, 0, 1, 1]


def test_columns_of_periods_are_added():
    table = pd.DataFrame(
        {"source": [1, 2], "target": [2, 3], **dict.fromkeys(range(2018, 2022), 5)}
    )
    series = read(table.drop(columns=[2020, 2021]), period=1)
    assert contents(series.extend(table.drop(columns=[2018, 2019]))) == contents(
        read(table, period=1)
    )


def test_quiet_forgotten_and_missing_weeks(mail):
    series = read(mail[:168], period="W")
    assert len(series.extend(mail[:0], end="2020-01-26")) == 3
    with pytest.warns(NetforecastWarning, match="no events in 2020-01-20/2020-01-26"):
        series.extend(mail[252:])
    assert series.extend(mail[252:], missing="2020-01-22").missing.tolist() == [0, 0, 1, 0, 0]


def test_files_are_read_as_the_first_was_and_ids_typed_together(file):
    first, second = "a;b;day\n1;2;03/01/2020\n", "a;b;day\n2;07;04/01/2020\n"
    options = {"source": "a", "target": "b", "period": "D", "dayfirst": True}
    series = nf.read_series(file(first), **options).extend(file(second), period="D")
    assert contents(series) == contents(nf.read_series(file(first + second[8:]), **options))
    assert series.labels.tolist() == ["1", "2", "07"]


def test_a_failed_export_is_no_quiet_week(mail, file):
    series = read(mail, period="W")
    for content in ("", "Server error\n"):
        with pytest.raises(DataError, match=r"is empty|no source column"):
            series.extend(file(content), end="2020-02-16")
    with pytest.warns(NetforecastWarning, match="no rows"):
        assert contents(series.extend(file("source,target,time\n"))) == contents(series)


def test_new_nodes_get_their_attributes(mail):
    nodes = pd.DataFrame({"id": [0, 77], "team": ["a", "b"]})
    series = read(mail[:336], period="W", nodes=nodes)
    later = mail[336:].assign(source=77, target=88)
    graph = series.extend(later, nodes=pd.DataFrame({"node": [88], "team": ["c"]}))[-1]
    assert [graph.nodes[node]["team"] for node in (0, 77, 88)] == ["a", "b", "c"]


def test_a_change_to_the_table_does_not_reach_the_series(mail):
    own = mail[:288].copy()
    series = read(own, period="W")
    own.iloc[-1] = own.iloc[0]
    assert contents(series.extend(mail[288:])) == contents(read(mail, period="W"))


def test_an_unreadable_amount_that_was_set_aside_is_not_passed_over(mail):
    mail["amount"] = np.where(mail.index == 280, np.nan, 1.0)
    series = read(mail[:288], period="W", weight="amount")
    with pytest.raises(DataError, match=r"1 rows that were set aside .* no amount"):
        series.extend(mail[288:])
    assert series.extend(mail[288:], unusable="drop").records.weights.sum() == 419


@pytest.mark.parametrize(
    ("change", "options", "error", "message"),
    [
        (None, {"period": "D"}, OptionError, "read with period='W'"),
        (None, {"directed": True}, OptionError, "read with directed=False"),
        (None, {"weight": "count"}, DataError, "not weighted"),
        (None, {"end": "2020-01-10"}, DataError, "would drop events"),
        (None, {"overlap": "skip"}, OptionError, "Unknown value of overlap"),
        (lambda t: t.assign(time=1), {}, DataError, "plain numbers"),
        (lambda t: t.assign(time=t["time"].dt.tz_localize("UTC")), {}, DataError, "without a zone"),
        (lambda t: t.assign(ended=t["time"]), {"until": "ended"}, DataError, "only to spells"),
        (lambda t: [nx.path_graph(2)], {}, DataError, "not a list"),
    ],
)
def test_events_of_another_kind_are_refused(mail, change, options, error, message):
    with pytest.raises(error, match=message):
        read(mail[:168], period="W").extend((change or pd.DataFrame)(mail[168:]), **options)


@pytest.mark.parametrize("period", ["W", "28h"])
@pytest.mark.parametrize("options", [{"weight": "count", "bipartite": True}, {"directed": True}])
def test_a_slice_is_extended_from_its_snapshots(mail, period, options):
    nodes = pd.DataFrame({"node": [0, 0], "time": mail["time"][[0, 90]], "age": [1, 2]})
    whole = read(mail[20:], period=period, nodes=nodes, end=mail["time"].max(), **options)
    part = whole[: len(whole) // 2 + 1]
    start = getattr(part.time_after(1), "start_time", part.time_after(1))
    weight = {"weight": options.get("weight")}
    longer = part.extend(mail, start=start, end=mail["time"].max(), **weight)
    assert all(map(nx.utils.graphs_equal, longer, whole))
    assert longer.partial_first == whole.partial_first
    assert (len(longer), longer.records.counts.tolist()) == (
        len(whole),
        whole.records.counts.tolist(),
    )
    with pytest.raises(DataError, match="already covers"):
        part.extend(mail, overlap="replace", **weight)


def test_graphs_and_format_1_are_extended_unless_events_cannot_say_them():
    event = pd.DataFrame({"source": [0], "target": [9], "time": [2]})
    growing = nf.GraphSeries.from_graphs([nx.path_graph(2), nx.path_graph(3)], cumulative=True)
    assert sorted(growing.extend(event)[-1].edges) == [(0, 1), (0, 9), (1, 2)]
    with pytest.raises(DataError, match="nodes that leave"):
        nf.GraphSeries.from_graphs([nx.path_graph(3), nx.path_graph(2)]).extend(event)
    old = nf.load(Path(__file__).with_name("version-1.nf"))
    longer = old.extend(event.assign(time="2020-04-01", amount=3), weight="amount")
    assert all(map(nx.utils.graphs_equal, longer, old))
    assert list(longer[-1].edges(data="weight")) == [(0, 9, 3)]
