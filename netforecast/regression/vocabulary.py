"""The names and operators that a formula may use."""

import ast
from collections.abc import Callable
from typing import Any

import numpy as np

OF_TIES = ("lag", "reciprocity", "amount")
OF_PATHS = ("shared_partners", "cycles", "shared_targets", "shared_sources")
OF_NODES = ("degree", "indegree", "outdegree")
STATISTICS = (*OF_TIES, *OF_PATHS, "activity", "popularity", *OF_NODES)
"""What is read off an earlier snapshot: by default the last, and by `name(2)` the one before."""
DIRECTED = ("reciprocity", "cycles", "shared_targets", "shared_sources", "indegree", "outdegree")

OF_ENDS = ("sender", "receiver", "both", "same", "difference")
BUILT_IN = ("time", "gap", "node")
ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "I": np.asarray,
    "log": np.log,
    "log1p": np.log1p,
    "log2": np.log2,
    "log10": np.log10,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "abs": np.abs,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "fill": lambda values, default: np.where(np.isnan(values), default, values),
}
FUNCTIONS = (*OF_ENDS, *BUILT_IN, *ELEMENTWISE, "center", "scale", "C", "current")

OPERATORS: dict[type, Callable[..., np.ndarray]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.Mod: np.mod,
    ast.USub: np.negative,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.BitAnd: np.logical_and,
    ast.BitOr: np.logical_or,
    ast.Invert: np.logical_not,
}


def arguments_of(name: str) -> tuple[int, int]:
    """Return the fewest and the most arguments that a function takes."""
    if name in STATISTICS:
        return 0, 1
    if name in BUILT_IN:
        return 0, 0
    return {"C": (1, 2), "minimum": (2, 2), "maximum": (2, 2), "fill": (2, 2)}.get(name, (1, 1))
