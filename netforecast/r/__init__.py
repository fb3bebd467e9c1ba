"""R: netseer as a model, a cross-check against it, and igraph's files. See docs/netseer.md."""

from netforecast.r.bridge import SCRIPTS, RError
from netforecast.r.checking import Crosscheck, crosscheck, measure_error
from netforecast.r.netseer import Netseer
from netforecast.r.rds import read_rds

PREDICT_GRAPH = str(SCRIPTS / "predict_graph.R")
"""The file that R users `source()` to forecast with netforecast."""

__all__ = [
    "PREDICT_GRAPH",
    "Crosscheck",
    "Netseer",
    "RError",
    "crosscheck",
    "measure_error",
    "read_rds",
]
