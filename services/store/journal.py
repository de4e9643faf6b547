"""A run's journal: for each cycle the prompt, the replies and what was booked."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from functools import cache, partial
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection, insert, select, update

from cortiq.analysis.rows import CycleRow
from cortiq.errors import refusal
from cortiq.prompt.request import Chart, Request
from services.store.home import Home
from services.store.replies import Reply, add_reply, reply_columns
from services.store.runs import get_part_value, put_part
from services.store.schema import cycles, replies, runs


class JournalEntry(NamedTuple):
    """One cycle of a run: what was booked, and the replies that it came from."""

    cycle: CycleRow
    # The digest of the prompt.
    request: str
    reply: Reply
    # The first reply, where it was unreadable and `reply` is the retry's.
    rejected: Reply | None

    @property
    def replies(self) -> tuple[Reply, ...]:
        return (self.rejected, self.reply) if self.rejected else (self.reply,)


def append(db: Connection, run_id: str, entries: Iterable[tuple[JournalEntry, Request]]) -> None:
    @cache
    def stored_once(kind: str, text: str | None) -> str:
        """The name of the part that holds what many prompts share."""
        name = f"{kind} {hashlib.sha256((text or '').encode()).hexdigest()[:16]}"
        put_part(db, run_id, name, json.dumps(text))
        return name

    rows = []
    for entry, request in entries:
        system, schema = (
            stored_once("system", request.system),
            stored_once("schema", request.schema),
        )
        prompt = json.dumps([system, request.user, [*map(astuple, request.charts)], schema])
        rows.append(
            {
                "run_id": run_id,
                "number": entry.cycle.number,
                "reply_id": entry.reply.id or add_reply(db, entry.reply).id,
                "rejected_reply_id": entry.rejected and entry.rejected.id,
                "request": entry.request,
                "record": entry.cycle.model_dump_json(),
                "prompt": zlib.compress(prompt.encode(), 3),
            }
        )
    if rows:
        db.execute(insert(cycles), rows)


def amend(db: Connection, run_id: str, cycle: CycleRow) -> None:
    """A forward test's reply is stored as it arrives, and what came of it once that is known."""
    row = update(cycles).filter_by(run_id=run_id, number=cycle.number)
    db.execute(row.values(record=cycle.model_dump_json()))


def entries_in(
    db: Connection, run_id: str, after: int = 0, limit: int | None = None
) -> Iterator[JournalEntry]:
    rejected = replies.alias()
    width = len(reply_columns())
    query = (
        select(cycles.c.record, cycles.c.request, *reply_columns(), *reply_columns(rejected))
        .select_from(cycles)
        .join(replies, replies.c.id == cycles.c.reply_id)
        .outerjoin(rejected, rejected.c.id == cycles.c.rejected_reply_id)
        .where(cycles.c.run_id == run_id, cycles.c.number > after)
        .order_by(cycles.c.number)
        .limit(limit)
    )
    symbol = db.scalar(select(runs.c.symbol).filter_by(id=run_id))
    for record, request, *both in db.execute(query).yield_per(500):
        first = Reply(*both[width:]) if both[-1] else None
        cycle = CycleRow.model_validate_json(record)
        if not cycle.symbol:
            cycle = cycle.model_copy(update={"symbol": symbol})
        yield JournalEntry(cycle, request, Reply(*both[:width]), first)


def replies_used(db: Connection, run_id: str) -> set[int]:
    rows = db.execute(
        select(cycles.c.reply_id, cycles.c.rejected_reply_id).filter_by(run_id=run_id)
    )
    return {reply_id for row in rows for reply_id in row if reply_id}


def read_entries(
    home: Home, run_id: str, after: int = 0, limit: int | None = None
) -> list[JournalEntry]:
    """The cycles whose number is above `after`; they count from 1."""
    with home.read() as db:
        return list(entries_in(db, run_id, after, limit))


def read_prompts(home: Home, run_id: str, only: int | None = None) -> Iterator[Request]:
    """Exactly what the model was given, in every cycle or in `only` one."""
    query = select(cycles.c.prompt).filter_by(run_id=run_id).order_by(cycles.c.number)
    with home.read() as db:
        part = cache(partial(get_part_value, db, run_id))
        for stored in db.scalars(query if only is None else query.filter_by(number=only)):
            system, user, charts, *named = json.loads(zlib.decompress(stored))
            drawn = [dict(zip(Chart.__dataclass_fields__, chart, strict=False)) for chart in charts]
            pictures = TypeAdapter(tuple[Chart, ...]).validate_python(drawn) if drawn else ()
            # The first version's prompts all had one schema, and do not name it.
            schema = named[0] if named else "schema 0.1.0"
            yield Request(part(system), user, pictures, part(schema))


def read_prompt(home: Home, run_id: str, number: int) -> Request:
    if not (found := [*read_prompts(home, run_id, number)]):
        raise refusal("unknown_cycle", f"Run {run_id} has no cycle {number}.")
    return found[0]
