"""The preset that follows R's netseer."""

import numbers
from dataclasses import dataclass

from netforecast.core.model import Model
from netforecast.data.series import GraphSeries
from netforecast.errors import OptionError, check_choice, check_share, check_whole
from netforecast.fluxbalance.model import check_amounts
from netforecast.fluxbalance.netseer.candidates import SCHEMES
from netforecast.fluxbalance.netseer.fit import NetseerFit


@dataclass(frozen=True, kw_only=True)
class NetseerPreset(Model):
    """Forecast and optimise by the rules of R's netseer; made by `FluxBalance.netseer`.

    Parameters
    ----------
    weights_opt : 1 to 3 weigh all candidates alike; 4 is proportional, 5 linear and 6 harmonic
        in the snapshots that had the edge; 7 and 8 use the last snapshot alone.
    weights_param : the weight (7, 8), or the quantile of weights (4 to 6), behind unseen edges.
    conf_level1 : if given, the level in percent of the node count's interval, at whose ends
        the forecast has a `lower` and an `upper` graph.
    conf_level2 : the level in percent of the intervals whose upper ends are the bounds.
    formulation : 2 bounds the number of edges; 1 does not.

    Examples
    --------
    >>> import netforecast as nf
    >>> fit = NetseerPreset(conf_level1=80).fit(nf.simulate_exponential(seed=0))
    >>> forecast = fit.forecast(h=2)
    >>> len(forecast.lower.graph) <= len(forecast.graph) <= len(forecast.upper.graph)
    True
    """

    weights_opt: int = 8
    weights_param: float = 0.001
    conf_level1: float | None = None
    conf_level2: float = 90
    formulation: int = 2

    def __post_init__(self) -> None:
        for name, last in ("weights_opt", 8), ("formulation", 2):
            check_choice(name, getattr(self, name), range(1, last + 1))
            check_whole(name, getattr(self, name))
        check_share("weights_param", self.weights_param)
        _check_percent("conf_level2", self.conf_level2)
        if self.conf_level1 is not None:
            _check_percent("conf_level1", self.conf_level1)

    @property
    def weights(self) -> str:
        """The scheme that weights the base graph."""
        return SCHEMES[self.weights_opt]

    @property
    def level(self) -> float:
        """`conf_level2` as a share."""
        return self.conf_level2 / 100

    def fit(self, series: GraphSeries) -> NetseerFit:
        """List the candidates among the known nodes, and fit the time-series models."""
        self.check_series(series, least=3, refuse=("directed", "bipartite", "unobserved"))
        check_amounts(series)
        return NetseerFit(self, series)


def _check_percent(name: str, level: float) -> None:
    if not isinstance(level, numbers.Real) or not 1 < level < 100:
        raise OptionError(f"{name} is a level in percent, such as 90; got {level!r}.")
