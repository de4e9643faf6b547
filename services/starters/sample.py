"""What a new data folder starts with: generated candles and the starter sessions."""

from cortiq.market.clock import from_iso
from cortiq.market.generated import forex_minutes, random_walk
from cortiq.market.symbol import SymbolSpec
from cortiq.session.session import Session
from resources import RESOURCES
from services.library.documents import DATA_PACKAGES, PLAYBOOKS, SESSIONS
from services.runs.preflight.request import RunRequest
from services.starters.suites import install_suite, run_if_free
from services.store.candle_files import by_month, write_month
from services.store.home import Home
from services.store.market import find_symbol, put_symbol
from services.store.toml_files import read_toml

SAMPLE_SYMBOL = "GENERATED-FX"
SAMPLE_SPEC = SymbolSpec(
    digits=5,
    tick_size=0.00001,
    tick_value=1,
    contract_size=100_000,
    currency_profit="USD",
    spread=6,
)
SAMPLE_START, SAMPLE_END = from_iso("2024-02-01T00:00Z"), from_iso("2024-03-01T00:00Z")
_HISTORY_START = from_iso("2024-01-01T00:00Z")


def sample_session() -> Session:
    return read_toml(RESOURCES / "sessions" / "sample.toml", Session)


def starter_sessions() -> dict[str, Session]:
    """By the name of their file."""
    paths = sorted((RESOURCES / "sessions").glob("*.toml"))
    return {path.name: read_toml(path, Session) for path in paths}


def install_starters(home: Home) -> None:
    """Once for a data folder, so that what the user deletes stays deleted."""
    with home.explaining(), home.lock("starters"):
        if not home.setting("starters installed"):
            _install(home)


def _install(home: Home) -> None:
    _install_candles(home)
    for file_name, session in starter_sessions().items():
        if not SESSIONS.find(home, session.name):
            SESSIONS.save(home, session.name, session)
            install_suite(home, session, file_name)
        for playbook in session.playbooks:
            if not PLAYBOOKS.find(home, playbook.name):
                PLAYBOOKS.save(home, playbook.name, playbook)
        if not DATA_PACKAGES.find(home, session.package.name):
            DATA_PACKAGES.save(home, session.package.name, session.package)
    home.set_setting("starters installed", True)


def sample_request(home: Home) -> RunRequest:
    """The sample as it ships, whatever the user has since made of the session of that name."""
    install_starters(home)
    _install_candles(home)
    session = sample_session()
    stored = SESSIONS.find(home, session.name)
    run_if_free(home, session)
    unchanged = stored is None or stored.content == session
    return RunRequest(session, SAMPLE_START, SAMPLE_END, store_session=unchanged)


def _install_candles(home: Home) -> None:
    if find_symbol(home, SAMPLE_SYMBOL):
        return
    candles = random_walk(
        forex_minutes(_HISTORY_START, SAMPLE_END), seed=1, spread=SAMPLE_SPEC.spread
    )
    files = [
        write_month(home, month, part, SAMPLE_SPEC.digits) for month, part in by_month(candles)
    ]
    with home.write() as db:
        put_symbol(db, SAMPLE_SYMBOL, SAMPLE_SPEC, "generated", files)
