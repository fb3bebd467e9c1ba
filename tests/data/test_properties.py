import os
import subprocess
import sys
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import netforecast as nf
from netforecast.data.io.tables import read_table
from netforecast.data.io.writing import write_table
from netforecast.data.keys import pack, stable_order
from netforecast.data.records import Records

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)
POOLS = [[2, 10, -1, 7], ["7", "07", "NA", "=1+1"], [1, "1", (1, "a"), 2.5]]
CLOCKS = {1: 1, "D": "1D", "W": "7D", "4h": "4h"}


@st.composite
def tables(draw):
    """Events at steps 0 to 4, and the options of one kind of series."""
    ids = st.sampled_from(draw(st.sampled_from(POOLS)))
    amounts = st.sampled_from([0.1, 0.2, 0.3, 1e9])
    rows = draw(st.lists(st.tuples(ids, ids, st.integers(0, 4), amounts), min_size=1, max_size=12))
    events = pd.DataFrame(rows, columns=["source", "target", "step", "amount"], dtype=object)
    options = {name: draw(st.booleans()) for name in ("cumulative", "directed", "bipartite")}
    options |= {"period": draw(st.sampled_from(list(CLOCKS))), "time": "time"}
    options["weight"] = draw(st.sampled_from([None, "count", "amount"]))
    assume(options["bipartite"] or any(source != target for source, target, *_ in rows))
    # A column of integers beside a column of text is read as text.
    assume({type(row[0]) for row in rows} == {type(row[1]) for row in rows})
    events["time"] = events["step"].astype(int)
    if options["period"] != 1:
        events["time"] = pd.Timestamp("2020-01-06") + events["time"] * pd.Timedelta(
            CLOCKS[options["period"]]
        )
    return events, options


def contents(series):
    arrays = [series.first_seen, series.missing, series.sides, *vars(series.records).values()]
    labels = [(type(label), label) for label in series.labels.tolist()]
    return (
        labels,
        list(series.times),
        series.step,
        series.notes,
        repr(series),
        [np.asarray(a).tolist() for a in arrays],
    )


@quick
@given(tables())
def test_snapshots_equal_a_plain_count(case):
    events, options = case
    series = nf.GraphSeries.from_events(events, **options)
    key = tuple if series.directed else frozenset
    for t, graph in enumerate(series):
        now, totals, nodes = events["step"].min() + t, Counter(), set()
        for source, target, step, amount, _ in events.itertuples(index=False):
            ends = (
                (("source", source), ("target", target))
                if options["bipartite"]
                else (source, target)
            )
            if ends[0] != ends[1] and step <= now:
                nodes.update(ends)
                if step == now or options["cumulative"]:
                    totals[key(ends)] += amount if options["weight"] == "amount" else 1
        found = {key((a, b)): weight for a, b, weight in graph.edges(data="weight")}
        assert set(graph) == nodes
        assert found == (
            pytest.approx(dict(totals)) if options["weight"] else dict.fromkeys(totals)
        )
        assert nx.utils.edges_equal(series[t:][0].edges, graph.edges)


@quick
@given(tables(), st.integers(0, 9))
def test_row_order_and_saving_change_nothing(tmp_path_factory, case, seed):
    events, options = case
    series = nf.GraphSeries.from_events(events, **options)
    shuffled = nf.GraphSeries.from_events(events.sample(frac=1, random_state=seed), **options)
    assert contents(shuffled) == contents(series)
    assert contents(nf.load(series.save(tmp_path_factory.getbasetemp() / "s.nf"))) == contents(
        series
    )


@quick
@given(tables())
def test_a_series_survives_as_its_graphs(tmp_path_factory, case):
    series = nf.GraphSeries.from_events(case[0], **case[1])
    again = nf.GraphSeries.from_graphs(
        series, bipartite=series.bipartite, weight="weight" if series.weighted else None
    )
    again = nf.load(again.save(tmp_path_factory.getbasetemp() / "s.nf"))
    assert again.labels.tolist() == series.labels.tolist()
    assert all(map(nx.utils.graphs_equal, again, series))


@settings(quick, max_examples=100)
@given(
    st.lists(
        st.text("ab07 \t\r\n\u00a0,;|\"'=+-@#%.é東", min_size=1, max_size=5), min_size=1, max_size=4
    ),
    st.sampled_from([".csv", ".tsv"]),
)
def test_written_labels_are_read_back_unchanged(tmp_path_factory, labels, suffix):
    table = pd.DataFrame({"source": [*labels, "x"], "target": ["x", *labels], "probability": 0.5})
    result = read_table(write_table(table, tmp_path_factory.getbasetemp() / f"t{suffix}")).frame
    assert (
        result[["source", "target"]].to_numpy().tolist()
        == table[["source", "target"]].to_numpy().tolist()
    )


@settings(quick, max_examples=100)
@given(
    st.sampled_from(["", "source,target,time\n", "from to date\n"]),
    st.text('a12 \t\n,;"#-/:.', max_size=30),
)
def test_any_text_gives_a_series_or_a_refusal(tmp_path_factory, header, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(header + text)
    try:
        assert len(nf.read_series(path, period=1)) > 0
    except nf.NetforecastError as error:
        assert str(error).endswith(".")


@pytest.mark.parametrize("largest", [3, 2**31 - 1])
def test_records_are_merged_and_sorted_at_any_size_of_code(largest):
    rng = np.random.default_rng(0)
    snapshot, pairs = rng.integers(3, size=50), pack(*rng.choice([0, 1, largest], (2, 50)))
    records = Records.gather(snapshot, pairs, np.ones(50), np.zeros(50), None)
    merged = zip(zip(records.snapshot, records.pairs, strict=True), records.counts, strict=True)
    assert list(merged) == sorted(Counter(zip(snapshot, pairs, strict=True)).items())
    assert np.array_equal(stable_order(pairs), np.argsort(pairs, kind="stable"))


def test_the_machines_zone_and_hash_seed_change_nothing(tmp_path):
    path = tmp_path / "events.csv"
    path.write_text(
        "source,target,time\n" + "".join(f"n{i},m{i % 3},{i * 86400}\n" for i in range(5))
    )
    code = (
        "import sys, netforecast as nf\n"
        "s = nf.read_series(sys.argv[1], period='D', unit='s', start='1970-01-02')\n"
        "print(list(s.times), s.records, list(s.labels), list(type(s).from_graphs(s).labels))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code, path],
            env=os.environ | {"TZ": zone, "PYTHONHASHSEED": seed},
        )
        for zone, seed in (("America/Los_Angeles", "1"), ("Asia/Tokyo", "2"))
    )
    assert first == second
