"""The command `netforecast anomalies`."""

from typing import Annotated, Literal

import netforecast as nf
from netforecast.cli.console import brief, show
from netforecast.cli.models import LINK_MODELS, LinkModel, model_named
from netforecast.cli.options import DEFAULTS, LENGTH, Input, Output, ReadOptions
from netforecast.cli.outputs import check_outputs, write_table
from netforecast.errors import check_whole


def anomalies(
    input: Input,
    /,
    *,
    model: LinkModel = "fba",
    warmup: int = 5,
    window: int | None = None,
    patience: int = 3,
    k: Annotated[int, LENGTH] = 100,
    output: Output = None,
    table: Literal["snapshots", "nodes", "edges"] = "snapshots",
    read: ReadOptions = DEFAULTS,
) -> None:
    """Rank the snapshots, nodes and edges that their one-step forecasts least expected.

    Parameters
    ----------
    warmup
        How many snapshots come before the first that is forecast.
    window
        The most snapshots that a forecast is made from; by default, all before it.
    patience
        The longest run of anomalous snapshots that is not taken for a lasting change.
    k
        The nodes, the edges and the absent edges to keep of each snapshot.
    output
        Where to write a ranking, as .csv or .tsv.
    table
        Which ranking to write.
    """
    check_whole("k", k)
    specification = model_named(model, LINK_MODELS)
    check_outputs(read.inputs(input), output)
    series = read.series(input)
    found = nf.anomalies(
        specification, series, warmup=warmup, window=window, patience=patience, k=k
    )
    write_table(getattr(found, table), output)
    show(brief(series), found.summary(), wrote=[output])
