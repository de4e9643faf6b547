"""What holds for all that an AI agent starts or changes."""

import hashlib
from collections.abc import Mapping
from typing import Any

from cortiq.errors import Notice, RefusedError, refusal
from cortiq.session.overrides import overridden
from cortiq.session.session import Session
from services.jobs.job import Job, JobKind
from services.jobs.recovery import mark_interrupted
from services.llm import agent_ceiling
from services.store.home import Home
from services.store.jobs import RUNS, STUDIES, WORKING

_BUSY = Notice(
    "agent_busy",
    "Other work that an agent started is still spending under the ceiling.",
    "Wait for it to stop.",
)
# Each job may be promised all that the ceiling leaves, so they take turns, in all processes.
TURN = JobKind("agent", "An agent is preparing a session", _BUSY)


def turn(home: Home) -> Job:
    """Hold it while promising money. A run or a study then has the backtest slot instead."""
    return Job(home, TURN)


def check_no_run_spends(home: Home) -> None:
    """Forward tests aside, whose caps are taken off the ceiling while they run."""
    mark_interrupted(home)
    counted = agent_ceiling.counted_jobs(home)
    with home.read() as db:
        rows = [*(row for row in RUNS.rows(db) if not row["forward"]), *STUDIES.rows(db)]
    if any(row["status"] in WORKING and row["id"] in counted for row in rows):
        raise RefusedError(_BUSY)


def changed_by_agent(session: Session, changes: Mapping[str, Any]) -> Session:
    """Who is called, where and at what price is for the user alone to say."""
    if not any("provider" in path.split(".") for path in changes):
        changed = overridden(session, changes)
        # Packages can also be replaced whole.
        writers = {package.name: package.provider for package in session.context}
        if all(package.provider == writers.get(package.name) for package in changed.context):
            return changed
    message = "provider: an agent cannot change a model, its endpoint or its price."
    raise refusal("provider_fixed", message, "Ask the user to change it in Cortiq.")


def token_of(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def check_token(given: str, expected: str) -> None:
    if given.strip() != expected:
        message = "confirm: that is not the token for this, or something has changed since."
        raise refusal("confirm_invalid", message, "Ask for the token again.")
