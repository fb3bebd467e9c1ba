"""What every evaluation checks before it starts, and how it reports its many fits' warnings."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from netforecast.errors import FallbackWarning, OptionError


def check_model(model: Any) -> None:
    """Refuse anything but a model that is yet to be fitted."""
    if isinstance(model, type):
        raise OptionError(f"Give a model, not its class: write {model.__name__}().")
    if not hasattr(model, "fit"):
        raise OptionError(
            f"A {type(model).__name__} is no model. Give one that is not yet fitted, "
            "such as nf.FluxBalance(), and then the series."
        )


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """Hold back warnings; on leaving, the list has their messages."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore", FallbackWarning)
        yield messages
    messages += [str(warning.message) for warning in caught]


def digest(messages: Sequence[str]) -> str:
    """Put many fits' warnings into one."""
    plural = "s" if len(messages) > 1 else ""
    return f"The fits gave {len(messages):,} warning{plural}. The last: {messages[-1]}"
