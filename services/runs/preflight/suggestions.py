"""What a new backtest is filled in with."""

from cortiq.market.clock import DAY
from cortiq.session.money import DEFAULT_CAPITAL
from cortiq.session.session import Session
from services.data.holdout import open_until, seals_before
from services.data.local_time import format_time
from services.data.symbols import ORIGINS, known_symbol
from services.store.home import Home
from services.store.market import END_OF_TIME, find_symbol

USUAL_DAYS = 28


def usual_capital(home: Home) -> float:
    """That of the last backtest started in the window."""
    return float(home.setting("capital", DEFAULT_CAPITAL))


def remember_capital(home: Home, capital: float) -> None:
    home.set_setting("capital", capital)


def usual_window(home: Home, session: Session) -> tuple[str, str] | None:
    """The last weeks in which all of its symbols have candles, none held out, as local times."""
    held = [s.months for name in session.all_symbols if (s := find_symbol(home, name)) and s.months]
    if not held:
        return None
    first, end = max(each[0].first for each in held), min(each[-1].last for each in held) + 60
    end = open_until(home, (*session.all_symbols, *session.references), end)
    if (start := max(first, end - USUAL_DAYS * DAY)) >= end:
        return None
    return format_time(start), format_time(end)


def held_out_window(home: Home, session: Session) -> tuple[str, str] | None:
    """From where the last of its symbols' seals begins to the end of their candles."""
    starts = seals_before(home, (*session.all_symbols, *session.references), END_OF_TIME)
    ends = [s.months[-1].last + 60 for n in starts if (s := find_symbol(home, n)) and s.months]
    return (format_time(max(starts.values())), format_time(min(ends))) if ends else None


def spec_facts(home: Home, session: Session) -> str:
    about = f"{session.symbols_label}, by {session.provider.label}."
    if session.symbols or not (symbol := known_symbol(home, session.symbol)):
        return about
    spec = symbol.spec
    currency = spec.tick_value_currency or session.account.currency
    return (
        f"{about} Tick size {spec.text(spec.tick)}, tick value {spec.tick_value:g} {currency}, "
        f"fallback lot {spec.volume_min:g} ({ORIGINS[symbol.origin]})."
    )
