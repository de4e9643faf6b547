"""Runs' rows, their larger parts, and the one slot that an active run or study holds."""

import json
import time
import zlib
from dataclasses import dataclass
from typing import Any, Literal

from filelock import Timeout
from sqlalchemy import Connection, Table, case, delete, insert, select, update

from cortiq.errors import Notice, RefusedError, refusal
from services.store.charges import spent_by
from services.store.cleanup import delete_journal_in_steps, tidy_up
from services.store.home import Home
from services.store.reserve import use_reserve
from services.store.schema import run_parts, runs, studies, tries

Status = Literal["Queued", "Running", "Paused", "Completed", "Cancelled", "Failed"]
WORKING = ("Queued", "Running")
ACTIVE = (*WORKING, "Paused")
RESUMABLE = ("Paused", "Failed")
FINISHED = ("Completed", "Cancelled")


@dataclass(frozen=True)
class Run:
    id: str
    created_at: float
    ended_at: float | None
    status: Status
    stop_reason: str | None
    message: str | None
    # What the user has asked of a working run, until it has done so.
    wish: Literal["pause", "cancel"] | None
    session: str
    session_version: int
    symbol: str
    model: str
    start: int
    end: int
    max_cost: float
    max_tokens: int
    # The replayed time, and the share of the window's bars, that it has come to.
    reached: int
    progress: float
    # Spent working, pauses aside.
    seconds: float
    cycles: int
    trades: int
    net_profit: float
    # None for a model with no known price.
    cost: float | None
    tokens: int
    notes: str
    unread: bool
    study_id: str | None
    # The time of the window's first candle.
    played_from: int | None = None

    @property
    def played(self) -> tuple[int, int]:
        """From its first candle to the end of the last that it has played."""
        return self.played_from or self.start, min(self.reached + 60, self.end)

    @property
    def period(self) -> tuple[int, int]:
        """To show: what a finished run really played, and what any other is to play."""
        return self.played if self.status in FINISHED else (self.start, self.end)

    def outcome(self) -> dict[str, Any]:
        """What is remembered of it once it is deleted."""
        start, end = self.played
        return {"start": start, "end": end, "trades": self.trades, "net_profit": self.net_profit}

    @property
    def seconds_left(self) -> float | None:
        known = self.status == "Running" and self.progress > 0
        return self.seconds * (1 - self.progress) / self.progress if known else None

    def facts(self) -> dict[str, Any]:
        """As JSON."""
        # It brings NumPy, which the window does not need to start.
        from cortiq.market.clock import iso

        fields = vars(self) | dict(zip(("played_start", "played_end"), self.played, strict=True))
        del fields["played_from"]
        times = ("created_at", "ended_at", "start", "end", "reached", "played_start", "played_end")
        return fields | {name: fields[name] and iso(int(fields[name])) for name in times}


def list_runs(home: Home) -> list[Run]:
    """Newest first."""
    mark_interrupted(home)
    with home.read() as db:
        return [
            Run(**r) for r in db.execute(select(runs).order_by(runs.c.created_at.desc())).mappings()
        ]


def get_run(home: Home, run_id: str) -> Run:
    mark_interrupted(home)
    with home.read() as db:
        return run_in(db, run_id)


def run_in(db: Connection, run_id: str) -> Run:
    row = db.execute(select(runs).filter_by(id=run_id)).mappings().first()
    if row is None:
        raise refusal(
            "unknown_run", f"There is no run {run_id!r}.", "`cortiq runs list` shows them."
        )
    return Run(**row)


def update_run(db: Connection, run_id: str, **values: Any) -> None:
    db.execute(update(runs).filter_by(id=run_id).values(values))


def count_spending(db: Connection, run_id: str) -> None:
    """Bring a run's cost up to the ledger, where it had no chance to."""
    spent = spent_by(db, [run_id])
    cost = case((runs.c.cost.is_(None), None), else_=spent.cost)
    update_run(db, run_id, cost=cost, tokens=spent.tokens)


