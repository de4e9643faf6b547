"""What came of running a session's checks."""

import time
from typing import Literal

from sqlalchemy import Connection, delete, insert, select

from cortiq.checks.case import Suite
from cortiq.checks.categories import Category
from cortiq.prompt.reply_schema import Ending
from cortiq.records import Record
from cortiq.session.session import Session
from services.store.home import Home
from services.store.schema import check_runs, settings

# `error` means that the provider gave no reply, so nothing is known about the case.
CaseStatus = Literal["passed", "failed", "unwritten", "error", "disabled"]


class CaseResult(Record):
    """How one case went. `digest` says exactly which version of the case it was."""

    name: str
    category: Category
    digest: str
    outcome: CaseStatus
    message: str
    seconds: float = 0.0
    reply: str | None = None
    ending: Ending = "complete"
    # The reply had been bought before, and cost nothing this time.
    reused: bool = False

    @property
    def failing(self) -> bool:
        return self.outcome not in ("passed", "disabled")


class CheckRun(Record):
    """The results of one version of a suite on one version of a session. Costs are in USD."""

    session_digest: str
    suite_digest: str
    results: tuple[CaseResult, ...]
    # None for a model with no known price.
    cost: float | None = 0.0
    # The part of the cost that may not have been billed.
    possibly_billed: float = 0.0
    # How often the user has had the model asked afresh.
    repeat: int = 0

    def count(self, *outcomes: CaseStatus) -> int:
        return sum(result.outcome in outcomes for result in self.results)


def checked_digest(session: Session) -> str:
    """Of all that checks vouch for. A call's price and limits do not change a complete reply."""
    terms = {"price", "max_output_tokens", "timeout_seconds"}
    return session.digest({"provider": terms, "context": {"__all__": {"provider": terms}}})


def add_run(home: Home, name: str, run: CheckRun) -> None:
    row = {"session": name, "session_digest": run.session_digest, "suite_digest": run.suite_digest}
    with home.write() as db:
        body = run.model_dump(mode="json")
        db.execute(insert(check_runs), row | {"created_at": time.time(), "body": body})


def latest_run(
    home: Home, name: str, session: Session | None = None, suite: Suite | None = None
) -> CheckRun | None:
    """Of the session of that name and, where they are given, of exactly that content."""
    query = select(check_runs.c.body).filter_by(session=name)
    if session:
        query = query.filter_by(session_digest=checked_digest(session))
    if suite:
        query = query.filter_by(suite_digest=suite.digest())
    with home.read() as db:
        body = db.scalar(query.order_by(check_runs.c.id.desc()).limit(1))
    return None if body is None else CheckRun.model_validate(body)


def repair_key(name: str) -> str:
    """The setting that holds a session's latest repair."""
    return f"check repair {name}"


def delete_repair(db: Connection, name: str) -> None:
    db.execute(delete(settings).filter_by(key=repair_key(name)))


def delete_check_runs(db: Connection, name: str) -> None:
    db.execute(delete(check_runs).filter_by(session=name))
