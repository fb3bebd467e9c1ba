"""How a temporal model learns: the vectors of one snapshot predict the links of the next."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.data.keys import contains, pack, unpack
from netforecast.embeddings.head import HEAD_RATES, Head, auc, head_start, link_loss
from netforecast.embeddings.numerics import Array, Params
from netforecast.embeddings.past import ACTIVITIES, Past
from netforecast.embeddings.training import STEPS_PER_EPOCH, Loss, train
from netforecast.errors import DataError
from netforecast.pairs.sparse import adjacency
from netforecast.progress import track

if TYPE_CHECKING:
    from netforecast.embeddings.temporal import TemporalModel

# Snapshots are taken from the end until there are so many, or they hold so many new links.
_VALIDATION = 4, 1_000
_TRAINING = 10, 6_000
_LINKS_KEPT = 3_000
_OTHERS_KEPT = 3_000
_BATCH = 256
_NEW_SHARE = 0.75

Encode = Callable[[Params, Array], Array]


class _Batch(NamedTuple):
    """Rows of sources, then of their targets, then of random nodes."""

    inputs: Array
    activity: Array
    link_seen: Array
    others_seen: Array
    others_differ: Array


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
    series, records = past.series, past.series.records
    # Pairs hold the larger code second, and codes follow the order of arrival.
    among_known = series.first_seen[unpack(records.pairs)[1]] < records.snapshot
    debut = past.history.first_linked[past.history.ids] == records.snapshot
    new_links = np.bincount(records.snapshot, among_known & debut, len(series))
    targets = np.flatnonzero(np.bincount(records.snapshot, among_known))[::-1]

    def latest(times: Ints, most: int, enough: int) -> list[int]:
        return times[: min(most, np.searchsorted(np.cumsum(new_links[times]), enough) + 1)].tolist()

    held = latest(targets[: max(len(targets) // 3, 1)], *_VALIDATION)
    return latest(targets[len(held) :], *_TRAINING), held


def random_unseen(seen: Pairs, nodes: Ints, count: int, rng: np.random.Generator) -> Pairs:
    """Draw `count` pairs of the nodes, and keep those that are neither loops nor seen."""
    source, target = rng.choice(nodes, (2, count))
    pairs = np.sort(pack(np.minimum(source, target), np.maximum(source, target))[source != target])
    return pairs[~contains(seen, pairs)]


class _Sample:
    """Some links of a snapshot and some random nodes, with their features one period before."""

    def __init__(
        self, model: "TemporalModel", past: Past, t: int, rng: np.random.Generator
    ) -> None:
        n, seen = past.series.known_at(t - 1), past.seen(t - 1)
        edges = past.series.records.between(t, t + 1).pairs
        links = rng.permutation(edges[unpack(edges)[1] < n])
        again = contains(seen, links)
        links = np.r_[links[~again][:_LINKS_KEPT], links[again][: _LINKS_KEPT // 2]]
        others = rng.permutation(n)[:_OTHERS_KEPT]
        nodes = np.unique(np.r_[*unpack(links), others])

        self.link_seen: Mask = contains(seen, links)
        self._inputs = model.inputs(past, t - 1)[nodes]
        self._activity = past.activity(t - 1)[nodes]
        self._links = np.searchsorted(nodes, unpack(links))
        self._others = np.searchsorted(nodes, others)
        self._seen = adjacency(seen, np.ones(len(seen)), n)[nodes][:, nodes]
        unlinked = random_unseen(seen, others, 20_000, rng)
        self._unlinked = np.searchsorted(nodes, unpack(unlinked[~contains(edges, unlinked)]))

    def batch(self, rng: np.random.Generator) -> _Batch:
        """Draw links, mostly new ones since those are what the vectors are needed for."""
        kind = self.link_seen.astype(int)
        chance = np.array([_NEW_SHARE, 1 - _NEW_SHARE])[kind] / np.bincount(kind)[kind]
        chosen = rng.choice(len(kind), _BATCH, p=chance / chance.sum())
        others = rng.choice(self._others, _BATCH)
        rows = np.r_[*self._links[:, chosen], others]
        return _Batch(
            inputs=self._inputs[rows],
            activity=self._activity[rows],
            link_seen=self.link_seen[chosen],
            others_seen=self._seen[others][:, others].toarray() > 0,
            others_differ=others[:, None] != others,
        )

    def scores(self, encode: Encode, params: Params) -> tuple[Floats, Floats]:
        """Score the new links (all links, if none is new) and pairs that stay unlinked."""
        head = Head.of(params, encode(params, self._inputs), self._activity)
        links = self._links if self.link_seen.all() else self._links[:, ~self.link_seen]
        return head.scores(*links), head.scores(*self._unlinked)


@cache
def _loss_of(encode: Encode) -> Loss:
    return partial(_loss, encode)


def _loss(encode: Encode, params: Params, batch: _Batch) -> Array:
    head = Head.of(params, encode(params, batch.inputs), batch.activity)
    source, target, others = (slice(k * _BATCH, (k + 1) * _BATCH) for k in range(3))
    return link_loss(
        head.along(source, target) + params["seen"] * batch.link_seen,
        head.across(others, others) + params["seen"] * batch.others_seen,
        batch.others_differ,
    )
