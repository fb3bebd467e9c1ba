"""What the commands print, in the command line's words and not Python's."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from netforecast.presentation import Presentable, Summary

KEYWORD = re.compile(
    r"""(?<![\w'"(.-])([a-z][a-z_]+)=(True|False|"[^"]*"|'[^']*'|[\d.]*\d)?(?=[\s.,;:]|$)"""
)
QUOTED = re.compile(r"""(\b[A-Z]\w*\([^()]*\)|(?<![\w=])'[^']*'(?!\w)|(?<![\w=])"[^"]*"(?!\w))""")
"""A model's own description, or a user's data, which must stay as they are."""
PHRASES = {
    "nf.FluxBalance()": "the model fba",
    "FluxBalance()": "the model fba",
    "FluxBalance.netseer()": "the model netseer",
    "history: events=": "history: expected=",
    "with at()": "without --by-snapshot",
}
"""Advice that only a user of Python could follow, and what it comes to here."""


def reworded(message: str) -> str:
    """Spell the options that a message names as flags: unit="s" becomes --unit "s"."""

    def flag(match: re.Match[str]) -> str:
        name, value = match[1].replace("_", "-"), match[2]
        if value in (None, "True", "False"):
            return f"--no-{name}" if value == "False" else f"--{name}"
        return f"--{name} {value}"

    for python, command_line in PHRASES.items():
        message = message.replace(python, command_line)
    return re.sub(f"{KEYWORD.pattern}|{QUOTED.pattern}", lambda m: m[3] or flag(m), message)


def brief(result: Presentable) -> Summary:
    """Return a result's summary without its tables."""
    return replace(result.summary(), tables={})


def show(*summaries: Summary, wrote: Iterable[Path | None] = ()) -> None:
    """Print summaries, leaving out what was already said, and name the files that were written.

    Call it last: printing fails when a reader such as `head` has gone, which must cost no file.
    """
    said: set[str] = set()
    parts = []
    for summary in summaries:
        sentences = [reworded(each) for each in summary.sentences if each not in said]
        said.update(summary.sentences)
        parts.append(str(replace(summary, sentences=sentences)))
    if paths := [f"Wrote {path}" for path in wrote if path is not None]:
        parts.append("\n".join(paths))
    print(*parts, sep="\n\n")
