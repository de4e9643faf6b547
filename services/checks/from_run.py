"""Any cycle of a run, as a case."""

from typing import NamedTuple

from cortiq.checks.case import Case
from cortiq.checks.cutting import cut_case
from cortiq.checks.stubs import free_name, with_stubs
from cortiq.engine.fixed import stop_at
from cortiq.engine.trader import Prompter
from cortiq.errors import refusal
from cortiq.session.session import Session
from services.data.holdout import guard_holdout
from services.library.documents import SESSIONS
from services.library.suites import find_suite, save_suite
from services.runs.derive import follow, open_replay
from services.runs.settings import load_settings
from services.store.home import Home
from services.store.journal import read_entries


class CutCase(NamedTuple):
    """A case made from a run's cycle, with the session whose suite it would join."""

    # As it is stored now, or else as the run had it.
    session: Session
    case: Case
    has_suite: bool


def case_from_cycle(home: Home, run_id: str, number: int) -> CutCase:
    """It stores nothing. The case expects what the model did, which the user may correct."""
    settings = load_settings(home, run_id)
    if settings.forward:
        message = f"Run {run_id} is a forward test, whose decisions act late."
        raise refusal("forward_test", message, "Make the case from a backtest's cycle.")
    entries = read_entries(home, run_id, limit=max(min(number, 2**31), 0))
    if number < 1 or number != len(entries):
        raise refusal("unknown_cycle", f"Run {run_id} has no cycle {number}.", "They count from 1.")
    guard_holdout(
        home,
        (*settings.session.all_symbols, *settings.session.references),
        entries[-1].cycle.time + 1,
    )
    replay = open_replay(home, settings)
    cycle = entries[-1].cycle
    # The cycles of one minute are all asked for before any of them is booked.
    follow(replay, [entry for entry in entries if entry.cycle.time < cycle.time])
    stop_at(replay, cycle.time, cycle.woken, cycle.symbol)
    stored = SESSIONS.find(home, settings.session.name)
    session = stored.content if stored else settings.session
    suite = find_suite(home, session.name)
    taken = {case.name for case in suite.cases} if suite else set()
    name = free_name(f"Cycle {number} of run {run_id}", taken)
    view, reply = replay.views()[0], entries[-1].reply
    decision = Prompter(replay.scenarios).decision(view, reply.text, reply.ending)
    case = cut_case(replay, decision, name)
    overrides = {
        parameter.name: value
        for parameter in session.parameters
        if (value := settings.parameters.get(parameter.name)) not in (None, parameter.default)
    }
    return CutCase(session, case.replace(parameters=overrides), suite is not None)


def keep_case(home: Home, session: Session, case: Case) -> None:
    """Add it to the session's suite. A new suite gets stubs for the other categories."""
    suite = find_suite(home, session.name)
    if suite is None:
        new = with_stubs(None, session)
        stubs = [each for each in new.cases if not (each.stub and each.category == case.category)]
        suite = new.replace(cases=stubs)
    save_suite(home, session, suite.with_case(case))
