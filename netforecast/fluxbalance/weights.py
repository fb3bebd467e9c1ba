"""The amounts of a weighted forecast: each edge's own, scaled to agree with their total."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Pairs
from netforecast.fluxbalance.distribution import Distribution
from netforecast.fluxbalance.margins.amounts import Amounts
from netforecast.fluxbalance.margins.model import MarginModels
from netforecast.fluxbalance.margins.total import Total
from netforecast.timeseries.outcomes import with_mean

_COUNTS_A_PERIOD = 1e4


@dataclass(frozen=True, eq=False)
class Weights:
    """The distribution of the amounts.

    Attributes
    ----------
    scale : what the amounts' means are multiplied by, so as to add up to the total's.
    total : the outcomes of the sum of all weights, in step with the other totals'.
    """

    amounts: Amounts
    scale: float
    total: Floats

    @classmethod
    def of(
        cls, models: MarginModels, distribution: Distribution, usual: Distribution | None = None
    ) -> "Weights | None":
        """Forecast the amounts, if there are any; `usual` is the distribution with no scenario."""
        calendar, h, links = models.calendar, distribution.margins.h, distribution.links
        series, records = calendar.source, calendar.source.records
        if not series.weighted:
            return None
        sums = np.bincount(records.snapshot, records.weights, len(series))
        # Weights come in any unit, and the model is meant for counts.
        unit = np.median(sums[sums > 0]) / _COUNTS_A_PERIOD if sums.any() else 1.0
        added = unit * Total(calendar, sums / unit, series.cumulative).forecast(h, models.edges, 4)
        amounts, totals = Amounts(calendar, h), distribution.margins.totals
        scale = added.mean() / (_expected_additions(amounts, usual or distribution) or 1)
        added = added * np.minimum(totals.certain + totals.edges.sum(axis=0), 1)
        added = with_mean(added, scale * _expected_additions(amounts, distribution))
        return cls(amounts, scale, added + links.probabilities @ amounts.held(links.pairs))

    def mean(self, pairs: Pairs) -> Floats:
        """Return each pair's mean weight, if it is an edge."""
        held = self.amounts.held(pairs)
        return held + (self.amounts.mean(pairs) - held) * self.scale


def _expected_additions(amounts: Amounts, distribution: Distribution) -> float:
    """Sum the unscaled expected weights, beyond what a cumulative series already holds."""
    links = distribution.links
    edges = distribution.margins.totals.outcomes()["edges"].mean()
    pairs = np.r_[links.pairs, amounts.pair_without_a_past]
    chance = np.r_[links.probabilities, max(edges - links.probabilities.sum(), 0)]
    return float(chance @ (amounts.mean(pairs) - amounts.held(pairs)))
