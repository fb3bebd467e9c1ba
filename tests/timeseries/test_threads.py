import threading
import time

import pytest
from numba import config

from netforecast.threads import one_thread, run_chunks


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr(config, "NUMBA_NUM_THREADS", 3)


def test_chunks_cover_the_items_once_and_run_side_by_side():
    seen, all_running = [], threading.Barrier(3, timeout=30)

    def work(part):
        all_running.wait()
        seen.extend(range(part.start, part.stop))

    run_chunks(work, 11, 4, "Working")
    assert sorted(seen) == list(range(11))


def test_one_thread_keeps_the_work_on_the_caller():
    threads = set()
    with one_thread():
        run_chunks(lambda _: threads.add(threading.current_thread()), 10, 2, "Working")
    assert threads == {threading.current_thread()}


def test_an_interruption_cancels_the_remaining_chunks():
    done = []

    def work(part):
        if part.start == 0:
            raise KeyboardInterrupt
        time.sleep(0.01)
        done.append(part)

    with pytest.raises(KeyboardInterrupt):
        run_chunks(work, 1000, 1, "Working")
    assert len(done) < 500
