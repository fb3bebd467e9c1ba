"""The names by which the command line knows the graph models, and the main model's options."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from operator import attrgetter
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import netforecast as nf
from netforecast.cli.options import given
from netforecast.errors import check_choice

MODELS = {
    "fba": "FluxBalance",
    "netseer": "FluxBalance.netseer",
    "netseer-r": "r.Netseer",
    "last": "LastSnapshot",
    "union": "Union",
    "decayed": "DecayedCounts",
    "adamic-adar": "AdamicAdar",
    "rule": "RuleOfThumb",
    "sots": "SOTS",
    "spectral": "Spectral",
    "ttgwnn": "TTGWNN",
    "sthn": "STHN",
    "taoa": "TAOA",
}
"""What makes each model, as a name in the package, which imports it only when it is asked for."""
LINK_MODELS = [name for name in MODELS if name != "netseer-r"]
FORMULA = 'a regression, as "~ lag + shared_partners"'
LinkModel = Annotated[str, Parameter(help=f"One of: {', '.join(LINK_MODELS)}; or {FORMULA}.")]


def is_formula(name: str) -> bool:
    """Tell a regression's formula from the name of a model or a scheme."""
    return name.lstrip().startswith("~")


def model_named(name: str, among: Collection[str] = MODELS) -> Any:
    """Make the model of this name, with its default options; after a tilde, a regression."""
    if is_formula(name):
        return nf.NetworkRegression(name)
    check_choice("model", name.lower(), among)
    return attrgetter(MODELS[name.lower()])(nf)()


@Parameter(name="*", group="Model")
@dataclass(frozen=True, kw_only=True)
class FluxOptions:
    """The options of FluxBalance.

    Parameters
    ----------
    weights
        How candidate edges are scored: fitted (the default), uniform, binary, proportional,
        linear, harmonic, exponential or last; or a regression, as "~ lag + shared_partners".
    engine
        What fits the ARIMA models; numba by default.
    level
        The level of the intervals, such as 0.9.
    season
        The snapshots in a seasonal cycle, or 1 for none; by default found from the data.
    detect_outages
        Whether incredibly low periods are treated as missing, as they are by default.
    edge_bound
        Whether the forecast number of edges bounds the graph, as it does by default.
    """

    weights: str | None = None
    engine: Literal["numba", "pmdarima"] | None = None
    level: float | None = None
    season: int | None = None
    detect_outages: bool | None = None
    edge_bound: bool | None = None

    def model(self) -> nf.FluxBalance:
        """Make the model, with its own defaults for the options not given."""
        options = given(self)
        if self.weights is not None and is_formula(self.weights):
            options["weights"] = model_named(self.weights)
        return nf.FluxBalance(**options)


USUAL = FluxOptions()
