"""Conditions, levels and the filter, in stored runs."""

import json
from dataclasses import replace

import pytest

from cortiq.market.calendar import CalendarEvent
from cortiq.market.clock import HOUR
from services.regression.pinning import pin
from services.runs.preflight.estimate import estimate
from services.runs.prompt_preview import preview_prompt
from services.store import schema
from services.store.journal import read_prompt
from tests.builders import DAY, FOREX, MONDAY, reply, store, walk

BARS = walk(75, start=MONDAY - 70 * DAY)
PACKAGE = {"timeframes": [{"timeframe": "M15", "candles": 16}]}


@pytest.fixture
def asked(home, request_for):
    store(home, BARS)
    return lambda **changes: request_for(1, changes)


def codes(found):
    return [warning.code for warning in found.warnings]


def test_a_condition_reads_months_before_the_warm_up_and_a_pinned_test_keeps_them(
    home, server, backtests, asked, finish, cli, tmp_path
):
    server.answer = lambda call: reply(when=["H1 close > 0.9 and D1 SMA(40) > 0.9"])
    report = finish(backtests.start(asked()))
    assert [cycle.time - MONDAY for cycle in report.cycles] == [7 * HOUR, 8 * HOUR, 9 * HOUR]
    store(home, BARS.shifted(-50_000))
    assert cli("runs", "replay", report.id).code == 0
    assert cli("ci", "run", pin(home, report.id, tmp_path / "suite")).code == 0


def test_levels_come_from_before_the_warm_up_and_a_pinned_test_keeps_them(
    home, server, backtests, asked, finish, cli, tmp_path
):
    server.answer = lambda call: reply(afterMinutes=999)
    report = finish(backtests.start(asked(data_package=PACKAGE | {"levels": ["last week"]})))
    week = BARS.between(MONDAY - 8 * DAY, MONDAY - DAY)
    assert f"last week high {FOREX.text(week.high.max())}" in read_prompt(home, report.id, 1).text
    assert cli("ci", "run", pin(home, report.id, tmp_path / "suite")).code == 0


def test_a_playbooks_own_timeframe_has_its_history(home, asked):
    trial = asked(playbooks=[{"name": "Slow", "primary_timeframe": "H4"}])
    assert estimate(home, trial).warm_up.available >= 30 * 240


def test_the_filter_keeps_clear_of_news_that_the_model_is_not_shown(
    home, server, backtests, asked, finish
):
    trial = asked(filter={"news_minutes": 30})
    assert "calendar_missing" in codes(estimate(home, trial))
    with home.write() as db:
        event = CalendarEvent(MONDAY + 7 * HOUR, "USD", "High", "Payrolls")
        db.execute(schema.calendar_events.insert(), vars(event))
    assert "calendar_missing" not in codes(estimate(home, trial))
    report = finish(backtests.start(trial))
    assert report.cycles[0].time == event.time + 31 * 60
    assert "Payrolls" not in read_prompt(home, report.id, 1).text


def test_a_filters_prices_are_real_ones_and_are_shown_masked(
    home, server, backtests, asked, finish
):
    server.answer = lambda call: reply()
    level = FOREX.text(int(BARS.between(MONDAY + 7 * HOUR, MONDAY + 10 * HOUR).close.mean()))
    runs = [
        finish(backtests.start(asked(blind=blind, filter={"when": [f"M15 close > {level}"]})))
        for blind in ("off", "auto")
    ]
    plain, masked = ([cycle.time for cycle in run.cycles] for run in runs)
    assert plain == masked and 0 < len(plain) < 12
    shown = [level.rstrip("0") in read_prompt(home, run.id, 1).system for run in runs]
    assert shown == [True, False]


@pytest.mark.parametrize(("when", "cycles"), [("at 08:20", 1), ("M15 close > 0.9", 12)])
def test_the_estimate_counts_the_cycles_that_the_filter_lets_through(
    home, server, backtests, asked, finish, when, cycles
):
    server.answer = lambda call: json.dumps({"actions": []})
    trial = asked(filter={"when": [when]})
    found = estimate(home, trial).cycles
    assert found.likely == round(cycles**0.5)
    assert found.low <= len(finish(backtests.start(trial)).cycles) == cycles
    assert found.high >= 12


def test_a_filter_that_never_holds_is_pointed_out_and_still_lets_the_prompt_be_seen(home, asked):
    trial = asked(filter={"when": ["M15 close < 0.9"]})
    assert "filter_never_holds" in codes(estimate(home, trial))
    assert "M15 close < 0.9" in preview_prompt(home, trial.session).request.text
    assert "filter_never_holds" not in codes(
        estimate(home, replace(trial, session=asked().session))
    )
