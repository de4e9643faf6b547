"""Typical specs of the common symbols."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

from cortiq.market.instruments import (
    DOLLARS,
    FINANCING,
    FOREX_SPREADS,
    INSTRUMENTS,
    OTHER_CROSS_SPREAD,
    PresetSource,
    Week,
)
from cortiq.market.symbol import SymbolSpec

# The origin of a stored symbol whose spec is its preset.
PRESET = "preset"
SWAP_FIELDS = {"swap_mode", "swap_long", "swap_short"}
REQUIRED_FIELDS = [name for name, field in SymbolSpec.model_fields.items() if field.is_required()]
_SUFFIX = r"(?:[\W_].*|[A-Z]|PRO|ECN|RAW|STD|CASH|SPOT|MICRO|MINI|SB)?"


@dataclass(frozen=True)
class Preset:
    """A common symbol: its spec, its plausible prices, and the most digits that brokers quote."""

    name: str
    spec: SymbolSpec
    week: Week
    prices: tuple[float, float]
    finest: int


def find_preset(name: str) -> Preset | None:
    """Brokers' spellings are seen through: `EURUSD.m`, `eur/usd`, `#US30cash`, `GOLD`."""
    bare = re.sub(r"^\W+|(?<=^[A-Z]{3})[/_-](?=[A-Z]{3})", "", name.strip().upper())
    found = (key for key in presets() if bare.startswith(key) and _is_suffix(key, bare[len(key) :]))
    return presets().get(max(found, key=len, default=""))


def week_of(name: str) -> Week:
    preset = find_preset(name)
    return preset.week if preset else "unknown"


def current_spec(name: str, stored: SymbolSpec, origin: str) -> SymbolSpec:
    """A symbol that was stored from a preset follows that preset, at its own digits."""
    preset = find_preset(name) if origin == PRESET else None
    return with_digits(preset.spec, stored.digits) if preset else stored


def has_typical_swap(name: str, spec: SymbolSpec) -> bool:
    """Whether the swap is the preset's estimate, and not a broker's."""
    preset, swap = find_preset(name), spec.model_dump(include=SWAP_FIELDS)
    return bool(preset and preset.spec.model_dump(include=SWAP_FIELDS) == swap)


def with_digits(spec: SymbolSpec, digits: int) -> SymbolSpec:
    """The same contract and the same costs, counted in points of another size."""
    factor = 10.0 ** (digits - spec.digits)
    tick_size = 10.0**-digits if spec.tick == 1 else max(spec.tick_size, 10.0**-digits)
    swaps = ("swap_long", "swap_short") if spec.swap_mode == "points" else ()
    return spec.replace(
        digits=digits,
        tick_size=tidy(tick_size),
        tick_value=tidy(spec.tick_value * tick_size / spec.tick_size),
        spread=round(spec.spread * factor),
        rollover_extra_spread=round(spec.rollover_extra_spread * factor),
        stops_level=round(spec.stops_level * factor),
        **{name: tidy(getattr(spec, name) * factor) for name in swaps},
    )


def amended_spec(
    name: str, known: SymbolSpec, given: dict[str, Any], source: str, *, is_preset: bool
) -> SymbolSpec:
    """A full spec stands alone, and a few fields change the known one. Errors name `source`."""
    if all(field in given for field in REQUIRED_FIELDS):
        currencies = known.model_dump(include={"currency_base", "currency_profit"})
        return SymbolSpec.parse(currencies | given, source)
    digits = given.get("digits", -1)
    spec = with_digits(known, digits) if digits in range(11) else known
    kept = spec.model_dump()
    # A cost that is stated replaces the preset's estimate of it whole.
    if "spread" in given and is_preset:
        del kept["rollover_extra_spread"]
    if given.keys() & SWAP_FIELDS and has_typical_swap(name, spec):
        kept = {field: value for field, value in kept.items() if field not in SWAP_FIELDS}
    if "tick_value" in given:
        del kept["tick_value_currency"]
    changed = SymbolSpec.parse(kept | given, source)
    if "tick_value" in given:
        return changed
    factor = changed.tick_size / spec.tick_size * changed.contract_size / spec.contract_size
    return changed.replace(tick_value=tidy(spec.tick_value * factor))


def _is_suffix(name: str, rest: str) -> bool:
    # BTC-EUR and ETHW are other instruments, not a broker's spelling of BTC and ETH.
    return not rest or (len(name) > 3 and re.fullmatch(_SUFFIX, rest) is not None)


def tidy(number: float) -> float:
    return float(f"{number:.12g}")


@cache
def presets() -> dict[str, Preset]:
    """By name and by alias."""
    pairs = {base + quote: _forex_pair(base, quote) for base, quote in combinations(DOLLARS, 2)}
    by_name: dict[str, Preset] = {}
    for name, each in (INSTRUMENTS | pairs).items():
        preset = Preset(name, _spec_of(each), each.week, each.prices, each.finest)
        by_name |= dict.fromkeys([name, *each.aliases], preset)
    return by_name


def _forex_pair(base: str, quote: str) -> PresetSource:
    rate, digits = DOLLARS[base] / DOLLARS[quote], 3 if quote == "JPY" else 5
    spread = FOREX_SPREADS.get(base + quote, OTHER_CROSS_SPREAD)
    spec = {
        "digits": digits,
        "contract_size": 100_000,
        "currency_base": base,
        "currency_profit": quote,
        "spread": spread,
        "rollover_extra_spread": spread,
    }
    return PresetSource(
        "forex", prices=(rate / 3, rate * 3), finest=digits, spec=spec, week="forex"
    )


def _spec_of(instrument: PresetSource) -> SymbolSpec:
    fields, swap = instrument.spec, -FINANCING[instrument.market]
    tick = tidy(10.0 ** -fields["digits"])
    dollars = DOLLARS[fields.get("currency_profit", "USD")]
    return SymbolSpec(
        tick_size=tick,
        tick_value=tidy(tick * fields["contract_size"] * dollars),
        tick_value_currency="USD",
        swap_mode="percent_of_price",
        swap_long=swap,
        swap_short=swap,
        **fields,
    )
