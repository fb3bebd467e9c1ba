import itertools
from collections import Counter

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection
from matplotlib.colors import to_hex
from matplotlib.quiver import Quiver

import netforecast as nf
from netforecast.errors import DataError, OptionError
from netforecast.report.observed import observed_degree, observed_total


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def segments(ax, status):
    (lines,) = (each for each in ax.collections if each.get_label() == status)
    return {frozenset(map(tuple, segment)) for segment in lines.get_segments()}


def band_at_end(band):
    x, y = band.get_paths()[0].vertices.T
    return [y[x == x.max()].min(), y[x == x.max()].max()]


def edge_set(graph):
    return set(map(frozenset, graph.edges))


@pytest.mark.parametrize(
    "options",
    [{}, {"cumulative": True}, {"directed": True}, {"bipartite": True}, {"missing": 3}],
    ids=str,
)
def test_observed_sizes_are_those_of_the_graphs(options):
    rng = np.random.default_rng(0)
    events = pd.DataFrame(rng.integers(12, size=(50, 3)), columns=["source", "target", "weight"])
    events["time"] = np.arange(50) // 8
    series = nf.GraphSeries.from_events(events, period=1, weight="weight", **options)
    node = series.labels[-1]
    counts = {
        "nodes": len,
        "edges": nx.number_of_edges,
        "active_nodes": lambda graph: len(graph) - nx.number_of_isolates(graph),
        "total_weight": lambda graph: graph.size("weight"),
        "degree": lambda graph: graph.degree[node] if node in graph else np.nan,
    }
    for name, count in counts.items():
        expected = np.where(series.missing, np.nan, list(map(count, series)))
        degree = observed_degree(series, series.n_nodes - 1)
        np.testing.assert_allclose(
            degree if name == "degree" else observed_total(series, name), expected
        )


def test_the_size_plot_counts_nodes_that_leave():
    series = nf.GraphSeries.from_graphs([nx.path_graph(n) for n in (5, 3, 4)])
    assert series.plot(totals="nodes").lines[0].get_ydata().tolist() == [5, 3, 4]


def test_fans_end_at_the_forecasts_intervals(forecast):
    for ax, name in zip(forecast.plot("totals"), ["edges", "active_nodes"], strict=True):
        for band, level in zip(ax.collections, (0.9, 0.5), strict=True):
            assert band_at_end(band) == forecast.intervals(level).loc[name].tolist()[2:]
        assert ax.lines[1].get_xydata()[-1].tolist() == [10, forecast.intervals().loc[name, "mean"]]


def test_a_fan_follows_the_scenario_at_every_horizon(forecast):
    scenario = nf.Scenario(arrivals=40)
    ax = forecast.fit.forecast(2, scenario).plot("totals", totals="nodes")
    assert ax.lines[1].get_ydata()[1:].tolist() == [forecast.series.n_nodes + 40] * 2


def test_a_forecast_without_intervals_is_a_point(forecast):
    capped = forecast.fit.forecast(1, nf.Scenario(max_degree=2))
    ax = capped.plot("totals", totals="edges")
    assert legend(ax) == ["observed", "forecast"]
    assert ax.lines[1].get_ydata()[-1] == capped.graph.number_of_edges()


def test_a_degrees_fan_ends_at_the_nodes_row(forecast):
    ax = forecast.plot("degree", node=3)
    assert band_at_end(ax.collections[0]) == forecast.nodes.loc[3, ["lower", "upper"]].tolist()
    assert ax.lines[0].get_ydata().tolist() == [graph.degree[3] for graph in forecast.series]


def test_the_network_marks_every_change_on_one_layout(series):
    forecast = nf.FluxBalance().fit(series).forecast(1, nf.Scenario(remove=[0], arrivals=2))
    last, ahead = edge_set(series[-1]), edge_set(forecast.graph)
    left, right = forecast.plot()
    assert segments(left, "kept") == segments(right, "kept")
    assert len(segments(left, "kept")) == len(last & ahead)
    assert len(segments(left, "dropped")) == len(last - ahead) > 0
    assert len(segments(right, "new")) == len(ahead - last) > 0
    assert legend(right) == [f"{len(last & ahead)} kept", f"{len(ahead - last)} new", "2 new nodes"]
    assert len(right.lines[-1].get_xdata()) == 2


def test_horizons_share_a_layout(forecast):
    axes = forecast.fit.plot("horizons")
    assert [ax.get_title().split(":")[0] for ax in axes] == ["h = 1", "h = 3", "h = 5"]
    before = [segments(ax, "kept") | segments(ax, "dropped") for ax in axes]
    assert before[0] == before[1] == before[2] != set()


