"""Agreement with netseer, on its recorded answers."""

import networkx as nx
import pandas as pd
import pytest

import netforecast as nf
from netforecast.cli import main
from netforecast.errors import DataError, NetforecastWarning, OptionError


def differing(check):
    return check.index[check["verdict"] == "differ"].tolist()


@pytest.mark.parametrize("option", range(4, 9))
@pytest.mark.parametrize("name", ["linear", "exponential", "cumulative"])
def test_every_stage_agrees_with_recorded_netseer(replay, name, option):
    check = nf.r.crosscheck(*replay(name), weights_opt=option)
    assert check["verdict"].drop("time").tolist() == ["agree"] * 8, check
    assert check.agrees


def test_the_result_is_a_table_that_names_the_version(replay):
    check = nf.r.crosscheck(*replay("cumulative"))
    assert isinstance(check, pd.DataFrame)
    assert check.columns.tolist() == ["netseer", "netforecast", "tolerance", "verdict", "note"]
    assert check["tolerance"].notna().all()
    assert "netseer 0.1.2" in repr(check)
    assert "All 8 stages" in check._repr_html_()
    assert "node count" in repr(check.head(1))


def test_the_preset_takes_the_installed_versions_default_weights(replay, recorded):
    old = recorded["cumulative"]["stages"]["6"] | {"version": ["0.1.1"]}
    check = nf.r.crosscheck(*replay("cumulative", **old))
    assert (check.version, check.forecast.model.weights_opt, check.agrees) == ("0.1.1", 6, True)


def test_each_kind_of_difference_is_caught(replay, recorded):
    stages = recorded["cumulative"]["stages"]["8"]
    candidates, bounds = stages["candidates"], stages["degree_bounds"]

    def outcome(**changes):
        return differing(nf.r.crosscheck(*replay("cumulative", **changes)))

    assert outcome(edge_bound=[stages["edge_bound"][0] * 1.03]) == ["edge bound"]
    assert outcome(new_degree=[stages["new_degree"][0] + 2]) == ["new nodes' degree"]
    assert outcome(degree_bounds=[b + 1 for b in bounds]) == ["degree bounds"]
    assert outcome(degree_bounds=[b + 2 * (i < 4) for i, b in enumerate(bounds)]) == [
        "degree bounds"
    ]
    assert outcome(new_nodes=[stages["new_nodes"][0] + 3]) == [
        "node count",
        "candidates",
        "weights",
    ]
    heavier = {"weight": [w + 1e-6 for w in candidates["edge_data"]["weight"]]}
    assert outcome(candidates=candidates | {"edge_data": heavier}) == ["weights"]
    assert outcome(candidates=candidates | {"edge_data": {}}) == ["weights"]
    assert outcome(graph_mean=candidates) == ["objective", "feasibility"]


def test_the_stages_before_a_time_out_are_still_compared(replay):
    series, h = replay("cumulative", "R gave no answer.", drop=["graph_mean", "seconds"])
    with pytest.warns(NetforecastWarning, match="R gave no answer"):
        check = nf.r.crosscheck(series, h)
    assert check["verdict"].tolist() == ["agree"] * 6 + ["not compared"] * 3
    assert not check.agrees
    with pytest.raises(nf.r.RError, match="R gave no answer"):
        nf.r.Netseer().fit(series).forecast(h)


def test_a_run_that_finishes_no_stage_is_an_error(replay):
    with pytest.raises(nf.r.RError, match="R crashed"):
        nf.r.crosscheck(*replay("cumulative", "R crashed.", drop=["new_nodes"]))


def test_netseers_positions_come_back_as_labels(replay, recorded):
    series, h = replay("cumulative")
    fit = nf.r.Netseer().fit(series)
    forecast, theirs = fit.forecast(h), recorded["cumulative"]["stages"]["8"]["graph_mean"]
    names = [None, *series.labels, *(f"new-{i}" for i in range(1, 99))]
    edges = [(names[u], names[v]) for u, v in zip(theirs["source"], theirs["target"], strict=True)]
    assert nx.utils.edges_equal(forecast.graph.edges, edges)
    assert [len(forecast.graph)] == theirs["size"]
    assert forecast.lower is None
    assert "10 snapshots" in repr(fit)


def test_netseer_sits_in_a_backtest(replay):
    series, h = replay("cumulative")
    came_true = nf.r.Netseer().fit(series).forecast(h).graph
    longer = nf.GraphSeries.from_graphs([*series, came_true])
    scores = nf.backtest({"R": nf.r.Netseer()}, longer, origins=[len(series)]).table
    assert scores[["node_error", "edge_error", "edge_f1"]].to_numpy().tolist() == [[0, 0, 1]]


def test_actual_scores_both_sides(replay):
    series, h = replay("cumulative")
    check = nf.r.crosscheck(series, h, actual=nf.r.Netseer().fit(series).forecast(h))
    assert check.scores["netseer"].tolist() == [0, 0, 1, 1]
    assert 0.8 < check.scores.loc["edge_f1", "netforecast"] <= 1
    assert "Against the true graph" in repr(check)


def test_a_saved_forecast_stands_in_for_r_by_label_or_by_position(replay, tmp_path):
    series, h = replay("cumulative")
    saved = nf.r.Netseer().fit(series).forecast(h).graph
    live = nf.r.crosscheck(series, h)
    replay("cumulative", "R must not run.", drop=["new_nodes"])
    nx.write_graphml(saved, tmp_path / "named.graphml")
    nx.write_gml(nx.convert_node_labels_to_integers(saved), tmp_path / "unnamed.gml")
    from_r = nx.Graph(nx.convert_node_labels_to_integers(saved, 1), unnamed=True)
    for reference in saved, from_r, tmp_path / "named.graphml", str(tmp_path / "unnamed.gml"):
        check = nf.r.crosscheck(series, h, reference=reference)
        assert check.agrees
        assert check.loc["objective", "netseer"] == live.loc["objective", "netseer"]
    wrong = nf.r.crosscheck(series, h, reference=nx.complete_graph(saved))
    assert {"degree bounds", "edge bound", "candidates"} <= set(differing(wrong))
    with pytest.raises(DataError, match="lacks 1 of the series' nodes, such as 'v000'"):
        nf.r.crosscheck(series, h, reference=saved.subgraph(list(saved)[1:]))


def test_measure_error_is_netseers_with_an_edge_score():
    errors = nf.r.measure_error(nx.path_graph(5), nx.cycle_graph(4))
    assert errors.tolist() == pytest.approx([1 / 5, 0, 6 / 7])


def test_bad_input_is_refused_before_r_runs(replay):
    series, _ = replay("cumulative")
    with pytest.raises(OptionError, match="weights_opt"):
        nf.r.crosscheck(series, weight_opt=6)
    with pytest.raises(DataError, match="NetworkX graph"):
        nf.r.crosscheck(series, actual=series)


def test_the_command(replay, tmp_path, capsys):
    series, _ = replay("cumulative")
    series.save(tmp_path / "series.nf")
    output = tmp_path / "check.csv"
    command = ["crosscheck", str(tmp_path / "series.nf"), "-o", str(output), "--weights-opt"]
    assert main([*command, "6"]) == 0
    assert "netseer 0.1.2" in capsys.readouterr().out
    assert main([*command, "9"]) == 1
    assert pd.read_csv(output, index_col="stage").loc["weights", "verdict"] == "agree"
    assert main(["crosscheck", "graphs.rds", "--period", "W"]) == 1
    assert "no reading option" in capsys.readouterr().err
