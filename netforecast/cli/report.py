"""The command `netforecast report`."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from netforecast.cli import with_flags
from netforecast.cli.forecast import ModelOptions, ScenarioOptions
from netforecast.cli.options import DEFAULTS, ReadOptions
from netforecast.errors import check_whole
from netforecast.limits import MAX_HORIZON


def report(
    input: str,
    /,
    *,
    horizon: int = 1,
    output: Annotated[Path, Parameter(alias="-o")] = Path("report.html"),
    read: ReadOptions = DEFAULTS,
    model: ModelOptions = ModelOptions(),  # noqa: B008 (frozen)
    suppose: ScenarioOptions = ScenarioOptions(),  # noqa: B008
) -> None:
    """Write a forecast, its backtest and its diagnostics as one HTML page that opens offline.

    Parameters
    ----------
    input
        A table of events, a folder of graph files, a saved series, or example:college.
    horizon
        How many periods after the last snapshot to forecast.
    output
        Where to write the page, as .html.
    """
    from netforecast.report import check_report_path, write_report

    check_whole("horizon", horizon, limit=MAX_HORIZON)
    check_report_path(output, read.inputs(input))
    specification = model.model()
    series = read.series(input)
    scenario = suppose.scenario(series)
    forecast = specification.fit(series).forecast(horizon, scenario=scenario)

    # The page will be handed on, so it names files without their folders.
    options = {"horizon": horizon, **vars(read), **vars(model), **vars(suppose)}
    command = shlex.join(["netforecast", "report", Path(input).absolute().name, *_flags(options)])
    write_report(forecast, output, command=command)
    summary = forecast.summary()
    for sentence in (*series.summary().sentences, f"{summary.title}.", summary.sentences[0]):
        print(with_flags(sentence))
    print(f"Wrote {output}")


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
