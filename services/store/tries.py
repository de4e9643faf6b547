"""Every run ever started. Its row outlives it, as deleting a failure does not undo the try."""

import json
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, and_, func, insert, or_, select

from services.store.jobs import RUNS
from services.store.runs import Run
from services.store.schema import runs, tries


@dataclass(frozen=True)
class StoredTry:
    """One run's try. Times are seconds in UTC, and money is in its account's currency."""

    run_id: str
    # `session` and `parameters` as they were frozen. Of a run deleted under 0.1.0, only a `digest`.
    content: dict[str, Any]
    # Equal for runs that may share their replies.
    replies: str
    # What it has played so far, and with what result. None for a run deleted under 0.1.0.
    played: tuple[int, int] | None
    trades: int
    net_profit: float
    # None once it is deleted.
    run: Run | None


def add_try(
    db: Connection, run: Run, content: dict[str, Any], replies: str, *, by_rules: bool
) -> None:
    where = {"symbol": run.symbol, "session": run.session, "start": run.start, "end": run.end}
    what = {"content": content, "replies": replies, "by_rules": by_rules}
    db.execute(insert(tries), {"run_id": run.id} | where | what)


def add_variant(
    db: Connection, run_id: str, variant: dict[str, Any], outcome: dict[str, Any]
) -> None:
    """A try that is a run's own with `variant` added to its content, and has no run."""
    name = f"{run_id} {json.dumps(variant, sort_keys=True)}"
    if own := db.execute(select(tries).filter_by(run_id=run_id)).mappings().first():
        changed = {"run_id": name, "content": own["content"] | variant, "outcome": outcome}
        db.execute(insert(tries).prefix_with("OR IGNORE"), dict(own) | changed)


def tries_beside(db: Connection, run_id: str) -> list[StoredTry]:
    """Those on any of the run's symbols and an overlapping period, its own among them. The baseline
    is a control for a model's runs and no rival, so each counts only its own kind."""
    if not (own := db.execute(select(tries).filter_by(run_id=run_id)).first()):
        return []
    symbols = own.content.get("session", {}).get("symbols") or [own.symbol]
    names = [func.upper(name) for name in symbols]
    listed = func.json_each(tries.c.content, "$.session.symbols").table_valued("value")
    beside = and_(
        or_(
            func.upper(tries.c.symbol).in_(names),
            select(listed).where(func.upper(listed.c.value).in_(names)).exists(),
            tries.c.symbol.is_(None) & (tries.c.session == own.session),
        ),
        tries.c.start < own.end,
        tries.c.end > own.start,
        tries.c.by_rules == own.by_rules,
    )
    rows = db.execute(RUNS.select().join(tries, tries.c.run_id == runs.c.id).where(beside))
    kept = {row["id"]: Run(**row) for row in rows.mappings()}
    return [_try(row, kept.get(row.run_id)) for row in db.execute(select(tries).where(beside))]


def _try(row: Any, run: Run | None) -> StoredTry:
    outcome = run.outcome() if run else row.outcome or {}
    return StoredTry(
        run_id=row.run_id,
        content=row.content,
        replies=row.replies,
        played=(outcome["start"], outcome["end"]) if outcome else None,
        trades=outcome.get("trades", 0),
        net_profit=outcome.get("net_profit", 0.0),
        run=run,
    )
