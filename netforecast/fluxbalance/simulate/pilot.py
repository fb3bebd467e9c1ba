"""Correct the rates by pilot draws, so that edges come as often as their probabilities say.

Totals that vary, the nodes' luck and the steering all bend the frequencies. The correction is one
factor for each band of the log odds, found by Robbins and Monro's stochastic approximation.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.logistic import logit
from netforecast.data.keys import locate, unpack
from netforecast.fluxbalance.simulate.rates import Rates
from netforecast.timeseries.outcomes import OUTCOMES

_LOWEST, _BANDS = -12, 19
_ROUNDS, _EDGES_A_ROUND, _MOST_DRAWS = 4, 10_000, 10
_PRIOR = 5.0


def corrected(rates: Rates, draw: Callable[[Rates, int, np.random.Generator], Pairs]) -> Rates:
    """Return rates with which `draw`, given an outcome of the totals, keeps to the chances."""
    links, size = rates.distribution.links, rates.distribution.margins.totals.edges.sum(axis=0)
    chance = np.where(links.probabilities < 1, links.probabilities, 0)
    place = (logit(chance) - _LOWEST).clip(0, _BANDS - 1.001) + _BANDS * links.in_last
    band, part = place.astype(np.int64), place % 1

    def by_band(rows: Ints, values: Floats) -> Floats:
        """Share each value between the two nearest bands; a row for new pairs and one for old."""
        lower = np.bincount(band[rows], values * (1 - part[rows]), 2 * _BANDS)
        return (lower + np.bincount(band[rows] + 1, values * part[rows], 2 * _BANDS)).reshape(2, -1)

    draws = int(np.clip(_EDGES_A_ROUND / max(size.mean(), 1), 1, _MOST_DRAWS))
    free, ranks = np.flatnonzero(chance), (np.arange(draws) + 0.5) * OUTCOMES / draws
    due, pairs = (draws * by_band(free, values) for values in (chance[free], np.ones(len(free))))
    due_unlisted, outcomes = (
        draws * links.unlisted,
        np.argsort(size, kind="stable")[ranks.astype(int)],
    )
    rounds = _ROUNDS if draws > 1 else _ROUNDS // 2
    for turn in range(rounds if len(free) and size.any() else 0):
        edges = np.concatenate([draw(rates, k, np.random.default_rng([turn, k])) for k in outcomes])
        rows, listed = locate(edges[np.maximum(*unpack(edges)) < links.series.n_nodes], links.pairs)
        seen, unlisted = by_band(rows[listed], chance[rows[listed]] > 0), (~listed).sum()
        # The pilots' totals are a small sample, so only how they are shared out is judged.
        share = (seen.sum(axis=1) + np.r_[unlisted, 0]) / (
            due.sum(axis=1) + np.r_[due_unlisted, 0] + 1e-9
        )
        wanted = _rate(np.minimum(due * share[:, None], pairs), pairs)
        step = np.log(wanted / _rate(seen, pairs)).clip(-1, 1).ravel() * 2 / (turn + 2)
        ratio = np.clip((due_unlisted * share[0] + _PRIOR) / (unlisted + _PRIOR), 0.3, 3)
        rates = replace(
            rates,
            listed=rates.listed * np.exp(step[band] * (1 - part) + step[band + 1] * part),
            propensity=rates.propensity * ratio ** (1 / (turn + 2)),
        )
    return rates


def _rate(edges: Floats, pairs: Floats) -> Floats:
    """Return the rate that gives so many edges on so many pairs, shrunk where they are few."""
    return -np.log1p(-(edges + _PRIOR) / (pairs + 2 * _PRIOR))
