"""Scores of a forecast's probabilities, over the pairs of known nodes that were at risk."""

from collections.abc import Iterator

import numpy as np

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.core.forecast import LinkForecast
from netforecast.core.metrics import Tally, mean
from netforecast.core.partners import PartnerSearch
from netforecast.data.keys import contains, pack, union, unpack
from netforecast.data.risk import RiskSet
from netforecast.pairs.history import History, ends
from netforecast.pairs.origins import origins
from netforecast.pairs.sampling import all_pairs, sample_strangers, thin

MOST_PAIRS_SCORED = 500_000
"""Beyond this, the unlisted pairs are sampled, and so are the nodes whose partners are ranked."""
_HITS = 1, 10
_PAIRS_A_RANKING = 1_000


def link_scores(
    forecast: LinkForecast, edges: Pairs, last: Pairs, risk: RiskSet, most: int | None = None
) -> tuple[dict[str, float], dict[str, Tally]]:
    """Score the probabilities against the true edges among known nodes.

    Returns the scores, and the tally behind each prefix of their names: "" for all pairs, "new_"
    and "recurring_" for those outside and inside the `last` snapshot, and "first_" for those
    never linked.
    """
    most = most or MOST_PAIRS_SCORED
    hits = _probability(forecast, edges)
    tallies = {name: Tally(hits[own]) for name, own in _groups(forecast, last, edges).items()}
    scored = len(edges)
    for pairs, probabilities, copies in _negatives(forecast, edges, last, risk, most):
        scored += len(pairs)
        for name, own in _groups(forecast, last, pairs).items():
            tallies[name].add_negatives(probabilities[own], copies[own])
    scores = {
        prefix + name: getattr(tally, name)
        for prefix, tally in tallies.items()
        for name in ("average_precision", "auc", "brier", "log_loss")
    }
    scores |= _ranking_scores(forecast, edges, last, risk, most)
    scores["candidate_recall"] = mean(contains(forecast.pairs, edges))
    scores["scored_pairs"] = scored if forecast.scores_any_pair else len(forecast.pairs)
    return scores, tallies


def _probability(forecast: LinkForecast, pairs: Pairs) -> Floats:
    return _if_present(forecast, pairs, forecast.probability_by_code(pairs))


def _if_present(forecast: LinkForecast, pairs: Pairs, probabilities: Floats) -> Floats:
    """Condition on what makes a pair count, or a model that foresaw no departure would win."""
    present = forecast.chance_present
    if (present == 1).all():
        return probabilities
    source, target = (present[end] for end in unpack(pairs))
    given = np.minimum(probabilities / np.maximum(source * target, 1e-300), 1)
    has_own = forecast.scores_any_pair | contains(forecast.pairs, pairs)
    return np.where(has_own, given, _background(forecast))


def _background(forecast: LinkForecast) -> float:
    return min(forecast.background / max(float(forecast.chance_present.mean()) ** 2, 1e-300), 1.0)


def _groups(forecast: LinkForecast, last: Pairs, pairs: Pairs) -> dict[str, Mask]:
    recurring, first = contains(last, pairs), ~contains(forecast.past_pairs, pairs)
    # A tie that was not observed at the origin is not known to be new.
    known = ~contains(forecast.series.unanswered_at(forecast.series.last_recorded), pairs)
    new = known & ~recurring
    return {"": recurring | True, "new_": new, "recurring_": recurring, "first_": known & first}


