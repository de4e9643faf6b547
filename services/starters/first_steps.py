"""The way from an empty data folder to a session of one's own."""

from typing import NamedTuple

from cortiq.session.provider import BASELINE_LABEL, Provider
from cortiq.session.session import Session
from services.data.symbols import GENERATED
from services.library.documents import MODELS, SESSIONS, SUITES
from services.library.editing import unused_name
from services.runs.records import list_runs
from services.starters.sample import starter_sessions
from services.starters.suites import starter_suite
from services.store.home import Home
from services.store.market import list_symbols

_SKIPPED = "first steps skipped"


class FirstSteps(NamedTuple):
    """Which of the steps are done."""

    sample: bool
    model: bool
    candles: bool
    # The name of the user's own session that was saved last, or empty.
    session: str


def first_steps(home: Home) -> FirstSteps | None:
    """None once they are skipped, or a model has been backtested."""
    if home.setting(_SKIPPED):
        return None
    runs = list_runs(home)
    if any(run.model != BASELINE_LABEL for run in runs):
        skip_first_steps(home)
        return None
    shipped = {session.name for session in starter_sessions().values()}
    own = [each for each in SESSIONS.all(home) if each.name not in shipped or each.number > 1]
    return FirstSteps(
        sample=bool(runs),
        model=bool(MODELS.all(home)),
        candles=bool(tradable_symbols(home)),
        session=max(own, key=lambda each: each.saved_at).name if own else "",
    )


def skip_first_steps(home: Home) -> None:
    home.set_setting(_SKIPPED, True)


def tradable_symbols(home: Home) -> list[str]:
    """Those with real candles."""
    return [each.name for each in list_symbols(home) if each.months and each.origin != GENERATED]


def ai_starters() -> dict[str, Session]:
    """By the name of their file."""
    shipped = starter_sessions().items()
    return {file: session for file, session in shipped if session.provider.kind != "baseline"}


def session_from_starter(home: Home, file_name: str, symbol: str, provider: Provider) -> str:
    """Store a starter, with its checks, for the user's symbol and model. Returns its name."""
    starter = starter_sessions()[file_name]
    name = unused_name(home, SESSIONS, f"{starter.name}, {symbol[:60]}")
    with home.write() as db:
        SESSIONS.save_in(db, name, starter.replace(name=name, symbol=symbol, provider=provider))
        SUITES.save_in(db, name, starter_suite(file_name))
    return name
