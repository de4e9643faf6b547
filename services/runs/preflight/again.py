"""Repeating a run: its version of the session, its model and its values."""

from contextlib import suppress
from dataclasses import fields

from cortiq.errors import Notice, RefusedError
from cortiq.session.overrides import overridden
from cortiq.session.session import Session
from services.library.documents import SESSIONS
from services.runs.preflight.request import RunRequest
from services.runs.records import get_run
from services.runs.settings import RunSettings, load_settings
from services.store.earlier_runs import study_design
from services.store.home import Home
from services.store.runs import Run

# What a run is frozen with that no request can ask for, as it comes from the data folder.
_NOT_REPEATABLE = {
    "the candles": ("months", "conversion", "reference_rates"),
    "the reference symbols": ("references",),
    "the symbol's spec": ("spec",),
    "the calendar": ("calendar",),
    "the context artifacts": ("artifacts",),
    "the masking": ("memory", "mask_offset"),
}


def request_like(home: Home, run_id: str) -> RunRequest:
    """It leaves the stored session as it is, even where the run's version is an older one.
    What follows a pilot is the whole run."""
    run, frozen = get_run(home, run_id), load_settings(home, run_id)
    shared = [field.name for field in fields(RunRequest) if field.name in RunSettings.model_fields]
    values = {name: getattr(frozen, name) for name in shared}
    session, version = _as_written(home, run, frozen)
    values |= {"session": session, "max_tokens": run.max_tokens, "pilot": False}
    values["economy"] = run.economy
    if run.cost is not None:
        values["max_cost"] = run.max_cost
    if run.study_id:
        # The run's own caps were only what the study had left.
        design = study_design(home, run.study_id)
        values |= {"max_cost": design["max_cost"], "max_tokens": design["max_tokens"]}
        values |= {"variant_of": Session.model_validate(design["session"])}
    return RunRequest(**values, store_session=False, session_version=version)


def describe(request: RunRequest, run_id: str) -> str:
    session = request.session
    assert isinstance(session, Session)
    version = f"version {request.session_version}" if request.session_version else "as it ran"
    return f"This repeats run {run_id}: “{session.name}”, {version}, by {session.provider.label}."


def differences(home: Home, run_id: str, now: RunSettings) -> list[Notice]:
    """A warning where the new run cannot be the same as the one that it repeats."""
    then = load_settings(home, run_id)
    if (then.start, then.end) != (now.start, now.end):
        return []
    shared = [name for name in then.session.all_symbols if name in now.session.all_symbols]
    pairs = [(then.on(name), now.on(name)) for name in shared]
    changed = [
        words
        for words, names in _NOT_REPEATABLE.items()
        if any(getattr(old, name) != getattr(new, name) for old, new in pairs for name in names)
    ]
    message = f"Run {run_id} cannot be repeated exactly. Changed since: {', '.join(changed)}."
    remedy = "Where a prompt differs, its reply is bought anew."
    return [Notice("cannot_repeat", message, remedy)] if changed else []


def _as_written(home: Home, run: Run, settings: RunSettings) -> tuple[Session, int]:
    """The stored version and its number. The frozen one also has that day's price from Settings,
    and is all there is of a study's variant or a deleted session."""
    frozen = settings.session
    unpriced = frozen.replace(provider=frozen.provider.replace(price=None))
    for version in SESSIONS.history(home, run.session):
        if version.number != run.session_version:
            continue
        with suppress(RefusedError):
            if overridden(version.content, settings.overrides) in (frozen, unpriced):
                return version.content, version.number
    return frozen, 0
