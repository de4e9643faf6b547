"""Giving back the disk space that nothing stored needs any more."""

import re
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import Timeout

from cortiq.errors import refusal
from services.store import schema
from services.store.home import BUSY_SECONDS, Home, StoreError
from services.store.reserve import keep_reserve, use_reserve

# Whoever writes candle files holds one of these until the database refers to them.
IMPORT_LOCKS = ("market", "starters")

_DIGEST = re.compile(rb"[0-9a-f]{64}")
# Every table is searched for the names of candle files, except for this bulk, which has none.
_BULK_TABLES = ("cycles", "replies", "charges", "calendar_events", "headlines")
_WORKING = "SELECT 1 FROM runs WHERE status IN ('Queued', 'Running')"
# The baseline's replies belong to their run alone.
_WORTHLESS = "reuse = 'nobody' AND input_tokens = 0"
_INCREMENTAL = 2
_ROWS_AT_A_TIME = 20


class FolderSize(NamedTuple):
    """In bytes. `backups` are the copies of the database that were made before upgrades."""

    database: int
    candles: int
    backups: int


class SpareReplies(NamedTuple):
    """Stored replies that no run or artifact uses. `cost` is in USD, None if a price is unknown."""

    replies: int
    cost: float | None


def folder_size(home: Home) -> FolderSize:
    def size(pattern: str) -> int:
        total = 0
        for path in home.folder.glob(pattern):
            with suppress(FileNotFoundError):
                total += path.stat().st_size
        return total

    with home.explaining():
        return FolderSize(size("cortiq.db*"), size("candles/*"), size("cortiq-before-*.db"))


def free_space(home: Home) -> int:
    """Remove what nothing refers to, and return the bytes that came free. No paid reply goes."""
    before = sum(folder_size(home))
    with _connected(home) as db:
        use_reserve(home.folder)
        _remove_unused_candle_files(home)
        _delete_replies(db, f"{_spare()} AND {_WORTHLESS}")
    keep_reserve(home.folder)
    return max(before - sum(folder_size(home)), 0)


def tidy_up(home: Home) -> None:
    """After something was deleted or replaced, which stands even where this cannot be done."""
    with suppress(StoreError):
        free_space(home)


@contextmanager
def changing_candles(home: Home) -> Iterator[None]:
    """Hold the catalogue's lock, and afterwards free the files that the change left unused."""
    try:
        with home.lock(IMPORT_LOCKS[0]):
            yield
    finally:
        with suppress(StoreError):
            _remove_unused_candle_files(home)


def spare_replies(home: Home) -> SpareReplies:
    query = f"SELECT count(*), count(cost), total(cost) FROM replies WHERE {_spare()}"
    with _connected(home) as db:
        count, priced, cost = db.execute(f"{query} AND NOT ({_WORTHLESS})").fetchone()
    return SpareReplies(count, cost if priced == count else None)


def clear_replies(home: Home) -> int:
    """Delete the spare replies, and return the bytes that came free. Their charges stay."""
    before = sum(folder_size(home))
    with _connected(home) as db:
        use_reserve(home.folder)
        if not _delete_replies(db, _spare()):
            raise refusal("run_active", "A run is working, and may need them.", "Pause it first.")
    tidy_up(home)
    return max(before - sum(folder_size(home)), 0)


def delete_journal_in_steps(home: Home, run_id: str) -> None:
    """For a full disk: one transaction would need as much room again, for its log."""
    some = f"SELECT rowid FROM cycles WHERE run_id = ? LIMIT {_ROWS_AT_A_TIME}"
    with _connected(home) as db:
        while db.execute(f"DELETE FROM cycles WHERE rowid IN ({some})", (run_id,)).rowcount:
            pass
        _shrink(db)


def require_candle_files(home: Home, frozen: object) -> None:
    """Call it within the transaction that stores `frozen`: no file is removed during one."""
    from pydantic import BaseModel

    from services.store.candle_files import MonthFile

    def missing(value: Any) -> bool:
        if isinstance(value, MonthFile):
            return not (home.folder / "candles" / f"{value.digest}.arrow").exists()
        parts = vars(value) if isinstance(value, BaseModel) else value
        parts = [*parts.values()] if isinstance(parts, dict) else parts
        return isinstance(parts, list | tuple) and any(map(missing, parts))

    if missing(frozen):
        message = "The candles were removed or replaced a moment ago."
        raise refusal("candles_changed", message, "Estimate again.")


