"""The package's exceptions and its warning, and the checks that every entry point shares."""

import difflib
import importlib
import inspect
import numbers
import traceback
import warnings
from collections.abc import Collection
from itertools import takewhile
from types import ModuleType
from typing import Any


class NetforecastError(Exception):
    """The root of every error raised on purpose. Its message names the cause and the remedy."""


class DataError(NetforecastError, ValueError):
    """The data are unreadable, ambiguous, too short, or of a kind that the model cannot take."""


class OptionError(NetforecastError, ValueError):
    """An option is unknown or has a value that it cannot take."""


class LimitError(NetforecastError):
    """The work asked for lies past one of the documented limits."""


class SolverError(NetforecastError):
    """An optimisation has no solution, or none was found."""


class DependencyError(NetforecastError, ImportError):
    """An optional package or program is not installed."""


class NetforecastWarning(UserWarning):
    """Something was set aside or replaced by a fallback, and the result is still valid."""


class FallbackWarning(NetforecastWarning):
    """The series is too short for ARIMA. Backtests, whose fits nobody sees, keep this quiet."""


def warn(message: str, kind: type[NetforecastWarning] = NetforecastWarning) -> None:
    """Issue a `NetforecastWarning`, pointing at the line that called into this package."""
    stack = traceback.walk_stack(inspect.currentframe())
    modules = (frame.f_globals.get("__package__") for frame, _ in stack)
    inside = takewhile(lambda name: str(name).partition(".")[0] == __package__, modules)
    warnings.warn(message, kind, stacklevel=len(list(inside)) + 1)


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a value that is not among the choices, suggesting the nearest."""
    if value not in list(choices):
        nearest = difflib.get_close_matches(str(value), [str(c) for c in choices], n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        listed = ", ".join(map(repr, choices))
        raise OptionError(f"Unknown {name} {value!r}: choose from {listed}.{hint}")


def check_whole(name: str, value: Any, least: int = 1, limit: int | None = None) -> None:
    """Refuse anything but a whole number from `least` up to `limit`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise OptionError(f"{name} must be a whole number, at least {least}; got {value!r}.")
    if limit is not None and int(value) > limit:
        raise LimitError(f"{name}={value:,} is past the limit of {limit:,}; ask for less.")


def check_share(name: str, value: Any) -> None:
    """Refuse anything but a number strictly between 0 and 1."""
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise OptionError(f"{name} must lie between 0 and 1, such as 0.9; got {value!r}.")


def check_between(name: str, value: Any, least: float, most: float) -> None:
    """Refuse anything but a number from `least` to `most`."""
    if not isinstance(value, numbers.Real) or not least <= float(value) <= most:
        raise OptionError(f"{name} must be a number from {least:g} to {most:g}; got {value!r}.")


def require(module: str, extra: str) -> ModuleType:
    """Import an optional package, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise DependencyError(
            f"This needs {module}, which is not installed. "
            f'In the netforecast checkout, run: pip install ".[{extra}]"'
        ) from error
