"""Independent tasks on several cores or machines, through whichever backend joblib is given."""

import numbers
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from netforecast.errors import OptionError
from netforecast.progress import track
from netforecast.threads import one_thread

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCHES_PER_WORKER = 4


def parallel_map(
    function: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Iterable[Item],
    n_jobs: int | None,
    description: str,
) -> list[Result]:
    """Return ``[function(shared, item) for item in items]``, computed by `n_jobs` workers.

    A worker takes runs of neighbouring items and keeps to one thread. A Dask cluster is sent
    `shared` once; local processes map its large arrays from one file.

    >>> parallel_map(pow, 2, range(4), 1, "Doubling")
    [1, 2, 4, 8]
    """
    import joblib

    whole = isinstance(n_jobs, numbers.Integral) and not isinstance(n_jobs, bool)
    if n_jobs is not None and not (whole and n_jobs != 0):
        raise OptionError(f"n_jobs must be a number of workers, or -1 for all; got {n_jobs!r}.")
    items = list(items)
    workers = min(joblib.effective_n_jobs(n_jobs), len(items))
    if workers <= 1:
        return [function(shared, item) for item in track(items, description)]

    from threadpoolctl import threadpool_limits

    size = -(-len(items) // (_BATCHES_PER_WORKER * workers))
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    parcel = _Parcel(shared)
    # The multiprocessing backend hands over all results at the end, and so shows no progress.
    streams = joblib.parallel.get_active_backend()[0].supports_return_generator
    return_as = "generator" if streams else "list"
    # Read-only arrays would make numba compile each kernel again, so they are copied on write.
    run = joblib.Parallel(workers, batch_size=1, mmap_mode="c", return_as=return_as)
    # Workers that are threads of this process would undo each other's limit on leaving it.
    with threadpool_limits(1):
        done = run(joblib.delayed(_run_batch)(function, parcel, batch) for batch in batches)
        return [result for batch in track(done, description, len(batches)) for result in batch]


@dataclass(eq=False)
class _Parcel:
    contents: Any

    def __sizeof__(self) -> int:
        # joblib scatters an argument to a Dask cluster once if it is over a kilobyte by this
        # measure, which does not look inside objects; otherwise it goes with every task.
        return 1 << 20


def _run_batch(function: Callable[[Any, Any], Any], parcel: _Parcel, batch: list[Any]) -> list[Any]:
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), one_thread():
        return [function(parcel.contents, item) for item in batch]
