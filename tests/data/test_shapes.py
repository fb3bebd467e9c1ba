"""Matrices, spells, groups and wide tables, against plain counts."""

from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import netforecast as nf
from netforecast.cli import main
from netforecast.data.keys import unpack
from netforecast.data.risk import RiskSet
from netforecast.errors import DataError, LimitError, OptionError

from_events, from_groups = nf.GraphSeries.from_events, nf.GraphSeries.from_groups
from_matrices = nf.GraphSeries.from_matrices
NAMES = ["ann", "bob", "NA", "dee", "eli", "fay"]


def sizes(series):
    return [graph.number_of_edges() for graph in series]


def amounts(graph):
    key = tuple if graph.is_directed() else frozenset
    return {key((a, b)): weight for a, b, weight in graph.edges(data="weight")}


def unobserved(series, t):
    ends = (series.labels[end].tolist() for end in unpack(series.unobserved_at(t)))
    return set(zip(*ends, strict=True))


def wave(seed, n=6):
    cells = np.random.default_rng(seed).choice([0, 0, 1, np.nan, 10], (n, n))
    np.fill_diagonal(cells, 0)
    return cells


def cells_of(mask, labels):
    return {(labels[i], labels[j]) for i, j in np.argwhere(mask)}


def test_ties_not_observed_survive_slicing_and_saving(tmp_path):
    waves = [wave(seed) for seed in range(4)]
    series = nf.load(from_matrices(waves, impossible=10).save(tmp_path / "s.nf"))[1:3]
    for t, cells in enumerate(waves[1:3]):
        assert set(series[t].edges) == cells_of(cells == 1, range(6))
        assert unobserved(series, t) == cells_of(np.isnan(cells) | (cells == 10), range(6))
    assert series.unobserved.impossible.sum() == (np.array(waves[1:3]) == 10).sum()


@pytest.mark.parametrize("known", [4, 6])
def test_ties_not_observed_or_impossible_are_not_at_risk(known):
    series = from_matrices([wave(0)], impossible=10)
    source, target = np.nonzero(~np.eye(known, dtype=bool))
    expected = np.isin(wave(0)[source, target], [0, 1])
    at_risk = RiskSet(series, 0, known)
    assert at_risk.contains(series.pair(source, target)).tolist() == expected.tolist()
    assert at_risk.size == expected.sum() < len(expected)


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, pd.DataFrame, sparse.csr_array])
@pytest.mark.parametrize("directed", [False, True])
def test_matrices_give_the_graphs_that_networkx_does(form, directed):
    graph = nx.gnm_random_graph(8, 12, seed=0, directed=directed)
    nx.set_edge_attributes(graph, {edge: 1.5 + i for i, edge in enumerate(graph.edges)}, "weight")
    series = from_matrices([form(nx.to_numpy_array(graph))], weight="weight")
    assert (series.directed, series.unobserved) == (directed, None)
    assert amounts(series[0]) == amounts(graph)


def test_an_undirected_tie_is_observed_if_either_side_names_it():
    cells = np.array([[0, 1, 0], [np.nan, 0, 0], [np.nan, 0, 0]])
    series = from_matrices([cells, np.full((3, 3), np.nan), None], directed=False)
    assert (list(series[0].edges), unobserved(series, 0)) == ([(0, 1)], {(0, 2)})
    assert series.missing.tolist() == [False, True, True]


def test_labelled_matrices_may_differ_in_order_and_in_size():
    first = pd.DataFrame([[1, 0], [0, 0]], ["a", "b"], ["b", "a"])
    second = pd.DataFrame([[0, 0, 0], [0, 0, 1], [0, 0, 0]], list("cba"), list("cba"))
    series = from_matrices([first, second])
    assert [list(graph.edges) for graph in series] == [[("a", "b")], [("b", "a")]]
    graph = from_matrices([first[["b"]]], bipartite=True)[0]
    assert (len(graph), list(graph.edges)) == (3, [(("source", "a"), ("target", "b"))])


