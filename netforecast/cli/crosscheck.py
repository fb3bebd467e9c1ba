"""The command `netforecast crosscheck`."""

from pathlib import Path

import netforecast as nf
from netforecast.cli.console import show
from netforecast.cli.options import DEFAULTS, Horizon, Output, ReadOptions, check_horizon
from netforecast.cli.outputs import check_outputs, write_table
from netforecast.errors import OptionError


def crosscheck(
    input: str,
    /,
    *,
    horizon: Horizon = 1,
    weights_opt: int | None = None,
    weights_param: float = 0.001,
    conf_level2: float = 90,
    formulation: int = 2,
    actual: Path | None = None,
    reference: Path | None = None,
    time_limit: float = 600,
    output: Output = None,
    read: ReadOptions = DEFAULTS,
) -> None:
    """Compare each stage of a forecast with R's netseer.

    Parameters
    ----------
    input
        A table of events, a folder of graph files, a saved series, an .rds file with a list of
        igraph graphs, or example:college.
    weights_opt
        netseer's weights, from 1 to 8; by default the installed version's.
    weights_param
        The weight, or the quantile of weights, that unseen edges get.
    conf_level2
        The level, in percent, of the intervals whose upper ends are the bounds.
    formulation
        2 bounds the number of edges; 1 does not.
    actual
        An .rds or graph file with the true graph, to score both forecasts.
    reference
        An .rds or graph file with a forecast that netseer made earlier, to use instead of R.
    time_limit
        The seconds that R may take.
    output
        Where to write the table, as .csv or .tsv.
    """
    check_horizon(horizon)
    check_outputs([*read.inputs(input), actual, reference], output)
    if not input.lower().endswith(".rds"):
        series = read.series(input)
    elif read != DEFAULTS:
        raise OptionError("An .rds file holds its snapshots as they are: give no reading option.")
    else:
        series = nf.r.read_rds(input, time_limit=time_limit)

    check = nf.r.crosscheck(
        series,
        horizon,
        actual=actual,
        reference=reference,
        weights_opt=weights_opt,
        weights_param=weights_param,
        conf_level2=conf_level2,
        formulation=formulation,
        time_limit=time_limit,
    )
    write_table(check.table, output)
    show(check.summary(), wrote=[output])
