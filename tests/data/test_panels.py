"""Reading panels: skipped waves, closed cohorts and tables of pairs."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.errors import DataError

GRAPHS = [nx.path_graph(3), nx.path_graph(4), nx.cycle_graph(4)]
WAVES = [nx.to_numpy_array(nx.cycle_graph(4))] * 3
PAIRS = pd.DataFrame({"source": [0, 2], "target": [1, 3], "km": [1.5, 20.0], "kin": ["a", "b"]})


@pytest.mark.parametrize(
    ("times", "skipped", "following"),
    [
        ([1990, 1995, 2005], "2000", "2010"),
        ([0.5, 1.0, 2.0], "1.5", "2.5"),
        (["2001-03-01", "2002-03-04", "2004-02-20"], "2003", "2005"),
        (["2020-01-01", "2020-02-01", "2020-04-01"], "2020-03", "2020-05"),
        (["2020-01-06", "2020-01-13", "2020-01-27"], "2020-01-20", "2020-02-03"),
    ],
)
def test_a_skipped_wave_keeps_its_place(times, skipped, following):
    graphs = nf.GraphSeries.from_graphs(GRAPHS, times=times)
    for series in graphs, nf.GraphSeries.from_matrices(WAVES, times=times):
        assert series.missing.tolist() == [False, False, True, False]
        assert str(series.times[2]).startswith(skipped)
        assert str(series.time_after(1)).startswith(following)
        assert series[-1].size() == 4


def test_waves_without_a_common_step_are_told_what_to_do():
    with pytest.raises(nf.NetforecastError, match="number the waves 0, 1, 2"):
        nf.GraphSeries.from_matrices(WAVES, times=[0, 3, 7])


def test_a_closed_cohort_has_all_its_nodes_from_the_start():
    events = pd.DataFrame({"source": list("zzab"), "target": list("yxzc"), "time": range(4)})
    series = nf.GraphSeries.from_events(events, period=1, closed=True)
    assert list(series[0]) == list("abcxyz")
    assert [sorted(*graph.edges) for graph in series] == [*map(list, ["yz", "xz", "az", "bc"])]
    listed = nf.GraphSeries.from_graphs(GRAPHS, closed=True)
    assert (listed[:1].n_nodes, len(listed[0])) == (4, 3)
    for cohort in series, listed:
        with pytest.warns(nf.NetforecastWarning, match="ARIMA needs"):
            assert not nf.FluxBalance().fit(cohort).forecast().intervals().loc["new_nodes"].any()


def test_a_cumulative_series_refuses_ties_that_were_not_observed():
    with pytest.raises(nf.NetforecastError, match="not observed"):
        nf.GraphSeries.from_matrices([np.where(WAVES[0], 1, np.nan)], cumulative=True)


def test_every_reader_takes_pairs_as_a_table_or_a_file(tmp_path):
    path = tmp_path / "pairs.csv"
    PAIRS.to_csv(path, index=False, sep=";", decimal=",")
    for number, graph in enumerate(GRAPHS):
        nx.write_edgelist(graph, tmp_path / f"wave{number}.csv", delimiter=",", data=False)
    events = nx.to_pandas_edgelist(GRAPHS[1]).assign(time=0)
    for pairs in PAIRS, path:
        for series in (
            nf.GraphSeries.from_events(events, period=1, pairs=pairs),
            nf.GraphSeries.from_graphs(GRAPHS, pairs=pairs),
            nf.GraphSeries.from_matrices(WAVES, pairs=pairs),
            nf.read_series(tmp_path, pairs=path),
        ):
            table = series.pair_attributes.droplevel(0)
            assert (
                table.index.tolist() == series.pair(*PAIRS.to_numpy()[:, :2].T.astype(int)).tolist()
            )
            assert table.to_numpy().tolist() == [[1.5, "a"], [20.0, "b"]]


@pytest.mark.parametrize("ids", [("1", "", "3"), ("a", " ", "c")])
def test_a_blank_id_in_the_node_table_of_matrices_is_named(tmp_path, ids):
    path = tmp_path / "pupils.csv"
    path.write_text("node,age\n" + "".join(f"{each},12\n" for each in ids))
    with pytest.raises(DataError, match=r"(?s)pupils\.csv.*blank id"):
        nf.GraphSeries.from_matrices(np.ones((2, 3, 3)), nodes=path)
