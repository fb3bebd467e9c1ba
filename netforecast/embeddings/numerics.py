"""Array helpers that run on NumPy and under JAX alike.

Each model's equations are written once. JAX differentiates them while training; NumPy evaluates
them afterwards, so a fit compiles nothing when it is updated and can be loaded without JAX.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from netforecast.errors import check_whole, require
from netforecast.limits import MAX_DIMENSIONS

Array: TypeAlias = Any
"""A NumPy array or a JAX one."""
Params: TypeAlias = dict[str, Array]

_BLOCK = 512


def require_jax() -> ModuleType:
    """Import JAX and optax, or say how to install them; return JAX."""
    jax = require("jax", "embed")
    require("optax", "embed")
    return jax


def check_common_options(dimensions: int, epochs: int, seed: int) -> None:
    """Check the options that every embedding model has."""
    check_whole("dimensions", dimensions, least=2, limit=MAX_DIMENSIONS)
    check_whole("epochs", epochs, least=0)
    check_whole("seed", seed, least=0, limit=2**32 - 1)


def namespace(array: Array) -> Any:
    """Return `numpy` or `jax.numpy`, whichever the array belongs to."""
    return array.__array_namespace__()


def constant(array: Array) -> Array:
    """Return the array, letting no gradient through."""
    return array if namespace(array) is np else require_jax().lax.stop_gradient(array)


def by_blocks(function: Callable[[Array], Array], array: Array, out: Array) -> Array:
    """Fill `out` with a row-wise function of `array`, whose temporaries then stay in the cache."""
    for start in range(0, len(array), _BLOCK):
        out[start : start + _BLOCK] = function(array[start : start + _BLOCK])
    return out


def unit_rows(array: Array) -> Array:
    """Scale the last axis to length one; zeros stay zeros."""
    return array * ((array * array).sum(axis=-1, keepdims=True) + 1e-12) ** -0.5


def softmax(array: Array) -> Array:
    """Turn numbers into positive weights that sum to one."""
    powers = namespace(array).exp(array - array.max())
    return powers / powers.sum()


def relu(array: Array) -> Array:
    """Set negative entries to zero."""
    return namespace(array).maximum(array, 0)


def as_float32(params: Params) -> Params:
    """Hold each parameter as an array in single precision."""
    return {name: np.asarray(value, np.float32) for name, value in params.items()}


def dense_layer(rng: np.random.Generator, *shape: int) -> Array:
    """Draw the starting weights of a layer whose last two axes are its inputs and outputs."""
    return rng.normal(0, shape[-2] ** -0.5, shape)
