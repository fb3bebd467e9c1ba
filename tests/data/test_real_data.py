import pandas as pd
import pytest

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
