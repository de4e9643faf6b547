"""What a new backtest is filled in with."""

from cortiq.market.clock import DAY
from cortiq.session.session import Session
from services.data.local_time import format_time
from services.data.symbols import ORIGINS, known_symbol
from services.store.home import Home
from services.store.market import find_symbol

USUAL_DAYS = 28


def usual_window(home: Home, session: Session) -> tuple[str, str] | None:
    """The last weeks that have candles, as local times."""
    if not ((symbol := find_symbol(home, session.symbol)) and symbol.months):
        return None
    end = symbol.months[-1].last + 60
    start = max(symbol.months[0].first, end - USUAL_DAYS * DAY)
    return format_time(start), format_time(end)


def spec_facts(home: Home, session: Session) -> str:
    about = f"{session.symbol}, by {session.provider.label}."
    if not (symbol := known_symbol(home, session.symbol)):
        return about
    spec = symbol.spec
    currency = spec.tick_value_currency or session.account.currency
    return (
        f"{about} Tick size {spec.text(spec.tick)}, tick value {spec.tick_value:g} {currency}, "
        f"fallback lot {spec.volume_min:g} ({ORIGINS[symbol.origin]})."
    )
