"""A run's limit on the length of a reply. A resume can raise it, as it changes no result."""

import json

from cortiq.session.provider import Provider
from services.runs.settings import RunSettings, load_settings
from services.store.home import Home, Transaction
from services.store.runs import get_part_value, put_part

_PART = "max_output_tokens"


def provider_of(db: Transaction, run_id: str, settings: RunSettings) -> Provider:
    """The frozen provider, with the limit that is in force."""
    provider, limit = settings.session.provider, get_part_value(db, run_id, _PART)
    return provider if limit is None else provider.replace(max_output_tokens=limit)


def output_limit(home: Home, run_id: str) -> int:
    settings = load_settings(home, run_id)
    with home.read() as db:
        return provider_of(db, run_id, settings).max_output_tokens


def set_output_limit(db: Transaction, run_id: str, tokens: int | None) -> None:
    """None leaves it as it is."""
    if tokens is not None:
        check_output_limit(tokens)
        put_part(db, run_id, _PART, json.dumps(tokens))


def check_output_limit(tokens: int) -> None:
    Provider.parse({"kind": "baseline", "max_output_tokens": tokens})