def dots(ax):
    """The colour of each node that is drawn, by its place."""
    circles = next(each for each in ax.collections if isinstance(each, PathCollection))
    return dict(zip(map(tuple, circles.get_offsets()), map(to_hex, circles.get_fc()), strict=True))


def test_an_excerpt_keeps_every_group_and_their_mixing():
    graph = nx.planted_partition_graph(6, 100, 0.15, 0.002, seed=0)
    ax = nf.GraphSeries.from_graphs([graph]).plot("network")
    colours, lines = dots(ax), segments(ax, "kept")
    assert "an excerpt of 100 nodes" in ax.get_title()
    assert legend(ax) == [f"block {k}" for k in range(6)]
    assert min(Counter(colours.values()).values()) >= 10
    within = np.mean([colours[a] == colours[b] for a, b in lines])
    assert within == pytest.approx(
        np.mean([a // 100 == b // 100 for a, b in graph.edges]), abs=0.06
    )


@pytest.mark.parametrize("closure", [0, 0.9])
def test_an_excerpt_keeps_the_clustering(closure):
    graph = nx.powerlaw_cluster_graph(2000, 3, closure, seed=0)
    drawn = nx.Graph(
        list(map(tuple, segments(nf.GraphSeries.from_graphs([graph]).plot("network"), "kept")))
    )
    assert nx.average_clustering(drawn) == pytest.approx(nx.average_clustering(graph), abs=0.15)


def test_an_excerpt_of_many_small_parts_is_full():
    graph = nx.Graph([(node, node + 1) for node in range(0, 1000, 2)])
    assert len(segments(nf.GraphSeries.from_graphs([graph]).plot("network"), "kept")) == 50


def test_nodes_are_coloured_by_the_attribute_asked_for():
    graph = nx.path_graph(12)
    nx.set_node_attributes(graph, {node: "$a$" if node < 8 else "_b" for node in graph}, "team")
    nx.set_node_attributes(graph, {node: node for node in range(11)}, "desk")
    series = nf.GraphSeries.from_graphs([graph])
    assert sorted(Counter(dots(ax := series.plot("network")).values()).values()) == [4, 8]
    assert legend(ax) == ["$a$", "_b"]
    assert legend(series.plot("network", by="desk"))[8:] == ["desk 7", "(others)"]
    assert len(set(dots(series.plot("network", by=False)).values())) == 1
    rows = series.plot("network", view="matrix").get_yticklabels()
    assert [int(row.get_text()) < 8 for row in rows] == [True] * 8 + [False] * 4


def test_an_excerpt_holds_every_edge_among_its_nodes():
    graph = nx.barabasi_albert_graph(500, 8, seed=0)
    series = nf.GraphSeries.from_graphs([graph])
    ax = series.plot("network", around=7, size=6)
    named = [int(text.get_text()) for text in ax.texts]
    assert named[0] == 7
    assert legend(ax) == [f"{graph.number_of_edges():,} edges"]
    assert len(segments(ax, "kept")) == graph.subgraph(named).number_of_edges()


def test_an_arrow_points_from_the_source_to_the_target():
    ax = nf.GraphSeries.from_graphs([nx.DiGraph([("b", "a")])]).plot("network")
    places = {text.get_text(): np.array(text.get_position()) for text in ax.texts}
    (arrow,) = ax.findobj(Quiver)
    assert np.r_[arrow.U, arrow.V] @ (places["a"] - places["b"]) > 0


def test_a_dense_directed_graph_is_a_matrix_of_sources_by_targets():
    graph = nx.gnp_random_graph(25, 0.4, seed=0, directed=True)
    ax = nf.GraphSeries.from_graphs([graph]).plot("network")
    order = [int(label.get_text()) for label in ax.get_yticklabels()]
    np.testing.assert_array_equal(ax.images[0].get_array(), nx.to_numpy_array(graph, order))


def test_a_bipartite_matrix_keeps_newcomers_on_their_side():
    rows = [(f"u{u}", f"p{p}", t) for t in range(6) for u in range(t + 2) for p in range(2 * t + 1)]
    events = pd.DataFrame(rows, columns=["source", "target", "time"])
    series = nf.GraphSeries.from_events(events, period=1, bipartite=True)
    for ax in nf.FluxBalance().fit(series).plot("horizons", h=[1, 2], view="matrix"):
        users, pages = (
            [t.get_text() for t in axis.get_ticklabels()] for axis in (ax.yaxis, ax.xaxis)
        )
        assert {name[0] for name in users} == {"u", "("}
        assert {name[0] for name in pages} == {"p", "("}
        assert (users.count("(new)"), pages.count("(new)")) == (2, 4)
        assert ax.images[0].get_array().sum() == series[-1].number_of_edges()


def test_a_graph_without_edges_gets_a_note():
    series = nf.GraphSeries.from_graphs([nx.path_graph(3), nx.empty_graph(3)])
    for kind in ("network", "distribution"):
        assert [text.get_text() for text in series.plot(kind).texts] == ["No edges."]
    assert len(segments(series.plot("network", time=0), "kept")) == 2


def test_links_are_the_likeliest_new_ones_in_order(forecast):
    widths = [bar.get_width() for bar in forecast.plot("links", k=4).patches]
    assert widths == forecast.links.query("new")["probability"][:4].tolist()


def test_backtest_plots_show_the_tables_numbers(series):
    models = {"_a": nf.DecayedCounts(), "$b$": nf.LastSnapshot()}
    bt = nf.backtest(models, series, h=[1, 2], origins=3)
    ax = bt.plot(scores="edge_f1")
    np.testing.assert_allclose(ax.lines[1].get_ydata(), bt.means.loc["_a", "edge_f1"])
    assert legend(ax) == list(models)
    rows = bt.table.query("model == '_a' and h == 2")
    line = bt.plot("origins", scores="edge_f1", h=2).lines[0]
    np.testing.assert_allclose(line.get_xydata(), rows[["time", "edge_f1"]].astype(float))
    bins = bt.calibration.query("model == '_a' and h == 1")[["predicted", "observed"]]
    points = bt.plot("calibration").lines[0].get_xydata().tolist()
    assert points
    assert all(point in bins.to_numpy().tolist() for point in points)


@pytest.mark.parametrize("period", ["4h", "D", "W", "M", "Y"])
def test_dates_do_not_run_into_each_other(period):
    times = pd.date_range("2001-01-01", periods=11, freq={"M": "MS", "Y": "YS"}.get(period, period))
    events = pd.DataFrame({"source": "a", "target": "b", "time": times})
    ax = nf.GraphSeries.from_events(events, period=period).plot(totals="edges")
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert len(boxes) >= 3
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


@pytest.mark.filterwarnings("ignore:Glyph")  # A machine may have no font for Japanese.
def test_labels_stay_text(odd_series, odd_labels):
    forecast = nf.FluxBalance().fit(odd_series).forecast()
    ax = forecast.plot("network", view="matrix", ax=plt.subplots()[1])
    expected = {label.replace("\x01", " ") for label in odd_labels}
    assert {label.get_text() for label in ax.get_yticklabels()} == expected
    others = [forecast.plot()[0], forecast.plot("links"), forecast.plot("degree", node="$\\bad{")]
    for each in (ax, *others):
        each.figure.draw_without_rendering()  # As mathematics, "$\bad{" with "$x$" would raise.
    assert not any(text.get_parse_math() for text in (*others[0].texts, others[2].title))


@pytest.mark.filterwarnings("error")
def test_a_letter_that_the_font_lacks_is_borrowed():
    series = nf.GraphSeries.from_graphs([nx.Graph([("\N{MATHEMATICAL BOLD CAPITAL A}", "b")])])
    series.plot("network").figure.draw_without_rendering()  # matplotlib's own STIX has it.


def test_given_axes_are_drawn_on_and_returned(forecast):
    _, (one, *two) = plt.subplots(1, 3)
    assert forecast.plot("totals", ax=one) is one
    assert forecast.plot(ax=two).tolist() == two
    assert len(plt.get_fignums()) == 1


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("total", {}, "Did you mean 'totals'"),
        ("totals", {"total": "edges"}, "Did you mean 'totals'"),
        ("totals", {"totals": "total_weight"}, "no weights"),
        ("totals", {"totals": []}, "empty"),
        ("totals", {"h": 0}, "h must be"),
        ("network", {"ax": "left"}, "2 panels"),
        ("network", {"view": "matrix", "around": 1}, "a matrix has none"),
        ("network", {"by": "team"}, "no node attributes"),
        ("degree", {"node": "nobody"}, "Unknown node"),
    ],
)
def test_bad_options_are_refused(forecast, kind, options, message):
    with pytest.raises((OptionError, DataError), match=message):
        forecast.plot(kind, **options)


def test_an_outage_leaves_room_under_the_threshold_of_surprise():
    graphs = [nx.path_graph(3000)] * 12
    graphs[8] = nx.empty_graph(3000)
    found = nf.anomalies(nf.LastSnapshot(), nf.GraphSeries.from_graphs(graphs))
    ax, highest = found.plot(), found.snapshots["surprise"].max()
    zero, threshold, peak = (ax.transData + ax.transAxes.inverted()).transform(
        [(0, 0), (0, 5), (0, highest)]
    )[:, 1]
    assert highest > 100
    assert 0 < zero < threshold - 0.1 < peak < 1
