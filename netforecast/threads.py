"""Run a compiled kernel over many items, in chunks, on as many threads as numba may use.

The kernels release the GIL and a plain thread pool drives them. Unlike `parallel=True`, this
compiles quickly, survives a fork, may be called from several threads and lets Ctrl-C through.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar

from netforecast.progress import track

_alone = ContextVar("alone", default=False)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep `run_chunks` on the calling thread, for callers that are parallel themselves."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


def run_chunks(work: Callable[[slice], object], count: int, size: int, description: str) -> None:
    """Call `work` on consecutive slices of `range(count)`, each of at most `size` items.

    A slice should take some milliseconds. Slices run in any order, so each must write to its own
    part of the result. NUMBA_NUM_THREADS sets the number of threads.

    >>> squares = [0] * 5
    >>> def fill(part):
    ...     squares[part] = [i * i for i in range(part.start, part.stop)]
    >>> run_chunks(fill, 5, 2, "Squaring")
    >>> squares
    [0, 1, 4, 9, 16]
    """
    from numba import config

    chunks = [slice(start, min(start + size, count)) for start in range(0, count, size)]
    threads = 1 if _alone.get() else min(config.NUMBA_NUM_THREADS, len(chunks))  # type: ignore[attr-defined]
    if threads <= 1:
        for chunk in track(chunks, description) if len(chunks) > 1 else chunks:
            work(chunk)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        for _ in track(pool.map(work, chunks), description, len(chunks)):
            pass
    finally:
        pool.shutdown(cancel_futures=True)
