"""What is expected of the next graph: link probabilities that agree with its sizes and degrees."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.core.links import LinkFit
from netforecast.core.logistic import expit, logit
from netforecast.data.keys import contains, lookup, union
from netforecast.fluxbalance.degrees import DegreeForecast
from netforecast.fluxbalance.newcomers import end_slots
from netforecast.fluxbalance.timeline import Timeline
from netforecast.fluxbalance.totals import Sizes
from netforecast.pairs.history import slot_sums, slots

_PULL = 1.0


@dataclass(frozen=True, eq=False)
class Outlook:
    """The distribution of the next graph.

    Attributes
    ----------
    pairs, probabilities : the sorted candidates among known nodes, and the chance of each.
    background : the chance of any other pair of known nodes.
    attraction : the edges that each slot expects from newcomers.
    propensity : each slot's share of the unlisted pairs' ends in its role; 0 once it is removed.
    removed : the codes of the nodes that a scenario takes out.
    """

    timeline: Timeline
    sizes: Sizes
    pairs: Pairs
    probabilities: Floats
    background: float
    attraction: Floats
    propensity: Floats
    removed: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    @cached_property
    def in_last(self) -> Mask:
        """Which candidates are edges of the last snapshot."""
        return contains(self.timeline.last_edges, self.pairs)

    @cached_property
    def unlisted_edges(self) -> float:
        """The edges expected on pairs of staying nodes that are not candidates."""
        series = self.timeline.series
        staying = np.prod([self.propensity[role].sum() for role in end_slots(series)])
        return self.background * (series.count_pairs(series.n_nodes) - len(self.pairs)) * staying

    @cached_property
    def unlisted_degrees(self) -> Floats:
        """Each slot's expected edges to newcomers and on unlisted pairs."""
        degrees = self.attraction.copy()
        for role in end_slots(self.timeline.series):
            shares = self.propensity[role]
            degrees[role] += self.unlisted_edges * shares / max(shares.sum(), 1e-300)
        return degrees

    @cached_property
    def degrees(self) -> Floats:
        """Each slot's expected degree."""
        listed = slot_sums(self.timeline.series, self.pairs, self.probabilities)
        return listed + self.unlisted_degrees

    def degree_forecast(self, arima: DegreeForecast) -> DegreeForecast:
        """Centre each degree on its links, with a variance between theirs and its ARIMA's."""
        chance = self.probabilities
        independent = slot_sums(self.timeline.series, self.pairs, chance * (1 - chance))
        independent += self.unlisted_degrees
        variance = np.maximum(independent, (independent + arima.variance) / 2)
        certain = slot_sums(self.timeline.series, self.pairs[chance == 1])
        return DegreeForecast(self.degrees, np.where(independent > 0, variance, 0), certain)


def expect(
    timeline: Timeline,
    link_fit: LinkFit,
    sizes: Sizes,
    attraction: Floats,
    arima: DegreeForecast,
    arima_share: float,
) -> Outlook:
    """Reconcile a link model's probabilities with the forecasts of the totals and the degrees."""
    series, h = timeline.series, sizes.h
    pairs, calibration = link_fit.candidates(h), link_fit.calibration(h)
    chance = calibration(link_fit.score(pairs, h))
    listed, pairs = pairs, union(pairs, timeline.last_edges)
    if len(pairs) > len(listed):
        chance = lookup(pairs, listed, chance, calibration.background)
    certain = contains(timeline.last_edges, pairs) & timeline.history.growing
    unlisted = series.count_pairs(series.n_nodes) - len(pairs)
    # The unlisted pairs go along as one last entry, which stands for them all.
    log_odds = logit(np.r_[chance[~certain], calibration.background])
    stands_for = np.r_[np.ones(len(log_odds) - 1), unlisted]
    total = sizes.among_known - certain.sum()
    log_odds += shift_to_total(log_odds, total, stands_for)

    if arima_share:
        own = slot_sums(series, pairs[~certain], expit(log_odds[:-1])) + attraction
        theirs = arima.mean - arima.certain
        theirs *= own.sum() / max(theirs.sum(), 1e-9)
        pull = np.log1p(arima_share * (theirs - own) / (own + _PULL))
        source, target = slots(series, pairs[~certain], series.n_nodes)
        log_odds[:-1] += pull[source] + pull[target]
        log_odds += shift_to_total(log_odds, total, stands_for)

    probabilities = np.ones(len(pairs))
    probabilities[~certain] = expit(log_odds[:-1])
    background = float(expit(log_odds[-1])) if unlisted else 0.0
    propensity = slot_sums(series, pairs[~certain], probabilities[~certain]) + attraction + 1e-9
    for role in end_slots(series):
        propensity[role] /= propensity[role].sum()
    return Outlook(timeline, sizes, pairs, probabilities, background, attraction, propensity)


def shift_to_total(log_odds: Floats, total: float, stands_for: Floats) -> float:
    """Return what, added to all log odds, makes the probabilities sum to the total.

    No pair becomes certain or impossible: the sum keeps a little way from its two ends.
    """
    most = stands_for.sum()
    if most == 0:
        return 0.0
    goal = logit(np.clip(total, 0.05, most - 0.05) / most)
    shift, low, high = 0.0, -60.0, 60.0
    for _ in range(60):
        chance = expit(log_odds + shift)
        share = (chance * stands_for).sum() / most
        miss = logit(share) - goal
        if abs(miss) < 1e-6:
            break
        low, high = (low, shift) if miss > 0 else (shift, high)
        slope = (chance * (1 - chance) * stands_for).sum() / most / max(share * (1 - share), 1e-300)
        shift -= miss / max(slope, 1e-9)
        if not low < shift < high:
            shift = (low + high) / 2
    return float(shift)
