"""`why`, `exits` and `outlook`, on a masked run."""

import pytest

from services.runs.preflight.request import RunRequest
from services.runs.records import delete_run
from tests.builders import DAY, MONDAY, reply, session, store, walk

HOURS = {"start": "07:00", "end": "10:00", "timezone": "UTC", "close_at_end": True}


@pytest.fixture
def run(home, server, backtests):
    """It buys once a day."""
    store(home, walk(12))

    def answer(call):
        bid = float(call.user.rpartition("Bid ")[2].partition(",")[0])
        levels = {"sl": round(bid - 0.0008, 5), "tp": round(bid + 0.0008, 5)}
        return reply({"type": "BUY", "lots": 0.5} | levels, afterMinutes=600)

    server.answer = answer

    def play(days=12, **changes):
        trial = session(provider=server.provider(), hours=HOURS, blind="on", **changes)
        run_id = backtests.start(RunRequest(trial, MONDAY, MONDAY + days * DAY))
        backtests.job(run_id).result()
        return run_id

    return play


def test_every_way_of_splitting_a_result_adds_up_to_it(cli, run):
    run_id = run(costs={"commission_per_lot": 3})
    why, figures = cli("why", run_id, "--json").json, cli("runs", "show", run_id, "--json").json
    net = pytest.approx(figures["metrics"]["net_profit"])
    for groups in (*why["by"].values(), why["calendar"], why["r_multiples"], why["excursions"]):
        assert sum(group["net"] for group in groups) == net
    # Ten trades of half a lot each pay 5 points of spread and two commissions.
    assert (why["attribution"]["management"], why["attribution"]["costs"]) == (0, -55)
    assert why["attribution"]["entries"] - 55 == net
    printed = cli("why", run_id).out
    assert "management changed nothing" in printed and "Range break" in printed


def test_a_run_of_two_symbols_is_split_between_them(cli, home, run):
    store(home, walk(12, seed=4), "GBPUSD")
    alone = {name: run(symbol=name) for name in ("EURUSD", "GBPUSD")}
    both = run(symbol="", symbols=[*alone])

    def made(run_id):
        (result,) = cli("exits", run_id, "--target", 2, "--json").json["results"]
        return result["net_profit"]

    by_symbol = [
        cli("why", each, "--json").json["by"]["symbol"] for each in (both, *alone.values())
    ]
    together, *apart = ([(g["label"], g["net"]) for g in groups] for groups in by_symbol)
    assert together == apart[0] + apart[1]
    assert made(both) == pytest.approx(sum(map(made, alone.values())))
    assert cli("outlook", both, "--json").json["outlook"]["days"] == 10


def test_a_group_filters_the_trade_list(cli, run):
    run_id = run(days=5)
    stopped = cli("runs", "trades", run_id, "--only", "Exit = stop loss", "--json").json
    reasons = [each["exit_reason"] for each in cli("runs", "show", run_id, "--json").json["trades"]]
    assert (
        [each["position"] for each in stopped]
        == [number for number, reason in enumerate(reasons, 1) if reason == "SL"]
        != []
    )
    both = cli("runs", "trades", run_id, "--only", "side=buy", "--only", "day=2024-03-05")
    assert both.out.count("BUY") == 1
    for typed, hint in {"side=sell": "Use one of: BUY.", "monday": "Write BY=GROUP"}.items():
        refused = cli("runs", "trades", run_id, "--only", typed)
        assert refused.code == 2 and hint in refused.err


def test_each_exit_that_is_looked_at_counts_as_a_try_once_and_for_good(cli, home, server, run):
    run_id = run(days=3)
    calls = len(server.calls)
    assert cli("exits", run_id, "--target", "1,2", "--json").json["tries"] == 3
    assert cli("exits", run_id, "--target", "2.0, 3", "--json").json["tries"] == 4
    assert cli("exits", run_id, "--target", "0").code == 2
    assert cli("luck", run_id, "--json").json["tries"]["total"] == 4
    assert len(server.calls) == calls
    delete_run(home, run_id)
    assert cli("luck", again := run(days=3), "--json").json["tries"]["total"] == 4
    assert "Stop 0.5×" in cli("exits", again).out
    assert cli("exits", again, "--target", "3", "--json").json["tries"] == 13


def test_the_outlook_takes_the_sessions_challenge_with_the_rules_that_are_given(cli, run):
    run_id = run(challenge={"profit_target_pct": 4, "max_total_loss_pct": 4})
    own = cli("outlook", run_id, "--days", 5, "--json").json
    assert (own["outlook"]["days"], len(own["outlook"]["return_pct"])) == (10, 5)
    assert own["odds_without_edge"]["passed"] == pytest.approx(50, abs=2)
    tight = cli("outlook", run_id, "--max-daily-loss", 0.1, "--json").json
    assert tight["challenge"]["profit_target_pct"] == 4 and tight["odds"]["daily_loss"] > 99
    assert "The challenge is passed in" in cli("outlook", run_id).out
    assert cli("outlook", run_id, "--days", 0).code == 2


def test_a_short_run_has_no_outlook(cli, run):
    refused = cli("outlook", run(days=11))
    assert refused.code == 2 and "covers 9 trading days" in refused.err


def test_a_run_with_no_trades_says_so(cli, server, run):
    server.answer = lambda call: reply(afterMinutes=600)
    run_id = run()
    assert cli("why", run_id).out == "No trade has closed.\n"
    assert [cli(name, run_id).code for name in ("exits", "outlook")] == [2, 2]
