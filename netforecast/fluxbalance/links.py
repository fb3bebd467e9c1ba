"""The probability of every pair of known nodes, and its sums at each node."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.data.series import GraphSeries
from netforecast.fluxbalance.ends import by_end, by_slot, orders
from netforecast.kernels import LEAN, kernel
from netforecast.pairs.history import slots


@dataclass(frozen=True, eq=False)
class Links:
    """The probability of every pair of known nodes.

    Attributes
    ----------
    pairs, probabilities : the sorted candidates, and the chance of each.
    in_last : which of them are edges of the last snapshot.
    unlisted : the edges expected on all other pairs.
    propensity : by slot. Sums and draws take an unlisted pair's chance to be in proportion to the
        product at its ends.
    unlisted_shift : what the totals add to the link model's log odds of an unlisted pair.
    """

    series: GraphSeries
    pairs: Pairs
    probabilities: Floats
    in_last: Mask
    unlisted: float
    propensity: Floats
    unlisted_shift: float = 0.0

    @cached_property
    def sums(self) -> Floats:
        """By slot, over its candidates: p, p (1 - p), log(1 - p), the largest p, and so on.

        The fifth row counts the certain ones, and the sixth sums the partners' propensities.
        """
        sums = np.zeros((len(self.propensity), 6))
        ends = slots(self.series, self.pairs, self.series.n_nodes)
        _sum_by_slot(*ends, self.probabilities, self.propensity, sums)
        return sums.T

    @cached_property
    def unlisted_partners(self) -> Floats:
        """The summed propensity of each slot's unlisted partners."""
        series, rows = self.series, by_end(self.series, self.propensity)
        opposite = rows.sum(axis=1, keepdims=True)[::-1] - rows[::-1]
        everyone = by_slot(series, opposite * (rows > 0)) / orders(series)
        return np.maximum(everyone - self.sums[5], 0)

    @cached_property
    def rate(self) -> float:
        """The chance of an unlisted pair, over the product of its ends' propensities."""
        return 2 * self.unlisted / max(float(self.propensity @ self.unlisted_partners), 1e-300)

    @property
    def unlisted_degrees(self) -> Floats:
        """Each slot's expected edges on unlisted pairs."""
        return self.rate * self.propensity * self.unlisted_partners

    @property
    def background(self) -> float:
        """The mean probability of an unlisted pair."""
        pairs = self.series.count_pairs(self.series.n_nodes) - len(self.pairs)
        return self.unlisted / pairs if pairs else 0.0


@kernel(**LEAN)
def _sum_by_slot(
    source: Ints, target: Ints, probabilities: Floats, propensity: Floats, sums: Floats
) -> None:
    for pair in range(len(source)):
        p = probabilities[pair]
        absent = np.log1p(-p) if p < 1 else -700.0
        for slot, partner in (source[pair], target[pair]), (target[pair], source[pair]):
            sums[slot, 0] += p
            sums[slot, 1] += p * (1 - p)
            sums[slot, 2] += absent
            sums[slot, 3] = max(sums[slot, 3], p)
            sums[slot, 4] += p == 1
            sums[slot, 5] += propensity[partner]
