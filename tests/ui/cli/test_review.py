import random
import re

import pytest

from services.library.documents import SESSIONS
from services.runs.preflight.request import RunRequest
from services.runs.records import delete_run
from services.runs.report import StoredRun
from services.store.holdouts import put_seal
from tests import recallers
from tests.builders import DAY, MONDAY, session, store, walk
from tests.model_server import COST_PER_CALL
from tests.reviewed_runs import BARS, BETTER, advice, change, masked_run, trades_in


@pytest.fixture
def run_id(backtests, server):
    return masked_run(backtests, server)


def memory_of(cli, run_id):
    findings = cli("runs", "show", run_id, "--json").json["verdict"]["findings"]
    return next(each["standing"] for each in findings if each["topic"] == "memory")


def test_a_probe_is_priced_capped_bought_once_and_feeds_the_verdict(cli, backtests, server, run_id):
    remembers = recallers.memoriser(BARS)
    server.answer = lambda call: remembers(call.user, random.Random(1))
    unagreed = cli("probe", run_id)
    assert unagreed.code == 2 and "57 calls: about $" in unagreed.err and not server.calls
    capped = cli("probe", run_id, "--yes", "--max-cost", 0.1)
    assert capped.code and 0 < len(server.calls) * COST_PER_CALL <= 0.1
    assert memory_of(cli, run_id) == "doubt"
    assert "through the mask: in a probe it told" in cli("probe", run_id, "--yes").out
    assert cli("probe", run_id, "--json").json["probe"]["masked"]["dates"]["right"] == 19
    assert len(server.calls) == 57 and memory_of(cli, run_id) == "bad"
    delete_run(backtests.home, run_id)
    assert memory_of(cli, masked_run(backtests, server, days=2)) == "bad"


def test_a_probe_that_got_no_guess_can_be_made_again(cli, server, run_id):
    server.answer = lambda call: "I cannot say."
    failed = cli("probe", run_id, "--yes")
    assert (failed.code, "held a guess" in failed.err) == (1, True)
    server.answer = lambda call: recallers.answer("2019-05-01", rose=True)
    assert (
        cli("probe", run_id, "--yes", "--json").json["probe"]["masked"]["dates"]["answered"] == 19
    )


def test_a_review_is_masked_applies_nothing_and_is_tested_on_unseen_days(cli, home, server, run_id):
    assert "1 call: about $" in cli("review", run_id).err and not server.calls
    found = cli("review", run_id, "--yes", "--json").json
    (prompt,), trades = [call.user for call in server.calls], StoredRun(home, run_id).results.trades
    seen = [trade for trade in trades if trade.close_time < MONDAY + 12 * DAY]
    assert sorted(trades_in(prompt)) == [trade.order for trade in seen] != []
    assert f"BUY: {len(seen)} trades" in prompt and "At entry: Like" in prompt
    assert not re.search("2024|March", prompt) and f"{seen[0].open_price:.5f}" not in prompt
    assert f"Entry {seen[0].open_price + 0.1:.5f}" in prompt
    assert found["changes"][0]["orders"] == trades_in(prompt)[:2]
    shown = cli("review", run_id).out
    assert f"+{BETTER}" in shown and "[red]Buys <i>lose</i>." in shown

    tested = cli("review", run_id, "--test", "--yes", "--json").json["test"]
    new = StoredRun(home, tested["run_id"])
    old_net = sum(trade.net for trade in trades if trade not in seen)
    assert {trade.side for trade in new.results.trades} == {"SELL"}
    assert new.settings.start > seen[-1].close_time and tested["difference"]["differing_days"] == 10
    lead = 100 * (new.run.net_profit - old_net) / new.settings.capital
    assert tested["difference"]["lead"] == pytest.approx(lead, abs=0.001)
    assert SESSIONS.get(home, "Trial").number == 1

    assert "(accepted)" in cli("review", run_id, "--accept", 1).out
    assert SESSIONS.get(home, "Trial").content.playbooks[0].entry == BETTER
    assert "no change 2" in cli("review", run_id, "--accept", 2).err


def test_a_bad_reply_is_asked_again_and_later_edits_are_kept(cli, home, server, run_id):
    server.script = ["No idea.", advice(change([1]), change([1], field="risk", text="Half."))]
    failed = cli("review", run_id, "--yes")
    assert "not a review" in failed.err and failed.code == 1
    assert cli("review", run_id, "--yes").code == 0
    stored = SESSIONS.get(home, "Trial").content
    mine = stored.playbooks[0].replace(entry="My own words.")
    SESSIONS.save(home, "Trial", stored.replace(playbooks=[mine]))
    assert "has changed since" in cli("review", run_id, "--accept", 2, "--accept", 1).err
    assert cli("review", run_id, "--accept", 2, "--json").json["accepted"] == [2]
    assert SESSIONS.get(home, "Trial").content.playbooks == (mine.replace(risk="Half."),)


def test_neither_touches_a_held_out_period(cli, home, server, run_id):
    put_seal(home, "EURUSD", MONDAY + 19 * DAY)
    found = cli("review", run_id, "--yes", "--json").json
    assert found["unseen_end"].startswith("2024-03-23") and found["seen_days"] == 7
    assert "42 calls" in cli("probe", run_id).err
    put_seal(home, "EURUSD", MONDAY + 5 * DAY)
    assert "This run has 4 days" in cli("probe", run_id).err


def test_a_final_test_can_be_probed_but_not_reviewed(cli, home, backtests, server):
    put_seal(home, "EURUSD", MONDAY)
    run_id = masked_run(backtests, server, days=17, open_holdout=True)
    assert "36 calls" in cli("probe", run_id).err
    assert "held out" in cli("review", run_id, "--yes").err and not server.calls


def test_the_baseline_has_no_model_to_ask(cli, home, backtests):
    store(home, walk(2))
    run_id = backtests.start(RunRequest(session(), MONDAY + DAY, MONDAY + 2 * DAY))
    backtests.job(run_id).result(60)
    for command in ("probe", "review"):
        assert "no model to ask" in cli(command, run_id, "--yes").err
