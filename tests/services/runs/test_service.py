import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from cortiq.errors import RefusedError
from services.library.documents import SESSIONS
from services.runs.records import delete_run, list_runs
from services.runs.report import read_report, replayed
from services.store.journal import read_prompt
from tests.builders import DAY, MONDAY, outcome, reply, store, walk
from tests.model_server import COST_PER_CALL, Raw, like_the_baseline


def on_call(server, number, act):
    """Do something while a call is in flight."""

    def answer(call):
        if len(server.calls) == number:
            act()
        return like_the_baseline(call)

    server.answer = answer


def latest(home):
    return list_runs(home)[0].id


def test_a_run_keeps_every_prompt_reply_and_cost(home, server, backtests, request_for, finish):
    report = finish(backtests.start(request_for()))
    assert (report.status, len(report.cycles), len(server.calls)) == ("Completed", 24, 24)
    assert report.metrics.trades > 0
    assert report.metrics.model_cost == pytest.approx(24 * COST_PER_CALL)
    assert report.metrics.net_after_model_cost == round(report.metrics.net_profit - 0.108, 2)
    prompt = read_prompt(home, report.id, 5)
    assert [prompt.system, prompt.user] == server.calls[4].turns


def test_a_second_run_reuses_the_replies_unless_it_is_fresh(server, backtests, request_for, finish):
    first = finish(backtests.start(request_for()))
    again = finish(backtests.start(request_for(capital=50_000, batch_size=7)))
    assert (len(server.calls), again.metrics.model_cost, again.calls.reused) == (24, 0, 24)
    assert outcome(finish(backtests.start(request_for(fresh=True)))) == outcome(first)
    assert len(server.calls) == 48


def test_a_pause_keeps_the_call_in_flight_and_holds_the_slot(
    home, server, backtests, request_for, finish
):
    on_call(server, 5, lambda: backtests.pause(latest(home)))
    paused = finish(backtests.start(request_for()))
    assert (paused.status, len(paused.cycles)) == ("Paused", 5)
    with pytest.raises(RefusedError, match=paused.id):
        backtests.start(request_for())
    backtests.resume(paused.id)
    resumed = finish(paused.id)
    assert len(server.calls) == 24
    assert outcome(resumed) == outcome(finish(backtests.start(request_for(fresh=True))))


@pytest.mark.parametrize("pause_first", [False, True])
def test_a_cancel_closes_positions_and_keeps_the_results(
    home, server, backtests, request_for, finish, pause_first
):
    server.script = [reply({"type": "BUY", "sl": 1.05}, afterMinutes=15)]
    stop = backtests.pause if pause_first else backtests.cancel
    on_call(server, 3, lambda: stop(latest(home)))
    run_id = finish(backtests.start(request_for())).id
    if pause_first:
        backtests.cancel(run_id)
    report = read_report(home, run_id)
    assert (report.status, len(report.cycles)) == ("Cancelled", 3)
    assert [trade.exit_reason for trade in report.trades] == ["END"]
    assert replayed(home, run_id).report() == report
    with pytest.raises(RefusedError, match="cancelled"):
        backtests.resume(run_id)


def test_the_cycle_cap_completes_a_run(home, backtests, request_for, finish):
    report = finish(backtests.start(request_for(max_cycles=4)))
    assert (report.status, report.stop_reason, len(report.cycles)) == ("Completed", "max_cycles", 4)
    assert replayed(home, report.id).report() == report


def test_the_cost_cap_pauses_before_a_call_that_it_may_not_cover(
    server, backtests, request_for, finish
):
    report = finish(backtests.start(request_for(max_cost=0.1)))
    assert (report.status, report.stop_reason) == ("Paused", "max_cost")
    longest_reply = 4096 * 15 / 10**6
    assert 0 < report.metrics.model_cost <= 0.1 - longest_reply
    backtests.resume(report.id, max_cost=1)
    assert (finish(report.id).status, len(server.calls)) == ("Completed", 24)


def test_an_unpriced_model_is_capped_in_tokens(server, backtests, request_for, finish):
    unpriced = {"provider": server.provider(price=None)}
    report = finish(backtests.start(request_for(changes=unpriced, max_tokens=12_000)))
    assert (report.stop_reason, report.metrics.model_cost) == ("max_cost", None)
    assert 0 < report.calls.tokens <= 12_000


