"""The command `netforecast report`."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from netforecast.cli.console import brief, show
from netforecast.cli.models import USUAL, FluxOptions
from netforecast.cli.options import DEFAULTS, Horizon, Input, ReadOptions, check_horizon
from netforecast.cli.scenarios import NO_SCENARIO, ScenarioOptions


def report(
    input: Input,
    /,
    *,
    horizon: Horizon = 1,
    output: Annotated[Path, Parameter(alias="-o")] = Path("report.html"),
    read: ReadOptions = DEFAULTS,
    model: FluxOptions = USUAL,
    suppose: ScenarioOptions = NO_SCENARIO,
) -> None:
    """Write a forecast, its backtest and its diagnostics as one HTML page that opens offline.

    Parameters
    ----------
    output
        Where to write the page, as .html.
    """
    from netforecast.report import check_report_path, write_report

    check_horizon(horizon)
    check_report_path(output, [*read.inputs(input), *suppose.inputs])
    specification = model.model()
    series = read.series(input)
    forecast = suppose.forecast(specification, series, horizon)

    # The page will be handed on, so it names files without their folders.
    options = {"horizon": horizon, **vars(read), **vars(model), **vars(suppose)}
    command = shlex.join(["netforecast", "report", Path(input).absolute().name, *_flags(options)])
    write_report(forecast, output, command=command)
    show(brief(series), brief(forecast), wrote=[output])


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, given in options.items():
        flag = name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, bool):
                yield f"--{flag}" if value else f"--no-{flag}"
            elif isinstance(value, tuple):
                yield from (f"--{flag}", *value)
            elif value is not None:
                text = value.name if isinstance(value, Path) else str(value)
                yield from [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
