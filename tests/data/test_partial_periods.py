"""Events are cut at a known moment, or not at all, and the reader must tell which."""

import numpy as np
import pandas as pd
import pytest

import netforecast as nf

HOURS = pd.date_range("2020-01-06", "2020-06-07 23:00", freq="h")
"""22 weeks, from a Monday to a Sunday."""
OFFICE = HOURS[(HOURS.day_of_week < 5) & (HOURS.hour >= 9) & (HOURS.hour < 17)]
SHORT_FRIDAYS = OFFICE[(OFFICE.day_of_week < 4) | (OFFICE.hour < 12)]


def is_dropped(times, period):
    events = pd.DataFrame({"source": 0, "target": np.arange(1, len(times) + 1), "time": times})
    return nf.GraphSeries.from_events(events, period=period).records.counts.sum() < len(times)


def during(hours, per_hour, seed=0):
    rng = np.random.default_rng(seed)
    times = hours.repeat(rng.poisson(per_hour, len(hours)))
    return times + pd.to_timedelta(rng.integers(3600, size=len(times)), "s")


def in_hours(times):
    return (times - HOURS[0]) / pd.Timedelta(hours=1)


@pytest.mark.parametrize("spells", [0, 1, 3, 6])
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("hours", [HOURS, OFFICE], ids=["always", "office"])
def test_a_cut_week_is_left_out_whatever_quiet_spells_came_before(hours, seed, spells):
    rng = np.random.default_rng(seed)
    times = during(hours, 2, seed)
    for week in rng.choice(19, spells, replace=False):
        start = HOURS[0] + pd.Timedelta(days=7 * week + rng.integers(1, 4))
        times = times[(times < start) | (times >= start + pd.Timedelta(days=rng.integers(6, 12)))]
    cut = times[times < "2020-06-05"]
    for spell, period in ((lambda t: t, "W"), (lambda t: t.normalize(), "W"), (in_hours, 168)):
        assert is_dropped(spell(cut), period)
        assert not is_dropped(spell(times), period)


def test_a_cut_month_is_left_out_after_a_sparse_start():
    days = pd.date_range("2019-01-01", "2020-03-12")
    assert is_dropped(days.repeat(np.where(days < "2019-06", days.day == 2, 10)), "M")


def test_a_cut_day_is_left_out_although_fridays_are_short():
    times = during(SHORT_FRIDAYS, 20)
    assert is_dropped(times[times < "2020-06-03 12:00"], "D")
    assert is_dropped(times[times < "2020-06-05 10:00"], "D")


@pytest.mark.parametrize("period", ["W", "D", "3D", "4h", "12h"])
@pytest.mark.parametrize("hours", [OFFICE, SHORT_FRIDAYS], ids=["office", "short Fridays"])
def test_nights_weekends_and_short_fridays_are_usual(hours, period):
    assert not any(is_dropped(during(hours, 20, seed), period) for seed in range(10))


def test_a_cycle_is_found_in_plain_numbers_and_after_one_turn_of_the_calendar():
    times = during(SHORT_FRIDAYS, 20)
    assert not is_dropped(in_hours(times), 24)
    assert not is_dropped(times[times < "2020-01-18"], "D")
    days = pd.date_range("2019", "2020-12-31")
    assert not is_dropped(days[(days.month < 12) | (days.day < 22)].repeat(5), "M")


@pytest.mark.parametrize("per_week", [1, 3, 10, 30])
@pytest.mark.parametrize("form", ["times", "dates", "bursts"])
def test_a_sparse_series_is_seldom_taken_for_a_cut_one(form, per_week):
    dropped = 0
    for seed in range(100):
        times = during(HOURS, per_week / 168, seed)
        times = {"times": times, "dates": times.normalize(), "bursts": times.repeat(20)}[form]
        dropped += is_dropped(times, "W")
    assert dropped <= 5
