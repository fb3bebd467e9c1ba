"""The command `netforecast crosscheck`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import netforecast as nf
from netforecast.cli.options import DEFAULTS, ReadOptions
from netforecast.errors import OptionError, check_whole
from netforecast.limits import MAX_HORIZON


def crosscheck(
    input: str,
    /,
    *,
    horizon: int = 1,
    weights_opt: int | None = None,
    weights_param: float = 0.001,
    conf_level2: float = 90,
    formulation: int = 2,
    actual: Path | None = None,
    reference: Path | None = None,
    time_limit: float = 600,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    read: ReadOptions = DEFAULTS,
) -> None:
    """Compare each stage of a forecast with R's netseer.

    Parameters
    ----------
    input
        A table of events, a folder of graph files, a saved series, an .rds file with a list of
        igraph graphs, or example:college.
    horizon
        How many periods after the last snapshot to forecast.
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
    from netforecast.data import writing

    check_whole("horizon", horizon, limit=MAX_HORIZON)
    if output is not None:
        inputs = [*read.inputs(input), *filter(None, [actual, reference])]
        writing.check_output(output, inputs, writing.TABLE_SUFFIXES)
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
    if output is not None:
        writing.write_table(check.table.reset_index(), output)
    print(check)
    if output is not None:
        print(f"\nWrote the table to {output}")
