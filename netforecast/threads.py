"""Work on the blocks of a large input side by side.

Arrow, NumPy and the kernels release the GIL, so a plain thread pool drives them. Unlike numba's
`parallel=True`, this compiles quickly, survives a fork, may be called from several threads and
lets Ctrl-C through.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa
from threadpoolctl import ThreadpoolController

from netforecast.progress import track

Block = TypeVar("Block")
Result = TypeVar("Result")

_alone = ContextVar("alone", default=False)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep all work on the calling thread, for callers that are parallel themselves."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


def one_blas_thread() -> AbstractContextManager[object]:
    """Return a context in which NumPy's products round alike, whatever the number of cores."""
    return _blas().limit(limits=1, user_api="blas")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def threaded_map(
    work: Callable[[Block], Result], blocks: Iterable[Block], threads: int | None = None
) -> Iterator[Result]:
    """Map in order, by default on as many threads as Arrow uses."""
    blocks, threads = iter(blocks), threads or pa.cpu_count()
    head = list(islice(blocks, 2))
    if len(head) < 2 or threads == 1 or _alone.get():
        yield from map(work, chain(head, blocks))
        return
    # joblib's threads poll for results, which adds over 10 ms to every call.
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, chain(head, blocks))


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
    done = threaded_map(work, chunks, config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    for _ in track(done, description, len(chunks)) if len(chunks) > 1 else done:
        pass
