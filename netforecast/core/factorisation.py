"""A product of one factor for each end, which stands in for small probabilities in sums."""

import numpy as np

from netforecast.arrays import Floats
from netforecast.core.logistic import fit_logistic
from netforecast.pairs.history import slots
from netforecast.pairs.origins import Origin
from netforecast.pairs.sampling import Sample

_FLOOR = 0.1
_LOG_RANGE = 15  # Sums over unlisted pairs are differences, which a wider range would round away.


def propensities(origin: Origin, sample: Sample, probabilities: Floats) -> Floats:
    """Return f by slot, such that a sampled pair's probability is about in proportion to f f'.

    The probabilities are regressed on the past of the two ends, additively in the log odds.
    """
    series = origin.series
    sums = np.array([*origin.slot_sums.values(), origin.t + 1 - origin.slot_last_event], np.float32)
    past = np.log(sums + _FLOOR * sums.mean(axis=1, keepdims=True) + np.float32(1e-9))
    source, target = (past[:, end] for end in slots(series, sample.pairs, origin.n))
    has_roles = series.directed or series.bipartite
    design = np.vstack([source, target]) if has_roles else source + target
    slopes = fit_logistic(design, probabilities, sample.weights).params[1:].reshape(-1, len(past))
    as_source, as_target = np.einsum("rf,fs->rs", slopes[[0, -1]], past)
    is_target = np.arange(len(as_source)) >= origin.n if series.sides is None else series.sides == 1
    logs = np.where(is_target, as_target, as_source)
    return np.exp(np.maximum(logs - logs.max(), -_LOG_RANGE))
