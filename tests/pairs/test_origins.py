import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.pairs.features import DECAYS, EVENTS, LATEST
from netforecast.pairs.history import History
from netforecast.pairs.origins import SharedOrigins, origins


@pytest.fixture(scope="module")
def series():
    rng = np.random.default_rng(0)
    source, target = rng.integers(12, size=(2, 400))
    events = pd.DataFrame({"source": source, "target": target, "time": rng.uniform(0, 15, 400)})
    return nf.GraphSeries.from_events(events[events["time"] // 1 != 4], period=1, missing=4)


def test_the_state_is_each_pairs_decayed_sums(series):
    origin, records = next(origins(History(series), [9])), series.records
    endless = np.array([(1 - d) * sum(d ** (9 - t) for t in range(10) if t != 4) for d in DECAYS])
    for pair, state in zip(origin.pairs, origin.state.T, strict=True):
        rows = np.flatnonzero((records.pairs == pair) & (records.snapshot <= 9))
        terms = DECAYS[:, None] ** (9 - records.snapshot[rows])
        terms[EVENTS:] *= np.log1p(records.counts[rows])
        assert state[:LATEST] == pytest.approx(terms.sum(axis=1) / endless)
        assert state[LATEST] == pytest.approx((records.snapshot + records.lateness)[rows[-1]])
    assert set(origin.pairs) == set(series[:10].records.pairs)


def test_an_origin_owes_nothing_to_other_origins_or_later_snapshots(series):
    alone = next(origins(History(series[:10]), [9]))
    *_, among_others, _ = origins(History(series), [2, 7, 9, 12])
    np.testing.assert_array_equal(alone.state, among_others.state)
    np.testing.assert_array_equal(alone.unseen_candidates(1), among_others.unseen_candidates(1))


def test_origins_are_handed_on_only_to_the_slice_that_is_served(series):
    shared = SharedOrigins()
    with shared.serving(start := series[:10]):
        first = list(origins(History(start), [8, 9]))
    with shared.serving(start := series[:11]):
        assert next(origins(History(start), [9])) is first[1]
        assert next(origins(History(series[1:11]), [9])) is not first[1]
    with shared.serving(start := series[:12]):
        assert [a is b for a, b in zip(origins(History(start), [8, 9]), first, strict=True)] == [
            False,  # The last fit did not use it, so it was let go.
            True,
        ]
    assert next(origins(History(start), [9])) is not first[1]
