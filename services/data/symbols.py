"""Symbol specs: typical presets, the user's own, and changes to either."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import create_model

from cortiq.errors import Notice, RefusedError, refusal
from cortiq.market.presets import (
    PRESET,
    REQUIRED_FIELDS,
    amended_spec,
    find_preset,
    presets,
)
from cortiq.market.symbol import SymbolSpec
from cortiq.records import UserConfig
from services.store.candle_files import read_month
from services.store.home import Home, StoreError
from services.store.market import StoredSymbol, find_symbol, put_symbol
from services.store.toml_files import read_toml

USER, TERMINAL, GENERATED = "user", "terminal", "generated"
ORIGINS = {
    PRESET: "typical values",
    USER: "your own values",
    TERMINAL: "from the terminal",
    GENERATED: "made up, for the sample",
}
CATALOGUE_LOCK = "market"
MAX_NAME = 40

SPEC_LABELS = {
    "digits": "Digits",
    "tick_size": "Tick size",
    "tick_value": "Tick value",
    "tick_value_currency": "Tick value's currency",
    "contract_size": "Contract size",
    "currency_base": "Base currency",
    "currency_profit": "Profit currency",
    "volume_min": "Smallest lot",
    "volume_step": "Lot step",
    "volume_max": "Largest lot",
    "spread": "Typical spread (points)",
    "rollover_extra_spread": "Extra at rollover (points)",
    "rollover_break_minutes": "Rollover break (minutes)",
    "stops_level": "Stops level (points)",
    "leverage": "Leverage",
    "swap_mode": "Swap is in",
    "swap_long": "Swap long",
    "swap_short": "Swap short",
    "swap_triple_day": "Triple swap on",
    "swap_every_night": "Swap on all seven nights",
}


class SpecQuestion(RefusedError):
    """Nothing is known of a symbol, and a tick value is never guessed."""

    def __init__(self, name: str, option: str = "--spec") -> None:
        self.name = name
        super().__init__(
            Notice(
                "spec_needed",
                f"{name} has no preset, so its spec is needed.",
                f"Pass {option} with a TOML file that gives at least {', '.join(REQUIRED_FIELDS)}. "
                "MetaTrader shows them under Specification in a symbol's menu.",
            )
        )


def symbol_name(typed: str) -> str:
    name = typed.strip()
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        message = f"symbol: a name has 1 to {MAX_NAME} printable characters."
        raise refusal("invalid_symbol", message, "Use the broker's name, such as EURUSD.")
    return name.upper() if name.upper() in presets() else name


def known_symbol(home: Home, name: str) -> StoredSymbol | None:
    """The stored symbol, or else a preset as it would be stored."""
    if stored := find_symbol(home, name):
        return stored
    preset = find_preset(name)
    return StoredSymbol(symbol_name(name), preset.spec, PRESET, ()) if preset else None


def read_spec(home: Home, name: str, path: Path) -> SymbolSpec:
    """A full spec stands alone. A file of a few fields changes the symbol's present spec."""
    optional: dict[str, Any] = dict.fromkeys(SymbolSpec.model_fields, (Any, None))
    fields = read_toml(path, create_model("Spec", __base__=UserConfig, **optional))
    given = fields.model_dump(exclude_unset=True)
    known = known_symbol(home, name)
    if known is None or not given:
        return SymbolSpec.parse(given, path.name)
    return amended_spec(name, known.spec, given, path.name, is_preset=known.origin == PRESET)


def save_spec(home: Home, name: str, spec: SymbolSpec, origin: str = USER) -> StoredSymbol:
    """Later runs use it; earlier ones keep the spec that they froze."""
    with home.lock(CATALOGUE_LOCK):
        stored = find_symbol(home, name)
        symbol = respecified(home, stored, symbol_name(name), spec, origin)
        with home.write() as db:
            put_symbol(db, symbol.name, spec, origin)
    return symbol


def respecified(
    home: Home, stored: StoredSymbol | None, name: str, spec: SymbolSpec, origin: str
) -> StoredSymbol:
    """A symbol under another spec, provided that its candles still fit."""
    if stored is None:
        return StoredSymbol(name, spec, origin, ())
    if spec.digits < stored.spec.digits:
        try:
            for month in (*stored.months, *stored.longer.values()):
                read_month(home, month, spec.digits)
        except StoreError as error:
            raise refusal("prices_too_fine", f"{stored.name}: {error}") from None
    return replace(stored, spec=spec, origin=origin)
