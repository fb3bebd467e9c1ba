"""Compile a loop with numba: releasing the GIL, and cached on disk wherever that can be done."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator like `numba.njit`, with its options."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        compiled: Any = njit(nogil=True, **options)(function)
        # In a read-only install with no home folder, each process compiles anew.
        with suppress(RuntimeError):
            compiled.enable_caching()
        return compiled

    return compile_lazily
