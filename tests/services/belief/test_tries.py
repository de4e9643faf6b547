"""The verdict cannot be talked round by running again, renaming, deleting or cutting short."""

import pytest

from services.belief.assessment import read_assessment
from services.preflight.request import RunRequest
from services.store.runs import delete_run, get_run
from tests.builders import DAY, MONDAY, reply, session, store, walk

HOUR = 3600


@pytest.fixture
def run(home, server, backtests):
    store(home, walk(4))
    store(home, walk(4, seed=4), "GBPUSD")
    server.answer = lambda call: reply(afterMinutes=600)

    def play(first=0, last=1, request=None, **changes):
        trial = session(**{"provider": server.provider()} | changes)
        period = (MONDAY + round(first * DAY), MONDAY + round(last * DAY))
        run_id = backtests.start(RunRequest(trial, *period, **request or {}))
        backtests.job(run_id).result()
        return run_id

    return play


@pytest.fixture
def trading(server, run):
    """Every twenty minutes, it closes its position and buys again."""

    def answer(call):
        bid = float(call.user.rpartition("Bid ")[2].partition(",")[0])
        closing = [{"type": "CLOSE"}] * ("No open positions" not in call.user)
        buying = {"type": "BUY", "sl": round(bid - 0.005, 5), "lots": 0.1}
        return reply(*closing, buying, afterMinutes=20)

    server.answer = answer


def finding(assessed, topic):
    return next((each for each in assessed.verdict.findings if each.topic == topic), None)


@pytest.mark.parametrize(
    ("other", "versions", "total"),
    [
        ({}, 1, 1),
        ({"name": "Renamed"}, 1, 1),
        ({"instructions": "Be careful."}, 2, 2),
        ({"instructions": "Be careful.", "name": "Renamed"}, 2, 2),
        ({"instructions": "Be careful.", "first": 0.9, "last": 2}, 2, 2),
        ({"instructions": "Be careful.", "first": 1, "last": 2}, 1, 1),
        ({"instructions": "Be careful.", "symbol": "GBPUSD"}, 1, 1),
        ({"request": {"fresh": True}}, 1, 2),
        ({"provider": {"kind": "baseline"}}, 1, 1),
        ({"last": 0.5}, 1, 1),
    ],
)
@pytest.mark.parametrize("deleted", [False, True])
def test_what_counts_as_another_try(home, run, other, versions, total, deleted):
    earlier = run(**other)
    if deleted:
        delete_run(home, earlier)
    tries = read_assessment(home, run()).evidence.tries
    assert (tries.versions, tries.total) == (versions, total)


@pytest.mark.parametrize(
    "cut",
    [
        {"last": 0.5},
        {"request": {"max_cycles": 36}},
        {"first": 0.25, "last": 0.75, "name": "Renamed"},
        {"first": 0.6, "last": 1.1, "costs": {"commission_per_lot": 1}},
    ],
)
def test_a_part_is_judged_with_the_whole(home, run, trading, cut):
    whole = read_assessment(home, run())
    part = read_assessment(home, run(**cut))
    assert dict(part.evidence.whole) == {
        "start": MONDAY,
        "end": MONDAY + DAY,
        "net_profit": whole.metrics.net_profit,
        "p_value": whole.evidence.luck.worse_p_value,
    }
    assert (finding(part, "period").standing, part.evidence.tries.total) == ("bad", 2)
    assert not read_assessment(home, whole.id).evidence.whole


def test_deleting_the_whole_unread_does_not_free_the_part(home, run, trading):
    whole = get_run(home, run())
    delete_run(home, whole.id)
    part = read_assessment(home, run(last=0.5))
    assert part.evidence.whole.net_profit == whole.net_profit != 0
    assert finding(part, "period").standing != "good"


@pytest.mark.parametrize("other", [{"instructions": "Be careful."}, {"first": 0.5, "last": 2}])
def test_another_session_or_period_is_not_the_whole(home, run, other):
    run(**other)
    assert not read_assessment(home, run(last=0.5)).evidence.whole


def test_a_session_without_checks_is_said_to_be_unchecked(home, run):
    assert "unchecked" in finding(read_assessment(home, run()), "checks").text
