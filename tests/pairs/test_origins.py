import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.pairs.features import node_features, own_features, path_features
from netforecast.pairs.history import History, node_sums
from netforecast.pairs.origins import SharedOrigins, origins


@pytest.fixture(scope="module")
def series():
    rng = np.random.default_rng(0)
    source, target = rng.integers(12, size=(2, 400))
    events = pd.DataFrame({"source": source, "target": target, "time": rng.uniform(0, 15, 400)})
    return nf.GraphSeries.from_events(events[events["time"] // 1 != 4], period=1, missing=4)


def test_the_sums_are_decayed_means_over_the_recorded_periods(series):
    origin, records = next(origins(History(series), [9])), series.records
    assert set(origin.pairs) == set(series[:10].records.pairs)
    for row, pair in enumerate(origin.pairs):
        own = records.select((records.pairs == pair) & (records.snapshot <= 9))
        for name, decay, amounts in [
            ("linked", 0, 1),
            ("occurrence, decay 0.8", 0.8, 1),
            ("events, decay 0.5", 0.5, own.counts),
            ("log events, decay 0.7", 0.7, np.log1p(own.counts)),
            ("first links, decay 0.6", 0.6, own.snapshot == own.snapshot[0]),
        ]:
            periods = sum(decay ** (9 - t) for t in range(10) if t != 4)
            expected = (decay ** (9 - own.snapshot) * amounts).sum() / periods
            assert origin.sums[name][row] == pytest.approx(expected, rel=1e-5)
        assert origin.last_event[row] == pytest.approx(own.snapshot[-1] + own.lateness[-1])
    for name, values in origin.sums.items():
        assert origin.slot_sums[name] == pytest.approx(node_sums(origin.pairs, 12, values), 1e-5)


def test_an_origin_owes_nothing_to_other_origins_or_later_snapshots(series):
    alone = next(origins(History(series[:10]), [9]))
    *_, among_others, _ = origins(History(series), [2, 7, 9, 12])
    for describe in (own_features, node_features, path_features):
        np.testing.assert_equal(describe(alone, alone.pairs), describe(among_others, alone.pairs))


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
