"""The data sets that come with the package. datasets/README.md gives their credits."""

import warnings
from pathlib import Path
from typing import Any

from netforecast.data.io.reading import read_series
from netforecast.data.series import GraphSeries
from netforecast.errors import check_choice

FOLDER = Path(__file__).with_name("datasets")
EXAMPLES: dict[str, dict[str, Any]] = {
    "college": {"period": "D", "cumulative": True},
    "flights": {
        "period": "D",
        "bipartite": True,
        "weight": "flights",
        "nodes": FOLDER / "flights-nodes.csv.gz",
    },
}


def example(name: str, **options: Any) -> GraphSeries:
    """Read a bundled data set.

    Parameters
    ----------
    name : "college", the 59,835 messages among 1,899 students of Panzarasa, Opsahl and Carley
        (2009), by day and cumulative; or "flights", the daily flights from New York in 2013, from
        airlines to destinations: bipartite, weighted, and with the node attribute "region".
    **options : options of `read_series`, which override the example's own.

    Examples
    --------
    >>> len(example("college", period="W", cumulative=False))
    28
    """
    check_choice("example", name, EXAMPLES)
    if name == "college" and options.get("period", "D") == "D":
        options = {"end": "2004-10-26"} | options  # The published counts include its last morning.
    with warnings.catch_warnings():
        if "nodes" not in options:  # A shorter period lacks some airports, which is nobody's slip.
            warnings.filterwarnings("ignore", ".* of the node table")
        return read_series(FOLDER / f"{name}.csv.gz", **{**EXAMPLES[name], **options})