def _negatives(
    forecast: LinkForecast, edges: Pairs, last: Pairs, risk: RiskSet, most: int
) -> Iterator[tuple[Pairs, Floats, Floats]]:
    """Yield the unlinked pairs at risk, their probabilities, and how many each stands for."""
    series = forecast.series

    def unlinked(pairs: Pairs) -> tuple[Pairs, Floats, Floats]:
        pairs = pairs[risk.contains(pairs) & ~contains(edges, pairs)]
        return pairs, _probability(forecast, pairs), np.ones(len(pairs))

    if forecast.scores_any_pair and series.count_pairs(series.n_nodes) <= most:
        yield from map(unlinked, all_pairs(series, series.n_nodes))
        return
    past = forecast.past_pairs
    listed = union(forecast.pairs, edges, last, past, series.pair(*unpack(past)[::-1]))
    yield unlinked(listed)
    others = float(risk.size - np.count_nonzero(risk.contains(listed)))
    if not forecast.scores_any_pair:
        # They tie, so one pair that no series holds stands for them all.
        yield np.array([-1]), np.array([_background(forecast)]), np.array([others])
        return
    origin = next(origins(History(series), [len(series) - 1]))
    sample = sample_strangers(origin, max(most // 4, 1), np.random.default_rng(0))
    pairs, weights = sample.select(risk.contains(sample.pairs) & ~contains(listed, sample.pairs))
    yield pairs, _probability(forecast, pairs), weights * others / (weights.sum() or 1)


def _ranking_scores(
    forecast: LinkForecast, edges: Pairs, last: Pairs, risk: RiskSet, most: int
) -> dict[str, float]:
    """Rank each true edge among the other pairs of its source that stayed unlinked."""
    series = forecast.series
    links = _from_sources(forecast, edges)
    sources = union(unpack(links)[0])
    if len(sources) * series.n_nodes > most:
        sources = thin(sources, max(most // _PAIRS_A_RANKING, 1), np.random.default_rng(0)).pairs
    links = links[contains(sources, unpack(links)[0])]
    pairs = series.pair(*unpack(links))
    ranks = _Ranks(unpack(links)[0], _probability(forecast, pairs))
    wanted = _groups(forecast, last, pairs)
    del wanted["recurring_"]
    ahead = {name: np.zeros(len(links)) for name in wanted}
    unscored = np.zeros(series.n_nodes)
    hidden = np.bincount(unpack(_from_sources(forecast, risk.unobserved))[0], None, series.n_nodes)
    unscored[sources] = _partners_at_risk(risk) - hidden[sources]
    for node, partner, probability in PartnerSearch(forecast, sources, max(_HITS), most):
        pairs = series.pair(node, partner)
        at_risk = risk.contains(pairs)
        unscored -= np.bincount(node[at_risk], minlength=series.n_nodes)
        rivals = at_risk & ~contains(links, pack(node, partner))
        keys = ranks.keys(node, _if_present(forecast, pairs, probability))
        groups = _groups(forecast, last, pairs)
        for name in wanted:
            ahead[name] += ranks.ahead(keys[rivals & groups[name]])
    # Partners outside a shortlist are taken to have the mean probability of the unlisted.
    beaten = (1 + np.sign(_background(forecast) - ranks.probability)) / 2
    scores = {}
    for name, own in wanted.items():
        rank = (1 + ahead[name] + beaten * unscored[ranks.node])[own]
        scores[f"{name}mrr"] = mean(1 / rank)
        scores |= {f"{name}hits_at_{k}": mean(rank <= k) for k in _HITS}
    return scores


def _from_sources(forecast: LinkForecast, edges: Pairs) -> Pairs:
    """Write edges as sorted (source, partner); an undirected one is ranked from both its ends."""
    series = forecast.series
    if series.directed or series.bipartite:
        return np.sort(pack(*ends(series, edges)))
    return union(edges, pack(*unpack(edges)[::-1]))


def _partners_at_risk(risk: RiskSet) -> int:
    sides = risk.series.sides
    return int(risk.nodes.sum() - 1 if sides is None else sides[: risk.known][risk.nodes].sum())


class _Ranks:
    """Counts, for each true edge, the pairs of its own node that are likelier; a tie is a half."""

    def __init__(self, node: Ints, probability: Floats) -> None:
        self.node, self.probability = node, probability
        self._levels = np.unique(probability)
        self._own = self.keys(node, probability)

    def keys(self, node: Ints, probability: Floats) -> Ints:
        """Return integers that sort by node, and then compare as the probabilities do."""
        sides = (np.searchsorted(self._levels, probability, side) for side in ("left", "right"))
        return pack(node, np.add(*sides))

    def ahead(self, keys: Ints) -> Floats:
        """Count the rivals with these keys that come before each true edge."""
        rising = np.sort(keys)
        below, up_to = np.searchsorted(rising, [self._own, self._own + 1])
        return np.searchsorted(rising, (self.node + 1) << 32) - (below + up_to) / 2
