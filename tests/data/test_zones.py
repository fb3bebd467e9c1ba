import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.core.calendar import Calendar
from netforecast.errors import DataError, OptionError

SPELLINGS = {
    "typed": lambda times: (times, {}),
    "text": lambda times: (times.astype(str), {}),
    "unix": lambda times: (
        (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds(),
        {"unit": "s", "zone": str(times.dt.tz)},
    ),
}


def office(first, days, zone, night=0):
    """Sixty messages an hour from nine to five, local time, and `night` in any other."""
    hours = pd.date_range(first, periods=24 * days, freq="h", tz=zone)
    counts = np.where((hours.hour >= 9) & (hours.hour < 17), 60, night)
    random = np.random.default_rng(0)
    times = hours.repeat(counts) + pd.to_timedelta(random.integers(0, 3600, counts.sum()), "s")
    source, target = random.integers(0, 40, (2, len(times)))
    return pd.DataFrame({"source": source, "target": target + 40, "time": times})


def read(table, spelling="typed", **options):
    times, needed = SPELLINGS[spelling](table["time"])
    return nf.GraphSeries.from_events(table.assign(time=times), **needed, **options)


def events(series):
    counts = np.bincount(series.records.snapshot, series.records.counts, len(series))
    return pd.Series(counts, series.times)


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    ("first", "zone"), [("2021-03-16", "Europe/Paris"), ("2021-10-26", "America/New_York")]
)
def test_a_daily_cycle_keeps_its_hours_over_a_clock_change(first, zone, spelling):
    series = read(office(first, 15, zone), spelling, period="1h")
    counts = events(series)
    assert (counts == 60 * counts.index.hour.isin(range(9, 17))).all()
    calendar = Calendar.of(series)
    assert not calendar.outages.any()
    busy = calendar.season.at(np.arange(len(series))) > 0
    assert (busy == (counts > 0)).all()


def test_the_morning_after_the_change_is_forecast():
    table = office("2021-03-16", 14, "Europe/Paris")
    fit = nf.FluxBalance().fit(read(table, period="1h", end="2021-03-28 07:59:59"))
    edges = fit.path(2).query("total == 'edges'").set_index("time")["mean"]
    assert edges["2021-03-28 08:00"] < 1
    assert edges["2021-03-28 09:00"] == pytest.approx(59, abs=3)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_skipped_hour_is_missing_and_the_repeated_one_is_no_surge(spelling):
    spring = read(office("2021-03-22", 9, "Europe/Paris", 60), spelling, period="30min")
    assert list(map(str, spring.times[spring.missing].time)) == ["02:00:00", "02:30:00"]
    table = office("2021-10-25", 9, "Europe/Paris", 60)
    autumn = read(table, spelling, period="1h")
    assert (events(autumn)["2021-10-31 02:00"], events(autumn).sum()) == (120, len(table))
    counts = Calendar.of(autumn).counts(events(autumn).to_numpy())
    assert list(map(str, autumn.times[np.isnan(counts)])) == ["2021-10-31 02:00:00"]


def test_options_and_tables_with_a_zone_are_read_on_the_same_clock():
    table = office("2021-03-27", 3, "Europe/Paris")
    nodes = pd.DataFrame(
        {"node": 0, "time": ["2021-03-27 08:00Z", "2021-03-29 08:00Z"], "x": [1, 2]}
    )
    series = read(table, period="1h", end="2021-03-29 09:59:59Z", nodes=nodes)
    assert str(series.times[-1]) == "2021-03-29 11:00:00"
    assert series.times[series.attributes.index.get_level_values(0)].hour.tolist() == [9, 10]
    assert series.loc["2021-03-29 08:00Z":].times[0].hour == 10


def test_days_are_cut_in_utc_unless_a_zone_is_named():
    table = office("2021-03-29", 10, "Australia/Sydney")
    assert set(events(read(table, period="D", zone="Australia/Sydney"))) == {480}
    assert events(read(table, period="D")).iloc[0] == 120
    assert read(table, period="1h", zone="UTC").times[0].hour == 22
    with pytest.raises(OptionError, match="Unknown zone 'Paris'"):
        read(table, period="D", zone="Paris")


def test_times_from_many_places_are_cut_in_utc():
    times = ["2021-01-01 10:00+01:00", "2021-01-01 10:00Z", "2021-01-01 12:00+01:00"]
    table = pd.DataFrame({"source": 1, "target": 2, "time": times})
    assert nf.GraphSeries.from_events(table, period="1h").times.hour.tolist() == [9, 10, 11]
    with pytest.raises(DataError, match="other offsets"):
        nf.GraphSeries.from_events(table[:1], period="1h").extend(table[1:])
