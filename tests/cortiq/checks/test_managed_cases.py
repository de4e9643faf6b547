"""Cases that expect a trigger or managed fields, and that hold managed positions and notes."""

import json
import tomllib
from dataclasses import replace

import pytest

from cortiq.checks.case import Case
from cortiq.checks.cutting import cut_case
from cortiq.checks.judge import judge
from cortiq.checks.stage import Instrument, stage
from cortiq.engine.fixed import book_fixed
from cortiq.engine.replay import Replay
from cortiq.engine.trader import Prompter, decision_in
from cortiq.errors import RefusedError
from cortiq.prompt.decision import Decision
from services.library.suites import case_toml
from tests.builders import DAY, FOREX, MONDAY, booked, scenario, session, walk

# The last close is 1.1000, and a unit is 0.0010.
CANDLES = {"before": "range 12 by 2", "after": "range 2 by 1, up 4 by 4", "price": 1.1, "unit": 100}
BUY = {"type": "BUY", "sl": 1.098}
MANAGED = BUY | {
    "breakEvenAtR": 1,
    "trail": 0.0015,
    "targets": [{"price": 1.104, "fraction": 0.25}, {"price": 1.102, "fraction": 0.5}],
    "exitWhen": ["M15 close < 1.099"],
    "playbook": "range BREAK",
}
ABOVE = BUY | {"entry": "STOP", "price": 1.101, "oco": "a"}
BELOW = {"type": "SELL", "entry": "STOP", "price": 1.099, "sl": 1.102, "oco": "a"}
BREAK = {"nextTrigger": {"when": ["M15 close > 1.1005"]}}
EVERY_LEVEL = {
    "timeframes": [{"timeframe": "M15", "candles": 16, "indicators": ["VWAP", "SAR"]}],
    "levels": ["today", "yesterday", "last week", "pivots"],
    "ranges": [{"name": "Asia", "start": "00:07", "end": "06:52"}],
    "swings": ["H1"],
}


def staged(case, **session_changes):
    case = Case.parse({"name": "Case", "candles": CANDLES} | case)
    return stage(case, session(**session_changes), Instrument(FOREX, 110_000))


def judged(expect, reply):
    ready = staged({"expect": expect})
    decision = decision_in(json.dumps(reply), "complete", ready.scenario, ready.last_close)
    return judge(ready, decision)


def acts(*actions):
    return {"actions": actions}


@pytest.mark.parametrize(
    ("expect", "right", "wrong", "fault"),
    [
        ({"break_even_at_r": {"min": 1, "max": 1}}, acts(MANAGED), acts(BUY), "no break-even"),
        ({"trail": {"max": 1.5}}, acts(MANAGED), acts(BUY | {"trail": 0.0016}), "is 1.60"),
        ({"target": {"min": 2, "max": 2}}, acts(MANAGED), acts(BUY), "no first target"),
        ({"target_fraction": {"min": 0.5}}, acts(MANAGED), acts(), "no entry to measure"),
        ({"exit_when": True}, acts(MANAGED), acts(BUY), "no exitWhen"),
        ({"exit_when": False}, acts(BUY), acts(MANAGED), "an exitWhen"),
        ({"playbook": "Range break"}, acts(MANAGED), acts(BUY), "names none"),
        ({"oco": True}, acts(ABOVE, BELOW), acts(ABOVE, BELOW | {"oco": "b"}), "not one OCO"),
        ({"notes": True}, {"notes": "Long only."}, acts(), "no notes"),
        ({"trigger": "WHEN, priceabove"}, BREAK, {"nextTrigger": {"afterMinutes": 5}}, "has after"),
        ({"woken_after": {"min": 45, "max": 60}}, BREAK, acts(), "after 15 minutes"),
        (
            {"woken_after": {"max": 60}},
            BREAK,
            {"nextTrigger": {"when": ["M15 close < 1.09"]}},
            "no later candle",
        ),
    ],
)
def test_an_expectation_passes_the_right_reply_and_names_the_fault(expect, right, wrong, fault):
    assert judged(expect, right)[0]
    passed, why = judged(expect, wrong)
    assert not passed and fault in why


