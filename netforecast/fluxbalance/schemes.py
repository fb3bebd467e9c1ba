"""Fixed weights for candidate edges: the more recently seen, the higher."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Pairs
from netforecast.core.calendar import Calendar
from netforecast.core.links import LinkFit
from netforecast.core.model import Model
from netforecast.data.keys import lookup
from netforecast.data.series import GraphSeries
from netforecast.errors import OptionError
from netforecast.pairs.candidates import candidate_pairs

SMALL_WEIGHT = 0.001

# What a snapshot adds to the weight of each of its edges, given the ages of all snapshots.
DECAYS: dict[str, Callable[[Floats], Floats]] = {
    "proportional": lambda age: np.ones(len(age)),
    "linear": lambda age: len(age) - age,
    "harmonic": lambda age: 1 / (age + 1),
    "exponential": lambda age: 0.8**age,
    "last": lambda age: age == 0,
}
SCHEMES = ("uniform", "binary", *DECAYS)


@dataclass(frozen=True, kw_only=True)
class Scheme(Model):
    """A named scheme, or a function from an edge's age in periods to what it is then worth."""

    weights: str | Callable[[int], float]

    def fit(self, series: GraphSeries) -> "SchemeLinks":
        """Weight the series' edges."""
        self.check_series(series, least=1)
        return SchemeLinks(self, Calendar.of(series))


class SchemeLinks(LinkFit):
    """The weights of past edges, scaled to at most 1, and one small weight for all other pairs."""

    def __init__(self, model: Scheme, calendar: Calendar) -> None:
        super().__init__(model, calendar.source)
        self.calendar, self._history = calendar, calendar.history
        self.weights = past_weights(calendar, model.weights)
        self._uniform = model.weights == "uniform"
        if self._uniform:
            self.unseen_weight = 1.0
        else:
            self.unseen_weight = min(SMALL_WEIGHT, self.weights[self.weights > 0].min() / 2)

    @cached_property
    def _candidates(self) -> Pairs:
        return candidate_pairs(self._history)

    def candidates(self, h: int) -> Pairs:
        return self._candidates

    def score(self, pairs: Pairs, h: int) -> Floats:
        weights = lookup(pairs, self._history.pairs, self.weights)
        return np.where(weights > 0, weights, self.unseen_weight)

    def score_unseen(self, pairs: Pairs, chance: Floats) -> Floats:
        """Weight pairs that are no candidates: a little less, the less likely they are."""
        share = np.ones(len(pairs)) if self._uniform else (1 + np.nan_to_num(chance)) / 2
        return self.unseen_weight * share


def past_weights(calendar: Calendar, scheme: str | Callable[[int], float]) -> Floats:
    """Sum what each snapshot that holds a pair is worth, and scale the largest sum to 1."""
    history = calendar.history
    if scheme in ("uniform", "binary"):
        return np.ones(len(history.pairs))
    ages = np.arange(calendar.last + 1)[::-1]
    worth = DECAYS[scheme](ages).astype(float) if isinstance(scheme, str) else _worth(scheme, ages)
    if history.series.cumulative:
        sums = np.cumsum(worth[::-1])[::-1][history.first_linked]
    else:
        sums = history.total(worth)
    return sums / sums.max() if sums.any() else np.full(len(sums), SMALL_WEIGHT)


def _worth(function: Callable[[int], float], ages: Floats) -> Floats:
    rule = "weights= must turn an edge's age (0 in the last snapshot) into a number, 0 or more"
    worth = np.empty(len(ages))
    for position, age in enumerate(ages.tolist()):
        try:
            worth[position] = function(age)
        except (ArithmeticError, TypeError, ValueError) as error:
            raise OptionError(f"{rule}; at age {age} it failed: {error}.") from error
        if not 0 <= worth[position] < np.inf:
            raise OptionError(f"{rule}; at age {age} it gave {worth[position]}.")
    return worth
