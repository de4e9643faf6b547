import asyncio

import pytest
from mcp import Client

from cortiq.checks.stage import stage
from cortiq.errors import RefusedError
from services.backtests.journal import read_prompt
from services.backtests.report import read_report
from services.checks.from_run import case_from_cycle
from services.checks.gate import gate
from services.checks.instrument import instrument
from services.checks.preview import Preview
from services.checks.running import quote, run_suite
from services.checks.suites import remove_suite
from services.preflight.request import RunRequest
from services.sample import sample_request
from tests.checked_sessions import GATES, NAME, SUITE, checked
from ui.mcp.server import build_server

START, END = "2024-02-05T00:00Z", "2024-02-05T08:00Z"


async def over_mcp(backtests):
    async with Client(build_server(backtests)) as client:
        asked = {"session": NAME, "start": START, "end": END}
        return (await client.call_tool("estimate", asked)).structured_content


@pytest.mark.parametrize("state", GATES)
def test_the_service_the_command_line_and_mcp_say_the_gates_words(
    cli, home, server, backtests, state
):
    session = checked(home, server, state)
    found, window = gate(home, session), ("--from", START, "--to", END, "--json")
    assert (found.state, GATES[state] in found.message) == (state, True)
    shown = cli("checks", "show", NAME, "--json")
    estimates = cli("estimate", NAME, *window).json, asyncio.run(over_mcp(backtests))
    assert shown.json["gate"] == estimates[0]["gate"] == estimates[1]["gate"] == found.record()
    ran = cli("run", NAME, *window, "--yes")
    if found.open:
        assert (shown.code, ran.code, ran.json["gate"]) == (0, 0, found.record())
        assert len([*Preview(home, session).steps()]) == 3
        return
    assert (shown.code, ran.code, found.message in ran.err) == (1, 2, True)
    for start in (
        lambda: Preview(home, session),
        lambda: backtests.start(RunRequest(NAME, START, END)),
    ):
        with pytest.raises(RefusedError) as refused:
            start()
        assert refused.value.refusals[0].message == found.message


def test_green_is_for_one_exact_version_and_unchanged_cases_are_free(home, server):
    session = checked(home, server)
    edited, calls = session.replace(description="Only for me."), len(server.calls)
    assert gate(home, edited).state == "not_run"
    assert (quote(home, edited, SUITE).calls, run_suite(home, edited, SUITE).cost) == (0, 0)
    assert gate(home, edited).open and len(server.calls) == calls
    reworded = session.replace(instructions="Be bold.")
    assert quote(home, reworded, SUITE).likely > 0
    remove_suite(home, NAME)
    assert gate(home, reworded).state == "no_suite"


def test_a_new_suite_has_twelve_failing_stubs_and_two_passing_proofs(cli, home, server):
    checked(home, server, "not_run")
    assert cli("checks", "remove", NAME).code == 2
    cli("checks", "remove", NAME, "--yes")
    assert cli("checks", "init", NAME).code == 0
    printed = cli("checks", "run", NAME, "--json")
    outcomes = [case["outcome"] for case in printed.json["cases"]]
    assert (printed.code, outcomes, server.calls) == (1, ["unwritten"] * 12 + ["passed"] * 2, [])


def test_a_cycle_saved_as_a_case_shows_the_model_the_same_market(home, backtests):
    backtests.job(run_id := backtests.start(sample_request(home))).result()
    number = next(c.number for c in read_report(home, run_id).cycles if c.outcome == "Managed")
    session, case, _ = case_from_cycle(home, run_id, number)
    prompt = stage(case, session, instrument(home, session)).request
    assert prompt.text == read_prompt(home, run_id, number).text
    assert case.expect.actions == ("MOVE_SL",)