def test_unlabelled_waves_take_the_ids_and_times_of_the_node_table():
    nodes = pd.DataFrame({"node": [2, 1, 2, 1], "time": [1, 1, 2, 2], "age": [20, 10, 21, 11]})
    series = from_matrices([[[0, 1], [0, 0]]] * 2, nodes=nodes)
    assert (series.times.tolist(), list(series[0].edges)) == ([1, 2], [(1, 2)])
    assert [graph.nodes[1]["age"] for graph in series] == [10, 11]


def test_a_code_is_not_silently_a_tie():
    with pytest.warns(nf.NetforecastWarning, match="impossible=10"):
        from_matrices([wave(0)])


@pytest.mark.parametrize(
    ("waves", "options", "words"),
    [
        (np.zeros((3, 3)), {}, "list of matrices"),
        ([], {}, "no matrices"),
        ([np.zeros((2, 3))], {}, "bipartite=True"),
        ([np.zeros((2, 2)), np.zeros((3, 3))], {}, "differ in size"),
        ([[["a", "b"], ["c", "d"]]], {}, "no table of numbers"),
        ([pd.DataFrame(0, ["a", "b"], ["a", "c"])], {}, "other labels"),
        ([pd.DataFrame(0, ["a", "a"], ["a", "a"])], {}, "twice"),
        ([np.zeros((3, 3))], {"nodes": pd.DataFrame({"node": [1, 2], "age": 9})}, "2 ids"),
    ],
)
def test_bad_matrices_are_refused(waves, options, words):
    with pytest.raises(DataError, match=words):
        from_matrices(waves, **options)


NUMBERS = range(1, 7)
LAYOUTS = {
    "RSiena": (".dat", NUMBERS, {"sep": " ", "na_rep": "NA", "header": False, "index": False}),
    "blanks": (".csv", NUMBERS, {"header": False, "index": False}),
    "tabs": (".txt", NUMBERS, {"sep": "\t", "header": False, "index": False}),
    "labelled": (".csv", NAMES, {}),
    "semicolons": (".csv", NAMES, {"sep": ";", "index_label": "name"}),
    "numbered": (".csv", range(6), {}),
    "only a header": (".csv", ["a", "b", "c", "d", "e", "f"], {"index": False, "na_rep": "NA"}),
    "write.table": (".txt", NAMES, {"sep": " ", "na_rep": "NA", "index_label": False}),
}


@pytest.mark.parametrize("absent", [0, 2, 5])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_folder_of_matrices(file, layout, absent):
    suffix, labels, options = LAYOUTS[layout]
    waves = [wave(seed) for seed in range(3)]
    waves[1][absent] = np.nan
    for t, cells in enumerate(waves):
        text = pd.DataFrame(cells, labels, labels).to_csv(float_format="%g", **options)
        path = file(text, f"waves/wave{t}{suffix}")
    series = nf.read_series(path.parent, impossible=10)
    for t, cells in enumerate(waves):
        assert (set(series[t]), set(series[t].edges)) == (set(labels), cells_of(cells == 1, labels))
        unknown = (np.isnan(cells) | (cells == 10)) & ~np.eye(6, dtype=bool)
        assert unobserved(series, t) == cells_of(unknown, labels)


@pytest.mark.parametrize("n", [3, 4, 5, 50])
def test_a_matrix_is_no_edge_list(folder, n):
    cells = nx.to_numpy_array(nx.cycle_graph(n), dtype=int)
    series = nf.read_series(folder("\n".join(" ".join(map(str, row)) for row in cells), ".txt"))
    assert (series.n_nodes, sizes(series)) == (n, [n] * 3)


def test_a_word_in_a_matrix_is_named(folder):
    with pytest.raises(DataError, match=r"'yes'.*line 3"):
        nf.read_series(folder("0 1 0 0 1\n" * 2 + "0 yes 0 0 1\n" + "1 0 0 0 0\n" * 2, ".txt"))


