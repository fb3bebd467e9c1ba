import numpy as np
import pytest
from statsmodels.tsa.holtwinters import SimpleExpSmoothing

from netforecast.timeseries.counts import CountModel
from netforecast.timeseries.outages import find_outages
from netforecast.timeseries.seasons import Season, estimate_season, find_cycles
from netforecast.timeseries.smoothers import Holt, PhaseMeans


@pytest.mark.parametrize("h", [1, 3])
@pytest.mark.parametrize("level", [3, 300])
@pytest.mark.parametrize("wander", [0.0, 0.1])
def test_intervals_hold_their_level_and_means_are_unbiased(h, level, wander):
    rng, covered, misses = np.random.default_rng(0), [], []
    for _ in range(150):
        rates = level * np.exp(np.cumsum(rng.normal(0, wander, 30 + h)))
        counts = rng.poisson(rates).astype(float)
        for positions in (np.array([29 + h]), 30 + np.arange(h)):
            outcomes, true = CountModel(counts[:30]).forecast(positions), counts[positions].sum()
            lower, upper = np.quantile(outcomes, [0.05, 0.95]).round()
            covered.append(lower <= true <= upper)
            misses.append(outcomes.mean() / rates[positions].sum())
    assert 0.85 < np.mean(covered) < 0.97
    assert np.mean(misses) == pytest.approx(1, abs=0.06)


def test_old_errors_do_not_widen_an_interval_for_ever():
    rng = np.random.default_rng(0)
    calm = rng.poisson(200, 30).astype(float)
    wild = np.r_[rng.uniform(0, 5000, 15), calm]
    usual, after = (CountModel(c).forecast(np.array([len(c)])).std() for c in (calm, wild))
    assert after < 3 * usual


def test_a_line_continues_across_a_gap():
    counts = np.array([10, 20, np.nan, np.nan, 50, np.nan])
    assert set(CountModel(counts).forecast(np.array([6]))) == {70}


def test_a_smoother_forgets_its_start_like_statsmodels():
    counts = 100 + 5.0 * np.sin(np.arange(60) * 2.5)
    model = SimpleExpSmoothing(counts, initialization_method="estimated")
    oracle = model.fit(smoothing_level=0.7, optimized=False).forecast(1)
    ours = Holt.fit(counts, Season()).predict(np.array([59]), np.array([1]))[1]
    assert ours == pytest.approx(oracle, rel=2e-3)


def test_the_last_cycle_skips_a_missing_period():
    rule = PhaseMeans.fit(np.array([1, 10, 2, 20, 3, np.nan]), 2)
    assert rule.predict(np.array([5]), np.array([2]))[0] == pytest.approx(20, rel=1e-3)


def test_a_planted_season_with_zeros_is_recovered_under_a_trend_and_gaps():
    index, times = np.array([2, 2, 1, 0, 0]), np.arange(40)
    counts = np.random.default_rng(0).poisson(2000 * 1.03**times * index[times % 5]).astype(float)
    counts[[7, 20, 21]] = np.nan
    assert find_cycles(counts, range(2, 61)) == (5,)
    assert estimate_season(counts, (5,)).index == pytest.approx(index, rel=0.1)


def test_noise_and_random_walks_rarely_show_a_season_or_an_outage():
    rng = np.random.default_rng(0)
    levels = np.exp(np.cumsum(rng.normal(0, [[0.0]] * 100 + [[0.2]] * 100, (200, 40)), axis=1))
    series = rng.poisson(200 * levels).astype(float)
    assert np.mean([bool(find_cycles(counts, range(2, 61))) for counts in series]) < 0.06
    assert sum(find_outages(counts, Season(), np.zeros(40)).any() for counts in series) < 2


def test_a_lasting_fall_is_no_outage():
    counts = np.random.default_rng(0).poisson([1000] * 20 + [100] * 6 + [1000] * 6).astype(float)
    assert not find_outages(counts, Season(), np.zeros(32)).any()
