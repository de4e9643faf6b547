"""Where a run's swap and exchange rates come from, in words."""

from cortiq.market.presets import has_typical_swap
from cortiq.market.symbol import SymbolSpec
from services.runs.settings import RunSettings


def swap_source(symbol: str, spec: SymbolSpec) -> str:
    if has_typical_swap(symbol, spec):
        return f"typical swap of {-spec.swap_long:g}% a year on both sides (not your broker's)"
    charges = spec.swap_mode != "off" and (spec.swap_long or spec.swap_short)
    return "the symbol's swap" if charges else "no swap (the symbol has none)"


def rate_sources(settings: RunSettings) -> str | None:
    """None where profit needs no exchange rate."""
    spec, account, sources = settings.spec, settings.session.account, []
    if settings.conversion:
        sources.append(f"the candles of {settings.conversion.symbol}")
    if settings.reference_rates:
        sources.append("the European Central Bank's last reference rate before each day")
    if stated := account.stated_rate(spec):
        sources.append(f"your rate of {stated:.6g}")
    if not sources:
        return None
    return f"{spec.currency_profit} to {account.currency} by {', else '.join(sources)}."
