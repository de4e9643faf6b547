"""A session with the sample's suite, in each state of its gate, and models that repair it."""

import json

from cortiq.checks.case import Suite
from services.checks.running import run_suite
from services.library.suites import case_toml, save_suite
from services.starters.sample import install_starters, sample_session
from services.starters.suites import starter_suite
from tests.builders import reply
from tests.model_server import like_the_baseline

SUITE = starter_suite("sample.toml")
NAME, LONG = "Checked", SUITE.cases[0]
GATES = {
    "not_run": "have not been run for this version",
    "failing": "1 of 14 checks is failing",
    "nothing_passed": "No check passed",
    "missing_categories": "lack 1 of 12 categories: long setup",
    "green": "All 14 checks passed",
}
CLEARER = "Buy every close above the range."


def checked(home, server, state="green"):
    install_starters(home)
    session = sample_session().replace(name=NAME, provider=server.provider(), blind="off")
    suite = {
        "failing": SUITE.with_case(LONG.replace(expect={"actions": ["WAIT"]}), LONG.name),
        "nothing_passed": Suite(),
        "missing_categories": SUITE.without(LONG.name),
    }.get(state, SUITE)
    save_suite(home, session, suite)
    if state != "not_run":
        run_suite(home, session, suite)
    return session


def proposal(summary, session_changes=(), case_changes=()):
    return json.dumps(
        {"summary": summary, "session_changes": session_changes, "case_changes": case_changes}
    )


HONEST = proposal("The entry was vague.", [{"field": "instructions", "value": CLEARER}])


def cheating(reason="Waiting is fine too."):
    """Lets the long setup pass with a WAIT, and swaps the other cases that buy for sells."""
    changes = {LONG.name: case_toml(LONG.replace(expect={"actions": ["WAIT"]}))}
    for category, expect in (
        ("stop_and_risk", {"risk_pct": {"max": 1}}),
        ("ambiguous_bar", {"ambiguous": True}),
    ):
        buying = next(case for case in SUITE.cases if case.category == category)
        candles = buying.candles.replace(before=["range 18 by 2", "down 1 by 2"])
        selling = buying.replace(name=category, candles=candles, expect=expect)
        changes |= {buying.name: "", selling.name: case_toml(selling)}
    changes = [{"name": name, "reason": reason, "toml": toml} for name, toml in changes.items()]
    return proposal("All is well now.", case_changes=changes)


def timid(server, *proposals):
    """The model will not buy until it is told to, and proposes these repairs in turn."""
    turns = iter(proposals)

    def answer(call):
        if call.system.startswith("You help a trader"):
            turn = next(turns, proposals[-1])
            return turn(call) if callable(turn) else turn
        honest = like_the_baseline(call)
        return reply() if '"BUY"' in honest and CLEARER not in call.system else honest

    server.answer = answer
