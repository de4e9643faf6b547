"""A session's latest repair as it is stored: its attempts, its ending and what was accepted."""

from typing import Literal

from pydantic import Field

from cortiq.checks.case import Suite
from cortiq.checks.changes import Content, Group
from cortiq.errors import Notice
from cortiq.records import Record
from cortiq.session.session import Session
from cortiq.wording import counted
from services.jobs.job import JobKind
from services.jobs.recovery import unless_working
from services.runs.checks_gate import CHECKS_CHANGED, Gate
from services.store.check_runs import delete_repair, repair_key
from services.store.home import Home

Goal = Literal["fix", "add"]
RepairEnding = Literal["green", "not_green", "could_not_run", "stopped"]
GOALS: dict[Goal, str] = {"fix": "Fix failing checks with AI", "add": "Add missing checks with AI"}
# A session's checks are run or repaired by one job at a time, in any process.
CHECKS = JobKind(
    "checks",
    "Checks are being run",
    Notice(
        "checks_busy",
        "The checks of {subject!r} are already being run or repaired.",
        "Wait for that to end, or stop it.",
    ),
)
_ENDINGS = {
    "not_green": "Could not get them green",
    "could_not_run": "Could not be run",
    "stopped": "Stopped",
}


class SessionWithSuite(Record):
    """A session and its checks, as a repair found them or proposes them."""

    session: Session
    suite: Suite
    # Why each changed case was changed, by its name.
    reasons: dict[str, str] = Field(default_factory=dict)

    @property
    def content(self) -> Content:
        return Content(self.session, self.suite)


class Attempt(Record):
    """One proposal of a repair and how the checks went on it. `number` counts from 1."""

    number: int
    # In the model's words.
    summary: str = ""
    # None where the reply gave nothing that could be run; `problem` says why.
    version: SessionWithSuite | None = None
    problem: str = ""
    # Of exactly that version, once it has been run.
    verdict: Gate | None = None
    checks_changed: bool = False

    @property
    def result(self) -> str:
        if not self.verdict:
            return self.problem or "Not run."
        if self.verdict.open and self.checks_changed:
            return f"All {self.verdict.passed} checks passed, {CHECKS_CHANGED}."
        if self.checks_changed:
            return f"{self.verdict.message} The checks were changed."
        return self.verdict.message


class Repair(Record):
    """A model's attempts to fix or add a session's checks. Costs are in USD."""

    goal: Goal
    model: str
    base: SessionWithSuite
    max_cost: float
    # None for a model with no known price.
    cost: float | None = 0.0
    # The part of the cost that may not have been billed.
    possibly_billed: float = 0.0
    attempts: tuple[Attempt, ...] = ()
    doing: str = "Starting"
    ending: RepairEnding | None = None
    why: str = ""
    accepted: tuple[Group, ...] = ()

    @property
    def proposed(self) -> Attempt | None:
        """The last attempt that gave a version."""
        return next((attempt for attempt in reversed(self.attempts) if attempt.version), None)

    @property
    def headline(self) -> str:
        if self.ending is None:
            return f"{self.doing}…"
        if self.ending != "green":
            return f"{_ENDINGS[self.ending]}."
        changed = f", {CHECKS_CHANGED}" if self.attempts[-1].checks_changed else ""
        return f"Green after {counted(len(self.attempts), 'attempt')}{changed}."


def store_repair(home: Home, repair: Repair) -> None:
    home.set_setting(repair_key(repair.base.session.name), repair.model_dump(mode="json"))


def find_repair(home: Home, name: str) -> Repair | None:
    def mark_interrupted() -> None:
        # It may have ended since it was read.
        if (repair := _read(home, name)) and not repair.ending:
            ended = {"ending": "stopped", "why": "Cortiq was closed while it worked."}
            store_repair(home, repair.model_copy(update=ended))

    found = _read(home, name)
    if (
        found
        and not found.ending
        and unless_working(home, CHECKS.lock_name(name), mark_interrupted)
    ):
        return _read(home, name)
    return found


def discard_repair(home: Home, name: str) -> None:
    with home.write() as db:
        delete_repair(db, name)


def _read(home: Home, name: str) -> Repair | None:
    stored = home.setting(repair_key(name))
    return None if stored is None else Repair.model_validate(stored)