@pytest.mark.parametrize(
    "rows", ["a,b,w\n1,2,5\n2,3,1\n3,1,4", "a,b,w,x\n1,2,5,7\n2,3,1,7\n3,1,4,7"]
)
def test_a_small_edge_list_with_unusual_names_is_no_matrix(folder, rows):
    with pytest.raises(DataError, match="no source column"):
        nf.read_series(folder(rows, ".csv"))


def test_a_matrix_that_lacks_a_row_is_refused(folder):
    with pytest.raises(DataError, match="4 rows and 5 columns"):
        nf.read_series(folder("0 1 0 0 1\n" * 4, ".txt"))


def test_a_node_table_adds_to_the_graphs_own_attributes():
    graphs = [nx.path_graph(2), nx.path_graph(2)]
    for t, graph in enumerate(graphs):
        graph.nodes[0]["rank"] = t
    series = nf.GraphSeries.from_graphs(graphs, nodes=pd.DataFrame({"node": [0], "team": "a"}))
    assert [g.nodes[0] for g in series] == [{"rank": 0, "team": "a"}, {"rank": 1, "team": "a"}]


@pytest.mark.parametrize("bounds", [{}, {"start": 6, "end": 20}])
@pytest.mark.parametrize("period", [1, 3])
def test_a_spell_is_an_edge_in_each_period_that_it_overlaps(period, bounds):
    rng = np.random.default_rng(0)
    spells = pd.DataFrame({"source": 0, "target": range(1, 41), "time": rng.integers(25, size=40)})
    spells["ended"] = (spells["time"] + rng.integers(8, size=40)).where(rng.random(40) < 0.9)
    series = from_events(spells, period=period, until="ended", **bounds)
    for opening, graph in zip(series.times, series, strict=True):
        begun = spells["time"] < opening + period
        going = ~(spells["ended"] <= opening) | (spells["time"] >= opening)
        assert {max(edge) for edge in graph.edges} == set(spells["target"][begun & going])
    last = bounds.get("end", max(spells["time"].max(), spells["ended"].max() - 1))
    assert series.times[-1] == last // period * period


def test_spells_as_network_dynamic_writes_them(file):
    path = file("onset,terminus,tail,head\n0,4,1,2\n1,2,2,3\n3,Inf,1,3\n")
    series = nf.read_series(path, period=1, directed=True)
    assert (sizes(series), list(series[0].edges)) == ([1, 2, 1, 2], [(1, 2)])


def test_a_spell_of_dates_includes_its_last_day(file):
    path = file("from,to,date,left\na,b,2020-01-15,2020-03-01\nb,c,2020-02-10,\n")
    assert sizes(nf.read_series(path, period="M", until="left")) == [1, 2, 2]
    assert sizes(nf.read_series(path, period="M", until="left", end="2020-04")) == [1, 2, 2, 1]
    assert len(nf.read_series(path, period="M", until="left", end="2020-03-10")) == 2


def test_bad_spells_are_refused(monkeypatch):
    spells = pd.DataFrame({"source": 1, "target": [2, 3], "time": [0, 5], "end": [9, 4]})
    with pytest.raises(DataError, match=r"end before its start.*row 1"):
        from_events(spells, period=1, until="end")
    monkeypatch.setattr("netforecast.data.build.placement.MAX_SPREAD_EVENTS", 5)
    with pytest.raises(LimitError, match="9 events"):
        from_events(spells, period=1, until="end", unusable="drop")


