"""A finished run's tests, made once and stored with it."""

from contextlib import suppress

from cortiq.analysis.evidence import Measured, measure
from cortiq.analysis.what_if import Change, WhatIf, WhatIfResult
from cortiq.engine.replay import Replay
from cortiq.errors import CortiqError, refusal
from cortiq.prompt.decision import Decision
from services.runs.derive import derive
from services.runs.records import get_run
from services.store.home import Home, StoreError
from services.store.jobs import FINISHED
from services.store.runs import get_part, put_part, run_in

# The number rises when the tests get stricter, so that earlier runs take them again.
_PART, _EARLIER_PART = "evidence 2", "evidence"


def measured(home: Home, run_id: str) -> Measured:
    if stored := _stored(home, run_id, _PART):
        return stored
    try:
        found = measure(booked_again(home, run_id))
    except CortiqError:
        if earlier := _stored(home, run_id, _EARLIER_PART):
            return earlier
        raise
    # A full disk must not keep the user from reading the result.
    with suppress(StoreError), home.write() as db:
        run_in(db, run_id)
        put_part(db, run_id, _PART, found.model_dump_json())
    return found


def what_if(home: Home, run_id: str, change: Change) -> WhatIfResult:
    """Any other change, booked on request. It calls no model and stores nothing."""
    return WhatIf(booked_again(home, run_id)).result(change)


def check_finished(home: Home, run_id: str) -> None:
    if (run := get_run(home, run_id)).status not in FINISHED:
        message = f"Run {run_id} is {run.status.lower()}, and only a finished run can be tested."
        raise refusal("run_unfinished", message, "Let it finish, or cancel it.")


def _stored(home: Home, run_id: str, part: str) -> Measured | None:
    with home.read() as db:
        stored = get_part(db, run_id, part)
    return Measured.model_validate_json(stored) if stored else None


def booked_again(home: Home, run_id: str) -> Replay:
    """A finished run's replay, or a refusal if it no longer books the stored trades."""
    check_finished(home, run_id)
    replay, run = derive(home, run_id), get_run(home, run_id)
    trades = replay.portfolio.trades
    if (len(trades), sum(t.net for t in trades)) != (run.trades, round(run.net_profit * 100)):
        message = "This version of Cortiq books other trades than were stored."
        raise refusal("bookings_differ", message, "Run the session again to test it.")
    # The tests need no rationale or trigger, and those are most of a long run's memory.
    blank = Decision()
    for cycle in replay.cycles:
        cycle.decision = blank
    return replay
