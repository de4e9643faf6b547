"""Whether new candles are of the same instrument, and on the same clock, as the stored ones."""

import numpy as np

from cortiq.errors import Notice, RefusedError, refusal
from cortiq.market.candles import PRICES, Candles, Ints
from cortiq.market.clock import DAY, HOUR, MINUTE, clock
from cortiq.market.presets import find_preset
from cortiq.market.splits import fits_a_split
from cortiq.market.timeframes import SECONDS, Timeframe, aggregate
from services.store.market import StoredSymbol

LARGEST_SHIFT = 14 * HOUR + MINUTE
_SAMPLE = 500
_WHOLE_HOURS = [hours * HOUR for hours in range(-14, 15)]
# Between two clocks, and between bars that are stamped with their start and with their end.
_ALL_SHIFTS = [halves * HOUR // 2 + m * MINUTE for halves in range(-28, 29) for m in (-1, 0, 1)]


def compare(symbol: StoredSymbol, old: Candles, new: Candles) -> list[Notice]:
    """Refuse prices plainly of another instrument, and warn of times that are hours off."""
    sample = _sample(new.between(old.time[0], old.time[-1] + 1))
    distances = _distances(old, sample)
    if 0 not in distances:
        compare_nearest(symbol, old, new)
        return []
    if mismatch := _mismatch(symbol.name, distances):
        return [mismatch]
    if distances[0] > 0.1:
        stored, given = old.close[old.index(sample.time[0])], sample.close[0]
        if not _may_have_split(symbol, stored, given):
            raise _other_instrument(symbol, stored, given)
    if distances[0] > 0.01:
        message = f"These prices differ by {distances[0]:.1%} from the stored {symbol.name}."
        return [Notice("prices_differ", message, "Check that the symbol is right.")]
    return []


def compare_nearest(symbol: StoredSymbol, old: Candles, new: Candles) -> None:
    row = min(new.index(old.time[-1]), len(new) - 1)
    near = min(old.index(new.time[row]), len(old) - 1)
    years = abs(new.time[row] - old.time[near]) / (365 * DAY)
    stored, given = max(old.close[near], 1), max(new.close[row], 1)
    # Room for the wildest of coins: half again overnight, twentyfold in a year.
    far = abs(np.log(given / stored)) > 0.4 + 2.6 * years**0.5
    if far and not _may_have_split(symbol, stored, given):
        raise _other_instrument(symbol, stored, given)


def compare_timeframes(
    symbol: StoredSymbol, minutes: Candles, timeframe: Timeframe, longer: Candles
) -> Notice | None:
    """Refuse H1 or D1 prices that are not those of the M1 bars. Tells if their clocks differ."""
    seconds = SECONDS[timeframe]
    inside = longer.between(minutes.time[0] - seconds + 1, minutes.time[-1] + 1)
    last_minutes = minutes.time.searchsorted(inside.time + seconds) - 1
    traded = minutes.time[last_minutes] >= inside.time
    if not traded.any():
        compare_nearest(symbol, minutes, longer)
        return None
    by_minute, by_candle = minutes.close[last_minutes[traded]], inside.close[traded]
    if np.median(abs(by_candle / by_minute - 1)) > 0.1:
        raise refusal(
            "other_instrument",
            f"The {timeframe} candles of {symbol.name} (about {symbol.spec.text(by_candle[0])}) "
            f"disagree with its M1 candles (about {symbol.spec.text(by_minute[0])}).",
            "Check the symbol, and that both or neither are adjusted for splits.",
        )
    hours = aggregate(minutes, "H1", clock("UTC"))[0]
    return _mismatch(symbol.name, _distances(hours, inside)) if timeframe == "H1" else None


def find_copies(old: Candles, new: Candles) -> dict[int, Ints]:
    """The times at which `old` holds these same candles on another clock, by the shift."""
    sample = _sample(new)
    if not len(old) or _same(old, sample, 0).mean() > 0.9:
        return {}
    enough = max(10, len(sample) / 10)
    shifts = [
        shift
        for shift in _ALL_SHIFTS
        if shift and (same := _same(old, sample, shift)).sum() >= enough
        # Prices that stand still match by chance.
        if len(np.unique(sample.close[same])) >= 10
    ]
    # Summer time makes two shifts of one. More are a pattern that repeats.
    return {s: new.time[_same(old, new, s)] + s for s in shifts} if len(shifts) <= 2 else {}


def _sample(candles: Candles) -> Candles:
    return candles[:: max(len(candles) // _SAMPLE, 1)]


def _same(old: Candles, new: Candles, shift: int) -> np.ndarray:
    rows = old.time.searchsorted(new.time + shift).clip(max=len(old) - 1)
    prices = [getattr(old, name)[rows] == getattr(new, name) for name in PRICES]
    same: np.ndarray = np.all([old.time[rows] == new.time + shift, *prices], axis=0)
    return same


def _distances(old: Candles, sample: Candles) -> dict[int, float]:
    """How far apart the closes are, as a share of the price, at each shift where enough meet."""
    distances = {}
    for shift in _WHOLE_HOURS:
        rows = old.time.searchsorted(sample.time + shift).clip(max=len(old) - 1)
        met = old.time[rows] == sample.time + shift
        if met.sum() >= max(30, len(sample) / 4):
            distances[shift] = float(np.median(abs(sample.close[met] / old.close[rows[met]] - 1)))
    return distances


def _mismatch(name: str, distances: dict[int, float]) -> Notice | None:
    best = min(distances, key=distances.__getitem__, default=0)
    if 0 not in distances or distances[best] >= distances[0] / 3:
        return None
    message = (
        f"These candles and the stored {name} match only when moved by {abs(best) // HOUR} h, "
        "so one of the two imports has the wrong time zone."
    )
    return Notice("timezone_mismatch", message, "Import the wrong one again on the right clock.")


def _may_have_split(symbol: StoredSymbol, stored: int, given: int) -> bool:
    """Currencies, metals, indices and coins do not split."""
    return not find_preset(symbol.name) and fits_a_split(stored / given, tolerance=0.1)


def _other_instrument(symbol: StoredSymbol, stored: int, given: int) -> RefusedError:
    return refusal(
        "other_instrument",
        f"These prices (about {symbol.spec.text(given)}) are of another instrument than the "
        f"stored {symbol.name} (about {symbol.spec.text(stored)}).",
        "Check the symbol. If the stored candles are the wrong ones, remove them first.",
    )
