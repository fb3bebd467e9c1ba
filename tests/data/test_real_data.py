from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from benchmarks.tasks import TASKS, load


@pytest.mark.parametrize("task", TASKS)
def test_tasks_have_the_sizes_that_netseer_was_given(data_dir, task):
    reference = data_dir.parent / "reference" / "netseer.csv"
    if not reference.exists():
        pytest.skip("needs reference/netseer.csv beside the benchmark data")
    rows = pd.read_csv(reference).query("task == @task and method == 'last'")
    series = load(data_dir, task)
    assert len(rows) == 3
    for row in rows.itertuples():
        last, following = series[row.origin - 1], series[row.origin]
        assert (len(last), last.number_of_edges()) == (row.nodes, row.edges)
        assert (len(following), following.number_of_edges()) == (row.next_nodes, row.next_edges)


def test_dates_by_month_or_year_lose_no_period(data_dir):
    friends = load(data_dir, "fbfriends")
    assert len(friends) == 27
    assert friends[:24].n_nodes == 47_766
    assert load(data_dir, "trade", start=None).times.tolist() == list(range(1870, 2015))


def test_enrons_stray_rows_are_refused_and_its_collapse_is_told(data_dir):
    path = data_dir / "enron" / "events.csv.gz"
    with pytest.raises(nf.NetforecastError, match=r'174 of .*1979.*start="1998-11-01"'):
        nf.read_series(path, period="M")
    assert 'end="2002-02"' in str(nf.read_series(path, period="M", start="1998-11-01"))


def test_eu_cores_gap_can_be_marked(data_dir):
    path, day = data_dir / "eu-core" / "events.csv.gz", 86_400
    series = nf.read_series(path, period=7 * day, end=805 * day - 1, missing=(525 * day, 797 * day))
    assert series.missing.nonzero()[0].tolist() == list(range(75, 114))
    assert "No events in" not in str(series)


@pytest.mark.parametrize("name", ["knecht", "s50"])
def test_waves_of_matrices_are_read_as_they_lie(data_dir, name):
    waves, nodes = data_dir / name / "waves", data_dir / name / "nodes.csv"
    series = nf.read_series(waves, nodes=nodes, impossible=10)
    for t, path in enumerate(sorted(waves.iterdir())):
        cells = np.genfromtxt(path)
        np.fill_diagonal(cells, 0)
        assert set(series[t].edges) == set(map(tuple, np.argwhere(cells == 1) + 1))
        assert len(series.unobserved_at(t)) == np.sum(np.isnan(cells) | (cells == 10))
    if name == "s50":
        alcohol = [graph.nodes[node]["alcohol"] for graph in series for node in range(1, 51)]
        assert alcohol == pd.read_csv(nodes).sort_values(["time", "node"])["alcohol"].tolist()


def test_an_export_gives_its_coauthors_in_one_call(data_dir):
    path = data_dir / "management" / "export.csv.gz"
    series = nf.read_series(path, members="AU", time="PY", period=1, cumulative=True)
    groups = pd.read_csv(path)["AU"].str.split(";")
    pairs = {frozenset(pair) for group in groups for pair in combinations(set(group), 2)}
    assert set(map(frozenset, series[-1].edges)) == pairs
