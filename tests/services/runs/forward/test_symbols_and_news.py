"""Forward tests that follow more than one symbol, or that have context and a calendar."""

from dataclasses import replace

import numpy as np
import pytest

from cortiq.errors import RefusedError
from cortiq.market.calendar import CalendarEvent
from cortiq.session.context import Artifact
from services.context.artifacts import add_own
from services.runs.forward.plan import ForwardRequest, plan_forward
from services.runs.preflight.request import RunRequest
from services.runs.settings import load_settings
from services.store.news import put_events
from tests.builders import DAY, MONDAY, reply, session, store, walk
from tests.live_feeds import NOON, Trial, minute
from tests.model_server import COST_PER_CALL, Raw

EURO = walk(11)
POUND = replace(
    walk(11, seed=5),
    **{name: getattr(walk(11, seed=5), name) + 15_000 for name in ("open", "high", "low", "close")},
)
BOTH = {"symbol": "", "symbols": ["EURUSD", "GBPUSD"]}
BARS = {"EURUSD": EURO, "GBPUSD": POUND}


@pytest.fixture
def trial(home, server, tmp_path):
    made = Trial(home, server, tmp_path / "EURUSD.csv", EURO)
    made.begin()
    yield made
    made.backtests.close()


def symbol_of(call):
    return call.system.split()[2]


def buy(symbol, points=300, **more):
    bars = BARS[symbol]
    close = bars.close[bars.index(NOON) - 1]
    return {"type": "BUY", "sl": (close - points) / 1e5, "tp": (close + points) / 1e5} | more


