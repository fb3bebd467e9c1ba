"""How DetGP learns: each step hides some edges and some words, and predicts those edges."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from netforecast.arrays import Floats, Ints
from netforecast.data.keys import contains, pack, unpack
from netforecast.embeddings import detgp_equations as equations
from netforecast.embeddings.detgp_start import start_params
from netforecast.embeddings.head import HEAD_RATES, auc, link_loss
from netforecast.embeddings.numerics import Array, Params, constant, namespace
from netforecast.embeddings.similar import SimilarTexts
from netforecast.embeddings.sparse_operator import Operator, padded, rounded_up
from netforecast.embeddings.text_graph import WeightedEdges
from netforecast.embeddings.training import STEPS_PER_EPOCH, train

if TYPE_CHECKING:
    from netforecast.embeddings.detgp import DetGP

_VALIDATION_SHARE = 0.1
_HIDDEN_EDGES = 0.3
_HIDDEN_WORDS = 0.5
_OTHERS = 256
_SHARPNESS = 8.0
_WORD_RATES = {"lsa": 0.02, "random": 0.4}
_RATES = {
    **HEAD_RATES,
    "salience": 0.025,
    "points": 0.0001,
    "values": 0.0001,
    "hops": 0.02,
    "growth": 0.01,
    "offsets": 0.05,
}


class _Batch(NamedTuple):
    counts: Operator
    kept_words: Array
    step: Operator
    degrees: Array
    source: Array
    target: Array
    others: Array


def learn(
    model: "DetGP", edges: WeightedEdges, counts: csr_array, salience: Floats
) -> tuple[Params, pd.DataFrame]:
    """Return the parameters with the best AUC on a tenth of the edges, and the training record."""
    with threadpool_limits(1):
        learner = _Learner(model, edges, counts, salience)
    n_words = counts.shape[1]
    word_rate = _WORD_RATES[model.start] / np.sqrt(n_words)
    params, training = train(
        _parts_loss if model.loss == "parts" else _whole_loss,
        learner.start,
        {**_RATES, "words": word_rate},
        batches=learner.batches,
        validate=learner.validate,
        epochs=model.epochs,
    )
    return _with_words(params, n_words), training


class _Learner:
    def __init__(
        self, model: "DetGP", edges: WeightedEdges, counts: csr_array, salience: Floats
    ) -> None:
        self._rng = rng = np.random.default_rng(model.seed)
        self._counts, self._n = counts, counts.shape[0]
        start = start_params(model, counts, salience, rng)
        start["offsets"] = np.full(2, -_SHARPNESS / 2)
        start["typical_weight"] = np.median(edges.weights)
        texts = _texts(start, counts)
        self._similar = SimilarTexts.among(texts, start["points"], model.similar_texts).matrix()

        held = rng.permutation(len(edges.pairs)) < np.ceil(_VALIDATION_SHARE * len(edges.pairs))
        self._pairs, self._weights = edges.pairs[~held], edges.weights[~held]
        self._step = equations.transition(start, self._pairs, self._weights, self._similar)
        self._held = unpack(edges.pairs[held])
        self._unlinked = _unlinked(edges, np.concatenate(self._held), rng)

        self._operators = Operator.of(counts), Operator.of(self._step)
        room = self._operators[0].shape[1]
        self.start = start | {name: padded(start[name], room) for name in ("words", "salience")}

    def batches(self, params: Params) -> Iterator[_Batch]:
        rng, (counts, whole_step) = self._rng, self._operators
        for _ in range(STEPS_PER_EPOCH):
            hidden = rng.permutation(len(self._pairs)) < _HIDDEN_EDGES * len(self._pairs)
            shown = self._pairs[~hidden]
            step = equations.transition(params, shown, self._weights[~hidden], self._similar)
            ends = np.array(unpack(rng.choice(self._pairs[hidden], rounded_up(self._n) // 2)))
            source, target = rng.permuted(ends, axis=0)
            yield _Batch(
                counts=counts,
                kept_words=rng.random(counts.shape[1]) >= _HIDDEN_WORDS,
                step=Operator.of(step, like=whole_step),
                degrees=padded(equations.log_degrees(shown, self._n), counts.shape[0]),
                source=source,
                target=target,
                others=rng.integers(self._n, size=_OTHERS),
            )

    def validate(self, params: Params) -> float:
        texts = _texts(_with_words(params, self._counts.shape[1]), self._counts)
        degrees = equations.log_degrees(self._pairs, self._n)
        vectors = np.hstack(equations.parts(params, texts, self._step, degrees))
        head = equations.link_head(params, vectors, degrees)
        return auc(head.scores(*self._held), head.scores(*self._unlinked))


def _unlinked(edges: WeightedEdges, sources: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Pair each source with random nodes that it has no edge to."""
    source = np.repeat(sources, max(20_000 // len(sources), 1))
    target = rng.integers(len(edges.labels), size=len(source))
    pairs = pack(np.minimum(source, target), np.maximum(source, target))
    unlinked = (source != target) & ~contains(edges.pairs, pairs)
    return source[unlinked], target[unlinked]


def _texts(params: Params, counts: csr_array) -> Floats:
    return equations.text_vectors(counts, equations.word_vectors(params))


def _with_words(params: Params, n_words: int) -> Params:
    return params | {name: params[name][:n_words] for name in ("words", "salience")}


def _parts_loss(params: Params, batch: _Batch) -> Array:
    text, structure = _forward(params, batch)
    return (
        _dot_loss(text / equations.TEXT_LENGTH, params["offsets"][0], batch)
        + _dot_loss(structure / equations.STRUCTURE_LENGTH, params["offsets"][1], batch)
        + _head_loss(params, namespace(text).hstack([text, structure]), batch)
    )


def _whole_loss(params: Params, batch: _Batch) -> Array:
    vectors = namespace(params["words"]).hstack(_forward(params, batch))
    return _dot_loss(vectors, params["offsets"][0], batch) + _head_loss(params, vectors, batch)


def _forward(params: Params, batch: _Batch) -> tuple[Array, Array]:
    texts = equations.text_vectors(batch.counts, equations.word_vectors(params, batch.kept_words))
    return equations.parts(params, texts, batch.step, batch.degrees)


def _dot_loss(vectors: Array, offset: Array, batch: _Batch) -> Array:
    sources = _SHARPNESS * vectors[batch.source]
    linked = (sources * vectors[batch.target]).sum(axis=1)
    others = sources @ vectors[batch.others].T
    return link_loss(linked + offset, others + offset, batch.source[:, None] != batch.others)


def _head_loss(params: Params, vectors: Array, batch: _Batch) -> Array:
    head, others = equations.link_head(params, constant(vectors), batch.degrees), batch.others
    linked = head.along(batch.source, batch.target)
    return link_loss(linked, head.across(others, others), others[:, None] != others)
