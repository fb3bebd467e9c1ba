"""TAOA's autoencoder, which gives less weight to the nodes that it fits badly."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from netforecast.arrays import Floats
from netforecast.embeddings.attributes import WIDTH
from netforecast.embeddings.numerics import (
    Array,
    Params,
    as_float32,
    dense_layer,
    namespace,
    relu,
    unit_rows,
)
from netforecast.embeddings.temporal import HIDDEN
from netforecast.embeddings.training import STEPS_PER_EPOCH, train

LOSSES = {"reconstruction": 1.0, "attributes": 1.0, "neighbours": 0.1, "change": 0.1}
"""The parts of a node's loss, and their weights in training."""
_BATCH = 512
_MOST_EPOCHS = 10
_VALIDATION_SHARE = 0.1
_RATES = {"encoder": 0.0005, "decoder": 0.003}


class Snapshot(NamedTuple):
    """What the loss needs of one snapshot: inputs now and one period before, and the edges."""

    inputs: Floats
    before: Floats
    attributes: Floats
    graph: csr_array


class _Rows(NamedTuple):
    """For each node: its inputs, and the targets that stay fixed during an epoch."""

    inputs: Array
    attributes: Array
    neighbours: Array
    before: Array


def encode(params: Params, inputs: Array) -> Array:
    """Return each node's unit vector."""
    return unit_rows(_network(params, "encoder", inputs))


def node_losses(params: Params, snapshot: Snapshot) -> Floats:
    """Return each node's four losses, as columns in the order of `LOSSES`."""
    return _losses(params, _rows(params, snapshot))


def shares(losses: Floats) -> Floats:
    """Divide by the sum over nodes, which gives the o that minimises sum log(1 / o_i) loss_i."""
    floored = np.maximum(losses.astype(np.float64), 1e-6)
    return floored / floored.sum(axis=0)


def learn(snapshots: list[Snapshot], robust: bool, epochs: int, rng: np.random.Generator) -> Params:
    """Fit one autoencoder to the snapshots together, stopping on a tenth of the nodes."""
    sizes = [len(snapshot.inputs) for snapshot in snapshots]
    n = max(sizes)
    held_nodes = rng.permutation(n) < np.ceil(_VALIDATION_SHARE * n)
    held = np.concatenate([held_nodes[:size] for size in sizes])
    start = as_float32(_start(snapshots[0].inputs.shape[1] - WIDTH, rng))

    def all_rows(params: Params) -> _Rows:
        each = (_rows(params, snapshot) for snapshot in snapshots)
        return _Rows(*map(np.concatenate, zip(*each, strict=True)))

    rows, weights, epoch = all_rows(start), np.ones(len(held), np.float32), 0

    def batches(params: Params) -> Iterator[tuple[_Rows, Floats]]:
        nonlocal rows, epoch
        epoch += 1
        if epoch > 1:
            rows = all_rows(params)
            if robust:
                weights[:] = -np.log(shares(_total(params, rows)))
        for chosen in rng.choice(np.flatnonzero(~held), (STEPS_PER_EPOCH, _BATCH)):
            yield _Rows(*(array[chosen] for array in rows)), weights[chosen]

    def validate(params: Params) -> float:
        return -float(_total(params, _Rows(*(array[held] for array in rows))).mean())

    rates = {name: _RATES[name.partition("_")[0]] for name in start}
    most = min(epochs, _MOST_EPOCHS)
    return train(_loss, start, rates, batches=batches, validate=validate, epochs=most)[0]


def _start(dimensions: int, rng: np.random.Generator) -> Params:
    """Start from a linear map that keeps the structure as it is, and its inverse."""
    width = dimensions + WIDTH
    mixing = np.vstack([np.eye(dimensions), dense_layer(rng, dimensions, WIDTH).T / 2])
    return {
        "encoder_linear": mixing,
        "encoder_layer": dense_layer(rng, width, HIDDEN),
        "encoder_output": np.zeros((HIDDEN, dimensions)),
        "decoder_linear": np.hstack([mixing.T, mixing.T[:, dimensions:]]),
        "decoder_layer": dense_layer(rng, dimensions, HIDDEN),
        "decoder_output": np.zeros((HIDDEN, width + WIDTH)),
    }


def _network(params: Params, name: str, values: Array) -> Array:
    hidden = values @ params[f"{name}_layer"]
    leaky = 0.9 * relu(hidden) + 0.1 * hidden
    return values @ params[f"{name}_linear"] + leaky @ params[f"{name}_output"]


def _rows(params: Params, snapshot: Snapshot) -> _Rows:
    vectors = encode(params, snapshot.inputs)
    strengths = np.maximum(snapshot.graph.sum(axis=1), 1e-30)[:, None]
    before = np.zeros_like(vectors)
    before[: len(snapshot.before)] = encode(params, snapshot.before)
    neighbours = (snapshot.graph @ vectors / strengths).astype(np.float32)
    return _Rows(snapshot.inputs, snapshot.attributes, neighbours, before)


def _losses(params: Params, rows: _Rows) -> Array:
    xp = namespace(params["encoder_linear"])
    vectors = encode(params, rows.inputs)
    errors = (_network(params, "decoder", vectors) - xp.hstack([rows.inputs, rows.attributes])) ** 2

    def mean_distance(mean: Array) -> Array:
        # Between unit vectors, the mean squared distance needs only the others' mean.
        return (2 - 2 * (vectors * mean).sum(axis=1)) * mean.any(axis=1)

    return xp.column_stack(
        [
            errors[:, :-WIDTH].sum(axis=1),
            errors[:, -WIDTH:].sum(axis=1) * rows.attributes.any(axis=1),
            mean_distance(rows.neighbours),
            mean_distance(rows.before),
        ]
    )


def _total(params: Params, rows: _Rows) -> Array:
    return _losses(params, rows) @ np.array(list(LOSSES.values()), np.float32)


def _loss(params: Params, batch: tuple[_Rows, Array]) -> Array:
    rows, weights = batch
    return _total(params, rows) @ weights / weights.sum()
