import asyncio
from dataclasses import replace

import pytest
from mcp import Client

from cortiq.checks.case import Suite
from cortiq.checks.categories import REQUIRED
from cortiq.checks.stage import stage
from cortiq.checks.stubs import with_stubs
from cortiq.errors import RefusedError
from services.checks.from_run import case_from_cycle
from services.checks.instrument import instrument
from services.checks.overview import checks_overview
from services.checks.preview import Preview
from services.checks.running import quote, run_suite
from services.library.suites import find_suite, remove_suite, save_suite
from services.runs.checks_gate import gate
from services.runs.preflight.request import RunRequest
from services.runs.report import read_report
from services.starters.sample import sample_request
from services.store.journal import read_prompt
from tests import builders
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
    sample = sample_request(home)
    # Without its channel, the baseline moves the SL itself.
    eager = sample.session.replace(
        name="Eager", data_package={"timeframes": [{"timeframe": "M15"}]}
    )
    backtests.job(run_id := backtests.start(replace(sample, session=eager, max_cycles=60))).result()
    number = next(c.number for c in read_report(home, run_id).cycles if c.outcome == "Managed")
    session, case, _ = case_from_cycle(home, run_id, number)
    prompt = stage(case, session, instrument(home, session)).request
    assert prompt.text == read_prompt(home, run_id, number).text
    assert case.expect.actions == ("MOVE_SL",)


def test_a_calls_price_and_limits_do_not_close_the_gate(home, server):
    session = checked(home, server)
    terms = {"max_output_tokens": 4096, "timeout_seconds": 9, "price": None}
    assert gate(home, session.replace(provider=server.provider(**terms))).state == "green"
    for other in ({"model": "another"}, {"temperature": 1}, {"effort": "low"}):
        assert gate(home, session.replace(provider=server.provider(**other))).state == "not_run"


@pytest.mark.parametrize("step", [0, 1], ids=["identical", "each a little longer"])
def test_waiting_in_twelve_flat_markets_is_not_green(home, server, step):
    session = checked(home, server, "not_run")
    cases = [
        {"name": category, "category": category, "expect": {"actions": ["WAIT"]}}
        | {"candles": {"before": [f"range {20 + step * number} by 2"]}}
        for number, category in enumerate(REQUIRED)
    ]
    save_suite(home, session, suite := Suite.parse({"cases": cases}))
    assert run_suite(home, session, suite).count("passed") == 12
    found = checks_overview(home, session)
    assert found.gate.state == "missing_categories"
    assert found.cases[0].message.startswith("It does not count: it must expect a BUY")
    assert len(suite.missing) == (10 if step else 12)


@pytest.mark.parametrize(
    ("category", "change"),
    [
        ("long_setup", {"expect": {"actions": ["BUY", "WAIT"]}}),
        ("long_setup", {"expect": {"actions": ["SELL"]}}),
        ("short_setup", {"expect": {"actions": ["BUY"]}}),
        ("no_setup", {"expect": {"actions": ["WAIT", "BUY"]}}),
        ("invalidated_setup", {"candles": SUITE.cases[2].candles}),
        ("stop_and_risk", {"expect": {"actions": ["BUY"]}}),
        ("target_and_reward", {"expect": {"actions": ["SELL"]}}),
        ("managing_a_position", {"positions": []}),
        ("no_duplicate_entry", {"positions": []}),
        ("session_boundary", {"candles": {}}),
        ("gap_or_short_history", {"candles": {}}),
        ("ambiguous_bar", {"expect": {"actions": ["BUY"]}}),
        ("no_look_ahead", {"expect": {"actions": ["WAIT"]}}),
    ],
)
def test_a_case_that_shows_nothing_of_its_category_does_not_cover_it(category, change):
    case = next(case for case in SUITE.cases if case.category == category)
    assert SUITE.with_case(case.replace(**change), case.name).missing == (category,)


@pytest.mark.parametrize("direction", ["long", "short", "both"])
def test_the_stubs_sketch_cases_that_count(direction):
    stubs = with_stubs(None, builders.session(playbooks=[{"name": "One", "direction": direction}]))
    assert stubs.replace(cases=[case.replace(todo="") for case in stubs.cases]).missing == ()


@pytest.mark.parametrize("text", ["", "# Nothing yet.\n", "cases = []"])
def test_importing_a_file_with_no_cases_changes_nothing(cli, home, server, tmp_path, text):
    checked(home, server, "not_run")
    (file := tmp_path / "checks.toml").write_text(text)
    printed = cli("checks", "import", NAME, file)
    assert (printed.code, find_suite(home, NAME)) == (2, SUITE) and "no cases" in printed.err
