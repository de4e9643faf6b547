import os
from dataclasses import replace

import numpy as np
import pytest

from cortiq.analysis.what_if import Change
from cortiq.engine.forward import TOO_LATE
from cortiq.errors import RefusedError
from cortiq.market.clock import from_iso
from services.data.files.answers import Answers
from services.runs.forward.feeds import FileFeed, TerminalFeed, TerminalLink
from services.runs.forward.plan import ForwardRequest, plan_forward
from services.runs.preflight.request import RunRequest
from services.runs.records import get_run
from services.runs.report import read_report
from services.runs.settings import frozen_bars, load_settings
from services.runs.verdict.assessment import assess
from services.runs.verdict.evidence import what_if
from tests.builders import DAY, FOREX, MONDAY, reply, session, store, walk
from tests.live_feeds import HEADER, NOON, Trial, lines, minute
from tests.model_server import COST_PER_CALL, Raw
from tests.terminals import install_terminal
from ui.export.files import export_run
from ui.presenters.story import read_story

BARS = walk(11)
# America's clocks go forward on this weekend, so the week opens an hour sooner.
FRIDAY_CLOSE, SUNDAY_OPEN = from_iso("2024-03-08T22:00Z"), from_iso("2024-03-10T21:00Z")


def buy_at(time, points=300):
    close = BARS.close[BARS.index(time) - 1]
    return {"type": "BUY", "sl": (close - points) / 1e5, "tp": (close + points) / 1e5}


@pytest.fixture
def trial(home, server, tmp_path):
    made = Trial(home, server, tmp_path / "live.csv", BARS)
    made.begin()
    yield made
    made.backtests.close()


def missed(report):
    return [each.message for each in report.warnings if each.code == "missed_cycle"]


@pytest.mark.parametrize(("seconds", "acts"), [(54, 1), (55, 2), (130, 3)])
def test_a_decision_acts_at_the_first_bar_that_opens_after_its_reply(trial, seconds, acts):
    def slowly(call):
        trial.live.move_to(trial.live.time + seconds)
        return reply(buy_at(NOON), afterMinutes=60)

    trial.server.answer = slowly
    report = trial.play(minute(5))
    (cycle,), (trade,) = report.cycles, report.trades
    assert (cycle.time, cycle.replied_at, cycle.acts_at) == (NOON, NOON + 5 + seconds, minute(acts))
    assert (report.status, cycle.outcome, trade.exit_reason) == ("Completed", "Opened", "END")
    assert trade.open_time == minute(acts)
    assert trade.open_price == (BARS.open[BARS.index(minute(acts))] + 8) / 1e5
    assert trade.close_price == BARS.close[BARS.index(minute(4))] / 1e5
    assert what_if(trial.home, trial.id, Change()).net_profit == report.metrics.net_profit


def test_an_open_page_learns_what_came_of_a_cycle_that_was_waiting_for_its_bar(trial, home):
    stories = []
    trial.server.script = [reply(buy_at(NOON), afterMinutes=60)]
    trial.live.at[minute(1)] = lambda: stories.append(read_story(home, trial.run().id))
    trial.play(minute(4))
    stories.append(read_story(home, trial.id, stories[0]))
    assert [story.chips for story in stories] == [["WAIT"], ["BUY"]]


def test_it_asks_what_a_backtest_would_unmasked_and_counts_as_unseen(trial, home, server):
    report = trial.play(minute(7))
    assert [cycle.time for cycle in report.cycles] == [minute(0), minute(2), minute(4)]
    assert not missed(report)
    asked, server.calls = [call.turns for call in server.calls], []
    store(
        home,
        frozen_bars(home, load_settings(home, trial.id))[:],
        spec=load_settings(home, trial.id).spec,
    )
    same = session(provider=server.provider())
    backtest = trial.backtests.start(RunRequest(same, NOON, minute(5), fresh=True))
    trial.backtests.job(backtest).result(60)
    assert [call.turns for call in server.calls] == asked
    assert assess(home, report).memory == "unseen"


def test_after_a_kill_stops_work_through_the_missed_candles_and_no_cycle_is_made_up(trial):
    trial.server.script = [reply(buy_at(NOON, 40), afterMinutes=10)]
    # Its reply has been paid for, and its bar has not closed.
    trial.live.at[minute(1)] = trial.live.kill
    assert (trial.play(minute(304)).stop_reason, len(trial.server.calls)) == ("interrupted", 1)
    trial.live.move_to(minute(300) + 30)
    assert trial.backtests.resume_interrupted() == [trial.id]
    report = trial.wait()
    (trade,) = report.trades
    assert (trade.open_time, trade.exit_reason in ("SL", "TP")) == (minute(1), True)
    assert trade.close_time < minute(300)
    assert [cycle.time for cycle in report.cycles] == [NOON, minute(300), minute(302)]
    assert (len(trial.server.calls), report.calls.unused) == (3, 0)
    assert missed(report) == [
        "The cycle that was due at 2024-03-05T12:10:00Z was missed. "
        "The next was at 2024-03-05T17:00:00Z."
    ]


