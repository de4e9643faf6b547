"""A model's proposed changes to a session and its suite, and the limits that they are held to."""

import json
import tomllib
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from cortiq.checks.case import Case, Suite
from cortiq.checks.changes import Content
from cortiq.errors import RefusedError, refusal
from cortiq.prompt.parser import first_faults
from cortiq.prompt.reply_text import without_thoughts
from cortiq.session.session import Session

# Nothing here can hold a provider or an endpoint, which a context package can.
EDITABLE = ("instructions", "playbooks", "parameters", "data_package", "hours", "risk")


class _Wire(BaseModel):
    model_config = ConfigDict(defer_build=True)


class SessionChange(_Wire):
    """A new value, as JSON or text, for the session's field at a dotted path."""

    field: str
    value: str


class CaseChange(_Wire):
    """A case to add or replace, as TOML. Empty TOML deletes it."""

    name: str
    reason: str = ""
    toml: str


class Proposal(_Wire):
    """A model's answer to a request for a repair, before any of it is checked."""

    summary: str
    session_changes: list[SessionChange] = []
    case_changes: list[CaseChange] = []


def read_proposal(text: str) -> Proposal:
    text = without_thoughts(text)
    try:
        return Proposal.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError as error:
        raise _unusable(f"The reply is not a proposal. {first_faults(error)}") from None


def applied(proposal: Proposal, content: Content) -> Content:
    session, suite = content
    fields = session.model_dump(mode="json", include=set(EDITABLE))
    for change in proposal.session_changes:
        _set(fields, change)
    session = Session.parse(dict(session) | fields, "The session")
    for each in proposal.case_changes:
        suite = _with(suite, each.name.strip(), each.toml)
    return Content(session, suite)


def _set(fields: dict[str, Any], change: SessionChange) -> None:
    *path, last = steps = change.field.strip().split(".")
    if steps[0] not in EDITABLE:
        raise _unusable(f"A repair may change only {', '.join(EDITABLE)}; not {change.field}.")
    try:
        holder: Any = fields
        for step in path:
            holder = holder[_key(holder, step)]
        key = _key(holder, last)
        holder[key] = _value(change.value, holder[key])
    except (LookupError, TypeError, ValueError):
        raise _unusable(f"The session has no field {change.field}.") from None


def _key(holder: Any, step: str) -> int | str:
    """An item of a list goes by its number or its name."""
    if not isinstance(holder, list):
        return step
    return int(step) if step.isdigit() else [item["name"] for item in holder].index(step)


def _value(text: str, current: Any) -> Any:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return text if isinstance(current, str) and not isinstance(value, str) else value


def _with(suite: Suite, name: str, toml: str) -> Suite:
    old = suite.find(name)
    if not toml.strip():
        if not old:
            raise _unusable(f"There is no case named {name!r} to delete.")
        return suite.without(name)
    try:
        fields = tomllib.loads(toml)
    except (ValueError, RecursionError) as error:
        raise _unusable(f"{name}: this is not valid TOML: {error}.") from None
    # The model never sees real candles, so it cannot write them either.
    fields["cut"] = old.cut if old and "candles" not in fields else None
    if old and old.cut and old.cut.mask_offset and fields["cut"]:
        fields["news"] = old.news
    return suite.with_case(Case.parse(fields | {"name": name}, name), instead_of=name)


def _unusable(message: str) -> RefusedError:
    return refusal("unusable_proposal", message)
