"""Where each symbol's held-out period begins, and the runs that have reached into it."""

from typing import Any, NamedTuple

from sqlalchemy import delete, func, or_, select

from services.store.home import Home
from services.store.schema import settings, tries

_SEAL = "holdout.seal.{}"
_CONTEXT = "holdout.context.{}"


class Visit(NamedTuple):
    """A run that was started on a period, kept or deleted. Times are seconds in UTC."""

    session: str
    content: dict[str, Any]
    replies: str
    start: int
    end: int


def sealed_from(home: Home, symbol: str) -> int | None:
    """In seconds in UTC. All of the symbol's candles from then on are held out."""
    start: int | None = home.setting(_SEAL.format(symbol.strip().upper()))
    return start


def put_seal(home: Home, symbol: str, start: int) -> None:
    home.set_setting(_SEAL.format(symbol.upper()), start)


def drop_seal(home: Home, symbol: str) -> None:
    with home.write() as db:
        db.execute(delete(settings).filter_by(key=_SEAL.format(symbol.upper())))


def visits_after(home: Home, symbol: str, time: int) -> list[Visit]:
    name = func.upper(symbol)
    listed = func.json_each(tries.c.content, "$.session.symbols").table_valued("value")
    shown = func.json_each(tries.c.content, "$.session.data_package.references")
    references = shown.table_valued("value")
    referenced = func.json_extract(references.c.value, "$.symbol")
    seen = or_(
        select(references).where(func.upper(referenced) == name).exists(),
        func.upper(tries.c.symbol) == name,
        select(listed).where(func.upper(listed.c.value) == name).exists(),
    )
    query = select(*(tries.c[field] for field in Visit._fields)).where(seen, tries.c.end > time)
    with home.read() as db:
        return [Visit(*row) for row in db.execute(query)]


def context_written(home: Home, symbol: str) -> dict[str, int]:
    """By session: the time up to which context was generated with the seal open."""
    written: dict[str, int] = home.setting(_CONTEXT.format(symbol.upper()), {})
    return written


def note_context_written(home: Home, symbol: str, session: str, end: int) -> None:
    written = context_written(home, symbol)
    written[session] = max(written.get(session, 0), end)
    home.set_setting(_CONTEXT.format(symbol.upper()), written)