@pytest.mark.parametrize(("fault", "cause"), [(Raw(401), "key_rejected"), (Raw(503), "outage")])
def test_a_lasting_fault_pauses_and_the_same_cycle_is_asked_again(
    server, backtests, request_for, finish, fault, cause
):
    server.answer = lambda call: like_the_baseline(call) if len(server.calls) < 4 else fault
    paused = finish(backtests.start(request_for()))
    assert (paused.status, paused.stop_reason, len(paused.cycles)) == ("Paused", cause, 3)
    failed, server.answer = len(server.calls), like_the_baseline
    backtests.resume(paused.id)
    assert len(finish(paused.id).cycles) == 24
    assert server.calls[failed].user == server.calls[failed - 1].user


def test_an_unreadable_reply_gets_one_retry_and_is_not_reused(
    server, backtests, request_for, finish
):
    server.script = ["Buy!", reply(afterMinutes=15), "No.", "Still no."]
    cycles = finish(backtests.start(request_for(max_cycles=2))).cycles
    assert [(cycle.outcome, cycle.retried) for cycle in cycles] == [("Wait", True), ("Error", True)]
    again = finish(backtests.start(request_for(max_cycles=2)))
    assert (again.calls.bought, again.metrics.error_cycles) == (2, 0)


def test_five_unreadable_replies_in_a_row_pause_the_run(server, backtests, request_for, finish):
    server.script = ["?"] * 5
    paused = finish(backtests.start(request_for()))
    assert (paused.stop_reason, len(server.calls)) == ("unreadable_replies", 5)
    backtests.resume(paused.id)
    assert finish(paused.id).status == "Completed"
    assert server.calls[5].turns == server.calls[4].turns


def test_an_old_run_stays_as_it_was_when_candles_and_session_change(
    home, server, backtests, request_for, finish
):
    report = finish(backtests.start(request := request_for()))
    store(home, walk(12, seed=9, start=MONDAY - 7 * DAY))
    SESSIONS.save(home, "Trial", request.session.replace(instructions="Never trade."))
    assert replayed(home, report.id).report() == read_report(home, report.id) == report
    assert len(server.calls) == 24


def test_a_resume_survives_reworded_prompts_and_refuses_other_bookings(
    home, server, backtests, request_for, finish, monkeypatch
):
    on_call(server, 20, lambda: backtests.pause(latest(home)))
    paused = finish(backtests.start(request_for()))
    with monkeypatch.context() as upgraded:
        upgraded.setattr("cortiq.trading.costs.Pricing.loss_at_sl", lambda *given: 7 * given[-1])
        with pytest.raises(RefusedError, match="cycle"):
            backtests.resume(paused.id)
    monkeypatch.setattr("cortiq.prompt.protocol._PROTOCOL", "Reply in JSON.")
    backtests.resume(paused.id)
    assert (finish(paused.id).status, len(server.calls)) == ("Completed", 24)
    assert "prompts_differ" in [
        warning.code for warning in replayed(home, paused.id).report().warnings
    ]


def test_of_starts_that_race_one_wins(home, server, backtests, request_for):
    gate, started = threading.Event(), []
    on_call(server, 1, lambda: gate.wait(30))
    with ThreadPoolExecutor(4) as pool:
        starts = [pool.submit(lambda: backtests.start(request_for())) for _ in range(4)]
    started = [start.result() for start in starts if not start.exception()]
    gate.set()
    assert [run.id for run in list_runs(home)] == started
    assert len(started) == 1


def test_a_refused_start_stores_nothing(home, backtests, request_for):
    with pytest.raises(RefusedError, match="no candles"):
        backtests.start(replace(request_for(), start=MONDAY + 50 * DAY, end=MONDAY + 51 * DAY))
    assert not list_runs(home)
    assert not SESSIONS.all(home)


def test_a_deleted_run_leaves_its_replies(home, server, backtests, request_for, finish):
    delete_run(home, finish(backtests.start(request_for())).id)
    assert finish(backtests.start(request_for())).calls.bought == 0
