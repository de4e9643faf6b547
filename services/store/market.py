"""The catalogue of symbols, their candles and the economic calendar."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields
from difflib import get_close_matches

from sqlalchemy import Connection, insert, select

from cortiq.errors import refusal
from cortiq.market.calendar import CalendarEvent
from cortiq.market.candles import Candles
from cortiq.market.symbol import SymbolSpec
from services.presets import current_spec
from services.store import schema
from services.store.candle_files import MonthFile, read_months
from services.store.home import Home

END_OF_TIME = 2**40


@dataclass(frozen=True)
class StoredSymbol:
    name: str
    spec: SymbolSpec
    origin: str
    months: tuple[MonthFile, ...]

    def months_for(self, start: int, end: int, warm_up_bars: int = 0) -> tuple[MonthFile, ...]:
        """The files that hold a window and at least so many bars before it."""
        needed = []
        for file in reversed(self.months):
            if file.last < start:
                if warm_up_bars <= 0:
                    break
                warm_up_bars -= file.bars
            if file.first < end:
                needed.append(file)
        return tuple(reversed(needed))


def list_symbols(home: Home) -> list[StoredSymbol]:
    months = schema.candle_months
    columns = [months.c[field.name] for field in fields(MonthFile)]
    with home.read() as db:
        files: dict[str, list[MonthFile]] = {}
        for symbol, *values in db.execute(select(months.c.symbol, *columns).order_by("month")):
            files.setdefault(symbol, []).append(MonthFile(*values))
        return [
            StoredSymbol(
                name,
                current_spec(name, SymbolSpec.model_validate(spec), origin),
                origin,
                tuple(files.get(name, ())),
            )
            for name, spec, origin in db.execute(select(schema.symbols).order_by("name"))
        ]


def find_symbol(home: Home, name: str) -> StoredSymbol | None:
    """Letter case does not matter."""
    return next((s for s in list_symbols(home) if s.name.lower() == name.strip().lower()), None)


def get_symbol(home: Home, name: str) -> StoredSymbol:
    if symbol := find_symbol(home, name):
        return symbol
    close = get_close_matches(name.upper(), [s.name for s in list_symbols(home)], n=1)
    raise refusal(
        "unknown_symbol",
        f"symbol: there are no candles for {name!r}."
        + (f" Did you mean {close[0]}?" if close else ""),
        f"Import them under Market data, or with `cortiq data import FILE --symbol {name}`.",
    )


def put_symbol(
    db: Connection, name: str, spec: SymbolSpec, origin: str, months: Sequence[MonthFile] = ()
) -> None:
    """Set a symbol's spec, and point the given months at their new files."""
    row = {"name": name, "spec": spec.model_dump(mode="json"), "origin": origin}
    db.execute(insert(schema.symbols).prefix_with("OR REPLACE"), row)
    if months:
        rows = [{"symbol": name, **asdict(file)} for file in months]
        db.execute(insert(schema.candle_months).prefix_with("OR REPLACE"), rows)


def load_candles(
    home: Home, symbol: StoredSymbol, start: int = 0, end: int = END_OF_TIME
) -> Candles:
    return read_months(home, symbol.months_for(start, end), symbol.spec.digits).between(start, end)


def load_events(
    home: Home, start: int, end: int, currencies: Collection[str] | None = None
) -> list[CalendarEvent]:
    events = schema.calendar_events
    query = select(events).where(events.c.time >= start, events.c.time < end)
    if currencies is not None:
        query = query.where(events.c.currency.in_(currencies))
    with home.read() as db:
        rows = db.execute(query.order_by("time", "currency", "title")).mappings()
        return [CalendarEvent(**row) for row in rows]
