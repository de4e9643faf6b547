"""Changing some of a session's fields for one run."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import JsonValue

from cortiq.errors import RefusedError, refusal
from cortiq.session.session import Session

# By dotted path, such as `costs.profile` or `playbooks.0.entry`. None or "" gives the default.
Overrides = dict[str, JsonValue]

# The fields that hold lists of words, which may be written with commas.
_WORD_LISTS = ("symbols", "days")
# What an override makes untrue of the fields beside it.
_REPLACES = {"symbol": "symbols", "symbols": "symbol", "model": "price"}


def overridden(session: Session, overrides: Mapping[str, Any]) -> Session:
    """Validated as a session's file is. Applying the same overrides again changes nothing."""
    if not overrides:
        return session
    if "name" in overrides:
        raise _refused("name", "A session's checks and history go by its name, so it stays.")
    fields = session.model_dump(mode="json")
    if overrides.get("costs.profile", "custom") != "custom":
        # A profile supplies only the values that are not given.
        fields["costs"] = {}
    # A whole table comes before the fields in it.
    for path in sorted(overrides, key=lambda path: path.count(".")):
        _put(fields, path, overrides)
    return Session.parse(fields, "override")


def read_overrides(lines: Iterable[str]) -> Overrides:
    """From FIELD=VALUE."""
    found: Overrides = {}
    for line in lines:
        path, equals, value = (part.strip() for part in line.partition("="))
        if not (path and equals):
            raise _refused(line, "Write FIELD=VALUE, such as costs.profile=zero.")
        found[path] = value
    return found


def written_overrides(overrides: Mapping[str, Any]) -> list[str]:
    """The inverse of `read_overrides`."""
    return [f"{path}={override_text(value)}" for path, value in overrides.items()]


def override_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _put(fields: dict[str, Any], path: str, overrides: Mapping[str, Any]) -> None:
    *tables, name = path.split(".")
    place: Any = fields
    for table in tables:
        key = _key(place, table, path)
        if isinstance(place, dict) and place.get(key) is None:
            place[key] = {}
        place = place[key]
    key, value = _key(place, name, path), _value(name, overrides[path], path)
    if value is None and isinstance(place, list):
        raise _refused(path, "To leave an item out, set the whole list.")
    if value is None and key in place:
        del place[key]
    else:
        place[key] = value
    stale = _REPLACES.get(name)
    if stale and isinstance(place, dict) and ".".join([*tables, stale]) not in overrides:
        place.pop(stale, None)


def _key(place: Any, name: str, path: str) -> Any:
    if isinstance(place, dict):
        return name
    if not isinstance(place, list):
        raise _refused(path, f"What comes before {name!r} is a value, not a table.")
    if name not in map(str, range(len(place))):
        raise _refused(path, f"{name!r} is no place in a list of {len(place)}. The first is 0.")
    return int(name)


def _value(name: str, given: Any, path: str) -> Any:
    """Numbers and truth values stay text, which the field reads as its own type."""
    if not isinstance(given, str):
        return given
    if given.startswith(('["', "[{", "[]", '{"', "{}")):
        try:
            return json.loads(given)
        except (ValueError, RecursionError):
            raise _refused(path, 'Write a list or a table as JSON, such as ["a", "b"].') from None
    if given and name in _WORD_LISTS:
        return [word.strip() for word in given.strip("[]").split(",")]
    return given or None


def _refused(path: str, why: str) -> RefusedError:
    return refusal("invalid_field", f"override: {path[:80]}: {why}")
