"""Tries in a table of their own, and the time of each run's first candle."""

import json
import zlib
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("runs", sa.Column("played_from", sa.Integer(), nullable=True))
    tries = op.create_table(
        "tries",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("symbol", sa.Text(), nullable=True),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("end", sa.Integer(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.Column("replies", sa.Text(), nullable=False),
        sa.Column("by_rules", sa.Boolean(), nullable=False),
        sa.Column("outcome", sa.JSON(), nullable=True),
        sa.Column("written_by", sa.Text(), server_default="0.1.0", nullable=False),
        sa.PrimaryKeyConstraint("run_id"),
    )
    op.create_index("tries_by_symbol", "tries", ["symbol"])
    kept = _kept_runs()
    op.bulk_insert(tries, [*kept.values(), *_deleted_runs(kept)])
    op.execute("DELETE FROM settings WHERE key GLOB 'tries *'")


def _kept_runs() -> dict[str, dict[str, Any]]:
    db, found = op.get_bind(), {}
    query = (
        'SELECT id, symbol, session, start, "end", body FROM runs '
        "JOIN run_parts ON run_id = id AND name = 'settings'"
    )
    for run_id, symbol, name, start, end, body in db.execute(sa.text(query)).all():
        frozen = json.loads(zlib.decompress(body))
        by_rules = frozen["session"]["provider"]["kind"] == "baseline"
        found[run_id] = {
            "run_id": run_id,
            "symbol": symbol,
            "session": name,
            "start": start,
            "end": end,
            "content": {"session": frozen["session"], "parameters": frozen["parameters"]},
            "replies": "" if by_rules else run_id if frozen["fresh"] else str(frozen["repeat"]),
            "by_rules": by_rules,
        }
        firsts = [month["first"] for month in frozen["months"] if month["last"] >= start]
        db.execute(
            sa.text("UPDATE runs SET played_from = :first WHERE id = :id"),
            {"first": max(start, min(firsts, default=start)), "id": run_id},
        )
    return found


def _deleted_runs(kept: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """Tries were kept by the session's name, with no symbol and only a digest of their content.
    A kept run with the same digest supplies both."""
    db = op.get_bind()
    stored = db.execute(sa.text("SELECT key, value FROM settings WHERE key GLOB 'tries *'"))
    noted = [
        (key.removeprefix("tries "), run_id, fields)
        for key, value in stored.all()
        for run_id, fields in json.loads(value).items()
    ]
    alike = {fields["version"]: kept[run_id] for _, run_id, fields in noted if run_id in kept}
    sessions = "SELECT name, body FROM documents WHERE kind = 'session' ORDER BY version"
    symbols = {row["session"]: row["symbol"] for row in kept.values()}
    symbols |= {name: json.loads(body)["symbol"] for name, body in db.execute(sa.text(sessions))}
    rows = []
    for name, run_id, fields in noted:
        if run_id not in kept:
            unknown = {"symbol": symbols.get(name), "content": {"digest": fields["version"]}}
            own = {key: fields[key] for key in ("start", "end", "replies", "by_rules")}
            known = alike.get(fields["version"], unknown)
            rows.append(known | own | {"run_id": run_id, "session": name})
    return rows
