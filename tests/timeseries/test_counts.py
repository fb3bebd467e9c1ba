import numpy as np
import pytest

from netforecast.timeseries.counts import CountModel
from netforecast.timeseries.seasons import Season, find_season


@pytest.mark.parametrize("h", [1, 3])
@pytest.mark.parametrize("wander", [0.0, 0.1])
def test_intervals_hold_their_level(h, wander):
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        counts = rng.poisson(300 * np.exp(np.cumsum(rng.normal(0, wander, 30 + h)))).astype(float)
        model = CountModel(counts[:30], np.arange(30), Season(), "numba")
        for count, true in ((model.level, counts[-1]), (model.total, counts[30:].sum())):
            forecast = count(h, 29 + h)
            covered.append(forecast.quantile(0.05) <= true <= forecast.quantile(0.95))
    assert 0.84 < np.mean(covered) < 0.97


def test_a_planted_season_is_recovered_under_a_trend():
    index, times = np.array([2, 2, 1, 0.5, 0.5]), np.arange(40)
    counts = np.random.default_rng(0).poisson(2000 * 1.03**times * index[times % 5])
    assert find_season(counts, times, range(2, 61)).index == pytest.approx(index, rel=0.08)


def test_noise_and_random_walks_rarely_show_a_season():
    rng, times = np.random.default_rng(0), np.arange(40)
    levels = np.exp(np.cumsum(rng.normal(0, [[0.0]] * 100 + [[0.2]] * 100, (200, 40)), axis=1))
    found = [find_season(c, times, range(2, 61)).length > 1 for c in rng.poisson(200 * levels)]
    assert np.mean(found) < 0.06
