"""Wall-clock time and peak memory."""

import ctypes
import gc
import math
import re
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow

STATUS = Path("/proc/self/status")


def seconds(call: Callable[[], object]) -> float:
    """Time one call."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def median_seconds(call: Callable[[], object], repeats: int = 5) -> float:
    """Time a call several times, after one that loads its compiled kernels."""
    call()
    return statistics.median(seconds(call) for _ in range(repeats))


def best_seconds(*calls: Callable[[], object], repeats: int = 7) -> list[float]:
    """Time some calls in turn, so that they meet the same machine, and return the best of each."""
    return np.min([[seconds(call) for call in calls] for _ in range(repeats)], axis=0).tolist()


class Command:
    """The command line, as a whole process that tells how much memory it held."""

    SCRIPT = f"""
from netforecast.cli import main
assert not main()
print(open("{STATUS}").read())
"""

    def __init__(self, folder: Path, *arguments) -> None:
        self._folder, self._arguments = folder, list(map(str, arguments))

    def __call__(self) -> None:
        command = [sys.executable, "-c", self.SCRIPT, *self._arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        self.megabytes = _megabytes(done.stdout)


def cost(call: Callable[[], object]) -> tuple[float, float]:
    """Return a call's seconds, and the most megabytes that it added to what was resident.

    Freed memory is first handed back to Linux or filled, or the call would reuse it unseen.
    """
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
    ctypes.CDLL(None).malloc_trim(0)
    ballast = _fill_free_pools()  # noqa: F841 - held until the call is done.
    STATUS.with_name("clear_refs").write_text("5")  # Resets the peak.
    before, took = _megabytes(STATUS.read_text()), seconds(call)
    if isinstance(call, Command):
        return took, call.megabytes
    return took, max(_megabytes(STATUS.read_text()) - before, 0.1)


def _fill_free_pools() -> list:
    """Make small objects, a megabyte at a time, until Python has to take new memory for them."""
    ballast, before = [], math.inf
    while (now := _megabytes(STATUS.read_text(), "VmRSS")) < before + 0.5:
        ballast.append([bytes(450) for _ in range(2_000)])
        before = now
    return ballast


def _megabytes(status: str, field: str = "VmHWM") -> float:
    return int(re.findall(rf"{field}:\s*(\d+) kB", status)[-1]) * 1024 / 1e6


def peak_gigabytes() -> float:
    """Return the most memory that this process has held."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
