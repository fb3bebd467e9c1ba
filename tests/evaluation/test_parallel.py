import threading

import joblib
import networkx as nx
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import netforecast as nf
from netforecast.parallel import parallel_map
from netforecast.threads import run_chunks

MODELS = [nf.FluxBalance(), nf.LastSnapshot()]


@pytest.fixture(scope="module")
def serial(plain):
    return nf.backtest(MODELS, plain, h=[1, 2], origins=6)


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as local, distributed.Client(local):
        yield


def assert_same(parallel, serial):
    pd.testing.assert_frame_equal(parallel.table, serial.table, check_exact=True)
    pd.testing.assert_frame_equal(parallel.calibration, serial.calibration, check_exact=True)


@pytest.mark.parametrize("backend", ["loky", "multiprocessing", "threading"])
def test_workers_give_the_serial_numbers(plain, serial, backend):
    with joblib.parallel_config(backend=backend):
        assert_same(nf.backtest(MODELS, plain, h=[1, 2], origins=6, n_jobs=2), serial)


@pytest.fixture
def sent(monkeypatch):
    """The length of each series that this process pickles."""
    lengths = []

    def note_pickling(series):
        lengths.append(len(series))
        return vars(series)

    monkeypatch.setattr(nf.GraphSeries, "__getstate__", note_pickling, raising=False)
    return lengths


@pytest.mark.usefixtures("cluster")
def test_a_dask_cluster_simulates_the_serial_graphs_from_one_copy(events, sent):
    series = nf.GraphSeries.from_events(events, period=1, weight="amount")
    forecast = nf.FluxBalance().fit(series).forecast()
    with joblib.parallel_config(backend="dask"):
        graphs = forecast.simulate(20, seed=1, n_jobs=None)
    assert sent == [16]
    assert list(map(nx.utils.graphs_equal, graphs, forecast.simulate(20, seed=1))) == [True] * 20


@pytest.mark.usefixtures("cluster")
def test_a_dask_cluster_backtests_with_the_serial_numbers_from_one_copy(plain, serial, sent):
    with joblib.parallel_config(backend="dask"):
        assert_same(nf.backtest(MODELS, plain, h=[1, 2], origins=6), serial)
    assert sent == [16]


def test_workers_keep_to_one_thread(monkeypatch):
    def count_threads(_, item):
        used = {threading.get_ident()}
        run_chunks(lambda part: used.add(threading.get_ident()), 8, 1, "Counting")
        return len(used), max(pool["num_threads"] for pool in threadpool_info())

    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 2)
    with threadpool_limits(2), joblib.parallel_config(backend="threading"):
        alone = count_threads(None, 0)
        assert parallel_map(count_threads, None, range(6), 2, "Counting") == [(1, 1)] * 6
        assert alone[0] > 1
        assert count_threads(None, 0)[1] == alone[1]