def test_dynamic_gexf_includes_the_ends_of_its_intervals(tmp_path):
    graph = nx.DiGraph(mode="dynamic")
    graph.add_edge("a", "b", start=1, end=3)
    graph.add_edge("b", "c", spells=[(1, 1), (3, 4)])
    graph.add_edge("c", "a", start=4)
    nx.write_gexf(graph, tmp_path / "g.gexf")
    series = nf.read_series(tmp_path / "g.gexf", period=1)
    assert (series.times.tolist(), sizes(series), series.directed) == (
        [1, 2, 3, 4],
        [2, 1, 2, 2],
        1,
    )
    nx.write_gexf(nx.path_graph(2), tmp_path / "g.gexf")
    with pytest.raises(DataError, match="GEXF file have no times"):
        nf.read_series(tmp_path / "g.gexf", period=1)


@pytest.mark.parametrize("spell", [list, " | ".join])
def test_groups_link_each_two_members(spell):
    rng = np.random.default_rng(0)
    groups = [rng.choice(NAMES, rng.integers(1, 6)).tolist() for _ in range(30)] + [["ann"]]
    papers = pd.DataFrame({"authors": map(spell, groups), "year": np.arange(31) // 10})
    series = from_groups(papers, members="authors", sep="|", period=1, weight="count")
    assert len(series) == 4
    for t, graph in enumerate(series):
        pairs = [
            frozenset(p) for g in groups[10 * t : 10 * t + 10] for p in combinations(set(g), 2)
        ]
        assert amounts(graph) == {pair: pairs.count(pair) for pair in pairs}


def test_large_groups_are_left_out_and_counted():
    papers = pd.DataFrame({"members": ["1;2;3;4", "1;2"], "year": 2020})
    with pytest.warns(nf.NetforecastWarning, match="1 groups of over 3.*max_size=4"):
        assert list(from_groups(papers, period=1, max_size=3)[0].edges) == [(1, 2)]
    with pytest.raises(OptionError, match="source="):
        from_groups(papers, period=1, directed=True)


def test_two_papers_by_the_same_authors_are_no_repeat():
    papers = pd.DataFrame({"members": "a;b", "year": 2020, "title": ["x", "y", "y"]})
    assert from_groups(papers, period=1, duplicates="drop").records.counts.tolist() == [2]


@pytest.mark.parametrize("years", ["2018,2019,2020", "X2018,X2019,X2020"])
def test_a_wide_table_has_a_column_of_amounts_a_period(file, years):
    path = file(f"origin,destination,{years},note\nFRA,DEU,3,4,0,x\nDEU,ITA,1.5,,0,y\n")
    for series in (nf.read_series(path, period=1), from_events(pd.read_csv(path), period=1)):
        assert series.times.tolist() == [2018, 2019, 2020]
        assert [sorted(amounts(graph).values()) for graph in series] == [[1.5, 3], [4], []]
        assert "not used: 'note'" in " ".join(series.notes)


def test_a_wide_table_of_months(file):
    series = nf.read_series(file("from,to,2020-12,2021-01\na,b,1,2\n"), period="M")
    assert list(map(str, series.times)) == ["2020-12", "2021-01"]


def test_the_commands_take_the_shapes(file, folder, capsys):
    mail = file("by,who,time\n" + "".join(f"ann,bob|cy,{t}\nbob,,{t}\n" for t in range(8)))
    spells = file("A,title,of,four\nfrom,to,year,left\nann,bob,0,8\nann,cy,2,\n", "spells.csv")
    waves = folder(",ann,bob,cy\nann,0,1,1\nbob,1,0,9\ncy,1,9,0\n", ".csv")
    for arguments in (
        f"{mail} --period 1 --source by --members who --member-sep | --max-size 5 --unusable drop",
        f"{spells} --period 1 --until left --skip 1",
        f"{waves} --matrix --impossible 9",
    ):
        output = file("", "links.csv")
        assert main(f"links {arguments} --model last -o {output}".split()) == 0, capsys.readouterr()
        likely = pd.read_csv(output).nlargest(2, "probability")
        assert set(zip(likely.source, likely.target, strict=True)) == {
            ("ann", "bob"),
            ("ann", "cy"),
        }
