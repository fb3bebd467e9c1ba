import re
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.r.reticulate import in_r

pytestmark = pytest.mark.r
MANUAL = Path(__file__).parents[2] / "docs" / "r.md"
IDS = np.array(["NA", "Zoë", "07", "a'); stop('", *(f"n{i}" for i in range(16))])


@pytest.fixture(scope="module")
def events():
    random = np.random.default_rng(0)
    source, step = (random.random((2, 400)) ** 2 * [[20], [19]]).astype(int)
    days = pd.date_range("2020-01-01", periods=10).repeat(40)
    ends = {"from": IDS[source], "to": IDS[(source + 1 + step) % 20]}
    return pd.DataFrame({**ends, "day": days, "amount": random.integers(1, 9, 400)})


@pytest.fixture(scope="module")
def folder(rscript, events, tmp_path_factory):
    """Run the R script, whose own checks must pass, and the manual's examples, once for all."""
    folder = tmp_path_factory.mktemp("r")
    events.to_csv(folder / "events.csv", index=False)
    manual = re.findall(r"```r\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    (folder / "manual.R").write_text("\n".join(manual))
    code = "setwd(commandArgs(TRUE)[1]); source(commandArgs(TRUE)[2]); source('manual.R')"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RETICULATE_PYTHON", sys.executable)
        patch.setenv("LC_ALL", "C.UTF-8")
        script = Path(__file__).with_name("forecast_network.R")
        rscript(code, folder, script, packages=["igraph", "reticulate"])
    return folder


def written(folder, name):
    text = dict.fromkeys(["source", "target", "node", "from", "to"], str)
    return pd.read_csv(folder / f"{name}.csv", dtype=text, keep_default_na=False)


def assert_same(ours, theirs):
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False, check_column_type=False)


def test_r_gets_pythons_forecast(folder, events):
    ids = sorted(IDS)
    teams = pd.DataFrame({"node": ids, "team": [None, *"xy" * 10][:20]})
    options = {"period": "D", "directed": True, "weight": "amount", "nodes": teams}
    series = nf.GraphSeries.from_events(events, **options)
    forecast = nf.FluxBalance(level=0.8, season=1).fit(series).forecast(2)
    assert_same(written(folder, "edges"), forecast.edges)
    assert_same(written(folder, "links"), forecast.links)
    assert_same(written(folder, "nodes"), forecast.nodes.reset_index())
    assert_same(written(folder, "intervals"), forecast.intervals(0.8).reset_index(names="total"))
    for name, graph in ("graph", forecast.graph), ("draw", forecast.simulate(2, seed=3)[1]):
        weights = written(folder, name).set_index(["from", "to"])["weight"].to_dict()
        assert weights == pytest.approx(nx.get_edge_attributes(graph, "weight"))


def test_igraphs_directions_and_weights_are_kept(folder, events):
    graphs = []
    for _, day in events.groupby("day"):
        graphs.append(nx.empty_graph(IDS.tolist(), nx.MultiDiGraph))
        graphs[-1].add_weighted_edges_from(day[["from", "to", "amount"]].to_numpy().tolist())
    series = nf.GraphSeries.from_graphs(graphs, weight="weight")
    simple = nf.GraphSeries.from_graphs(series, weight="weight")
    assert_same(written(folder, "waves"), nf.FluxBalance().fit(simple).forecast().links)


def test_errors_and_warnings_speak_r(folder):
    expected = [
        "`period` takes a calendar period",
        'blank id in row 4. Fill it in, or delete the row. Give unusable = "drop"',
        "choose from FALSE, TRUE",
        "Unknown option in `model` 'seasn'",
        "a list of igraph graphs",
        "h must be a whole number",
        "nsim must be a whole number",
        "The source 'nobody' in newdata",
        "or use forecast_network()",
        "1 unusable rows were left out",
    ]
    messages = (folder / "messages.txt").read_text("utf-8").splitlines()
    assert [m for part, m in zip(expected, messages, strict=True) if part not in m] == []


def test_the_users_own_text_is_not_reworded():
    message = "The id 'True=None' is odd; use detect_outages=False or give missing=."
    reworded = (
        "The id 'True=None' is odd; use model = list(detect_outages = FALSE) or give `missing`."
    )
    assert in_r(message) == reworded
