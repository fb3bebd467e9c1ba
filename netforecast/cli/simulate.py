"""The command `netforecast simulate`."""

from pathlib import Path

from netforecast.cli.console import brief, show
from netforecast.cli.models import USUAL, FluxOptions
from netforecast.cli.options import DEFAULTS, Horizon, Input, ReadOptions, check_horizon
from netforecast.cli.outputs import check_outputs, write_table


def simulate(
    input: Input,
    /,
    *,
    output: Path,
    horizon: Horizon = 1,
    paths: int = 100,
    seed: int = 0,
    n_jobs: int = 1,
    read: ReadOptions = DEFAULTS,
    model: FluxOptions = USUAL,
) -> None:
    """Simulate the periods up to the horizon, and write all paths as one table of events.

    Parameters
    ----------
    output
        Where to write the table, as .csv or .tsv: path, time, source, target and any weight.
    paths
        The number of futures to draw.
    seed
        The same seed gives the same paths.
    n_jobs
        The number of processes, or -1 for one a core.
    """
    from netforecast.errors import check_whole
    from netforecast.presentation import Summary

    check_horizon(horizon)
    check_whole("--paths", paths)
    check_outputs(read.inputs(input), output)
    specification, series = model.model(), read.series(input)
    events = specification.fit(series).simulate(horizon, paths, seed, n_jobs).to_frame()
    write_table(events, output)
    title = f"Paths to {series.time_after(horizon)}, from data through {series.times[-1]}"
    size = f"{paths:,} paths of {horizon:,} periods have {len(events):,} edges in all."
    show(brief(series), Summary(title, [size]), wrote=[output])
