"""How a temporal model learns: the vectors of one snapshot predict the links of the next."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.core.imputation import as_observed
from netforecast.data.keys import contains, unpack
from netforecast.data.risk import RiskSet
from netforecast.embeddings.head import HEAD_RATES, Head, auc, head_start, link_loss
from netforecast.embeddings.numerics import Array, Params
from netforecast.embeddings.past import ACTIVITIES, Past
from netforecast.embeddings.training import STEPS_PER_EPOCH, Loss, train
from netforecast.errors import DataError
from netforecast.pairs.history import History
from netforecast.progress import track

if TYPE_CHECKING:
    from netforecast.embeddings.temporal import TemporalModel

# Snapshots are taken from the end until there are so many, or they hold so many new links.
_VALIDATION = 4, 1_000
_TRAINING = 10, 6_000
_LINKS_KEPT = 3_000
_OTHERS_KEPT = 1_500
_UNLINKED_DRAWN = 20_000
_BATCH = 256
_NEW_SHARE = 0.75

Encode = Callable[[Params, Array], Array]


class _Batch(NamedTuple):
    """Rows of sources, of their targets, and of random sources and targets, half each."""

    inputs: Array
    activity: Array
    link_seen: Array
    others_seen: Array
    others_at_risk: Array


def learn_links(model: "TemporalModel", past: Past) -> tuple[Params, pd.DataFrame]:
    """Return the parameters that best predict the validation snapshots, and the training record."""
    rng = np.random.default_rng(model.seed)
    earlier, held = split_targets(past)
    if not earlier:
        raise DataError(
            f"{type(model).__name__} needs two snapshots in which nodes seen before are linked, "
            f"and the series has {len(held)}. Use more data, or another period."
        )
    samples = [_Sample(model, past, t, rng) for t in track(earlier + held, "Reading snapshots")]
    training, validation = samples[: len(earlier)], samples[len(earlier) :]
    sizes = np.array([len(sample.link_seen) for sample in training])

    def batches(params: Params) -> Iterator[_Batch]:
        for choice in rng.choice(len(training), STEPS_PER_EPOCH, p=sizes / sizes.sum()):
            yield training[choice].batch(rng)

    def validate(params: Params) -> float:
        linked, others = zip(*(s.scores(model.encode, params) for s in validation), strict=True)
        return auc(np.concatenate(linked), np.concatenate(others))

    start = model.start(past, rng) | head_start(rng, model.dimensions, ACTIVITIES) | {"seen": 0.0}
    rates = {**model.rates, **HEAD_RATES, "seen": 0.05}
    loss = _loss_of(model.encode)
    return train(loss, start, rates, batches=batches, validate=validate, epochs=model.epochs)


def split_targets(past: Past) -> tuple[list[int], list[int]]:
    """Choose the snapshots whose links are predicted in training, and in validation."""
    series = as_observed(past.series)
    records, history = series.records, past.history if series is past.series else History(series)
    among_known = series.first_seen[np.maximum(*unpack(records.pairs))] < records.snapshot
    debut = history.first_linked[history.ids] == records.snapshot
    new_links = np.bincount(records.snapshot, among_known & debut, len(series))
    targets = np.flatnonzero(np.bincount(records.snapshot, among_known))[::-1]

    def latest(times: Ints, most: int, enough: int) -> list[int]:
        return times[: min(most, np.searchsorted(np.cumsum(new_links[times]), enough) + 1)].tolist()

    held = latest(targets[: max(len(targets) // 3, 1)], *_VALIDATION)
    return latest(targets[len(held) :], *_TRAINING), held


class _Sample:
    """Some links of a snapshot and some random nodes, with their features one period before.

    Only pairs at risk count, as links or as others.
    """

    def __init__(
        self, model: "TemporalModel", past: Past, t: int, rng: np.random.Generator
    ) -> None:
        series, n = past.series, past.series.known_at(t - 1)
        self._past, self._seen, self._risk = past, past.seen(t - 1), RiskSet(series, t, n)
        edges = series.records.between(t, t + 1).pairs
        links = edges[np.maximum(*unpack(edges)) < n]
        links = rng.permutation(links[self._risk.contains(links)])
        again = contains(self._seen, links)
        links = np.r_[links[~again][:_LINKS_KEPT], links[again][: _LINKS_KEPT // 2]]
        self.link_seen: Mask = contains(self._seen, links)

        sources = targets = rng.permutation(np.flatnonzero(self._risk.nodes))
        if series.sides is not None:
            sources, targets = (sources[series.sides[sources] == side] for side in (0, 1))
        self._others = sources[:_OTHERS_KEPT], targets[-_OTHERS_KEPT:]
        self._rows = np.unique(np.r_[*past.ends(links), *past.rows(*self._others)])
        self._inputs = model.inputs(past, t - 1)[self._rows]
        self._activity = past.activity(t - 1)[self._rows]
        self._links = np.searchsorted(self._rows, past.ends(links))

        source, target = (rng.choice(nodes, _UNLINKED_DRAWN) for nodes in self._others)
        pairs = series.pair(source, target)
        unlinked = self._at_risk(pairs) & ~contains(self._seen, pairs) & ~contains(edges, pairs)
        self._unlinked = np.searchsorted(self._rows, past.rows(source[unlinked], target[unlinked]))

    def batch(self, rng: np.random.Generator) -> _Batch:
        """Draw links, mostly new ones since those are what the vectors are needed for."""
        kind = self.link_seen.astype(int)
        chance = np.array([_NEW_SHARE, 1 - _NEW_SHARE])[kind] / np.bincount(kind)[kind]
        chosen = rng.choice(len(kind), _BATCH, p=chance / chance.sum())
        source, target = (np.sort(rng.choice(nodes, _BATCH // 2)) for nodes in self._others)
        others = np.searchsorted(self._rows, self._past.rows(source, target))
        rows = np.r_[*self._links[:, chosen], *others]
        pairs = self._past.series.pair(source[:, None], target)
        return _Batch(
            inputs=self._inputs[rows],
            activity=self._activity[rows],
            link_seen=self.link_seen[chosen],
            others_seen=contains(self._seen, pairs),
            others_at_risk=self._at_risk(pairs),
        )

    def scores(self, encode: Encode, params: Params) -> tuple[Floats, Floats]:
        """Score the new links (all links, if none is new) and pairs that stay unlinked."""
        head = Head.of(params, encode(params, self._inputs), self._activity)
        links = self._links if self.link_seen.all() else self._links[:, ~self.link_seen]
        return head.scores(*links), head.scores(*self._unlinked)

    def _at_risk(self, pairs: Pairs) -> Mask:
        return self._risk.contains(pairs) & np.not_equal(*unpack(pairs))


@cache
def _loss_of(encode: Encode) -> Loss:
    return partial(_loss, encode)


def _loss(encode: Encode, params: Params, batch: _Batch) -> Array:
    head = Head.of(params, encode(params, batch.inputs), batch.activity)
    cuts = 0, _BATCH, 2 * _BATCH, 2 * _BATCH + _BATCH // 2, 3 * _BATCH
    source, target, *others = (slice(*ends) for ends in pairwise(cuts))
    return link_loss(
        head.along(source, target) + params["seen"] * batch.link_seen,
        head.across(*others) + params["seen"] * batch.others_seen,
        batch.others_at_risk,
    )
