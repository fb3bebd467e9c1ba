"""On any small series of any kind, each model gives a valid answer or a NetforecastError."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import netforecast as nf
from netforecast.data.keys import unpack

EXAMPLES = int(os.environ.get("NETFORECAST_EXAMPLES", 40))
QUICK = settings(max_examples=EXAMPLES, deadline=None, derandomize=True, database=None)

EMBEDDINGS = ("TTGWNN", "STHN", "TAOA")
ONE_MODE = ("directed", "bipartite")
REFUSALS = {
    "NetseerPreset": (ONE_MODE, 3),
    "SOTS": (("weighted",), 2),
    "AdamicAdar": ((*ONE_MODE, "weighted"), 1),
    **dict.fromkeys(["LastSnapshot", "Union", "DecayedCounts"], ((), 1)),
    **dict.fromkeys(EMBEDDINGS, ((), 3)),
    "Spectral": ((), 1),
}


@st.composite
def any_series(draw):
    node, period = st.integers(0, draw(st.integers(1, 7))), st.integers(0, draw(st.integers(2, 9)))
    event = st.tuples(node, node, period, st.sampled_from([0, 0.5, 1, 7, 1e6]))
    rows = draw(st.lists(event, min_size=3, max_size=40))
    options = {
        **draw(st.sampled_from([{}, {"directed": True}, {"bipartite": True}])),
        "cumulative": draw(st.booleans()),
        "weight": draw(st.sampled_from([None, None, "count", "amount"])),
        "missing": draw(st.none() | period),
    }
    events = pd.DataFrame(rows, columns=["source", "target", "time", "amount"])
    try:
        return nf.GraphSeries.from_events(events, period=1, **options)
    except nf.NetforecastError:
        assume(False)


def check_graph(graph, series):
    assert graph.is_directed() == series.directed
    assert all(u != v and not (series.bipartite and u[0] == v[0]) for u, v in graph.edges)


@pytest.mark.parametrize("weights", ["fitted", "harmonic"])
@QUICK
@given(series=any_series(), h=st.sampled_from([1, 2, 9]), what_if=st.booleans())
def test_flux_balance_respects_its_bounds(weights, series, h, what_if):
    scenario = nf.Scenario(remove=series.labels[:1].tolist(), arrivals=2) if what_if else None
    try:
        fit = nf.FluxBalance(weights=weights).fit(series)
    except nf.NetforecastError:
        assert (~series.missing).sum() < 3 or len(series.records.pairs) == 0
        return
    forecast = fit.forecast(h, scenario)
    nodes, totals = forecast.nodes, forecast.intervals()

    for graph in (forecast.graph, *forecast.simulate(2)):
        check_graph(graph, series)
    upper = nodes["upper"].to_dict()
    assert all(degree <= upper[node] for node, degree in forecast.graph.degree)
    assert np.isfinite(nodes.select_dtypes("number").to_numpy()).all()
    assert np.isfinite(forecast.edges.select_dtypes("number").to_numpy()).all()
    assert nodes["active"].between(0, 1).all()
    assert forecast.links["probability"].between(0, 1).all()
    assert (totals["lower"] >= 0).all()
    assert (totals["lower"] - totals["mean"] <= 1e-6 * (1 + totals["mean"])).all()
    assert (totals["upper"] - totals["mean"] >= -1e-6 * (1 + totals["mean"])).all()
    assert str(forecast.time) in repr(forecast)
    assert repr(fit) and repr(fit.diagnostics())


@pytest.mark.parametrize(
    "make",
    [
        lambda: nf.FluxBalance.netseer(),
        lambda: nf.SOTS(),
        lambda: nf.LastSnapshot(),
        lambda: nf.Union(),
        lambda: nf.DecayedCounts(),
        lambda: nf.AdamicAdar(),
    ],
    ids=["netseer", "SOTS", "LastSnapshot", "Union", "DecayedCounts", "AdamicAdar"],
)
@QUICK
@given(series=any_series(), h=st.sampled_from([1, 3]))
def test_other_models_answer_or_refuse(make, series, h):
    check_links(make(), series, h)


@pytest.mark.parametrize("name", [*EMBEDDINGS, "Spectral"])
@settings(QUICK, max_examples=EXAMPLES // 3)
@given(series=any_series())
def test_embeddings_answer_or_refuse(name, series):
    options = {"epochs": 1} if name in EMBEDDINGS else {}
    check_links(getattr(nf, name)(dimensions=32, **options), series, h=1)


def has_a_reason_to_refuse(model, series):
    """A model may refuse only a kind, or a length, that the manual says it cannot take."""
    kinds, least = REFUSALS[type(model).__name__]
    first = series.records.snapshot.min(initial=len(series))
    recorded = (~series.missing[first:]).sum()
    if type(model).__name__ in EMBEDDINGS:
        records = series.records
        new = ~pd.Series(records.pairs).duplicated() | (not series.cumulative)
        among_known = series.first_seen[np.maximum(*unpack(records.pairs))] < records.snapshot
        recorded = min(recorded, 1 + len(set(records.snapshot[new & among_known])))
    return any(getattr(series, kind) for kind in kinds) or recorded < least


def check_links(model, series, h):
    try:
        forecast = model.fit(series).forecast(h)
    except nf.NetforecastError as refusal:
        assert has_a_reason_to_refuse(model, series), refusal
        return
    check_graph(forecast.graph, series)
    assert forecast.links["probability"].between(0, 1).all()
    assert 0 <= forecast.background <= 1


def test_threads_time_zone_and_hash_seed_change_nothing():
    script = (
        "import netforecast as nf; series = nf.example('college')[:30];"
        "forecast = nf.FluxBalance().fit(series).forecast(2);"
        "print(forecast.edges.to_csv(), forecast.nodes.to_csv(), forecast.simulate(1)[0].edges)"
    )
    outputs = []
    for number, zone in (("1", "UTC"), ("3", "Asia/Tokyo")):
        names = "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "PYTHONHASHSEED"
        environment = os.environ | dict.fromkeys(names, number) | {"TZ": zone}
        command = [sys.executable, "-c", script]
        outputs.append(subprocess.run(command, env=environment, capture_output=True, check=True))
    assert outputs[0].stdout == outputs[1].stdout


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, netforecast; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    heavy = {"cvxpy", "statsmodels", "numba", "matplotlib", "jax", "rpy2", "pandas"}
    assert not heavy & set(loaded.stdout.decode().split())
