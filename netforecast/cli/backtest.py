"""The commands `netforecast backtest` and `netforecast anomalies`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

import netforecast as nf
from netforecast.cli import print_summaries
from netforecast.cli.models import MODELS, model_named
from netforecast.cli.options import DEFAULTS, ReadOptions
from netforecast.errors import OptionError, check_choice, check_whole

if TYPE_CHECKING:
    import pandas as pd

    from netforecast.data.series import GraphSeries
    from netforecast.presentation import Summary

SEVERAL = Parameter(consume_multiple=True, allow_leading_hyphen=False)
NAMES = ", ".join(MODELS)
Output = Annotated[Path | None, Parameter(alias="-o")]


def backtest(
    input: str,
    /,
    *,
    models: Annotated[
        tuple[str, ...], SEVERAL, Parameter(alias="--model", help=f"One or more of: {NAMES}.")
    ] = ("fba", "last"),
    horizon: Annotated[tuple[int, ...], SEVERAL] = (1,),
    origins: int | None = None,
    at: Annotated[tuple[int, ...] | None, SEVERAL] = None,
    window: int | None = None,
    level: float = 0.9,
    baseline: str | None = None,
    n_jobs: int = 1,
    output: Output = None,
    read: ReadOptions = DEFAULTS,
) -> None:
    """Score models' forecasts from rolling origins, and print a summary.

    Parameters
    ----------
    input
        A table of events, a folder of graph files, a saved series, or example:college.
    horizon
        How many periods ahead to forecast; one number or several.
    origins
        How many of the last origins to forecast from; 5 by default.
    at
        The origins themselves, each as the number of snapshots before it.
    window
        The most snapshots that a model is given; by default, all before the origin.
    level
        The level of the intervals that are scored.
    baseline
        The model that the others are compared with; by default last, or else the first.
    n_jobs
        The number of processes; -1 for one a core.
    output
        Where to write every score of every forecast, as .csv or .tsv.
    """
    if at and origins is not None:
        raise OptionError("Give --origins, a number of origins, or --at, a list of them; not both.")
    for h in horizon:
        check_whole("horizon", h)
    named = {name: model_named(name) for listed in models for name in listed.split(",") if name}
    if baseline is not None:
        check_choice("baseline", baseline, named)
    series = _read(input, read, output)
    result = nf.backtest(
        named,
        series,
        h=horizon,
        origins=at or (5 if origins is None else origins),
        window=window,
        level=level,
        n_jobs=n_jobs,
    )
    _show(series, result.summary(baseline), result.table, output)


def anomalies(
    input: str,
    /,
    *,
    model: Annotated[str, Parameter(help=f"A link model among: {NAMES}.")] = "fba",
    warmup: int = 5,
    window: int | None = None,
    patience: int = 3,
    top: int = 100,
    output: Output = None,
    table: Literal["snapshots", "nodes", "edges"] = "snapshots",
    read: ReadOptions = DEFAULTS,
) -> None:
    """Rank the snapshots, nodes and edges that their one-step forecasts least expected.

    Parameters
    ----------
    input
        A table of events, a folder of graph files, a saved series, or example:college.
    warmup
        How many snapshots come before the first that is forecast.
    window
        The most snapshots that a forecast is made from; by default, all before it.
    patience
        The longest run of anomalous snapshots that is not taken for a lasting change.
    top
        The nodes, the edges and the absent edges to keep of each snapshot.
    output
        Where to write a ranking, as .csv or .tsv.
    table
        Which ranking to write.
    """
    specification = model_named(model)
    series = _read(input, read, output)
    found = nf.anomalies(
        specification, series, warmup=warmup, window=window, patience=patience, top=top
    )
    _show(series, found.summary(), getattr(found, table), output)


def _read(input: str, read: ReadOptions, output: Path | None) -> GraphSeries:
    from netforecast.data.writing import TABLE_SUFFIXES, check_output

    if output is not None:
        check_output(output, read.inputs(input), TABLE_SUFFIXES)
    return read.series(input)


def _show(series: GraphSeries, summary: Summary, table: pd.DataFrame, output: Path | None) -> None:
    from netforecast.data.writing import write_table

    if output is not None:
        write_table(table, output)
    print_summaries(replace(series.summary(), tables={}), summary)
    if output is not None:
        print(f"Wrote {output}")