def test_kills_between_any_two_candles_change_nothing(trial):
    def play(kills):
        live = trial.begin()
        live.at = dict.fromkeys(kills, live.kill)
        close = reply({"type": "CLOSE"}, afterMinutes=1)
        trial.server.script = [reply(buy_at(NOON), afterMinutes=1), close]
        report = trial.play(minute(6))
        for _ in kills:
            report = trial.resume()
        trial.backtests.close()
        return report.status, report.trades, [(c.time, c.outcome) for c in report.cycles]

    calm = play([])
    assert calm[2] == [(NOON, "Opened"), (minute(2), "Managed"), (minute(4), "Wait")]
    assert play([minute(number) for number in range(1, 6)]) == calm


def test_a_weekend_with_a_clock_change_is_quiet(trial):
    live = trial.begin(minute(-4, FRIDAY_CLOSE), zone="NY+7")
    trial.server.script = [reply(buy_at(live.time, 3000), afterMinutes=2)]
    said = trial.messages_at(minute(10, FRIDAY_CLOSE))
    live.at[minute(11, FRIDAY_CLOSE)] = lambda: live.move_to(minute(-1, SUNDAY_OPEN))
    report = trial.play(minute(5, SUNDAY_OPEN), answers=Answers(timezone="NY+7"))
    friday, sunday = (
        [minute(n, FRIDAY_CLOSE) for n in (-4, -2)],
        [SUNDAY_OPEN + 60, SUNDAY_OPEN + 180],
    )
    assert [cycle.time for cycle in report.cycles] == friday + sunday
    assert (said, missed(report)) == (["The market is closed."], [])
    assert report.trades[0].close_time == minute(4, SUNDAY_OPEN)


def test_days_end_flat_at_their_hours_and_a_reply_after_them_is_dropped(trial):
    hours = {"start": "07:00", "end": "12:04", "timezone": "UTC", "close_at_end": True}
    trial.server.answer = lambda call: reply(buy_at(NOON), afterMinutes=3)
    trial.live.at[minute(5)] = lambda: trial.live.move_to(NOON + 2 * DAY + 3600)
    report = trial.play(NOON + 2 * DAY + 3600, {"hours": hours})
    assert [(t.close_time, t.exit_reason) for t in report.trades] == [(minute(3), "SESSION_END")]
    assert [cycle.drop_reason for cycle in report.cycles] == [None, TOO_LATE]
    assert len(missed(report)) == 2
    # The candles have filled a file, and none is lost or doubled.
    kept = frozen_bars(trial.home, load_settings(trial.home, trial.id)).between(NOON, 2**40)
    assert np.array_equal(kept[:].close, BARS.between(NOON, report.end).close)


def test_a_reply_after_hours_that_do_not_end_flat_is_booked_in_what_if_too(trial):
    trial.server.script = [reply(buy_at(NOON))]
    report = trial.play(minute(3), {"hours": {"end": "12:01"}})
    assert [trade.open_time for trade in report.trades] == [minute(1)]
    assert what_if(trial.home, trial.id, Change()).trades == 1


def test_a_minute_that_gets_no_bar_keeps_its_cycle(trial):
    trial.begin(bars=BARS[~np.isin(BARS.time, [minute(2), minute(3)])])
    trial.server.script = [reply(afterMinutes=2), reply(buy_at(NOON), afterMinutes=60)]
    report = trial.play(minute(6))
    assert [(c.time, c.acts_at) for c in report.cycles] == [(NOON, None), (minute(2), minute(4))]


def test_a_stale_feed_is_said_to_be_and_nothing_is_asked_on_it(trial):
    live = trial.live
    live.at[minute(1)] = lambda: setattr(live, "writing", False)
    live.at[minute(7) + 9] = lambda: setattr(live, "writing", True)
    said = trial.messages_at(minute(3), minute(6), minute(9))
    report = trial.play(minute(10))
    assert [text and text[:18] for text in said] == [None, "The feed is stale:", None]
    assert [cycle.time for cycle in report.cycles] == [NOON, minute(7)]


def test_an_outage_is_tried_again_the_next_minute(trial):
    trial.server.answer = lambda call: Raw(503) if trial.live.time < minute(1) else reply()
    report = trial.play(minute(3))
    assert (report.status, [cycle.time for cycle in report.cycles]) == ("Completed", [minute(1)])


def test_the_daily_cap_holds_until_the_next_day_and_the_total_cap_pauses(trial):
    midnight = MONDAY + DAY + 22 * 3600
    live = trial.begin(minute(-9, midnight))
    said = trial.messages_at(minute(-3, midnight))
    live.at[minute(-2, midnight)] = live.kill
    price = {"input": 0.0, "output": COST_PER_CALL * 10_000}
    changes = {"provider": trial.server.provider(price=price, max_output_tokens=100)}
    caps = {"max_daily_cost": 2.5 * COST_PER_CALL, "max_cost": 3.5 * COST_PER_CALL}
    trial.play(minute(9, midnight), changes, **caps)
    live.move_to(minute(1, midnight) + 5)
    report = trial.resume()
    assert [cycle.time for cycle in report.cycles] == [minute(n, midnight) for n in (-9, -7, 1)]
    assert (report.status, report.stop_reason) == ("Paused", "max_cost")
    assert "daily cap" in said[0]


