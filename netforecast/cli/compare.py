"""The command `netforecast compare`."""

from pathlib import Path

import netforecast as nf
from netforecast.cli.console import show
from netforecast.cli.options import DEFAULTS, Input, Output, ReadOptions
from netforecast.cli.outputs import check_outputs, write_table
from netforecast.errors import DataError

_SHOWN = (
    *("forecast_edges", "true_edges", "edge_error", "node_error", "edge_f1", "new_edge_f1"),
    *("average_precision", "new_average_precision", "first_average_precision", "weight_error"),
    *("edges_coverage", "degree_coverage"),
)


def compare(
    forecast: Path,
    input: Input,
    /,
    *,
    level: float | None = None,
    output: Output = None,
    read: ReadOptions = DEFAULTS,
) -> None:
    """Score a saved forecast against what has happened since, beside the last snapshot repeated.

    Parameters
    ----------
    forecast
        What `netforecast forecast --save` wrote.
    level
        The level of the intervals that are scored; by default the forecast's own.
    output
        Where to write every score, as .csv or .tsv.
    """
    import pandas as pd

    from netforecast.presentation import Summary

    check_outputs([forecast, *read.inputs(input)], output)
    saved = nf.load(forecast)
    if not isinstance(saved, nf.SavedForecast):
        raise DataError(
            f"{forecast} holds a {type(saved).__name__}. Name the saved forecast first, and then "
            "what happened."
        )
    actual = read.series(input)
    level = getattr(saved.model, "level", 0.9) if level is None else level
    forecasts = {"forecast": saved, "last": nf.LastSnapshot().fit(saved.series).forecast(saved.h)}
    scores = {name: nf.compare(each, actual, level=level) for name, each in forecasts.items()}
    table = pd.DataFrame(scores, scores["forecast"].index).rename_axis("score")
    write_table(table, output)
    title = f"Scores for {saved.time}, forecast from data through {saved.series.times[-1]}"
    sentence = f"The column last is the last snapshot, repeated. Intervals are at {level:.0%}."
    show(Summary(title, [sentence], {"Main scores": table.filter(_SHOWN, axis=0)}), wrote=[output])
