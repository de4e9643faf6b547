"""The stored economic calendar and headlines. Times are seconds in UTC, and an end is left out."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import bindparam, delete, func, select
from sqlalchemy.dialects.sqlite import insert

from cortiq.market.calendar import CalendarEvent
from cortiq.prompt.context_prompt import Headline
from services.store.home import Home
from services.store.market import END_OF_TIME
from services.store.schema import calendar_events, headlines


def calendar_extent(home: Home) -> tuple[int, int, int] | None:
    """How many events there are, and the times of the first and the last."""
    time = calendar_events.c.time
    with home.read() as db:
        count, first, last = db.execute(select(func.count(), func.min(time), func.max(time))).one()
    return (count, first, last) if count else None


def put_events(
    home: Home, events: Collection[CalendarEvent], *, removing: Collection[CalendarEvent]
) -> None:
    """An event replaces a stored one of the same time, currency and title."""
    same: dict[str, Any] = {name: bindparam(name) for name in ("time", "currency", "title")}
    with home.write() as db:
        if removing:
            db.execute(delete(calendar_events).filter_by(**same), [*map(vars, removing)])
        db.execute(insert(calendar_events).prefix_with("OR REPLACE"), [*map(vars, events)])


def load_headlines(home: Home, start: int, end: int) -> list[Headline]:
    query = select(headlines).where(headlines.c.time >= start, headlines.c.time < end)
    with home.read() as db:
        return [Headline(*row) for row in db.execute(query.order_by("time", "text"))]


def count_headlines(home: Home, start: int = 0, end: int = END_OF_TIME) -> int:
    query = select(func.count()).where(headlines.c.time >= start, headlines.c.time < end)
    with home.read() as db:
        return db.scalar(query) or 0


def put_headlines(home: Home, new: Collection[Headline], *, removing: Collection[Headline]) -> None:
    same = delete(headlines).filter_by(time=bindparam("time"), text=bindparam("text"))
    with home.write() as db:
        if removing:
            db.execute(same, [each._asdict() for each in removing])
        if new:
            db.execute(insert(headlines).on_conflict_do_nothing(), [each._asdict() for each in new])


def delete_headlines(home: Home, start: int, end: int) -> int:
    """Returns how many."""
    query = delete(headlines).where(headlines.c.time >= start, headlines.c.time < end)
    with home.write() as db:
        return db.execute(query).rowcount