def test_it_holds_no_slot_and_a_cancel_closes_at_the_last_candle(trial, home):
    trial.server.script = [reply(buy_at(NOON), afterMinutes=60)]
    trial.live.at[minute(3) + 30] = trial.backtests.pause_own
    assert trial.play(None).status == "Paused"
    store(home, BARS)
    backtest = trial.backtests.start(RunRequest(session(), NOON, minute(30)))
    assert trial.backtests.job(backtest).result(60).status == "Completed"
    trial.backtests.cancel(trial.id)
    report = assess(home, read_report(home, trial.id))
    assert [(t.close_time, t.exit_reason) for t in report.trades] == [(minute(2), "END")]
    assert (report.status, report.evidence.lacking) == ("Cancelled", None)


def test_it_is_compared_with_the_latest_backtest_of_its_session(trial, home):
    store(home, walk(15, start=MONDAY - 15 * DAY))
    rules = {"provider": {"kind": "baseline"}}
    earlier = RunRequest(session(blind="on"), MONDAY - 14 * DAY, MONDAY)
    backtest = trial.backtests.start(earlier)
    trial.backtests.job(backtest).result(60)
    tracking = trial.play(minute(2), rules).tracking
    assert (tracking.backtest, len(tracking.return_pct), tracking.place) == (backtest, 1, "inside")
    export_run(home, trial.id, {"html": (page := trial.path.with_name("report.html"))})
    assert 'inside the backtest&#39;s range">' in page.read_text("utf-8")
    assert tracking.expected.cycles == pytest.approx(get_run(home, backtest).cycles / 10, rel=0.2)


@pytest.mark.parametrize(
    ("changes", "options", "code"),
    [
        ({"symbol": "", "symbols": ["EURUSD", "GBPUSD"]}, {}, "unreadable_file"),
        ({"account": {"currency": "JPY"}}, {}, "no_exchange_rate"),
        ({}, {"max_daily_cost": 0.01}, "max_daily_cost"),
        ({}, {"end": NOON}, "dates_out_of_order"),
    ],
)
def test_what_cannot_be_tested_is_refused(trial, changes, options, code):
    with pytest.raises(RefusedError) as refused:
        trial.plan(options.pop("end", None), changes, **options)
    assert [each.code for each in refused.value.refusals] == [code]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("cut", "written", "now", "taken"),
    [(0, 60, 60, 1), (1, 60, 60, 0), (12, 60, 60, 0), (0, 30, 90, 0), (0, 58, 59, 0)],
)
def test_only_a_whole_line_of_a_closed_bar_is_taken(
    home, tmp_path, encoding, cut, written, now, taken
):
    path, text = tmp_path / "live.csv", HEADER + lines(BARS.between(minute(-9), minute(1)))
    path.write_bytes(text[: len(text) - cut].encode(encoding))
    os.utime(path, (NOON + written, NOON + written))
    feed = FileFeed(home, "EURUSD", FOREX, path, Answers())
    assert len(feed.closed_bars(minute(-1), NOON + now)) == 1 + taken


def test_a_file_on_the_wrong_clock_is_refused(trial):
    trial.path.write_text(HEADER + lines(BARS.between(NOON, minute(120))), "utf-8")
    with pytest.raises(RefusedError, match="lies in the future"):
        trial.plan(None)


def test_a_candle_once_taken_never_changes(trial):
    def rewrite():
        other = replace(BARS, low=BARS.low - 900).between(minute(-9), minute(3))
        trial.path.write_text(HEADER + lines(other), "utf-8")

    trial.live.at[minute(3)] = rewrite
    trial.play(minute(4))
    kept = frozen_bars(trial.home, load_settings(trial.home, trial.id)).between(NOON, minute(2))
    assert np.array_equal(kept[:].low, BARS.between(NOON, minute(2)).low)


def test_the_terminal_gives_its_finished_bars(trial, home, monkeypatch, tmp_path):
    now = from_iso("2024-03-12T12:00Z")
    live = trial.begin(now)
    install_terminal(monkeypatch, tmp_path, BARS.between(0, minute(4, now)))
    feed = TerminalFeed(TerminalLink(home), "EURUSD", FOREX, "NY+7")
    assert feed.closed_bars(now, minute(9, now)).time.tolist() == [minute(n, now) for n in range(3)]
    feed.close()
    asked = session(provider=trial.server.provider())
    request = ForwardRequest(asked, end=minute(3, now), answers=Answers(timezone="NY+7"))
    trial.id = trial.backtests.start(plan_forward(home, request, live))
    report = trial.wait()
    assert (report.status, report.played_end) == ("Completed", minute(3, now))
    assert [cycle.time for cycle in report.cycles] == [now]
