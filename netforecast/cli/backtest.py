"""The command `netforecast backtest`."""

from typing import Annotated

from cyclopts import Parameter

import netforecast as nf
from netforecast.cli.console import brief, show
from netforecast.cli.models import FORMULA, MODELS, is_formula, model_named
from netforecast.cli.options import DEFAULTS, Input, Output, ReadOptions, check_horizon
from netforecast.cli.outputs import check_outputs, write_table
from netforecast.errors import OptionError, check_choice

SEVERAL = Parameter(consume_multiple=True, allow_leading_hyphen=False)
NAMES = Parameter(alias="--model", help=f"One or more of: {', '.join(MODELS)}; or {FORMULA}.")


def backtest(
    input: Input,
    /,
    *,
    models: Annotated[tuple[str, ...], SEVERAL, NAMES] = ("fba", "last"),
    horizon: Annotated[tuple[int, ...], SEVERAL] = (1,),
    origins: int | None = None,
    at: Annotated[tuple[int, ...] | None, SEVERAL] = None,
    window: int | None = None,
    level: float = 0.9,
    known: Annotated[tuple[str, ...], SEVERAL] = (),
    baseline: str | None = None,
    n_jobs: int = 1,
    output: Output = None,
    read: ReadOptions = DEFAULTS,
) -> None:
    """Score models' forecasts from rolling origins, and print a summary.

    Parameters
    ----------
    horizon
        How many periods ahead to forecast; one number or several.
    origins
        How many of the last origins to forecast from; by default up to 5.
    at
        The origins themselves, each as the number of snapshots before it.
    window
        The most snapshots that a model is given; by default, all before the origin.
    level
        The level of the intervals that are scored.
    known
        Covariates that are known in advance, whose values in the period forecast may be used.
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
        check_horizon(h)
    lists = ([typed] if is_formula(typed) else typed.split(",") for typed in models)
    named = {name: model_named(name) for listed in lists for name in listed if name}
    if baseline is not None:
        check_choice("baseline", baseline, named)
    check_outputs(read.inputs(input), output)
    series = read.series(input)
    result = nf.backtest(
        named,
        series,
        h=horizon,
        origins=at or origins,
        window=window,
        level=level,
        known=known,
        n_jobs=n_jobs,
    )
    write_table(result.table, output)
    show(brief(series), result.summary(baseline), wrote=[output])
