"""Every reply ever received, found by the hash of its request."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, func, insert, or_, select, union, update

from cortiq.prompt.reply_schema import Ending
from services.store.home import Home
from services.store.schema import cycles, replies

# Who may have a reply again. An unreadable one is only for its own job, to resume after a crash.
# One from a batch is unread, until the first job that asks for it has tried to read it.
ReusableBy = Literal["anyone", "job", "nobody", "unread"]
SHARED = ("anyone", "unread")


@dataclass(frozen=True)
class Reply:
    """What a model said. `cost` is in USD, None without a price; `latency` is in seconds."""

    # The key that it is found by.
    request: str
    job_id: str
    text: str
    ending: Ending = "complete"
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    latency: float = 0.0
    reuse: ReusableBy = "nobody"
    # The model behind the address, as far as the server told.
    served_by: str | None = None
    # The share of the full price that `cost` is: less in a batch.
    price_share: float = 1.0
    # None until it is stored.
    id: int | None = None


def reply_columns(table: Any = replies) -> list[Any]:
    return [table.c[field.name] for field in fields(Reply)]


_FIND = (
    select(*reply_columns())
    .where(replies.c.request.in_(bindparam("keys", expanding=True)), replies.c.reuse != "nobody")
    .where(
        or_(
            replies.c.job_id == bindparam("job_id"),
            replies.c.reuse.in_(SHARED) & bindparam("shared"),
        )
    )
    .order_by(replies.c.id)
)


def replies_to(home: Home, keys: Iterable[str], job_id: str, *, shared: bool) -> list[Reply]:
    """The job's own replies under these keys and, if `shared`, those for anyone. Oldest first."""
    with home.read() as db:
        rows = db.execute(_FIND, {"keys": [*keys], "job_id": job_id, "shared": shared})
        return [Reply(*row) for row in rows]


def add_reply(db: Connection, reply: Reply) -> Reply:
    stored = db.execute(insert(replies), vars(reply) | {"received_at": int(time.time())})
    return replace(reply, id=stored.lastrowid)


def mark_read(db: Connection, reply: Reply, *, usable: bool) -> Reply:
    read = replace(reply, reuse="anyone" if usable else "job")
    db.execute(update(replies).filter_by(id=reply.id).values(reuse=read.reuse))
    return read


def discard_unreadable(db: Connection, job_id: str) -> None:
    db.execute(update(replies).filter_by(job_id=job_id, reuse="job").values(reuse="nobody"))


def bought_by(db: Connection, job_id: str) -> dict[int, float | None]:
    """Each reply's cost, by its id."""
    rows = db.execute(select(replies.c.id, replies.c.cost).filter_by(job_id=job_id))
    return {row.id: row.cost for row in rows}


def cost_of_used(db: Connection, run_id: str) -> tuple[float, list[Reply]]:
    """The USD that a run's replies cost whoever bought them, and those that had no price.
    Those from a batch count in full, as a trader cannot wait for one."""
    used = replies.c.id.in_(
        union(
            select(cycles.c.reply_id).filter_by(run_id=run_id),
            select(cycles.c.rejected_reply_id).filter_by(run_id=run_id),
        )
    )
    unpriced = db.execute(select(*reply_columns()).where(used, replies.c.cost.is_(None)))
    known = db.scalar(select(func.total(replies.c.cost / replies.c.price_share)).where(used))
    return float(known or 0), [Reply(*row) for row in unpriced]