@contextmanager
def _connected(home: Home) -> Iterator[sqlite3.Connection]:
    """Without foreign keys, which would scan every journal once for each reply that goes."""
    with (
        home.explaining(),
        closing(sqlite3.connect(home.database, BUSY_SECONDS, isolation_level=None)) as db,
    ):
        db.execute("PRAGMA secure_delete = FAST")
        # The log starts over after each checkpoint, and so stays small.
        db.execute("PRAGMA wal_autocheckpoint = 1")
        yield db


def _remove_unused_candle_files(home: Home) -> None:
    with ExitStack() as held:
        db = held.enter_context(_connected(home))
        try:
            for name in IMPORT_LOCKS:
                held.enter_context(home.lock(name).acquire(blocking=False))
        except Timeout:
            return
        files = [
            path
            for path in (home.folder / "candles").iterdir()
            if _DIGEST.match(path.name.encode(errors="replace"))
        ]
        left_by_a_kill = [path for path in files if path.suffix == ".part"]
        if unused := _unreferenced(db, [path for path in files if path.suffix == ".arrow"]):
            # Again, now that no run can start meanwhile.
            db.execute("BEGIN IMMEDIATE")
            unused = _unreferenced(db, unused)
        for path in (*left_by_a_kill, *unused):
            # Windows keeps a file that is being read.
            with suppress(PermissionError):
                path.unlink(missing_ok=True)


def _unreferenced(db: sqlite3.Connection, files: list[Path]) -> list[Path]:
    """By their digests in any stored text, so that no new kind of reference can be missed."""
    left = {path.stem.encode(): path for path in files}
    tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    # The catalogue comes first, since it mostly accounts for all.
    for table in sorted(set(tables) - set(_BULK_TABLES), key=lambda name: name != "candle_months"):
        which = "WHERE name != 'results'" if table == "run_parts" else ""
        for row in db.execute(f'SELECT * FROM "{table}" {which}') if left else ():
            for value in row:
                for digest in _DIGEST.findall(_plain(value)):
                    left.pop(digest, None)
    return [*left.values()]


def _plain(value: object) -> bytes:
    if not isinstance(value, bytes):
        return str(value).encode()
    try:
        return zlib.decompress(value)
    except zlib.error:
        return value


def _spare() -> str:
    """The condition on a reply that nothing refers to, and that no stored run bought."""
    referring = [
        f"SELECT {column.name} FROM {table.name} WHERE {column.name} IS NOT NULL"
        for table in schema.metadata.tables.values()
        for column in table.columns
        if column.name.endswith("reply_id")
    ]
    return f"id NOT IN ({' UNION ALL '.join(referring)}) AND job_id NOT IN (SELECT id FROM runs)"


def _delete_replies(db: sqlite3.Connection, condition: str) -> bool:
    """False while a run works, as it may hold a reply that its journal does not yet name."""
    some = f"SELECT id FROM replies WHERE {condition} LIMIT ?"
    # Each step makes the room that the next needs on a full disk.
    step = deleted = _ROWS_AT_A_TIME
    while deleted:
        _shrink(db)
        db.execute("BEGIN IMMEDIATE")
        if db.execute(_WORKING).fetchone():
            db.execute("ROLLBACK")
            return False
        deleted = db.execute(f"DELETE FROM replies WHERE id IN ({some})", (step,)).rowcount
        db.execute("COMMIT")
        step *= 2
    return True


def _shrink(db: sqlite3.Connection) -> None:
    def pragma(name: str) -> int:
        return int(db.execute(f"PRAGMA {name}").fetchone()[0])

    if pragma("auto_vacuum") == _INCREMENTAL:
        # In steps, so that neither a working run nor a full disk is asked for much at once.
        for _ in range(0, pragma("freelist_count"), 64):
            db.executescript("PRAGMA incremental_vacuum(64)")
    elif (
        pragma("freelist_count") * 4 > pragma("page_count") and not db.execute(_WORKING).fetchone()
    ):
        # A database from before this mode is rewritten once, which blocks all writing meanwhile.
        db.execute("PRAGMA auto_vacuum = INCREMENTAL")
        db.execute("VACUUM")
    # It does not wait for readers; a later one gets the rest.
    db.execute("PRAGMA busy_timeout = 0")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000:.0f}")