@pytest.mark.parametrize(
    ("rules", "exits"),
    [
        ({"exit_when": ["M15 close > 0.5"]}, ["CLOSE"]),
        ({"targets": [{"price": 2, "fraction": 0.5}]}, ["TP", "END"]),
        ({"trail": 0.2}, ["SL"]),
        ({"trail": 0.2, "break_even_at_r": 9}, ["END"]),
    ],
)
def test_a_held_position_is_managed_in_the_later_candles(rules, exits):
    ready = staged({"positions": [{"side": "BUY", "price": -1, "sl": -3} | rules]})
    assert [reason for _, _, reason in booked(ready.play(Decision()))] == exits


@pytest.mark.parametrize(
    "rules",
    [{"exit_when": ["soon"]}, {"targets": [{"price": -1, "fraction": 1}]}, {"break_even_at_r": 1}],
)
def test_rules_that_cannot_be_held_are_refused(rules):
    with pytest.raises(RefusedError):
        staged({"positions": [{"side": "BUY"} | rules]}).open()


def test_drawn_history_covers_the_levels_and_the_filter():
    ready = staged({}, data_package=EVERY_LEVEL, filter={"when": ["H4 SMA(50) > 0.5"]})
    assert all(values for _, values in ready.view.levels)
    assert staged({}, filter={"when": ["H4 SMA(50) < 0.5"]}).request is None


@pytest.mark.parametrize("mask_offset", [0, 10_000])
def test_a_case_cut_from_a_run_keeps_its_prompt_and_its_managed_orders(mask_offset):
    bars, start = walk(18), MONDAY + 16 * DAY + 9 * 3600
    first = bars.index(start) - 8000
    options = {"start": start, "mask_offset": mask_offset}
    played = scenario(bars[first:], FOREX, options=options, data_package=EVERY_LEVEL)
    replay = Replay(replace(played, earlier_bars=lambda n: bars[max(first - n, 0) : first]))
    replay.advance()
    close = replay.due[0].last_close

    def at(points):
        return FOREX.price(close + mask_offset + points)

    def managed(kind, side):
        targets = [{"price": at(side * away), "fraction": 0.3} for away in (12, 90)]
        rules = {"breakEvenAtR": 0.05, "trail": 0.0015, "exitWhen": [f"H1 close < {at(-700)}"]}
        return {"type": kind, "sl": at(-side * 400), "targets": targets, "playbook": "A"} | rules

    pending = {"type": "BUY", "entry": "STOP", "price": at(900), "sl": at(500), "oco": "up"}
    reply = acts(managed("BUY", 1), managed("SELL", -1), pending) | {"notes": "Stay in."}
    reply["nextTrigger"] = {"when": [f"M30 close > {at(-2000)}"]}
    replay.act(decision_in(json.dumps(reply), "complete", played, close))
    replay.advance()
    (view,), partly_closed = replay.views(), len(replay.portfolio.trades)
    assert partly_closed and view.condition

    case = cut_case(replay, Decision(), "Cut")
    assert Case.parse(tomllib.loads(case_toml(case))) == case
    ready = stage(case, played.session, Instrument(FOREX, close))
    alike = view._replace(events=[], last_cycle=ready.view.last_cycle)
    assert ready.request.text == Prompter([played]).request(alike).text
    assert (ready.view.notes, ready.view.levels) == ("Stay in.", view.levels)
    assert ready.view.condition == view.condition
    end = ready.scenario.end
    later, expected = ready.play(Decision()).portfolio, book_fixed(replay).portfolio
    moves, same = (
        [(e.kind, e.time, e.sl) for e in each.events if view.time <= e.time < end - 60]
        for each in (later, expected)
    )
    assert moves and moves == same
