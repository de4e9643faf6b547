"""The suites that ship with the starter sessions."""

from cortiq.checks.case import Suite
from cortiq.session.session import Session
from resources import RESOURCES
from services.checks.running import run_suite
from services.library.documents import SUITES
from services.store.check_runs import latest_run
from services.store.home import Home
from services.store.toml_files import read_toml


def starter_suite(file_name: str) -> Suite:
    """The suite of the session that ships under that file name."""
    return read_toml(RESOURCES / "checks" / file_name, Suite)


def install_suite(home: Home, session: Session, file_name: str) -> None:
    if not SUITES.find(home, session.name):
        SUITES.save(home, session.name, starter_suite(file_name))
    run_if_free(home, session)


def run_if_free(home: Home, session: Session) -> None:
    """Run the checks of a baseline session, unless this version of it has its verdict."""
    stored = SUITES.find(home, session.name)
    free = session.provider.kind == "baseline"
    if stored and free and not latest_run(home, session.name, session, stored.content):
        run_suite(home, session, stored.content)
