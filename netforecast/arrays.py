"""Names for the array types that signatures use."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# The names tell readers what an array holds. NumPy's stubs lose the dtype in most arithmetic,
# so the checker is not asked to follow it.
Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[Any]
Pairs: TypeAlias = NDArray[Any]
"""Pairs of node codes, each packed into one int64 by `netforecast.data.keys.pack`."""