def annotate(
    home: Home, run_id: str, *, notes: str | None = None, unread: bool | None = None
) -> None:
    with home.write() as db:
        run = run_in(db, run_id)
        notes = run.notes if notes is None else notes
        update_run(db, run_id, notes=notes, unread=run.unread if unread is None else unread)


def ask_to_pause(home: Home, run_id: str) -> None:
    mark_interrupted(home)
    with home.write() as db:
        run = run_in(db, run_id)
        if run.status in WORKING:
            update_run(db, run_id, wish=run.wish or "pause")
        elif run.status != "Paused":
            raise wrong_status(run, "paused")


def wrong_status(run: Run, verb: str) -> RefusedError:
    return refusal("wrong_status", f"Run {run.id} is {run.status.lower()}, so it cannot be {verb}.")


def delete_run(home: Home, run_id: str) -> None:
    """Its replies stay, for other runs to reuse, and it still counts as a try."""
    with home.explaining():
        disk_is_full = use_reserve(home.folder)
    mark_interrupted(home)
    with home.write() as db:
        if (run := run_in(db, run_id)).status in ACTIVE:
            raise refusal("run_active", f"Run {run_id} is still active.", "Cancel it first.")
        db.execute(update(tries).filter_by(run_id=run_id).values(outcome=run.outcome()))
        if run.status in RESUMABLE:
            # So that nobody resumes it while it goes.
            update_run(db, run_id, status="Cancelled")
    if disk_is_full:
        delete_journal_in_steps(home, run_id)
    with home.write() as db:
        db.execute(delete(runs).filter_by(id=run_id))
    tidy_up(home)


def put_part(db: Connection, run_id: str, name: str, json_text: str) -> None:
    row = {"run_id": run_id, "name": name, "body": zlib.compress(json_text.encode(), 1)}
    db.execute(insert(run_parts).prefix_with("OR REPLACE"), row)


def get_part(db: Connection, run_id: str, name: str) -> bytes | None:
    """The part's JSON."""
    body = db.scalar(select(run_parts.c.body).filter_by(run_id=run_id, name=name))
    return None if body is None else zlib.decompress(body)


def begun_with(db: Connection, run_id: str) -> str:
    """The version of Cortiq that started the run."""
    query = select(run_parts.c.written_by).filter_by(run_id=run_id, name="settings")
    return str(db.scalar(query))


def get_part_value(db: Connection, run_id: str, name: str) -> Any:
    return json.loads(get_part(db, run_id, name) or "null")


def slot_taken(db: Connection, *own_ids: str | None) -> Notice | None:
    """Why nothing else may start, if an active run or study other than these holds the slot."""
    for table, kind, command in ((studies, "Study", "studies"), (runs, "Run", "runs")):
        for row in db.execute(select(table).where(table.c.status.in_(ACTIVE))).mappings():
            if row["id"] not in own_ids:
                of = f" ({row['session']})" if table is runs else ""
                return Notice(
                    "slot_taken",
                    f"{kind} {row['id']}{of} is {row['status'].lower()}; only one can be active.",
                    f"Let it end, or cancel it: `cortiq {command} cancel {row['id']}`.",
                )
    return None


def mark_interrupted(home: Home) -> None:
    """Whoever works on a run or study holds its lock, so a free one means its process died."""
    with home.read() as db:
        working = [
            (table, job_id)
            for table in (runs, studies)
            for job_id in db.scalars(select(table.c.id).where(table.c.status.in_(WORKING)))
        ]
    for table, job_id in working:
        try:
            with home.lock(job_id).acquire(blocking=False), home.write() as db:
                _mark_interrupted(db, table, job_id)
        except Timeout:
            continue


def _mark_interrupted(db: Connection, table: Table, job_id: str) -> None:
    still_working = update(table).where(table.c.id == job_id, table.c.status.in_(WORKING))
    db.execute(still_working.filter_by(wish="pause").values(status="Paused", wish=None))
    message = "Its process ended before it did. Resuming buys no stored reply again."
    ending = {"unread": True, "ended_at": time.time()} if table is runs else {}
    values = {"status": "Failed", "stop_reason": "interrupted", "message": message, "wish": None}
    db.execute(still_working.values(values | ending))
    if table is runs:
        count_spending(db, job_id)
