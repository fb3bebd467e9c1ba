"""Compile a loop with numba: releasing the GIL, and cached on disk wherever that can be done.

numba's own cache watches only the file that defines a kernel, though the machine code holds every
function that the kernel calls and every constant that it reads. It also trusts what it finds on
disk. Here, cached code is used only if its checksum, which covers all of those, is right.
"""

import dis
import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.serialize import dumps

from netforecast.garbage import collection_paused

LEAN: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
"""Options for a kernel that makes no arrays. Without reference counts, it compiles faster."""


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator like `numba.njit`, with its options."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        compiled: Any = numba.njit(nogil=True, **options)(function)
        compiled.compile = collection_paused()(compiled.compile)
        # In a read-only install with no home folder, each process compiles anew.
        with suppress(RuntimeError):
            compiled._cache = _CheckedCache(compiled)
        return compiled

    return compile_lazily


class _CheckedCache(FunctionCache):
    """A kernel's machine code: for each signature and processor, one file led by a checksum."""

    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)
        self._compiled = compiled

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        with suppress(OSError):
            stored = self._path(sig, target_context.codegen()).read_bytes()
            checksum, _, code = stored.partition(b"\n")
            if checksum == self._checksum(sig, code):
                return self._impl.rebuild(target_context, pickle.loads(code))
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        if not self._impl.check_cachable(data):
            return
        code, path = dumps(self._impl.reduce(data)), self._path(sig, data.codegen)
        # A file cut short by a full disk, or written by two processes at once, fails its checksum.
        with suppress(OSError):
            path.write_bytes(self._checksum(sig, code) + b"\n" + code)

    def _path(self, sig: Any, codegen: Any) -> Path:
        function = self._compiled.py_func
        variant = _digest(self._index_key(sig, codegen), sys.version)[:16]
        return Path(self.cache_path, f"{function.__module__}.{function.__name__}-{variant}.nbc")

    def _checksum(self, sig: Any, code: bytes) -> bytes:
        versions, inputs = (
            (numba.__version__, np.__version__),
            _inputs([self._compiled, sig], set()),
        )
        return _digest(versions, *inputs, hashlib.sha256(code).digest()).encode()


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _inputs(value: Any, seen: set[FunctionType]) -> Iterator[Any]:
    """Yield what numba reads in compiling a value: options, bytecode, and the globals reached."""
    parts: Any = ()
    match value:
        case Dispatcher():
            parts = value.targetoptions, value.locals, value.py_func
        case FunctionType() if value not in seen:
            seen.add(value)
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            parts = value.__code__, value.__defaults__, cells, _globals(value)
        case CodeType():
            yield value.co_code, value.co_names, value.co_varnames, value.co_argcount
            parts = value.co_consts
        case numba.types.BaseTuple():
            parts = getattr(value, "fields", ()), list(value)  # type: ignore[call-overload]
        case dict():
            parts = value.items()
        case list() | tuple():
            yield len(value), getattr(value, "_fields", None)
            parts = value
        case set() | frozenset():
            parts = sorted(value, key=repr)
        case np.ndarray():
            yield value.dtype, value.shape, value.tobytes()
        case _ if callable(value) and hasattr(value, "__name__"):
            yield value.__name__
            parts = getattr(value, "_fields", None), getattr(value, "_field_defaults", None)
        case _:
            yield value
    for part in parts:
        yield from _inputs(part, seen)


def _globals(function: FunctionType) -> list[Any]:
    """List the globals that a function reads, taking `module.name` for one."""
    values: list[Any] = []
    codes = [function.__code__]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        for step in dis.get_instructions(code):
            if step.opname == "LOAD_GLOBAL":
                values.append(function.__globals__.get(step.argval))
            elif step.opcode in dis.hasname and values and isinstance(values[-1], ModuleType):
                values[-1] = getattr(values[-1], step.argval, None)
    return values
