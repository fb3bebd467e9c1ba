from dataclasses import dataclass, field

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import netforecast as nf
from netforecast.core.model import Model
from netforecast.errors import DataError, OptionError, warn
from netforecast.evaluation.results import paired_interval
from netforecast.evaluation.snapshots import Snapshot


@dataclass(frozen=True, kw_only=True)
class Spy(Model):
    """The last snapshot, which notes what it is given and can be told to fail."""

    seen: list = field(default_factory=list)
    fails_at: int = 0
    warns: bool = False

    def fit(self, series):
        self.seen.append((series.times[0], series.times[-1]))
        if len(series) == self.fails_at:
            raise ZeroDivisionError("out of luck")
        if self.warns:
            warn("fell back")
        return nf.LastSnapshot().fit(series)


@pytest.fixture(scope="module")
def bt(plain):
    models = {"decayed": nf.DecayedCounts(), "last": nf.LastSnapshot()}
    return nf.backtest(models, plain, h=[3, 1], origins=8)


def test_table_has_a_row_for_each_model_origin_and_horizon(bt):
    keys = [(m, o, h, o + h - 1) for m in ("decayed", "last") for o in range(6, 14) for h in (1, 3)]
    assert list(bt.table.iloc[:, :4].itertuples(index=False, name=None)) == keys
    assert bt.table.columns[4:8].tolist() == ["node_error", "edge_error", "edge_f1", "new_edge_f1"]
    assert bt.failures.empty


def test_the_last_snapshot_scores_as_beside_netseer():
    series = nf.example("college", period="D", cumulative=True)
    table = nf.backtest(nf.LastSnapshot(), series, origins=[16, 20, 24]).table
    assert table["true_edges"].tolist() == [1876, 3194, 4669]
    assert table["node_error"].round(4).tolist() == [0.0612, 0.0778, 0.0398]
    assert table["edge_error"].round(4).tolist() == [0.1087, 0.1177, 0.0518]
    assert table["edge_f1"].round(4).tolist() == [0.9634, 0.9642, 0.9826]


@pytest.mark.parametrize(
    ("window", "seen"), [(None, [(0, 2), (0, 9)]), (4, [(0, 2), (6, 9)])], ids=["growing", "moving"]
)
def test_one_fit_serves_all_horizons(plain, window, seen):
    spy = Spy()
    nf.backtest(spy, plain, h=[1, 2, 3], origins=[10, 3], window=window)
    assert spy.seen == seen


def test_a_moving_window_leaves_the_truth_alone(series):
    growing, moving = (nf.backtest(nf.LastSnapshot(), series, window=w).table for w in (None, 2))
    pd.testing.assert_frame_equal(growing.iloc[:, :20], moving.iloc[:, :20])


def test_origins_share_true_snapshots(plain, monkeypatch):
    taken, observed = [], Snapshot.observed
    monkeypatch.setattr(Snapshot, "observed", lambda s, t: taken.append(t) or observed(s, t))
    nf.backtest([nf.Union(), nf.LastSnapshot()], plain, h=[1, 3], origins=5)
    assert sorted(taken) == list(range(8, 16))


def test_missing_and_distant_targets_are_skipped(events):
    series = nf.GraphSeries.from_events(events, period=1, missing=13)
    table = nf.backtest(nf.LastSnapshot(), series, h=[1, 2], origins=[12, 13, 14, 15]).table
    assert table[["origin", "h"]].to_numpy().tolist() == [
        [12, 1],
        [13, 2],
        [14, 1],
        [14, 2],
        [15, 1],
    ]
    assert table["forecast_edges"][2] == series[12].size()
    assert table["new_edge_recall"][2] == 0
    with pytest.raises(DataError, match="No origin"):
        nf.backtest(nf.LastSnapshot(), series, origins=[13])


def test_empty_snapshots_are_scored():
    graphs = [nx.path_graph(4), nx.empty_graph(4), nx.empty_graph(4), nx.path_graph(4)]
    models = [nf.LastSnapshot(), nf.DecayedCounts(), nf.AdamicAdar()]
    bt = nf.backtest(models, nf.GraphSeries.from_graphs(graphs), origins=3)
    assert bt.table["edge_error"].isna().tolist() == [True, True, False] * 3
    assert bt.table["edge_error"][2] == 1
    assert bt.table["brier"].notna().all()


def test_a_failure_is_reported_and_spares_the_rest(plain):
    with pytest.warns(nf.NetforecastWarning, match="2 of 12 forecasts failed"):
        bt = nf.backtest([Spy(fails_at=13), nf.LastSnapshot()], plain, h=[1, 2], origins=3)
    assert bt.failures["failure"].tolist() == ["ZeroDivisionError: out of luck"] * 2
    assert bt.table["edge_f1"].isna().tolist() == bt.table["failure"].notna().tolist()
    assert bt.skill().loc["Spy", 1, "edge_f1"][["origins", "difference"]].tolist() == [2, 0]
    assert "out of luck" in " ".join(bt.summary().sentences)


def test_nothing_but_failures_is_an_error(events):
    directed = nf.GraphSeries.from_events(events, period=1, directed=True)
    with pytest.raises(DataError, match="cannot take a directed"):
        nf.backtest(nf.AdamicAdar(), directed)


