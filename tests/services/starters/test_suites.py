"""Each starter's suite must be passable by following its playbook to the letter, and a case that
expects a WAIT must turn on the rule that it names."""

import json

import pytest

from benchmarks import calls, followers
from cortiq.checks.judge import judge
from cortiq.checks.proofs import prove
from cortiq.checks.stage import stage
from cortiq.engine.trader import decision_in
from cortiq.prompt.decision import Decision
from services.checks.instrument import instrument
from services.llm.providers import baseline
from services.runs.checks_gate import gate
from services.runs.days_ahead import why_not_parallel
from services.starters.sample import install_starters, sample_session, starter_sessions
from services.starters.suites import starter_suite
from tests.builders import DAY, FOREX, MONDAY, scenario, walk

# For each playbook, the rules that keep it from entering, by category, where the model is asked.
COMMON = {"no_duplicate_entry": {"flat"}, "session_boundary": {"time"}}
DECIDING = {
    "asian-range-break.toml": COMMON | {"invalidated_setup": {"first"}},
    "quiet-range-fade.toml": COMMON
    | {"invalidated_setup": {"no breakout"}, "no_look_ahead": {"push"}, "no_setup": {"push"}},
    "trend-pullback.toml": COMMON
    | {"invalidated_setup": {"no reversal"}, "no_setup": {"pullback"}},
}


@pytest.mark.parametrize("name", DECIDING)
def test_the_playbook_passes_its_suite_and_each_wait_turns_on_its_own_rule(home, name):
    session, suite, faults, broken = starter_sessions()[name], starter_suite(name), {}, {}
    for case in suite.cases:
        staged, decision = stage(case, session, instrument(home, session)), Decision()
        if staged.request and not case.expect.proof:
            said = followers.answer(staged.request.text)
            decision = decision_in(said, "complete", staged.scenario, staged.last_close)
            if case.expect.actions == ("WAIT",):
                broken[case.category] = followers.follower(staged.request.text).broken_rules()
        passed, message = prove(staged) if case.expect.proof else judge(staged, decision)
        faults |= {} if passed else {case.name: message}
    assert (faults, suite.missing) == ({}, ())
    assert broken == DECIDING[name]
    assert why_not_parallel(session) is None


def test_each_of_the_samples_waits_turns_on_its_own_rule(home):
    install_starters(home)
    session, reasons = sample_session(), {}
    for case in starter_suite("sample.toml").cases:
        if case.expect.actions == ("WAIT",):
            asked = stage(case, session, instrument(home, session)).request
            reasons[case.category] = json.loads(baseline.answer(asked))["rationale"]
    words = dict.fromkeys(
        ("no_setup", "invalidated_setup", "no_look_ahead"), "inside the range"
    ) | {
        "no_duplicate_entry": "open trade",
        "session_boundary": "too late",
        "gap_or_short_history": "Fewer than 13",
    }
    assert {category for category in reasons if words[category] in reasons[category]} == {*words}


@pytest.mark.parametrize("starter", calls.starters(), ids=lambda starter: starter.name)
def test_a_starter_takes_the_same_entries_with_a_third_of_the_calls_masked_or_not(starter):
    window = {"start": MONDAY + 7 * DAY}
    market = scenario(walk(26, seed=1), FOREX, options=window)
    now, old = calls.follow(starter, market), calls.follow(starter, market, old_triggers=True)
    assert now.entries == old.entries != [] and 3 * now.calls <= old.calls
    masked = scenario(market.bars, FOREX, options=window | {"mask_offset": 10_000})
    assert calls.follow(starter, masked) == now


def test_the_samples_suite_is_green_from_the_start(home):
    install_starters(home)
    assert gate(home, sample_session()).message == "All 14 checks passed."
