"""Renaming, copying and deleting what users write. A session's checks go with it."""

from pathlib import Path
from typing import Any, TypeVar

from cortiq.checks.stubs import free_name
from cortiq.errors import refusal
from cortiq.records import UserConfig
from cortiq.session.mentions import missing_from_package
from cortiq.session.session import Session
from services.data.broker_account import get_account
from services.data.source_clock import clock_of_candles
from services.library.documents import SESSIONS, SUITES
from services.library.suites import copy_suite, remove_suite
from services.store.documents import DocumentStore, Version
from services.store.home import Home
from services.store.toml_files import read_toml

M = TypeVar("M", bound=UserConfig)


def name_of(content: UserConfig) -> str:
    return str(dict(content)["name"])


def check_name_is_free(home: Home, store: DocumentStore[Any], name: str, was: str | None) -> None:
    if name != was and store.find(home, name):
        message = f"There is a {store.kind} named {name!r} already."
        raise refusal("name_taken", message, "Choose another name.")


def save_edited(home: Home, store: DocumentStore[M], content: M, was: str | None) -> Version[M]:
    """`was` is its name so far, or None for something new. Its history follows a new name."""
    name = name_of(content)
    check_name_is_free(home, store, name, was)
    with home.write() as db:
        if was and name != was:
            store.rename_in(db, was, name)
            if store.kind == SESSIONS.kind:
                SUITES.rename_in(db, was, name)
        return store.save_in(db, name, content)


def import_document(home: Home, store: DocumentStore[M], file: Path) -> Version[M]:
    """Store the one in a TOML file, as a new version if anything changed."""
    content = read_toml(file, store.model)
    return store.save(home, name_of(content), content)


def unused_name(home: Home, store: DocumentStore[Any], name: str) -> str:
    return free_name(name, {version.name for version in store.all(home)})


def duplicate(home: Home, store: DocumentStore[M], name: str) -> Version[M]:
    copy = unused_name(home, store, name)
    saved = store.save(home, copy, store.get(home, name).content.replace(name=copy))
    if store.kind == SESSIONS.kind:
        copy_suite(home, name, copy)
    return saved


def unchecked_copy(home: Home, name: str) -> Version[Session]:
    """A way on from failing checks that leaves them, and their session, as they are."""
    copy = unused_name(home, SESSIONS, f"{name[:100]}, unchecked")
    return SESSIONS.save(home, copy, SESSIONS.get(home, name).content.replace(name=copy))


def delete(home: Home, store: DocumentStore[Any], name: str) -> None:
    """Runs keep their own copies."""
    store.delete(home, name)
    if store.kind == SESSIONS.kind:
        remove_suite(home, name)


def add_what_is_named(home: Home, name: str) -> Version[Session]:
    """Save a session with the indicators and levels that its prose names and its package lacks."""
    session = SESSIONS.get(home, name).content
    if missing := missing_from_package(session):
        session = session.replace(data_package=missing.package)
    return SESSIONS.save(home, name, session)


def adopt_candles_clock(home: Home, name: str) -> Version[Session]:
    """Save a session with the clock that its first symbol's candles came on as its broker's."""
    session = SESSIONS.get(home, name).content
    zone = clock_of_candles(home, session.all_symbols[0]) or session.broker_clock
    return SESSIONS.save(home, name, session.replace(broker_clock=zone))


def adopt_account(home: Home, symbol: str, session_name: str) -> Version[Session]:
    """Store a version of a session with the account's currency, terms and commission."""
    session, account = SESSIONS.get(home, session_name).content, get_account(home, symbol)
    terms = account.model_dump(include={"currency", "leverage", "stop_out_pct"}, exclude_none=True)
    commission = account.model_dump(include={"commission_per_lot"}, exclude_none=True)
    changed = session.replace(
        account=session.account.replace(**terms), costs=session.costs.replace(**commission)
    )
    return SESSIONS.save(home, session_name, changed)
