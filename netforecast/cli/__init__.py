"""The command line. A command's module is imported only when it runs."""

import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from cyclopts import App, CycloptsError, Parameter

from netforecast.errors import NetforecastError

if TYPE_CHECKING:
    from netforecast.presentation import Summary

COMMANDS = {
    "forecast": "Forecast the whole network some periods ahead.",
    "backtest": "Score models' forecasts against what then happened.",
    "anomalies": "Rank the snapshots, nodes and edges that were least expected.",
    "links": "List the likeliest future links.",
    "citations": "Model citations, and recommend papers to cite.",
    "embed": "Embed the nodes of a network with text.",
    "crosscheck": "Compare each stage of a forecast with R's netseer.",
    "report": "Write a forecast as one HTML page.",
}
INTERRUPTED = 130
KEYWORD = re.compile(
    r"""(?<![\w'"(.-])([a-z][a-z_]+)=(True|False|"[^"]*"|'[^']*'|[\d.]*\d)?(?=[\s.,;:]|$)"""
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 1 for bad input, 2 for bad usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every console can show every label.
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            _application()(arguments, exit_on_error=False)
            sys.stdout.flush()
        except CycloptsError:
            return 2
        except NetforecastError as error:
            print(f"Error: {with_flags(str(error))}", file=sys.stderr)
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


def with_flags(message: str) -> str:
    """Spell the options that a message names as flags: unit="s" becomes --unit "s"."""

    def flag(match: re.Match[str]) -> str:
        name, value = match[1].replace("_", "-"), match[2]
        if value in (None, "True", "False"):
            return f"--no-{name}" if value == "False" else f"--{name}"
        return f"--{name} {value}"

    return KEYWORD.sub(flag, message)


def print_summaries(*summaries: "Summary") -> None:
    """Print summaries with their options spelled as flags, leaving out what was already said."""
    said: set[str] = set()
    for summary in summaries:
        sentences = [with_flags(each) for each in summary.sentences if each not in said]
        said.update(summary.sentences)
        print(replace(summary, sentences=sentences), end="\n\n")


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
        module = "backtest" if name == "anomalies" else name
        application.command(f"netforecast.cli.{module}:{name}", name=name, help=summary)
    return application


def _version() -> str:
    from importlib.metadata import version

    return version("netforecast")


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {with_flags(' '.join(str(message).split()))}", file=sys.stderr)
