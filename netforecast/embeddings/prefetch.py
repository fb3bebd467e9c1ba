"""Ask for memory ahead of its use. On a large graph, kernels otherwise wait for every read."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import int32_t, voidptr_t
from numba.extending import intrinsic

AHEAD = 16
"""How many turns of a loop lie between asking and using."""
CACHE_LINE = 64


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [voidptr_t, int32_t, int32_t, int32_t])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [voidptr_t], kind)
        to_read, in_every_level, as_data = int32_t(0), int32_t(3), int32_t(1)
        builder.call(hint, [address, to_read, in_every_level, as_data])

    return types.void(array, types.intp), generate


prefetch: Any = intrinsic(_prefetch)
"""In a kernel, `prefetch(array, index)` starts to load array.flat[index] into the cache.

It is only a hint to the processor, so an index out of bounds does no harm.
"""
