"""Reading a series from a file or a folder."""

from typing import Any

import pandas as pd

from netforecast.data.series import GraphSeries


def read_series(path: Any, **options: Any) -> GraphSeries:
    """Read a table of events."""
    if options.get("nodes") is not None and not isinstance(options["nodes"], pd.DataFrame):
        options["nodes"] = pd.read_csv(options["nodes"])
    return GraphSeries.from_events(pd.read_csv(path, keep_default_na=False), **options)
