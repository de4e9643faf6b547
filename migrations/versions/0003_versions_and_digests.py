"""Records say which version wrote them, prompts keep their schema, and digests cover meaning."""

import hashlib
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from alembic import op
from pydantic import ValidationError
from pydantic_core import to_json

from resources import RESOURCES

revision = "0003"
down_revision = "0002"

_SCHEMA_PART = "schema 0.1.0"


def upgrade() -> None:
    for table in ("documents", "cycles", "run_parts", "studies", "check_runs"):
        op.add_column(
            table, sa.Column("written_by", sa.Text(), nullable=False, server_default="0.1.0")
        )
    db = op.get_bind()
    _store_reply_schemas(db)
    if db.exec_driver_sql("SELECT 1 FROM check_runs").first():
        _digest_checks_anew(db)


def _store_reply_schemas(db: sa.Connection) -> None:
    """Until now a stored prompt was shown with the schema of whichever version read it."""
    schema = (RESOURCES / "reply-schema-0.1.0.json").read_text("utf-8").strip()
    body = zlib.compress(json.dumps(schema).encode())
    db.exec_driver_sql(
        "INSERT INTO run_parts (run_id, name, body) SELECT id, ?, ? FROM runs", (_SCHEMA_PART, body)
    )


def _digest_checks_anew(db: sa.Connection) -> None:
    """An old digest is the hash of a stored body, which shows what the verdict was for."""
    anew = dict(_digests(db))
    changed_in_repair = set()
    for run_id, name, text in db.exec_driver_sql("SELECT id, session, body FROM check_runs").all():
        run = json.loads(text)
        if run.pop("checks_changed", False):
            changed_in_repair.add((name, run["suite_digest"]))
        for field in ("session_digest", "suite_digest"):
            run[field] = anew.get(run[field], run[field])
        for result in run["results"]:
            result["digest"] = anew.get(result["digest"], result["digest"])
        db.exec_driver_sql(
            "UPDATE check_runs SET session_digest = ?, suite_digest = ?, body = ? WHERE id = ?",
            (run["session_digest"], run["suite_digest"], json.dumps(run), run_id),
        )
    suites = "SELECT name, version, body FROM documents WHERE kind = 'check suite'"
    for name, version, text in db.exec_driver_sql(suites).all():
        if (name, _old_digest(json.loads(text))) in changed_in_repair:
            db.exec_driver_sql(
                "UPDATE documents SET body = json_set(body, '$.changed_in_repair', json('true')) "
                "WHERE kind = 'check suite' AND name = ? AND version >= ?",
                (name, version),
            )


def _digests(db: sa.Connection) -> Iterator[tuple[str, str]]:
    """The old and the new digest of every stored session, suite and case."""
    # Today's models, since the new digests have to be those that today's code looks for.
    from cortiq.checks.case import Suite
    from cortiq.session.session import Session
    from services.store.check_runs import checked_digest

    for kind, body in _checked_contents(db):
        # What cannot be read has no verdict to keep, and must not lock the whole folder.
        with suppress(ValidationError):
            if kind == "session":
                yield _old_digest(body), checked_digest(Session.model_validate(body))
                continue
            suite = Suite.model_validate(body)
            yield _old_digest(body), suite.digest()
            for stored, case in zip(body["cases"], suite.cases, strict=True):
                yield _old_digest(stored), case.digest()


def _checked_contents(db: sa.Connection) -> Iterator[tuple[str, Any]]:
    documents = "SELECT kind, body FROM documents WHERE kind IN ('session', 'check suite')"
    for kind, text in db.exec_driver_sql(documents):
        yield kind, json.loads(text)
    # A proposal that is not accepted yet has been checked too.
    for (text,) in db.exec_driver_sql("SELECT value FROM settings WHERE key LIKE 'check repair %'"):
        for attempt in json.loads(text)["attempts"]:
            if version := attempt["version"]:
                yield from (("session", version["session"]), ("check suite", version["suite"]))


def _old_digest(body: Any) -> str:
    return hashlib.sha256(to_json(body)).hexdigest()
