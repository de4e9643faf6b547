"""The rows of jobs that can be paused and resumed, and the one slot that backtests share."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, RowMapping, Select, Table, case, select, update

from cortiq.errors import Notice, refusal
from services.store.charges import spent_by
from services.store.schema import runs, studies

Status = Literal["Queued", "Running", "Paused", "Completed", "Cancelled", "Failed"]
WORKING = ("Queued", "Running")
ACTIVE = (*WORKING, "Paused")
RESUMABLE = ("Paused", "Failed")
FINISHED = ("Completed", "Cancelled")

# What the user has asked of a working job, until it has done so.
StopRequest = Literal["pause", "cancel"]


class Stop(NamedTuple):
    """How a job stopped working. `reason` is a stable code, and `message` says it in words."""

    status: Status
    reason: str | None = None
    message: str | None = None


@dataclass(frozen=True)
class JobTable:
    """A table with a row for each job: its id, status, stop_reason, message and stop_request."""

    table: Table
    noun: str

    def select(self) -> Select[Any]:
        return select(*(column.label(column.key) for column in self.table.c))

    def row(self, db: Connection, job_id: str) -> RowMapping:
        row = db.execute(self.select().where(self.table.c.id == job_id)).mappings().first()
        if row is None:
            message = f"There is no {self.noun} {job_id!r}."
            remedy = f"`cortiq {self.table.name} list` shows them."
            raise refusal(f"unknown_{self.noun}", message, remedy)
        return row

    def rows(self, db: Connection, statuses: Collection[str] | None = None) -> list[RowMapping]:
        """Newest first."""
        query = self.select().order_by(self.table.c.created_at.desc())
        if statuses is not None:
            query = query.where(self.table.c.status.in_(statuses))
        return [*db.execute(query).mappings()]

    def update(self, db: Connection, job_id: str, **values: Any) -> None:
        db.execute(update(self.table).filter_by(id=job_id).values(values))

    def require(self, db: Connection, job_id: str, statuses: Collection[str], verb: str) -> None:
        """Refuse unless the job has one of these statuses. `verb` is such as "paused"."""
        if (status := self.row(db, job_id)["status"]) not in statuses:
            message = f"{self.noun.title()} {job_id} is {status.lower()}, so it cannot be {verb}."
            raise refusal("wrong_status", message)

    def request_stop(self, db: Connection, job_id: str, request: StopRequest) -> bool:
        """False if the job is not working. A pause never takes the place of a cancel."""
        row = self.row(db, job_id)
        working = row["status"] in WORKING
        if working and row["stop_request"] != "cancel":
            self.update(db, job_id, stop_request=request)
        return working

    def stop(self, db: Connection, job_id: str, stop: Stop) -> None:
        self.update(
            db,
            job_id,
            status=stop.status,
            stop_reason=stop.reason,
            message=stop.message,
            stop_request=None,
        )

    def stop_abruptly(self, db: Connection, job_id: str, stop: Stop) -> None:
        """For a job that had no chance to bring its row up to date."""
        self.stop(db, job_id, stop)


class _RunTable(JobTable):
    def stop(self, db: Connection, job_id: str, stop: Stop) -> None:
        super().stop(db, job_id, stop)
        paused = stop.status == "Paused"
        # A pause that the user asked for is no news.
        unread = not paused or stop.reason is not None
        self.update(db, job_id, ended_at=None if paused else time.time(), unread=unread)

    def stop_abruptly(self, db: Connection, job_id: str, stop: Stop) -> None:
        self.stop(db, job_id, stop)
        recount_run(db, job_id)


def recount_run(db: Connection, job_id: str) -> None:
    """Bring a run's cost up to its charges. Any other job has no such row."""
    spent = spent_by(db, [job_id])
    cost = case((runs.c.cost.is_(None), None), else_=spent.cost)
    db.execute(update(runs).filter_by(id=job_id).values(cost=cost, tokens=spent.tokens))


RUNS: JobTable = _RunTable(runs, "run")
STUDIES = JobTable(studies, "study")
JOB_TABLES = (RUNS, STUDIES)


def stop_requested(db: Connection, job_ids: Collection[str]) -> bool:
    """Whether any of these jobs has been asked to pause or cancel."""
    for jobs in JOB_TABLES:
        columns = jobs.table.c
        if any(db.scalars(select(columns.stop_request).where(columns.id.in_(job_ids)))):
            return True
    return False


def slot_taken(db: Connection, *own_ids: str | None) -> Notice | None:
    """Why no backtest may start, if an active run or study other than these holds the slot."""
    for jobs in (STUDIES, RUNS):
        for row in jobs.rows(db, ACTIVE):
            if row["id"] not in own_ids and not row.get("forward"):
                session = f" ({row['session']})" if jobs is RUNS else ""
                name = f"{jobs.noun.title()} {row['id']}{session}"
                return Notice(
                    "slot_taken",
                    f"{name} is {row['status'].lower()}; only one can be active.",
                    f"Let it end, or cancel it: `cortiq {jobs.table.name} cancel {row['id']}`.",
                )
    return None
