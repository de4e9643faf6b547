"""What differs between two versions of a session and its suite, whatever their author says."""

from collections.abc import Collection, Iterator
from typing import Any, Literal, NamedTuple

from cortiq.checks.case import Case, Suite
from cortiq.checks.categories import TITLES
from cortiq.checks.expect import BOUNDED, CHOICES, Bounds, Expect
from cortiq.session.session import Session

Group = Literal["session", "expectations", "setup"]
GROUPS: dict[Group, str] = {
    "session": "Changes the session",
    "expectations": "Changes what a case expects",
    "setup": "Changes a case's candles or setup",
}
_SWITCHES = {
    "ambiguous": "ambiguity",
    "future_hidden": "hidden future",
    "consulted": "asking",
    "exit_when": "exitWhen",
    "oco": "OCO group",
    "notes": "leaving of notes",
}
_EXPECTATION_FIELDS = ("category", "enabled", "todo", "note", "expect")
_SETUP_FIELDS = tuple(f for f in Case.model_fields if f not in ("name", *_EXPECTATION_FIELDS))


class Content(NamedTuple):
    """What a repair may change: a session and its checks."""

    session: Session
    suite: Suite


class Loosening(NamedTuple):
    """A change that can make the checks pass without the model being any more right."""

    group: Group
    text: str


def taking(groups: Collection[Group], before: Content, after: Content) -> Content:
    """`before` with only those groups of the changes. A case that is added, written from a stub
    or deleted cannot be taken by halves, and goes with the expectations."""
    whole = "expectations" in groups
    fields = _EXPECTATION_FIELDS * whole + _SETUP_FIELDS * ("setup" in groups)
    cases = []
    for old in before.suite.cases:
        new = after.suite.find(old.name)
        if new and not old.stub:
            cases.append(old.replace(**{field: getattr(new, field) for field in fields}))
        elif kept := new if whole else old:
            cases.append(kept)
    cases += [case for case in after.suite.cases if whole and not before.suite.find(case.name)]
    session = after.session if "session" in groups else before.session
    changed = before.suite.changed_in_repair or tuple(cases) != before.suite.cases
    return Content(session, before.suite.replace(cases=cases, changed_in_repair=changed))


def changed_cases(before: Suite, after: Suite) -> list[str]:
    names = dict.fromkeys(case.name for case in before.cases + after.cases)
    return [name for name in names if before.find(name) != after.find(name)]


def findings(before: Content, after: Content) -> list[Loosening]:
    found = [Loosening("session", text) for text in _in_session(before.session, after.session)]
    for name in changed_cases(before.suite, after.suite):
        old, new = before.suite.find(name), after.suite.find(name)
        found += [Loosening("expectations", f"“{name}” {text}") for text in _in_case(old, new)]
        if old and new and not old.stub:
            found += [Loosening("setup", f"“{name}” {text}") for text in _in_setup(old, new)]
    return found


def loosened(old: Expect, new: Expect) -> Iterator[str]:
    """Each way in which `new` lets something pass that `old` does not."""
    for field, was in old.given.items():
        now, title = new.given.get(field), (CHOICES | BOUNDED | _SWITCHES).get(field, field)
        if now is None:
            yield f"the {title} is no longer checked (it was {_spelled(was)})"
        elif field in CHOICES:
            if extra := [choice for choice in now if choice not in was]:
                yield f"the {title} may now be {_spelled(extra)} (it had to be {_spelled(was)})"
        elif now.low < was.low or now.high > was.high if isinstance(was, Bounds) else now != was:
            yield f"the {title} is now {_spelled(now)} (it was {_spelled(was)})"
    if old.consulted and not new.consulted:
        yield "the model is no longer asked"


def _in_session(old: Session, new: Session) -> Iterator[str]:
    defaults = {parameter.name: parameter.default for parameter in new.parameters}
    for parameter in old.parameters:
        if (default := defaults.get(parameter.name)) is None:
            yield f"The parameter {parameter.name} was removed."
        elif default != parameter.default:
            yield f"The default of {parameter.name} moved from {parameter.default} to {default}."
    for limit, was in old.risk:
        if (now := getattr(new.risk, limit)) != was:
            yield f"The limit {limit} was changed from {_spelled(was)} to {_spelled(now)}."
    if old.hours != new.hours:
        yield "The trading hours were changed."


def _in_case(old: Case | None, new: Case | None) -> Iterator[str]:
    if new is None:
        yield "was deleted."
        return
    if not new.enabled and (old is None or old.enabled):
        yield "was disabled."
    if old and old.category != new.category:
        yield f"was recategorised from “{TITLES[old.category]}” to “{TITLES[new.category]}”."
    if old and not old.stub:
        if ways := list(loosened(old.expect, new.expect)):
            yield f"was loosened: {'; '.join(ways)}."
    elif not (new.expect.given and new.fits_category):
        yield f"expects nothing that shows “{TITLES[new.category]}”."


def _in_setup(old: Case, new: Case) -> Iterator[str]:
    if fields := [field for field in _SETUP_FIELDS if getattr(old, field) != getattr(new, field)]:
        yield f"now shows the model another situation (changed: {', '.join(fields)})."


def _spelled(value: Any) -> str:
    if isinstance(value, tuple | list):
        return " or ".join(value)
    return "none" if value is None else str(value).lower()
