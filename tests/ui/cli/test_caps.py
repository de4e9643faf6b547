"""Caps and the output limit, as the commands take them."""

import pytest

from services.library.documents import SESSIONS
from tests.builders import DAY, MONDAY, store, walk
from tests.checked_sessions import NAME, checked
from tests.faults.processes import session_file
from tests.model_server import Ended, like_the_baseline

PERIOD = ("--from", "2024-03-04T00:00Z", "--to", "2024-03-05T00:00Z")
AGREED = ("--yes", "--json")


@pytest.fixture
def file(home, server, tmp_path):
    store(home, walk(9, start=MONDAY - 7 * DAY))
    return lambda **changes: session_file(tmp_path, server, **changes)


@pytest.mark.parametrize(
    "command", [("run",), ("studies", "run"), ("context", "generate")], ids=" ".join
)
def test_a_cap_in_dollars_needs_a_price(cli, server, file, command):
    layer = {"name": "Prep", "kind": "preparation"}
    unpriced = file(provider=server.provider(price=None), context=[layer])
    refused = cli(*command, unpriced, *PERIOD, "--max-cost", 10, *AGREED)
    assert (refused.code, server.calls) == (2, [])
    assert "unpriced_cap" in [each["code"] for each in refused.json["refusals"]]
    done = cli(*command, unpriced, *PERIOD, "--yes")
    assert (done.code, "unknown" in done.out) == (0, True)


@pytest.mark.parametrize("command", [("run",), ("fix", "--yes")], ids=" ".join)
def test_so_it_does_for_checks(cli, home, server, command):
    session = checked(home, server, "failing")
    SESSIONS.save(home, NAME, session.replace(provider=server.provider(price=None)))
    refused = cli("checks", *command, NAME, "--max-cost", 1, "--json")
    assert refused.json["refusals"][0]["code"] == "unpriced_cap"


def test_a_study_refuses_a_cap_that_another_model_would_escape(cli, server, file):
    study = ("studies", "run", file(), *PERIOD, "--model", "another", *AGREED)
    assert cli(*study, "--max-cost", 0.1).json["refusals"][0]["code"] == "unpriced_cap"
    paused = cli(*study, "--max-tokens", 20_000).json
    assert (paused["stop_reason"], paused["cost"]) == ("max_cost", None)
    assert cli("studies", "resume", paused["id"], "--max-cost", 1).code == 2
    assert cli("studies", "resume", paused["id"], "--max-tokens", 10**6).code == 0


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (("--max-cost", 5), "cap_changed"),
        ((), "cap_changed"),
        (("--max-cost", 0.05, "--max-cycles", 7), "cap_changed"),
        (("--max-cost", 0.05, "--capital", 500), "capital_changed"),
        (("--max-cost", 0.05, "--capital", 10_000), None),
    ],
)
def test_the_confirm_token_binds_the_caps_and_the_capital(cli, file, change, code):
    token = cli("estimate", file(), *PERIOD, "--max-cost", 0.05, "--json").json["confirm"]
    started = cli("run", file(), *PERIOD, *change, "--confirm", token, *AGREED).json
    assert [each["code"] for each in started.get("refusals", [])] == ([code] if code else [])


@pytest.mark.parametrize("group", ["runs", "studies"])
def test_a_resume_raises_the_output_limit_and_keeps_the_replies(cli, server, file, group):
    def answer(call):
        thinks_long = len(server.calls) > 4 and call.body["max_tokens"] < 9000
        return Ended("{", "cut_off") if thinks_long else like_the_baseline(call)

    server.answer = answer
    start = ("run",) if group == "runs" else ("studies", "run", "--repeats", 2)
    paused = cli(*start, file(), *PERIOD, *AGREED).json
    assert (paused["stop_reason"], len(server.calls)) == ("replies_cut_off", 9)
    assert cli(group, "resume", paused["id"], "--max-output-tokens", 5).code == 2
    done = cli(group, "resume", paused["id"], "--max-output-tokens", 9000, "--json").json
    assert done["status"] == "Completed"
    assert server.calls[9].user == server.calls[8].user
    assert {call.body["max_tokens"] for call in server.calls[9:]} == {9000}


def test_the_warning_of_a_low_cap_goes_once_the_run_is_complete(cli, server, file):
    def warned(report):
        return "cap_below_estimate" in [warning["code"] for warning in report["warnings"]]

    priced = file(provider=server.provider())
    paused = cli("run", priced, *PERIOD, *AGREED, "--max-cost", 0).json
    done = cli("runs", "resume", paused["id"], "--max-cost", 5, "--json").json
    assert (warned(paused), done["status"], warned(done)) == (True, "Completed", False)
