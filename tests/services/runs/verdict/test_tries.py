"""The verdict cannot be talked round by running again, renaming, deleting or cutting short."""

import pytest

from services.data.local_time import format_time
from services.runs.preflight.estimate import estimate
from services.runs.preflight.request import RunRequest
from services.runs.records import delete_run, get_run
from services.runs.verdict.assessment import read_assessment
from tests.builders import DAY, MONDAY, reply, session, store, walk
from tests.model_server import COST_PER_CALL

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
    assert part.played_end - part.played_start == pytest.approx(12 * HOUR, abs=60)
    assert get_run(home, part.id).period == (part.played_start, part.played_end)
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


def test_running_again_does_not_make_the_model_free(home, run, trading):
    first, again = (read_assessment(home, run(last=0.5)) for _ in range(2))
    assert again.metrics.model_cost == 0 < first.metrics.model_cost
    assert again.calls.used_cost == pytest.approx(first.metrics.model_cost)
    assert again.metrics.net_after_model_cost == first.metrics.net_after_model_cost
    assert again.verdict == first.verdict


def test_replies_bought_without_a_price_count_at_the_price_given_later(home, server, run):
    unpriced = read_assessment(home, run(provider=server.provider() | {"price": None}))
    priced = read_assessment(home, run())
    assert (unpriced.calls.used_cost, priced.calls.bought) == (None, 0)
    assert priced.calls.used_cost == pytest.approx(priced.calls.reused * COST_PER_CALL)


def test_the_models_cost_counts_against_an_account_in_another_currency(home, server, run):
    closes = walk(4).close[:1440].astype(int)
    furthest = abs(closes - closes[0]).argmax()
    sl, side = (1.095, "BUY") if closes[furthest] > closes[0] else (1.105, "SELL")
    server.answer = lambda call: reply({"type": side, "sl": sl}, afterMinutes=1440)
    dear = server.provider() | {"price": {"input": 900_000, "output": 1}}
    changes = {"provider": dear, "account": {"currency": "EUR"}, "request": {"max_cost": 10**6}}
    assessed = read_assessment(home, run(last=furthest / 1440, **changes))
    # The reference rate of that day was 1.0846 dollars.
    left = assessed.metrics.net_profit - assessed.calls.used_cost / 1.0846
    assert finding(assessed, "costs").text.endswith(f"all of the profit: {left:+,.2f} EUR.")


def test_every_face_shows_the_period_really_played(home, run, cli, tmp_path):
    run_id = run(first=-2, last=3, request={"max_cycles": 2})
    report = cli("runs", "show", run_id, "--json").json
    played = ("2024-03-04T00:00:00Z", "2024-03-04T20:01:00Z")
    assert (report["played_start"], report["played_end"]) == played
    (listed,) = cli("runs", "list", "--json").json
    assert (listed["played_start"], listed["played_end"]) == played
    cli("export", run_id, "--html", tmp_path / "page.html")
    span = f"{format_time(MONDAY)} to {format_time(MONDAY + 20 * HOUR + 60)}"
    assert span in cli("runs", "show", run_id).out
    assert span in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize(("days", "refused"), [(9, False), (11, True)])
def test_a_period_with_under_half_of_its_candles_is_refused(home, run, days, refused):
    found = estimate(home, RunRequest(session(), MONDAY, MONDAY + days * DAY)).refusals
    assert [each.code for each in found] == ["period_not_covered"] * refused


def test_the_verdict_says_when_there_was_no_calendar(home, run):
    shown = {"timeframes": [{"timeframe": "M15"}], "calendar": True}
    inputs = finding(read_assessment(home, run(data_package=shown)), "inputs")
    assert (inputs.standing, inputs.text.endswith("the calendar in 100%.")) == ("bad", True)
    assert not finding(read_assessment(home, run()), "inputs")


def test_a_session_without_checks_is_said_to_be_unchecked(home, run):
    assert "unchecked" in finding(read_assessment(home, run()), "checks").text