def cycles(report):
    return [(cycle.symbol, (cycle.time - NOON) // 60) for cycle in report.cycles]


def test_symbols_share_the_account_and_their_entries_are_ranked(trial):
    trial.add("GBPUSD", POUND)
    scores = {"EURUSD": 0.4, "GBPUSD": 0.9}
    trial.server.answer = lambda call: reply(
        buy(name := symbol_of(call), score=scores[name]), afterMinutes=60
    )
    report = trial.play(minute(4), BOTH | {"rank": {"max_new_positions": 1}})
    assert cycles(report) == [("EURUSD", 0), ("GBPUSD", 0)]
    assert [cycle.drop_reason[:6] for cycle in report.cycles if cycle.drop_reason] == ["[Rank]"]
    assert [(t.symbol, t.open_time, t.open_cycle) for t in report.trades] == [
        ("GBPUSD", minute(1), 2)
    ]


def test_a_flat_symbol_that_stalls_holds_up_no_other(trial):
    pound = trial.add("GBPUSD", POUND)
    trial.live.at[minute(1)] = lambda: setattr(pound, "writing", False)
    said = trial.messages_at(minute(6) + 30)
    report = trial.play(minute(8), BOTH)
    assert cycles(report) == [("EURUSD", 0), ("GBPUSD", 0), *(("EURUSD", n) for n in (2, 4, 6))]
    assert said[0].startswith("The feed of GBPUSD is stale")


def test_the_test_waits_for_a_symbol_with_a_position_so_that_no_stop_is_skipped(trial):
    dip = replace(POUND, low=np.where(POUND.time == minute(4), POUND.low - 900, POUND.low))
    pound = trial.add("GBPUSD", dip)
    trial.server.answer = lambda call: (
        reply(buy("GBPUSD"), afterMinutes=60)
        if symbol_of(call) == "GBPUSD"
        else reply(afterMinutes=2)
    )
    trial.live.at[minute(2) + 30] = lambda: setattr(pound, "writing", False)
    trial.live.at[minute(7) - 5] = lambda: setattr(pound, "writing", True)
    report = trial.play(minute(9), BOTH)
    assert [(t.close_time, t.exit_reason) for t in report.trades] == [(minute(4), "SL")]
    assert [each for each in cycles(report) if each[1] in (3, 4, 5)] == []
    assert [w.message[:36] for w in report.warnings if w.code == "missed_cycle"] == [
        "EURUSD: The cycle that was due at 20"
    ]


def test_a_symbol_whose_candles_end_early_closes_when_the_hours_do(trial):
    """The others' cycles meanwhile were asked with its position open, and stay so."""
    days = walk(16, seed=5, start=MONDAY - 14 * DAY)
    of_day = (days.time - NOON) % DAY
    # Each day it stops two minutes before a break of five hours.
    pound = days[(of_day < 13 * 60) | (of_day >= 5 * 3600)]
    trial.begin(minute(10))
    trial.add("GBPUSD", pound, history=15 * DAY)
    entry = {"type": "BUY", "sl": (pound.close[pound.index(minute(10))] - 500) / 1e5}
    trial.server.answer = lambda call: (
        reply(entry, afterMinutes=60) if symbol_of(call) == "GBPUSD" else reply(afterMinutes=2)
    )
    hours = {"start": "07:00", "end": "12:20", "timezone": "UTC", "close_at_end": True}
    report = trial.play(minute(22), BOTH | {"hours": hours})
    assert [(t.close_time, t.exit_reason) for t in report.trades] == [(minute(12), "SESSION_END")]
    assert cycles(report)[2:] == [("EURUSD", n) for n in (12, 16, 18)]


def test_a_reply_that_came_is_kept_when_anothers_call_fails(trial):
    trial.add("GBPUSD", POUND)
    trial.server.answer = lambda call: (
        Raw(503)
        if symbol_of(call) == "GBPUSD" and trial.live.time < minute(1)
        else reply(afterMinutes=60)
    )
    assert cycles(trial.play(minute(4), BOTH)) == [("EURUSD", 0), ("GBPUSD", 1)]


@pytest.mark.parametrize("seed", range(4))
def test_holes_stalls_and_kills_never_change_what_was_booked(trial, seed):
    """`Trial.wait` replays the journal, with every prompt, after each stop."""
    random = np.random.default_rng(seed)
    trial.begin(bars=EURO[random.random(len(EURO)) > 0.15])
    pound = trial.add("GBPUSD", POUND[random.random(len(POUND)) > 0.15])
    coins = {name: np.random.default_rng(seed + n) for n, name in enumerate(BARS)}

    def answer(call):
        name = symbol_of(call)
        actions = [[], [buy(name, 150, lots=0.1)], [{"type": "CLOSE"}]][coins[name].integers(3)]
        return reply(*actions, afterMinutes=int(coins[name].integers(1, 3)), onTradeEvent=True)

    trial.server.answer = answer
    for time in random.choice(range(NOON, minute(14)), 5).tolist():
        trial.live.at[time] = lambda: setattr(pound, "writing", not pound.writing)
    trial.live.at[minute(14) + 1] = lambda: setattr(pound, "writing", True)
    trial.live.at[int(random.integers(minute(3), minute(9)))] = trial.live.kill
    assert trial.play(minute(17), BOTH).stop_reason == "interrupted"
    report = trial.resume()
    assert report.status == "Completed" and report.trades
    assert {cycle.symbol for cycle in report.cycles} == {*BARS}


def test_a_reference_symbol_is_shown_as_a_backtest_shows_it(trial, home, server):
    trial.add("GBPUSD", POUND)
    shown = [{"timeframe": "M1", "candles": 5}]
    package = {"timeframes": shown, "references": [{"symbol": "GBPUSD", "timeframes": shown}]}
    trial.play(minute(6), {"data_package": package})
    asked, server.calls = [call.turns for call in server.calls], []
    settings = load_settings(home, trial.id)
    for name, followed in settings.forward.followed.items():
        store(home, followed.bars(home)[:], name, followed.spec)
    same = session(provider=server.provider(), data_package=package)
    backtest = trial.backtests.start(RunRequest(same, NOON, minute(5), fresh=True))
    trial.backtests.job(backtest).result(60)
    assert len(asked) == 3 and [call.turns for call in server.calls] == asked


def test_profit_is_converted_at_the_candles_of_its_pair(trial):
    """EURUSD's dollars, on an account in pounds."""
    trial.add("GBPUSD", POUND)
    trial.server.script = [reply(buy("EURUSD", lots=0.1), afterMinutes=60)]
    (trade,) = trial.play(minute(5), {"account": {"currency": "GBP"}}).trades
    rate = POUND.open[POUND.index(trade.close_time)] / 1e5
    assert trade.gross == round((trade.close_price - trade.open_price) * 10_000 / rate, 2) != 0


@pytest.mark.parametrize(
    ("names", "changes", "words"),
    [
        (["EURUSD.csv", "other.csv"], BOTH, "none of the files is named after GBPUSD"),
        (["EURUSD.csv", "eurusd 2.csv", "GBPUSD.csv"], BOTH, "more than one"),
        (["EURUSD.csv", "GBPUSD.csv"], {}, "GBPUSD.csv is named after none of EURUSD"),
        (["EURUSD.csv"], {"account": {"currency": "GBP"}}, "coming rates of GBPUSD"),
    ],
)
def test_files_that_do_not_match_the_symbols_are_refused(trial, home, names, changes, words):
    request = ForwardRequest(session(**changes), files=[trial.path.with_name(n) for n in names])
    with pytest.raises(RefusedError, match=words):
        plan_forward(home, request, trial.live)


def test_context_is_written_once_a_day_within_the_caps_and_not_again_after_a_kill(trial):
    midnight = MONDAY + 2 * DAY
    live = trial.begin(minute(-4, midnight))
    live.at[minute(1, midnight)] = live.kill
    notes = iter(["Tuesday's note.", "Wednesday's note."])
    trial.server.answer = lambda call: (
        next(notes) if call.system.startswith("You brief") else reply(afterMinutes=2)
    )
    trial.play(minute(4, midnight), {"context": [{"name": "Daily", "kind": "preparation"}]})
    report = trial.resume()
    prompts = ["".join(c.turns) for c in trial.server.calls if c.system.startswith("You trade")]
    assert ["Tuesday's note." in each for each in prompts] == [True, True, False, False]
    assert ["Wednesday's note." in each for each in prompts] == [False, False, True, True]
    assert (report.calls.unused, report.metrics.model_cost) == (0, pytest.approx(6 * COST_PER_CALL))


def test_a_writer_of_context_that_the_caps_could_not_hold_is_refused(trial):
    layer = {"name": "Daily", "kind": "preparation", "provider": trial.server.provider(price=None)}
    with pytest.raises(RefusedError, match="No price is known"):
        trial.plan(None, {"context": [layer]})


def test_a_note_that_the_user_adds_is_shown_from_then_on(trial, home):
    own = Artifact(package="Mood", effective=NOON - 3600, expires=minute(60), text="Risk is off.")
    trial.live.at[minute(1)] = lambda: add_own(home, "EURUSD", [own])
    trial.play(minute(4), {"context": [{"name": "Mood", "kind": "sentiment"}]})
    assert ["Risk is off." in "".join(c.turns) for c in trial.server.calls] == [False, True]


def test_a_required_layer_that_cannot_be_written_pauses_before_any_call(trial):
    needy = {"name": "News", "setup": "Follow it.", "context": {"sentiment": "required"}}
    changes = {"context": [{"name": "Mood", "kind": "sentiment"}], "playbooks": [needy]}
    report = trial.play(minute(4), changes)
    assert (report.stop_reason, trial.server.calls) == ("missing_context", [])
    assert "Import a calendar" in report.message


def test_events_that_are_imported_later_count_unless_a_cycle_could_have_seen_them(trial, home):
    events = [CalendarEvent(minute(n), "USD", "High", f"Speech {n}") for n in (30, 63)]
    trial.live.at[minute(1)] = lambda: put_events(home, events, removing=())
    shown = {"timeframes": [{"timeframe": "M1"}], "calendar": {"hours_ahead": 1}}
    trial.play(minute(6), {"data_package": shown})
    prompts = ["".join(call.turns) for call in trial.server.calls]
    assert ["Speech 63" in each for each in prompts] == [False, False, True]
    assert not any("Speech 30" in each for each in prompts)


def test_a_daily_cap_that_covers_no_call_can_be_raised(trial):
    price = {"input": 100.0, "output": 1.0}
    changes = {"provider": trial.server.provider(price=price)}
    report = trial.play(minute(4), changes, max_daily_cost=0.01)
    assert (report.stop_reason, report.cycles) == ("max_daily_cost", [])
    report = trial.resume(max_daily_cost=5)
    assert (report.status, len(report.cycles)) == ("Completed", 2)
