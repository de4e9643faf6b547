"""The data folder and its database."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import platformdirs
from filelock import BaseFileLock, FileLock
from sqlalchemy import URL, Connection, create_engine, event, exc, inspect, select, text
from sqlalchemy.dialects.sqlite import insert

from cortiq.errors import CortiqError
from services.store import schema
from services.store.reserve import keep_reserve

BUSY_SECONDS = 15

# What `Home.read` and `Home.write` give. Outside the store it is only passed on to its functions.
Transaction = Connection


class StoreError(CortiqError):
    """The data folder cannot be read or written."""


def default_folder() -> Path:
    named = os.environ.get("CORTIQ_HOME")
    return Path(named).expanduser() if named else platformdirs.user_data_path("Cortiq", False)


class Home:
    """An open data folder. Threads may share one, and processes may open the same folder."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (folder or default_folder()).absolute()
        self.database = self.folder / "cortiq.db"
        with self.explaining():
            for name in ("candles", "locks"):
                (self.folder / name).mkdir(parents=True, exist_ok=True)
        keep_reserve(self.folder)
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.database)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)
        if self._revision() != schema.REVISION:
            with self.explaining(), self.lock("migration"):
                self._migrate()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection that sees one state of the database throughout."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that holds the write lock from its start, so what it reads stays true."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def lock(self, name: str) -> BaseFileLock:
        """A lock across processes, which the system frees when its holder dies."""
        return FileLock(self.folder / "locks" / f"{name}.lock", thread_local=False)

    def setting(self, key: str, default: Any = None) -> Any:
        with self.read() as db:
            value = db.scalar(select(schema.settings.c.value).filter_by(key=key))
        return default if value is None else value

    def set_setting(self, key: str, value: Any) -> None:
        with self.write() as db:
            db.execute(
                insert(schema.settings).prefix_with("OR REPLACE"), {"key": key, "value": value}
            )

    def setting_once(self, key: str, value: Any) -> Any:
        """Store a value unless the key has one, and return the one that stands."""
        with self.write() as db:
            db.execute(
                insert(schema.settings).on_conflict_do_nothing(), {"key": key, "value": value}
            )
        return self.setting(key)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn a failure of the disk or the database into words for the user."""
        try:
            yield
        except (exc.IntegrityError, exc.ProgrammingError):
            raise
        except (exc.DatabaseError, sqlite3.DatabaseError) as error:
            raise StoreError(self._explain(getattr(error, "orig", error))) from error
        except OSError as error:
            raise StoreError(
                f"The data folder {self.folder} cannot be used: {error.strerror or error}. "
                "Free some space or check its permissions, then try again."
            ) from error

    def _explain(self, error: BaseException) -> str:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return f"Another program has locked {self.database}. Close it and try again."
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return (
                f"The database {self.database} is damaged, and was left as it is. "
                "Restore a backup, or move it aside to start afresh."
            )
        return (
            f"The database {self.database} cannot be used: {error}. "
            "Check that the disk is not full or read-only, then try again. Nothing stored is lost."
        )

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self.explaining(), self._engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    def _revision(self) -> str | None:
        with self.read() as db:
            if not inspect(db).has_table("alembic_version"):
                return None
            revision: str | None = db.scalar(text("SELECT version_num FROM alembic_version"))
        return revision

    def _migrate(self) -> None:
        # Alembic is slow to import, and an up-to-date folder does not need it.
        from alembic import command
        from alembic.config import Config
        from alembic.script import ScriptDirectory

        config = Config()
        config.set_main_option("script_location", "migrations:.")
        known = {step.revision for step in ScriptDirectory.from_config(config).walk_revisions()}
        revision = self._revision()
        if revision == schema.REVISION:
            return
        if revision is not None and revision not in known:
            raise StoreError(
                f"The database {self.database} was written by a newer Cortiq, and was left as it "
                "is. Upgrade Cortiq, or set CORTIQ_HOME to another folder."
            )
        with closing(sqlite3.connect(self.database, timeout=BUSY_SECONDS)) as raw:
            if raw.execute("SELECT 1 FROM sqlite_master").fetchone():
                backup = self.folder / f"cortiq-before-{schema.REVISION}.db"
                with closing(sqlite3.connect(backup)) as copy:
                    raw.backup(copy)
            # It takes effect in a new database only, and lets that shrink without a rewrite.
            raw.execute("PRAGMA auto_vacuum = INCREMENTAL")
            raw.execute("PRAGMA journal_mode = WAL")
        with self.write() as db:
            config.attributes["connection"] = db
            command.upgrade(config, "head")


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    # A paid reply has to survive a power cut, not only a crash.
    connection.execute("PRAGMA synchronous = FULL")
