import pytest

from cortiq.market.calendar import events_as_of
from cortiq.market.clock import DAY, from_iso
from services.data.calendar import import_calendars
from services.data.files.answers import Answers
from services.data.files.clocks import ClockQuestion
from services.store.market import END_OF_TIME, load_events

RELEASE = from_iso("2024-03-15T12:30Z")
WRITTEN = """DateTime,Currency,Impact,Event,Actual,Forecast,Previous
2024-03-15T16:00:00+03:30,USD,High Impact Expected,Retail Sales m/m,0.6%,0.8%,-1.1%
"""
UNWRITTEN = """Title,Country,Date,Time,Impact,Forecast,Previous
Retail Sales m/m,USD,03-15-2024,12:30pm,High,0.8%,-1.1%
"""


def take(home, tmp_path, text, **answers):
    (tmp_path / "calendar.csv").write_text(text, encoding="utf-8")
    return import_calendars(home, [tmp_path / "calendar.csv"], Answers(**answers))


def test_an_actual_is_known_only_after_its_release(home, tmp_path):
    take(home, tmp_path, WRITTEN)
    events = load_events(home, 0, END_OF_TIME)
    seen = [events_as_of(events, now, DAY, DAY)[0].actual for now in (RELEASE, RELEASE + 60)]
    assert (events[0].time, events[0].impact, seen) == (RELEASE, "High", ["", "0.6%"])


def test_a_calendar_without_a_zone_asks_and_keeps_known_actuals(home, tmp_path):
    take(home, tmp_path, WRITTEN)
    with pytest.raises(ClockQuestion) as question:
        take(home, tmp_path, UNWRITTEN)
    assert "UTC" in question.value.fitting
    assert take(home, tmp_path, UNWRITTEN, timezone="UTC").unchanged == 1
    assert [event.actual for event in load_events(home, 0, END_OF_TIME)] == ["0.6%"]


def test_myfxbook_s_us_releases_give_its_clock_away(home, tmp_path):
    text = """Date,Event,Impact,Currency
"2024, March 15, 08:30",(United States) Retail Sales MoM,High,USD
"""
    with pytest.raises(ClockQuestion) as question:
        take(home, tmp_path, text)
    take(home, tmp_path, text, timezone=question.value.fitting[0])
    assert [event.time for event in load_events(home, 0, END_OF_TIME)] == [RELEASE]


def test_one_title_in_two_euro_countries_is_two_events(home, tmp_path):
    text = """date,time,zone,currency,importance,event,actual
15/03/2024,12:00,spain,EUR,low,Car Sales,6.4%
15/03/2024,12:00,belgium,EUR,low,Car Sales,-1.2%
15/03/2024,12:00,euro zone,EUR,low,Car Sales,2.0%
15/03/2024,12:00,germany,EUR,low,German Car Sales,3.0%
"""
    take(home, tmp_path, text, timezone="UTC")
    titles = {event.title for event in load_events(home, 0, END_OF_TIME)}
    assert titles == {"(Spain) Car Sales", "(Belgium) Car Sales", "Car Sales", "German Car Sales"}


def test_investing_s_holiday_takes_its_country_s_currency(home, tmp_path):
    text = """id,date,time,zone,currency,importance,event,actual,forecast,previous
1,15/03/2024,12:30,united states,USD,high,Gadget Survey  (Feb),1.1%,1.0%,0.9%
2,20/03/2024,All Day,japan,,,Japan - Vernal Equinox,,,
"""
    take(home, tmp_path, text, timezone="UTC")
    release, holiday = load_events(home, 0, END_OF_TIME)
    assert (release.time, release.actual) == (RELEASE, "1.1%")
    assert (holiday.currency, holiday.impact) == ("JPY", "Holiday")
