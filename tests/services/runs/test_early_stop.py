from dataclasses import replace

import numpy as np
import pytest

from services.runs.preflight.again import request_like
from services.runs.preflight.estimate import estimate
from services.runs.preflight.request import RunRequest
from services.runs.records import get_run
from services.runs.report import read_report, replayed
from services.runs.verdict.assessment import read_assessment
from services.studies.design import Design
from services.studies.service import Studies
from tests.builders import DAY, MONDAY, PLAIN, buy, candles, reply, session, store, walk
from ui.presenters.comparison import compare_study

HOUR = 3600


@pytest.fixture
def losing(home, server):
    """Buys each minute of a fall, 40 in all, and is stopped out in the next."""
    bars = [f"{900 - n}/{900 - n}/{899 - n}/{899 - n}" for n in range(340)]
    store(home, candles(*bars, start=MONDAY - 5 * HOUR), spec=PLAIN)

    def answer(call):
        bid = float(call.user.rpartition("\nBid ")[2].partition(",")[0])
        return reply(buy(sl=bid - 0.5), afterMinutes=1)

    server.answer = answer
    trial = session(provider=server.provider())
    return RunRequest(trial, MONDAY, MONDAY + 40 * 60, stop_early=True)


def test_a_futile_run_pauses_at_the_same_cycle_however_it_got_there_and_only_once(
    home, server, backtests, finish, losing
):
    run_id = backtests.start(replace(losing, max_cost=0.15))
    assert finish(run_id).stop_reason == "max_cost"
    backtests.resume(run_id, max_cost=10)
    paused = finish(run_id)
    assert (paused.status, paused.stop_reason, len(server.calls)) == ("Paused", "futile", 30)
    assert replayed(home, run_id).results.trades == paused.trades

    backtests.resume(run_id, max_cost=0.22)
    assert finish(run_id).stop_reason == "max_cost"
    backtests.resume(run_id, max_cost=10)
    whole = finish(run_id)
    assert (whole.status, whole.stop_reason, whole.metrics.cycles) == ("Completed", None, 40)

    again = finish(backtests.start(request_like(home, run_id)))
    assert (again.stop_reason, again.trades) == ("futile", paused.trades)


def test_a_futile_stop_counts_as_a_try(home, backtests, finish, losing):
    backtests.cancel(finish(backtests.start(losing)).id)
    whole = finish(backtests.start(replace(losing, stop_early=False)))
    assert whole.metrics.cycles == 40
    assert read_assessment(home, whole.id).evidence.tries.total == 2


def test_a_study_drops_a_futile_variant_and_goes_on(home, backtests, losing):
    studies, window = Studies(backtests), (losing.start, losing.end)
    design = Design(session=losing.session, windows=[window], repeats=2, stop_early=True)
    study = studies.job(studies.start(design)).result(60)
    ended = [(run.status, run.stop_reason) for run in (get_run(home, each) for each in study.runs)]
    assert study.status == "Completed"
    assert ended == [("Cancelled", "futile"), ("Cancelled", "futile"), ("Completed", None)]
    assert "2 of them stopped early" in next(compare_study(home, study).lines())


MORNINGS = {"start": "07:00", "end": "10:00"}


@pytest.mark.parametrize(
    ("changes", "trigger", "piloted"),
    [
        ({"hours": MORNINGS | {"close_at_end": True}}, {"candleClose": "M15"}, 60),
        ({"hours": MORNINGS | {"close_at_end": True}}, {"afterMinutes": 1440}, 10),
        ({"blind": "on"}, {"afterMinutes": 1440}, 10),
    ],
)
def test_a_pilot_sharpens_the_estimate_and_the_run_reuses_it(
    home, server, backtests, finish, changes, trigger, piloted
):
    store(home, walk(28, start=MONDAY - 7 * DAY))
    server.answer = lambda call: reply(**trigger)
    trial = session(provider=server.provider(), **changes)
    asked = RunRequest(trial, MONDAY, MONDAY + (12 if piloted > 10 else 19) * DAY)
    first = estimate(home, asked)
    pilot = finish(backtests.start(replace(asked, pilot=True)))
    assert (pilot.status, pilot.stop_reason, len(server.calls)) == ("Completed", "pilot", piloted)
    assert first.pilot.cycles.low <= piloted <= first.pilot.cycles.high

    second = estimate(home, asked)
    whole = finish(backtests.start(request_like(home, pilot.id)))
    assert (whole.stop_reason, whole.calls.reused, second.pilot) == (None, piloted, None)
    assert first.cycles.low <= whole.metrics.cycles <= first.cycles.high
    assert first.cost.low <= whole.calls.used_cost <= first.cost.high
    assert second.cost.likely == pytest.approx(whole.metrics.model_cost, rel=0.25)
    assert read_assessment(home, whole.id).evidence.tries.total == 1


def test_a_pilot_that_nothing_would_reuse_is_refused(home, request_for):
    assert [n.code for n in estimate(home, request_for(pilot=True, fresh=True)).refusals] == [
        "invalid_field"
    ]


def test_what_a_verdict_needs_follows_the_trades_and_the_bill_so_far(
    home, backtests, finish, request_for
):
    assumed = estimate(home, request_for(4)).verdict_needs
    assert (assumed.measured, assumed.any_verdict.days, assumed.modest_edge.days) == (
        False,
        30,
        620,
    )
    report = finish(backtests.start(request_for(4)))
    needs = estimate(home, request_for(4)).verdict_needs
    assert needs.any_verdict.days == np.ceil(30 * 4 / len(report.trades))
    a_day = report.calls.used_cost / 4
    assert needs.any_verdict.cost == pytest.approx(needs.any_verdict.days * a_day, rel=0.1)


def test_the_bill_counts_retries_and_reused_replies(home, server, backtests, finish, request_for):
    server.script = ["?"]
    first = finish(backtests.start(request_for()))
    second = read_report(home, finish(backtests.start(request_for())).id)
    for report in (first, second):
        for lines in (report.bill.by_wake_reason, report.bill.by_token_kind):
            assert sum(line.cost for line in lines) == pytest.approx(report.calls.used_cost)
    assert first.calls.used_cost == pytest.approx(25 * 0.0045)
    idle = next(line for line in first.bill.by_activity if line.name == "idle")
    assert idle.cycles == sum(cycle.outcome == "Wait" for cycle in first.cycles)
    assert first.bill.month == pytest.approx(first.calls.used_cost / 2 * 21.74, rel=0.01)
