"""Which column of a candle or tick file is which."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cortiq.errors import RefusedError, refusal
from cortiq.market.candles import COLUMNS, PRICES
from services.data.files.cells import column_of, has_decimal_commas, read_numbers
from services.data.files.dates import DateOrder, read_times
from services.data.files.table import Table, heading_key
from services.data.files.time_column import TIME_HEADINGS, TimeColumn

# Which end of its bar a time is.
Stamps = Literal["start", "end"]


def _price(name: str, *others: str) -> tuple[str, ...]:
    return (f"bid{name}", f"{name}bid", name, f"{name}price", f"price{name}", name[0], *others)


HEADINGS = TIME_HEADINGS | {
    "open": _price("open"),
    "high": _price("high", "max"),
    "low": _price("low", "min"),
    "close": _price("close", "last", "price"),
    "volume": (
        *("tickvol", "tickvolume", "volume", "vol", "v", "totalvolume", "basevolume"),
        *("volumebtc", "volumeeth", "realvolume", "ticks"),
    ),
    # TradeStation splits the volume by the direction of each tick.
    "up": ("up", "upvolume"),
    "down": ("down", "downvolume"),
    "spread": ("spread", "spreadpoints"),
    "bid": ("bid", "bidprice"),
    "ask": ("ask", "askprice"),
    "symbol": ("symbol", "ticker", "instrument", "pair"),
    # Only to know a calendar by.
    "event": ("event", "impact", "importance"),
}
_METATRADER_HEADINGS = {"tickvol", "tickvolume", "realvolume", "timemsc", "spread"}
_BINANCE_FIGURES, _METATRADER_FIGURES = 10, 7
# The headers of TradeStation's and MultiCharts' exports, which may go on with indicators.
_END_STAMPED_HEADER = re.compile(
    r"(symbol,)?date,time,open,high,low,close,(up,down|upvolume|vol,oi|totalvolume)\b"
)
_NINJATRADER_NAME = re.compile(r"(?i)\.(last|bid|ask)\.\w+(\.gz)?$")


@dataclass(frozen=True)
class Layout:
    """`columns` holds the four prices, or the bid and the ask, and whatever else is there."""

    time: TimeColumn
    columns: dict[str, int]
    decimal_comma: bool
    # How many decimals the prices are padded to. 0 where they vary.
    decimals: int
    # The clock that the header names, or that the source is known to keep.
    zone: str | None
    # MetaTrader counts Unix time on the broker's clock.
    from_metatrader: bool
    # NinjaTrader exports in UTC, but data vendors write its layout on other clocks too.
    from_ninjatrader: bool
    # None where the layout does not tell.
    stamps: Stamps | None
    is_export: bool
    signature: str

    @property
    def has_ticks(self) -> bool:
        return "bid" in self.columns


def is_calendar(table: Table) -> bool:
    return "event" in table.roles and "open" not in table.roles


def find_layout(table: Table, order: DateOrder | None) -> Layout:
    keys = [heading_key(heading) for heading in table.header]
    if is_calendar(table):
        message = f"{table.name} is an economic calendar, not candles."
        raise refusal("unknown_layout", message, "Import it with `cortiq data calendar FILE`.")
    if not table.sample:
        raise refusal("no_data", f"{table.name} has a header but no rows.")
    time = TimeColumn(table, order)
    figures = [i for i in range(max(time.columns) + 1, table.width) if _holds_figures(table, i)]
    columns = _named(table) if table.header else _by_position(table, time, figures)
    roles = (role for role in (*PRICES, "bid", "ask") if role in columns)
    prices = [cell for role in roles for cell in table.column(columns[role])]
    decimals = {len(end[1]) if (end := re.search(r"[.,](\d+)\s*$", p)) else 0 for p in prices}
    first = table.column(time.columns[0])[0]
    unix = bool(read_times(column_of([first])).unix[0])
    # Two files are from one source when they agree in headings, width and spelling of dates.
    spelling = re.sub(r"\w+", "0", first.strip())
    binance = unix and ("closetime" in keys or (not keys and len(figures) >= _BINANCE_FIGURES))
    metatrader = bool(_METATRADER_HEADINGS & {*keys}) or (
        not keys and len(figures) == _METATRADER_FIGURES
    )
    ccxt = unix and not (keys or metatrader) and ".json" in table.name.lower()
    ninjatrader = not keys and bool(_NINJATRADER_NAME.search(table.name))
    if ninjatrader or _stamps_ends(table, keys, time, columns):
        stamps: Stamps | None = "end"
    else:
        # MetaTrader 4 writes 2024.03.14.
        starts = metatrader or binance or ccxt or re.match(r"\s*\d{4}\.\d\d\.", first)
        stamps = "start" if starts or {"opentime", "starttime"} & {*keys} else None
    return Layout(
        time=time,
        columns=columns,
        decimal_comma=has_decimal_commas(prices),
        decimals=decimals.pop() if len(decimals) == 1 else 0,
        zone="UTC" if binance or ccxt else time.zone,
        from_metatrader=metatrader,
        from_ninjatrader=ninjatrader,
        stamps=stamps,
        is_export=keys == list(COLUMNS),
        signature=f"{','.join(keys) or table.width} {spelling}",
    )


def _stamps_ends(table: Table, keys: list[str], time: TimeColumn, columns: dict[str, int]) -> bool:
    if keys:
        named = keys[time.columns[-1]] if time.columns[-1] < len(keys) else ""
        return named in ("closetime", "endtime") or bool(_END_STAMPED_HEADER.match(",".join(keys)))
    # HistData writes NinjaTrader's layout with starts, and differs only in having no volume.
    spelled = re.fullmatch(r"\s*\d{8} \d{6}\s*", table.column(time.columns[0])[0])
    volumes = table.column(columns["volume"]) if "volume" in columns else []
    return bool(spelled and table.width == 6 and re.search("[1-9]", "".join(volumes)))


def _named(table: Table) -> dict[str, int]:
    roles = table.roles
    volume = ("up", "down") if "volume" not in roles and {"up", "down"} <= {*roles} else ("volume",)
    for needed, optional in ((PRICES, (*volume, "spread")), (("bid", "ask"), ())):
        if all(role in roles for role in needed):
            return {role: roles[role] for role in (*needed, *optional, "symbol") if role in roles}
    needed = ("bid", "ask") if {"bid", "ask"} & {*roles} else PRICES
    missing = " or ".join(role for role in needed if role not in roles)
    raise _unknown(f"{table.name} has no {missing} column.")


def _by_position(table: Table, time: TimeColumn, figures: list[int]) -> dict[str, int]:
    decimal_comma = has_decimal_commas(cell for i in figures[:2] for cell in table.column(i))
    samples = [read_numbers(column_of(table.column(i)), decimal_comma) for i in figures]
    with np.errstate(all="ignore"):
        alike = [np.mean(abs(sample / samples[0] - 1) < 0.5) >= 0.5 for sample in samples[:4]]
    if len(figures) >= 4 and sum(alike) >= 3:
        columns = dict(zip((*PRICES, "volume"), figures, strict=False))
        if len(figures) == _METATRADER_FIGURES:
            # The terminal's export ends with the spread; copy_rates ends with the real volume.
            exported = len(time.columns) == 2 or not samples[5].any()
            if exported or not samples[6].any():
                columns["spread"] = figures[6 if exported else 5]
        return columns
    if alike[:2] == [True, True] and sum(alike) == 2:
        bid, ask = figures[:2] if np.mean(samples[0] <= samples[1]) >= 0.5 else figures[1::-1]
        return {"bid": bid, "ask": ask}
    raise _unknown(f"{table.name} has no header, and no four prices follow the time.")


def _holds_figures(table: Table, index: int) -> bool:
    cells = table.column(index)
    return 2 * sum(bool(re.match(r"\s*[+-]?[.,]?\d", cell)) for cell in cells) >= len(cells)


def _unknown(message: str) -> RefusedError:
    remedy = "Candles need the columns time, open, high, low and close; ticks time, bid and ask."
    return refusal("unknown_layout", message, remedy)
