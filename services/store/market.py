"""The catalogue of symbols, their candles and the economic calendar."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from difflib import get_close_matches

from sqlalchemy import Connection, delete, insert, select

from cortiq.errors import refusal
from cortiq.market.calendar import CalendarEvent
from cortiq.market.candles import Candles
from cortiq.market.clock import MINUTE
from cortiq.market.history import LongerHistory
from cortiq.market.presets import current_spec
from cortiq.market.symbol import SymbolSpec
from cortiq.market.timeframes import SECONDS, Timeframe
from services.store import schema
from services.store.candle_files import MonthFile, read_month, read_months
from services.store.home import Home

END_OF_TIME = 2**40
LONGER_TIMEFRAMES: tuple[Timeframe, ...] = ("H1", "D1")


@dataclass(frozen=True)
class StoredSymbol:
    """A symbol's spec, where that came from, and the files of its candles."""

    name: str
    spec: SymbolSpec
    origin: str
    months: tuple[MonthFile, ...]
    # All candles of H1 or of D1 are in one file, which has the timeframe in place of a month.
    longer: Mapping[Timeframe, MonthFile] = field(default_factory=dict)

    def files(self, timeframe: Timeframe) -> tuple[MonthFile, ...]:
        if timeframe == "M1":
            return self.months
        return (self.longer[timeframe],) if timeframe in self.longer else ()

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


def list_symbols(home: Home, only: Collection[str] | None = None) -> list[StoredSymbol]:
    """All of them or `only` those with these exact names."""
    months = schema.candle_months
    columns = [months.c[column.name] for column in fields(MonthFile)]
    of_files, of_specs = select(months.c.symbol, *columns), select(schema.symbols)
    if only is not None:
        of_files = of_files.where(months.c.symbol.in_(only))
        of_specs = of_specs.where(schema.symbols.c.name.in_(only))
    with home.read() as db:
        files: dict[str, list[MonthFile]] = {}
        longer: dict[str, dict[Timeframe, MonthFile]] = {}
        for symbol, *values in db.execute(of_files.order_by("month")):
            if values[0] in LONGER_TIMEFRAMES:
                longer.setdefault(symbol, {})[values[0]] = MonthFile(*values)
            else:
                files.setdefault(symbol, []).append(MonthFile(*values))
        return [
            StoredSymbol(
                name,
                current_spec(name, SymbolSpec.model_validate(spec), origin),
                origin,
                tuple(files.get(name, ())),
                longer.get(name, {}),
            )
            for name, spec, origin in db.execute(of_specs.order_by("name"))
        ]


def find_symbol(home: Home, name: str) -> StoredSymbol | None:
    """Letter case does not matter."""
    with home.read() as db:
        names = db.scalars(select(schema.symbols.c.name)).all()
    wanted = name.strip().lower()
    return next(iter(list_symbols(home, [each for each in names if each.lower() == wanted])), None)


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


def drop_files(db: Connection, name: str, months: Collection[str]) -> None:
    table = schema.candle_months
    db.execute(delete(table).filter_by(symbol=name).where(table.c.month.in_(months)))


def drop_symbol(db: Connection, name: str, settings: Collection[str]) -> None:
    """The symbol goes, with its files and the `settings` that are about it."""
    db.execute(delete(schema.candle_months).filter_by(symbol=name))
    db.execute(delete(schema.symbols).filter_by(name=name))
    db.execute(delete(schema.settings).where(schema.settings.c.key.in_(settings)))


def load_longer(
    home: Home,
    files: Mapping[Timeframe, MonthFile],
    digits: int,
    start: int = 0,
    end: int = END_OF_TIME,
    warm_up_bars: int = 0,
) -> LongerHistory:
    """The H1 and D1 candles of a window, and of as long a warm-up as so many M1 bars make."""
    loaded = {
        timeframe: read_month(home, file, digits).between(
            start, end, -(-warm_up_bars * MINUTE // SECONDS[timeframe])
        )
        for timeframe, file in files.items()
    }
    return {timeframe: candles for timeframe, candles in loaded.items() if len(candles)}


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
