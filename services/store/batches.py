"""The batches that have been sent to providers, until their results are collected."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, insert, select, update

from services.store.schema import batches

_ITEMS = batches.c["items"]


class BatchItem(NamedTuple):
    """One request: the keys for its reply, and its charge with the most that it can take."""

    key: str
    cut_off_key: str
    charge_id: int
    most_cost: float | None
    most_tokens: int


class Batch(NamedTuple):
    """A batch that has not been collected. `sent_at` is in UTC seconds."""

    # Cortiq's own name for it, which it has before it is sent.
    tag: str
    job_id: str
    provider: dict[str, Any]
    items: list[BatchItem]
    sent_at: float
    # The provider's name for it. None until the provider has said that it arrived.
    batch_id: str | None = None


def add_batch(db: Connection, batch: Batch) -> None:
    db.execute(insert(batches), batch._asdict())


def set_batch_id(db: Connection, tag: str, batch_id: str) -> None:
    db.execute(update(batches).filter_by(tag=tag).values(batch_id=batch_id))


def close_batch(db: Connection, tag: str) -> bool:
    """False if another job or process has collected it already."""
    still_open = update(batches).where(batches.c.tag == tag, _ITEMS.is_not(None))
    return bool(db.execute(still_open.values(items=None)).rowcount)


def open_batches(db: Connection, **where: str) -> list[Batch]:
    """Oldest first: all, or those of a `job_id` or a `tag`."""
    query = select(*(batches.c[name] for name in Batch._fields)).filter_by(**where)
    rows = db.execute(query.where(_ITEMS.is_not(None)).order_by(batches.c.sent_at))
    found = (Batch(*row) for row in rows)
    return [batch._replace(items=[*map(BatchItem._make, batch.items)]) for batch in found]


def batch_ids(db: Connection) -> set[str]:
    """Of all batches ever sent."""
    return set(db.scalars(select(batches.c.batch_id).where(batches.c.batch_id.is_not(None))))
