"""From a temporal model's link scores to probabilities, learnt on the validation snapshots."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Pairs
from netforecast.core.calibration import background_rate, calibrate
from netforecast.core.logistic import Logistic, expit, fit_logistic
from netforecast.data.keys import contains, locate, unpack
from netforecast.embeddings.head import Head
from netforecast.embeddings.past import Past
from netforecast.embeddings.temporal_training import random_unseen, split_targets

_PAIRS_DRAWN = 100_000


@dataclass(frozen=True, eq=False)
class View:
    """All that a forecast needs from one snapshot. `memory` has a column for each seen pair."""

    vectors: Floats
    head: Head
    seen: Pairs
    memory: Floats

    def scores(self, pairs: Pairs) -> Floats:
        """Return the link head's score of each pair."""
        return self.head.scores(*unpack(pairs))


@dataclass(frozen=True, eq=False)
class Curves:
    """Two logistic regressions on the head's scores.

    Attributes
    ----------
    intercept, slope : the curve of pairs that were never linked.
    again : that of the others, which also sees their past; None where links never end.
    background : the mean probability of a pair that was never linked.
    """

    intercept: float
    slope: float
    again: Logistic | None
    background: float

    def probabilities(self, view: View, pairs: Pairs) -> Floats:
        """Return each pair's probability of a link."""
        scores = view.scores(pairs)
        result = expit(self.intercept + self.slope * scores)
        position, seen = locate(pairs, view.seen)
        features = np.vstack([scores[seen], view.memory[:, position[seen]]])
        result[seen] = 1.0 if self.again is None else self.again.predict(features)
        return result


def learn_curves(past: Past, view_at: Callable[[int], View], lead: int, seed: int) -> Curves:
    """Forecast the validation snapshots from `lead` periods before, and learn from them."""
    series, rng = past.series, np.random.default_rng(seed)
    first = int(series.first_seen[0])
    targets = split_targets(past)[1] or [series.last_recorded]
    # Of the many pairs that stay unlinked, each snapshot gives the same share.
    drawn = min(_PAIRS_DRAWN / len(targets) / max(series.count_pairs(series.n_nodes), 1), 10)
    debuts, unlinked, features, recurred = [], [], [], []
    for target in targets:
        view = view_at(max(target - lead, first))
        n, edges = len(view.vectors), series.edges_at(target).pairs
        debuts.append(view.scores(edges[(unpack(edges)[1] < n) & ~contains(view.seen, edges)]))
        others = random_unseen(view.seen, np.arange(n), round(drawn * n * n / 2), rng)
        unlinked.append(view.scores(others[~contains(edges, others)]))
        some = np.sort(rng.permutation(len(view.seen))[:_PAIRS_DRAWN])
        features.append(np.vstack([view.scores(view.seen[some]), view.memory[:, some]]))
        recurred.append(contains(edges, view.seen[some]))
    scores, n_debuts = np.concatenate(debuts + unlinked), sum(map(len, debuts))
    curve = calibrate(np.exp(scores), np.arange(len(scores)) < n_debuts, 0.0).curve
    assert curve is not None
    cases = np.hstack(features), np.concatenate(recurred)
    return Curves(
        intercept=curve.params[0] + np.log(drawn),
        slope=curve.params[1],
        again=None if series.cumulative else fit_logistic(*cases),
        background=background_rate(n_debuts, n_debuts + (len(scores) - n_debuts) / drawn),
    )
