"""Runs' rows, and their larger parts."""

import json
import zlib
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from services.store.home import Home
from services.store.jobs import FINISHED, RUNS, Status, StopRequest
from services.store.schema import run_parts, runs, tries

_JSON_NAMES = {"stop_request": "wish"}


@dataclass(frozen=True)
class Run:
    """A run's status and its figures so far. Times are UTC seconds. `cost` and `max_cost` are in
    USD, and `net_profit` in the account's currency."""

    id: str
    created_at: float
    ended_at: float | None
    status: Status
    stop_reason: str | None
    message: str | None
    stop_request: StopRequest | None
    session: str
    session_version: int
    # Of several, the first few and how many more. The run's settings name them all.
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
    # Whether it buys its replies in batches. While it waits for one, `message` says so.
    economy: bool = False
    # Whether it is a forward test. While one works, `message` says what is amiss, if anything.
    forward: bool = False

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
        known = (
            self.status == "Running" and self.progress > 0 and not (self.economy or self.forward)
        )
        return self.seconds * (1 - self.progress) / self.progress if known else None

    @property
    def waiting_for(self) -> str | None:
        """The batch that it waits for, in words."""
        return self.message if self.status == "Running" else None

    def facts(self) -> dict[str, Any]:
        """As JSON."""
        # It brings NumPy, which the window does not need to start.
        from cortiq.market.clock import iso

        fields = {_JSON_NAMES.get(name, name): value for name, value in vars(self).items()}
        fields["played_start"], fields["played_end"] = self.played
        del fields["played_from"]
        times = ("created_at", "ended_at", "start", "end", "reached", "played_start", "played_end")
        return fields | {name: fields[name] and iso(int(fields[name])) for name in times}


def all_runs(db: Connection) -> list[Run]:
    """Newest first."""
    return [Run(**row) for row in RUNS.rows(db)]


def run_in(db: Connection, run_id: str) -> Run:
    return Run(**RUNS.row(db, run_id))


def add_run(db: Connection, run: Run) -> None:
    db.execute(insert(runs), asdict(run))


def update_run(db: Connection, run_id: str, **values: Any) -> None:
    RUNS.update(db, run_id, **values)


def annotate(
    home: Home, run_id: str, *, notes: str | None = None, unread: bool | None = None
) -> None:
    with home.write() as db:
        run = run_in(db, run_id)
        notes = run.notes if notes is None else notes
        update_run(db, run_id, notes=notes, unread=run.unread if unread is None else unread)


def remember_outcome(db: Connection, run: Run) -> None:
    """Keep, with its try, what a run that is about to be deleted had come to."""
    db.execute(update(tries).filter_by(run_id=run.id).values(outcome=run.outcome()))


def remove_run(db: Connection, run_id: str) -> None:
    db.execute(delete(runs).filter_by(id=run_id))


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
