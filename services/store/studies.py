"""Studies' rows. The body of one holds its design and the ids of its runs."""

import time
from typing import Any

from sqlalchemy import Connection, insert, select

from services.store.schema import runs, studies


def add_study(db: Connection, study_id: str, body: dict[str, Any]) -> None:
    row = {"id": study_id, "created_at": time.time(), "status": "Running", "body": body}
    db.execute(insert(studies), row)


def runs_begun_by(db: Connection, study_id: str) -> set[str]:
    """Deleted ones too. There are none for an id that is no study's."""
    body = db.scalar(select(studies.c.body).filter_by(id=study_id))
    return {*body["runs"], *runs_of_study(db, study_id)} if body else set()


def runs_of_study(db: Connection, study_id: str) -> list[str]:
    """The ids of those that have not been deleted, oldest first."""
    query = select(runs.c.id).filter_by(study_id=study_id).order_by(runs.c.created_at)
    return [*db.scalars(query)]
