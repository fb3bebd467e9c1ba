"""The names by which the command line knows the graph models."""

from operator import attrgetter
from typing import Any

import netforecast as nf
from netforecast.errors import check_choice

MODELS = {
    "fba": "FluxBalance",
    "netseer": "FluxBalance.netseer",
    "netseer-r": "r.Netseer",
    "last": "LastSnapshot",
    "union": "Union",
    "decayed": "DecayedCounts",
    "adamic-adar": "AdamicAdar",
    "sots": "SOTS",
    "ttgwnn": "TTGWNN",
    "sthn": "STHN",
    "taoa": "TAOA",
}
"""What makes each model, as a name in the package, which imports it only when it is asked for."""


def model_named(name: str) -> Any:
    """Make the model of this name, with its default options."""
    check_choice("model", name.lower(), MODELS)
    return attrgetter(MODELS[name.lower()])(nf)()
