"""An agent's new version of a session."""

from collections.abc import Mapping
from typing import Any

from cortiq.errors import refusal
from cortiq.session.session import Session
from services.library.documents import SESSIONS
from services.runs.agent_rules import changed_by_agent
from services.store.documents import Version
from services.store.home import Home


def save_changes(
    home: Home, name: str, version: int, changes: Mapping[str, Any]
) -> Version[Session]:
    """`version` is the one that the agent read, so that it builds on no unseen edit."""
    stored = SESSIONS.get(home, name)
    if stored.number != version:
        message = f"version: the latest of {stored.name!r} is {stored.number}, not {version}."
        raise refusal("session_changed", message, "Read the session again.")
    return SESSIONS.save(home, stored.name, changed_by_agent(stored.content, changes))
