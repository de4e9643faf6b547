"""The user's sessions, and the playbooks and data packages to build them from.

A session holds its own copies, so editing the library never changes one unasked.
"""

from pathlib import Path
from typing import Any

from cortiq.checks.case import Suite
from cortiq.session.data_package import DataPackage
from cortiq.session.playbook import Playbook
from cortiq.session.provider import NamedModel
from cortiq.session.session import Session
from services.store.documents import DocumentStore, Version
from services.store.home import Home
from services.store.toml_files import read_toml

SESSIONS = DocumentStore("session", Session)
PLAYBOOKS = DocumentStore("playbook", Playbook)
DATA_PACKAGES = DocumentStore("data package", DataPackage)
MODELS = DocumentStore("model", NamedModel)
# By the name of their session.
SUITES = DocumentStore("check suite", Suite)


def find_session(home: Home, name_or_file: str) -> Session:
    """A stored session by its name, or the one in a TOML file, which is not stored yet."""
    if stored := SESSIONS.find(home, name_or_file):
        return stored.content
    if name_or_file.lower().endswith(".toml") or _is_file(name_or_file):
        return read_toml(Path(name_or_file), Session)
    return SESSIONS.get(home, name_or_file).content


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except OSError:
        return False


def version_facts(stored: Version[Session]) -> dict[str, Any]:
    session = stored.content
    named = {"name": stored.name, "version": stored.number}
    return named | {"symbol": session.symbols_label, "model": session.provider.label}
