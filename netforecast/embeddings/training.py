"""The training loop of every embedding model: Adam, with early stopping on validation data."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from netforecast.embeddings.numerics import Array, Params, as_float32, require_jax
from netforecast.errors import SolverError
from netforecast.progress import track

STEPS_PER_EPOCH = 10
WARM_UP = 3
_PATIENCE = 3
_LATEST_SHARE = 0.4

Loss = Callable[[Params, Any], Array]


def train(
    loss: Loss,
    start: Params,
    rates: Mapping[str, float],
    *,
    batches: Callable[[Params], Iterable[Any]],
    validate: Callable[[Params], float],
    epochs: int,
) -> tuple[Params, pd.DataFrame]:
    """Return the parameters of the best epoch, and each epoch's loss and validation score.

    Scores dip while the link head finds its level, so the third epoch is the first that can win.

    Parameters
    ----------
    loss : of the parameters and a batch. It is compiled once for each shape of its arguments.
    start : the parameters of epoch 0.
    rates : the learning rate of each parameter; one that has none stays as it is.
    batches : gives the batches of an epoch, from the parameters that the epoch starts with.
    validate : scores parameters on data that no batch holds; higher is better.
    """
    jax = require_jax()
    step, adam = _compile(loss)
    best = average = params = as_float32(start)
    sizes = {name: np.float32(rates.get(name, 0)) for name in params}
    state = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), jax.eval_shape(adam.init, params))
    with threadpool_limits(1), jax.default_device(_one_thread_device()):
        losses, scores, kept = [np.nan], [validate(params)], 0
        for epoch in track(range(1, epochs + 1), "Training"):
            values = []
            for batch in batches(params):
                params, state, value = step(params, state, sizes, batch)
                values.append(float(value))
            params = {name: np.array(value) for name, value in params.items()}
            if not all(np.isfinite(array).all() for array in (values, *params.values())):
                raise SolverError(
                    f"The loss was no longer a number in epoch {epoch} of training. Look for "
                    "extreme weights or attributes in the data, or try another seed."
                )
            losses.append(float(np.mean(values)))
            # The last few epochs' mean is rid of much of the batches' noise.
            share = max(1 / epoch, _LATEST_SHARE)
            average = {name: mean + share * (params[name] - mean) for name, mean in average.items()}
            scores.append(validate(average))
            if epoch <= WARM_UP or scores[epoch] > scores[kept]:
                best, kept = average, epoch
            elif epoch - kept >= _PATIENCE:
                break
    record = {"loss": losses, "validation": scores, "kept": np.arange(len(scores)) == kept}
    return as_float32(best), pd.DataFrame(record).rename_axis("epoch")


@cache
def _one_thread_device() -> Any:
    """Start a CPU backend of our own, since sums split among threads would round by their number.

    XLA sizes its pool from the environment, once, and no option of `jax.jit` keeps its products
    on one thread. Setting the variable for JAX's own backend would take the user's threads too.
    """
    from jaxlib.xla_client import make_cpu_client

    before = os.environ.get("PJRT_NPROC")
    os.environ["PJRT_NPROC"] = "1"
    try:
        return make_cpu_client().local_devices()[0]  # type: ignore[attr-defined,call-arg]
    finally:
        del os.environ["PJRT_NPROC"]
        if before is not None:
            os.environ["PJRT_NPROC"] = before


@cache
def _compile(loss: Loss) -> tuple[Callable[..., Any], Any]:
    import jax
    import optax

    adam = optax.scale_by_adam(eps=1e-6)

    def step(params: Params, state: Any, rates: Params, batch: Any) -> tuple[Params, Any, Array]:
        value, gradient = jax.value_and_grad(loss)(params, batch)
        moves, state = adam.update(gradient, state)
        return {name: params[name] - rates[name] * moves[name] for name in params}, state, value

    return jax.jit(step, donate_argnums=(0, 1)), adam
