"""A case's calendar is shown as written, and as masked as its run was."""

import pytest

from cortiq.checks.case import Case
from cortiq.checks.cutting import cut_case
from cortiq.checks.stage import Instrument, stage
from cortiq.engine.replay import Replay
from cortiq.market.calendar import CalendarEvent
from cortiq.market.clock import HOUR
from cortiq.prompt.builder import PromptBuilder
from cortiq.prompt.decision import Decision
from services.checks.repair_prompt import _toml
from tests.builders import DAY, FOREX, MONDAY, scenario, session, walk

SHOWN = {"timeframes": [{"timeframe": "M15", "candles": 4}], "calendar": True}
MARKET, NOW = Instrument(FOREX, 110_000), MONDAY + DAY + 9 * HOUR
PAYROLLS = {"minutes": 30, "title": "Payrolls", "forecast": "198K", "previous": "353K"}
RELEASES = [
    CalendarEvent(NOW - 30 * DAY, "USD", "High", "Payrolls", actual="353K"),
    CalendarEvent(NOW + HOUR, "USD", "High", "Payrolls", "198K", "229K", "275K"),
]


@pytest.mark.parametrize(
    ("blind", "news", "line"),
    [
        ("off", [], "No events listed.\n"),
        ("off", [PAYROLLS], "Payrolls, forecast 198K, previous 353K\n"),
        ("on", [PAYROLLS], "USD High: Employment\n"),
    ],
)
def test_a_drawn_case_shows_its_news(blind, news, line):
    case = Case.parse({"name": "News", "news": news})
    assert line in stage(case, session(data_package=SHOWN, blind=blind), MARKET).request.user


@pytest.mark.parametrize("offset", [0, 10_000])
@pytest.mark.parametrize("calendar", [[], RELEASES[:1], RELEASES])
def test_a_cut_case_shows_what_its_cycle_did_and_a_repair_no_more(calendar, offset):
    options = {"start": NOW, "calendar": calendar, "mask_offset": offset}
    played = scenario(walk(2), FOREX, options=options, data_package=SHOWN)
    (replay := Replay(played)).advance()
    case = cut_case(replay, Decision(), "Cut")
    asked = PromptBuilder(played.session, FOREX, offset).build(replay.views()[0])
    assert stage(case, played.session, MARKET).request == asked
    assert ("198K" in _toml(case)) == (calendar == RELEASES and not offset)
