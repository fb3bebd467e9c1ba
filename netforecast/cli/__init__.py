"""The command line. A command's module is imported only when it runs."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from netforecast.cli.console import reworded
from netforecast.errors import NetforecastError

COMMANDS = {
    "forecast": "Forecast the whole network some periods ahead.",
    "append": "Add new events to a saved series.",
    "compare": "Score a saved forecast against what has happened since.",
    "simulate": "Draw consecutive future graphs, as one table of events.",
    "backtest": "Score models' forecasts against what then happened.",
    "anomalies": "Rank the snapshots, nodes and edges that were least expected.",
    "links": "List the likeliest future links.",
    "regress": "Estimate the effects in a formula of your own, with standard errors.",
    "citations": "Model citations, and recommend papers to cite.",
    "embed": "Embed the nodes of a network with text.",
    "crosscheck": "Compare each stage of a forecast with R's netseer.",
    "report": "Write a forecast as one HTML page.",
}
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 1 for bad input, 2 for bad usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every console can show every label.
        sys.stdout.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)  # Spares the exit a last search of every module for garbage.
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            _application()(arguments, exit_on_error=False)
            sys.stdout.flush()
        except CycloptsError:
            return 2
        except NetforecastError as error:
            print(f"Error: {reworded(str(error))}", file=sys.stderr)
            return 1
        except MemoryError:
            print("Error: out of memory. Use a longer period, or fewer data.", file=sys.stderr)
            return 1
        except BrokenPipeError:  # As after `| head`; Python would complain again on leaving.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr)
            return INTERRUPTED
    return 0


def _application() -> App:
    application = App(
        name="netforecast",
        help="Forecast networks that change over time.",
        help_format="plaintext",
        version=_version,
        default_parameter=Parameter(negative_iterable=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for name, summary in COMMANDS.items():
        application.command(f"netforecast.cli.{name}:{name}", name=name, help=summary)
    return application


def _version() -> str:
    from importlib.metadata import version

    return version("netforecast")


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {reworded(' '.join(str(message).split()))}", file=sys.stderr)
