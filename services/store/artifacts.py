"""The rows of context artifacts. A symbol's letter case does not matter."""

import time
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, delete, insert, select, update

from cortiq.session.context import Artifact
from services.store.schema import artifacts


class ArtifactRow(NamedTuple):
    """An artifact as it is stored. Times are seconds in UTC, and `mask_offset` is in points."""

    id: int
    # In capitals.
    symbol: str
    package: str
    effective: int
    expires: int
    text: str
    source: str
    mask_offset: int
    # The instructions, model and data that it was generated from. Empty for the user's own text.
    origin: dict[str, Any]


_ROWS = select(*(artifacts.c[name] for name in ArtifactRow._fields))


def artifacts_in_force(
    db: Connection, symbol: str, package: str, start: int, end: int
) -> list[ArtifactRow]:
    """At some time of a window. Oldest first."""
    query = (
        _ROWS.filter_by(symbol=symbol.upper(), package=package)
        .where(artifacts.c.effective < end, artifacts.c.expires > start)
        .order_by(artifacts.c.effective, artifacts.c.id)
    )
    return _read(db, query)


def generated_artifacts(db: Connection) -> list[ArtifactRow]:
    return _read(db, _ROWS.filter_by(source="generated"))


def add_artifact(db: Connection, symbol: str, artifact: Artifact) -> None:
    db.execute(insert(artifacts), _values(symbol, artifact))


def add_generated_artifact(
    db: Connection, symbol: str, artifact: Artifact, origin: dict[str, Any], reply_id: int | None
) -> None:
    db.execute(
        insert(artifacts), _values(symbol, artifact) | {"origin": origin, "reply_id": reply_id}
    )


def set_origin(db: Connection, artifact_id: int, origin: dict[str, Any]) -> None:
    db.execute(update(artifacts).filter_by(id=artifact_id).values(origin=origin))


def delete_artifact(db: Connection, artifact_id: int) -> bool:
    """Whether there was one."""
    return db.execute(delete(artifacts).filter_by(id=artifact_id)).rowcount > 0


def delete_copies(db: Connection, symbol: str, artifact: Artifact) -> bool:
    """Of the same package, times and text. Whether there were any."""
    same = artifact.model_dump(include={"package", "effective", "expires", "text"})
    return db.execute(delete(artifacts).filter_by(symbol=symbol.upper(), **same)).rowcount > 0


def _values(symbol: str, artifact: Artifact) -> dict[str, Any]:
    values = artifact.model_dump(exclude={"price_range"})
    return values | {"symbol": symbol.upper(), "saved_at": int(time.time())}


def _read(db: Connection, query: Select[Any]) -> list[ArtifactRow]:
    rows = db.execute(query).mappings()
    return [ArtifactRow(**{**row, "origin": row["origin"] or {}}) for row in rows]