def test_many_fits_give_one_warning(plain):
    with pytest.warns(nf.NetforecastWarning, match="5 warnings.*fell back") as caught:
        nf.backtest(Spy(warns=True), plain)
    assert len(caught) == 1


def test_listed_models_are_named_by_class(plain):
    models = [nf.DecayedCounts(), nf.Union(), nf.DecayedCounts(decay=0.5)]
    bt = nf.backtest(models, plain, origins=1)
    assert bt.table["model"].tolist() == ["DecayedCounts-1", "Union", "DecayedCounts-2"]
    assert "Against DecayedCounts-1" in repr(bt)


def test_skill_at_one_step_is_the_paired_t_interval(bt):
    scores = bt.table.query("h == 1").pivot(index="origin", columns="model")
    f1, brier = scores["edge_f1"], scores["brier"].mean()
    skill = bt.skill(level=0.9).xs(("decayed", 1))
    limits = stats.ttest_rel(f1["decayed"], f1["last"]).confidence_interval(0.9)
    assert skill.loc["edge_f1", ["lower", "upper"]].tolist() == pytest.approx(list(limits))
    shortfall = 1 - f1.mean()
    assert skill.at["edge_f1", "skill"] == pytest.approx(
        1 - shortfall["decayed"] / shortfall["last"]
    )
    assert skill.at["brier", "skill"] == pytest.approx(1 - brier["decayed"] / brier["last"])
    assert bt.skill("decayed").index[0][0] == "last"
    with pytest.raises(OptionError, match="Did you mean 'last'"):
        bt.summary("lst")


def test_the_paired_interval_allows_for_overlap():
    shocks = np.random.default_rng(0).normal(size=(1000, 33))
    four_step_errors = np.lib.stride_tricks.sliding_window_view(shocks, 4, axis=1).sum(axis=2)

    def coverage(h):
        limits = [paired_interval(row, np.arange(30), h, 0.9) for row in four_step_errors]
        return np.mean([lower <= 0 <= upper for lower, upper in limits])

    assert 0.86 < coverage(4) < 0.94
    assert coverage(1) < 0.7
    apart = [paired_interval(shocks[0, :3], np.array([1, 5, 9]), h, 0.9) for h in (1, 4, 9)]
    assert apart[0] == pytest.approx(apart[1])
    assert np.isnan(apart[2]).all()


def test_calibration_counts_every_pair(bt, plain):
    bins = bt.calibration.query("model == 'decayed' and h == 1")
    known = [list(plain[origin - 1]) for origin in range(6, 14)]
    links = [plain[t].subgraph(nodes).size() for t, nodes in enumerate(known, start=6)]
    assert bins["pairs"].sum() == sum(len(nodes) * (len(nodes) - 1) // 2 for nodes in known)
    assert bins["pairs"] @ bins["observed"] == pytest.approx(sum(links))
    assert bins["predicted"].between(bins["lower"], bins["upper"]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"origins": 16}, "leave 15 origins"),
        ({"origins": [16]}, "origins up to 15"),
        ({"origins": [0]}, "each origin"),
        ({"origins": "5"}, "origins must be a whole number"),
        ({"origins": []}, "No origin"),
        ({"h": []}, "at least one horizon"),
        ({"h": [1, 0]}, "h must be"),
        ({"window": 0}, "window must be"),
        ({"level": 90}, "level must lie"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"models": []}, "at least one model"),
        ({"models": nf.Union}, r"write Union\(\)"),
        ({"models": "fba"}, "str is no model"),
        ({"series": [nx.Graph()]}, "takes a GraphSeries"),
    ],
)
def test_bad_arguments_are_named(plain, options, message):
    with pytest.raises(nf.NetforecastError, match=message):
        nf.backtest(**{"models": nf.Union(), "series": plain, **options})


def test_a_grid_of_options_may_name_the_models():
    models = {("decay", d): nf.DecayedCounts(decay=d) for d in (0.5, 0.9)}
    bt = nf.backtest(models, nf.simulate_linear(seed=0), origins=2)
    assert bt.means.index.tolist() == [("('decay', 0.5)", 1), ("('decay', 0.9)", 1)]


def test_the_summary_says_when_the_targets_have_collapsed():
    series = nf.GraphSeries.from_graphs([nx.cycle_graph(30)] * 8 + [nx.path_graph(2)] * 2)
    assert 'end="7"' in " ".join(nf.backtest(nf.Union(), series, origins=2).summary().sentences)


@pytest.mark.parametrize("window", [None, 13])
@pytest.mark.parametrize("model", [nf.FluxBalance(), nf.SOTS()], ids=["fba", "sots"])
def test_shared_origins_give_the_numbers_of_forecasts_made_one_by_one(plain, model, window):
    table = nf.backtest(model, plain, h=[1, 2], origins=3, window=window).table
    for row in table.to_dict("records"):
        origin, h = row["origin"], row["h"]
        past = plain[max(origin - (window or origin), 0) : origin]
        alone = nf.compare(model.fit(past).forecast(h), plain[origin + h - 1])
        assert [row[name] for name in ("brier", "auc", "edge_f1")] == alone[
            ["brier", "auc", "edge_f1"]
        ].tolist()
