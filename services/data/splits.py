"""The suspected splits in a symbol's stored candles, which the user adjusts or confirms."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from cortiq.errors import Notice, refusal
from cortiq.market.candles import Candles
from cortiq.market.clock import iso
from cortiq.market.history import LongerHistory
from cortiq.market.presets import find_preset
from cortiq.market.splits import Split, adjusted, find_splits, hourly_edges
from cortiq.market.stream import Bars
from cortiq.market.timeframes import SECONDS, Timeframe
from services.data.merging import store_files
from services.data.symbols import CATALOGUE_LOCK
from services.store.candle_files import MonthFile, read_month
from services.store.cleanup import changing_candles
from services.store.home import Home, StoreError
from services.store.market import StoredSymbol, get_symbol

CONFIRMED_SETTING = "real jumps of {}"
MAX_RATIO = 10_000


def unresolved_splits(home: Home, name: str) -> list[Split]:
    """In all that is stored, oldest first."""
    symbol = get_symbol(home, name)

    def read(file: MonthFile) -> Candles:
        # A damaged file stops the runs that need it, and should not stop an import of another.
        with suppress(StoreError):
            return read_month(home, file, symbol.spec.digits)
        return Candles.of()

    edges = Candles.join([hourly_edges(read(file)) for file in symbol.months])
    longer = {timeframe: read(file) for timeframe, file in symbol.longer.items()}
    return unresolved_in(home, symbol, edges, longer)


def unresolved_in(
    home: Home, symbol: StoredSymbol, bars: Bars, longer: LongerHistory
) -> list[Split]:
    # A preset never splits, and a coin may well double while its candles are missing.
    found = find_splits(bars, longer, across_holes=not find_preset(symbol.name))
    confirmed = home.setting(CONFIRMED_SETTING.format(symbol.name.upper()), []) if found else []
    return [split for split in found if split.time not in confirmed]


def split_on(home: Home, name: str, date: str) -> Split:
    splits = unresolved_splits(home, name)
    if found := next((split for split in splits if split.date == date.strip()), None):
        return found
    dates = f"Use one of: {', '.join(split.date for split in splits)}." if splits else ""
    raise refusal("no_such_split", f"{name} has no unresolved jump on {date!r}.", dates)


def confirm_jump(home: Home, name: str, split: Split) -> None:
    """The price really moved so."""
    key = CONFIRMED_SETTING.format(get_symbol(home, name).name.upper())
    with home.lock(CATALOGUE_LOCK):
        home.set_setting(key, [*home.setting(key, []), split.time])


def adjust_for_split(home: Home, name: str, split: Split, ratio: str | None = None) -> int:
    """Rescale all candles before it, and return how many. Earlier runs keep theirs."""
    factor = _read_ratio(ratio or ratio_text(split))
    with changing_candles(home):
        if split not in unresolved_splits(home, name):
            raise refusal("no_such_split", f"The jump on {split.date} is resolved already.")
        if abs(split.before / factor - split.after) >= abs(split.before - split.after):
            message = f"ratio: {ratio} would not make the jump on {split.date} smaller."
            raise refusal("invalid_field", message, f"The prices suggest {ratio_text(split)}.")
        symbol, contents, count = get_symbol(home, name), dict[str, Candles](), 0
        timeframes: list[Timeframe] = ["M1", *symbol.longer]
        for timeframe in timeframes:
            # An H1 or D1 candle that holds the split's time was traded after it.
            cut = split.time - SECONDS[timeframe] + 1
            files = [file for file in symbol.files(timeframe) if file.first < cut]
            stored = {file.month: read_month(home, file, symbol.spec.digits) for file in files}
            contents |= {key: adjusted(candles, cut, factor) for key, candles in stored.items()}
            count += sum(candles.index(cut) for candles in stored.values())
        store_files(home, symbol, contents)
    return count


def ratio_text(split: Split) -> str:
    return "{}:{}".format(*split.shares)


def describe_split(symbol: StoredSymbol, split: Split) -> str:
    text, (new, old) = symbol.spec.text, split.shares
    return (
        f"{symbol.name} jumps from {text(split.before)} to {text(split.after)} on {split.date}, "
        f"which looks like a {new}-for-{old} split."
    )


def split_facts(symbol: StoredSymbol, split: Split) -> dict[str, Any]:
    prices = {"before": symbol.spec.price(split.before), "after": symbol.spec.price(split.after)}
    return {"time": iso(split.time), "date": split.date, **prices, "ratio": ratio_text(split)}


def split_notices(
    symbol: StoredSymbol, splits: Iterable[Split], effect: str = "A run across it is refused."
) -> list[Notice]:
    return [
        Notice(
            "unresolved_split",
            f"{describe_split(symbol, split)} {effect}",
            "Adjust the earlier candles or confirm the move under Market data, or with `cortiq "
            f"data splits {symbol.name} --adjust {split.date}` (or `--confirm {split.date}`).",
        )
        for split in splits
    ]


def _read_ratio(text: str) -> float:
    new, _, old = text.lower().replace("-for-", ":").replace("for", ":").partition(":")
    try:
        ratio = float(new.replace(",", ".")) / float(old.replace(",", ".") or 1)
    except (ValueError, ZeroDivisionError):
        ratio = 0
    if not 1 / MAX_RATIO <= ratio <= MAX_RATIO:
        message = f"ratio: {text!r} is not a split's ratio."
        raise refusal("invalid_field", message, "Give new shares to old, such as 4:1 or 1:10.")
    return ratio
