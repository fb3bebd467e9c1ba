"""The command `netforecast append`."""

from pathlib import Path
from typing import Literal

import netforecast as nf
from netforecast.cli.console import brief, show
from netforecast.cli.options import DEFAULTS, EXAMPLE, Output, ReadOptions
from netforecast.cli.outputs import check_outputs
from netforecast.errors import OptionError


def append(
    series: Path,
    events: str | None = None,
    /,
    *,
    overlap: Literal["refuse", "replace", "add"] = "refuse",
    output: Output = None,
    read: ReadOptions = DEFAULTS,
) -> None:
    """Add new events to a saved series, or start one.

    The series remembers how it was read, so only the first call needs --period and the like.

    Parameters
    ----------
    series
        The saved series, as .nf. It is replaced only once the longer one is whole.
    events
        A table of later events. Without one, --end says that the data cover more time.
    overlap
        What to do with rows that the series may hold already: refuse them; replace the rows held
        by those with the same source, target and time, and add the others; or add them all.
    output
        Where to save the longer series instead, as .nf.
    """
    import pandas as pd

    from netforecast.presentation import Summary

    destination = output or series
    check_outputs(read.inputs(events or EXAMPLE), fit=destination)
    if series.exists():
        if series.suffix.lower() != ".nf":
            raise OptionError(f"{series} is no saved series. Name the .nf file first.")
        before = nf.read_series(series)
        after = before.extend(events or pd.DataFrame(), overlap=overlap, **read.options())
        counts = [each.records.counts.sum() for each in (before, after)]
        change = (
            f"The series had {len(before):,} snapshots with {counts[0]:,.0f} events, and now has "
            f"{len(after):,} with {counts[1]:,.0f}."
        )
    elif events is None or (read.period is None and not events.startswith(EXAMPLE)):
        raise OptionError(
            f"There is no {series}. Check the path or, to start it, give events and period=."
        )
    else:
        after, change = read.series(events), "The series is new."
    after.save(destination)
    show(brief(after), Summary("Added", [change]), wrote=[destination])
