import threading

import pytest

from services.runs.records import list_runs
from tests.builders import outcome
from tests.model_server import COST_PER_CALL, like_the_baseline


def test_days_are_asked_for_at_once_and_booked_as_in_a_sequential_run(
    server, backtests, request_for, finish
):
    sequential = finish(backtests.start(request_for(5)))
    # The second call of the run and the first of three later days have to meet.
    together, seen = threading.Barrier(4), []

    def answer(call):
        seen.append(call)
        if 2 <= len(seen) <= 5 and not together.broken:
            together.wait(30)
        return like_the_baseline(call)

    server.answer = answer
    parallel = finish(backtests.start(request_for(5, concurrency=4, fresh=True)))
    assert not together.broken
    assert outcome(parallel) == outcome(sequential)
    assert len(seen) == parallel.calls.bought == 60


def test_a_day_that_turns_out_otherwise_is_asked_again_and_the_waste_is_reported(
    server, backtests, request_for, finish
):
    changes = {"risk": {"max_weekly_loss_pct": 0.5, "weekly_profit_target_pct": 0.5}}
    sequential = finish(backtests.start(request_for(5, changes)))
    ahead = threading.Event()

    def answer(call):
        if "Time: Fri" in call.user:
            ahead.set()
        elif "07:15 (" in call.user:
            ahead.wait(30)
        return like_the_baseline(call)

    server.answer = answer
    parallel = finish(backtests.start(request_for(5, changes, concurrency=5, fresh=True)))
    assert outcome(parallel) == outcome(sequential)
    assert parallel.calls.unused == parallel.calls.bought - len(parallel.cycles) > 0
    assert parallel.metrics.model_cost == pytest.approx(parallel.calls.bought * COST_PER_CALL)


def test_the_cap_and_a_pause_hold_and_nothing_is_bought_twice(
    home, server, backtests, request_for, finish
):
    capped = finish(backtests.start(request_for(5, concurrency=8, max_cost=0.25)))
    assert capped.stop_reason == "max_cost"
    assert len(server.calls) * COST_PER_CALL <= 0.25

    def pausing(call):
        backtests.pause(list_runs(home)[0].id)
        return like_the_baseline(call)

    server.answer = pausing
    backtests.resume(capped.id, max_cost=5)
    assert finish(capped.id).status == "Paused"
    server.answer = like_the_baseline
    backtests.resume(capped.id)
    assert (finish(capped.id).status, len(server.calls)) == ("Completed", 60)


def test_a_session_that_shows_the_account_is_played_in_order(
    server, backtests, request_for, finish
):
    package = {"timeframes": [{"timeframe": "M15"}], "account": True}
    finish(backtests.start(request_for(3, {"data_package": package}, concurrency=8)))
    times = [call.user.partition("Time: ")[2][4:20] for call in server.calls]
    assert times == sorted(times)


def test_no_day_is_bought_that_the_cycle_cap_will_not_reach(server, backtests, request_for, finish):
    report = finish(backtests.start(request_for(5, concurrency=8, max_cycles=30)))
    assert len(server.calls) == len(report.cycles) == 30
