import pytest

from cortiq.market.calendar import CalendarEvent, events_as_of
from cortiq.market.clock import DAY, HOUR, WEEK
from cortiq.prompt.market_text import MarketText
from cortiq.prompt.masking import Mask
from tests.builders import FOREX, MONDAY, session


def payrolls(time, title="Payrolls", currency="USD", **figures):
    return CalendarEvent(time, currency, "High", title, **figures)


@pytest.mark.parametrize(
    ("earlier", "previous"),
    [
        ([], ""),
        ([payrolls(MONDAY - 30 * DAY, actual="353K")], "353K"),
        ([payrolls(MONDAY - 30 * DAY, "Payrolls (Jan)", actual="353K")], "353K"),
        ([payrolls(MONDAY - 60 * DAY, actual="216K"), payrolls(MONDAY - DAY, actual="1K")], "1K"),
        ([payrolls(MONDAY - 30 * DAY, currency="CAD", actual="37K")], ""),
        ([payrolls(MONDAY - 30 * DAY, "CPI", actual="3%")], ""),
    ],
)
def test_a_revision_is_seen_only_after_its_release(earlier, previous):
    events = [*earlier, payrolls(MONDAY, forecast="198K", previous="229K", actual="275K")]
    for now in (MONDAY - HOUR, MONDAY):
        (coming,) = events_as_of(events, now, HOUR, HOUR)
        assert (coming.forecast, coming.previous, coming.actual) == ("198K", previous, "")
    assert events_as_of(events, MONDAY + 60, HOUR, HOUR) == events[-1:]


def test_the_second_coming_release_of_a_series_has_no_previous():
    events = [payrolls(MONDAY + day * DAY, actual=f"{day}", previous="9") for day in (-1, 1, 2)]
    assert [event.previous for event in events_as_of(events, MONDAY, 0, WEEK)] == ["-1", ""]


@pytest.mark.parametrize(
    ("actual", "forecast", "surprise"),
    [
        ("275K", "198K", "above forecast"),
        ("950K", "1.2M", "below forecast"),
        ("-0.3%", "-0.1%", "below forecast"),
        ("0.50%", "0.5%", "as forecast"),
        ("<0.25%", "0.10%", "above forecast"),
        ("1,250K", "990K", "above forecast"),
        ("0,25%", "0,3%", "below forecast"),
        ("-$68.9B", "-$70.1B", "above forecast"),
        ("0-1-8", "0-0-9", ""),
        ("", "198K", ""),
        ("275K", "", ""),
    ],
)
def test_the_surprise_compares_the_figures_as_numbers(actual, forecast, surprise):
    assert payrolls(0, actual=actual, forecast=forecast).surprise == surprise


@pytest.mark.parametrize(
    ("title", "category"),
    [
        ("Fed Chair Powell Testifies", "Speech"),
        ("President Trump Speaks", "Speech"),
        ("Unemployment Rate", "Employment"),
        ("Core PCE Price Index m/m", "Inflation"),
        ("Federal Funds Rate", "Central bank"),
        ("Advance GDP q/q", "Growth"),
        ("ISM Services PMI", "Survey"),
        ("Housing Starts", "Housing"),
        ("Upper House Elections", "Other"),
    ],
)
def test_a_title_has_a_broad_category(title, category):
    assert payrolls(0, title).category == category


@pytest.mark.parametrize("offset", [0, 10_000])
@pytest.mark.parametrize(
    ("events", "told"),
    [
        ([], "is missing"),
        ([payrolls(MONDAY - WEEK), CalendarEvent.gap(MONDAY)], "is missing"),
        ([CalendarEvent.gap(MONDAY - WEEK), payrolls(MONDAY)], "No events listed"),
        ([payrolls(MONDAY), CalendarEvent.gap(MONDAY + WEEK)], "No events listed"),
    ],
)
def test_a_week_with_no_calendar_does_not_pass_for_a_quiet_one(events, told, offset):
    known = events_as_of(events, MONDAY + 2 * DAY, HOUR, DAY)
    _, line = MarketText(session(), Mask(FOREX, offset)).calendar(known).splitlines()
    assert told in line
