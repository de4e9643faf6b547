"""Whether a session's checks let it run. Every face shows these words."""

from typing import Any, Literal

from cortiq.checks.case import Suite
from cortiq.checks.categories import REQUIRED, TITLES
from cortiq.errors import Notice
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.briefing import briefing
from cortiq.prompt.protocol import reply_schema
from cortiq.records import Record
from cortiq.session.session import Session
from services.library.documents import SUITES
from services.store.check_runs import CheckRun, checked_digest, latest_run
from services.store.home import Home

State = Literal["no_suite", "not_run", "failing", "nothing_passed", "missing_categories", "green"]
CHECKS_CHANGED = "and the checks changed"
_VARIANT = "That was for the session; this variant of it was not checked."

# Where, when and on what terms a session trades, as against what its model is and is told to do.
_TERMS = (
    *("symbol", "symbols", "description", "hours", "filter", "rank", "screen", "challenge"),
    *("account", "risk", "costs"),
)
_ANY_SPEC = {"digits": 2, "tick_size": 0.01, "tick_value": 1, "contract_size": 100}


class Gate(Record):
    """Whether a session's checks let it run, and why. `passed` and `failing` count cases."""

    state: State
    message: str
    remedy: str = ""
    passed: int = 0
    failing: int = 0
    session_digest: str | None = None
    suite_digest: str | None = None

    @property
    def open(self) -> bool:
        return self.state in ("no_suite", "green")

    @property
    def refusals(self) -> list[Notice]:
        return [] if self.open else [Notice(f"checks_{self.state}", self.message, self.remedy)]

    def record(self) -> dict[str, Any]:
        """For JSON output, and for a run to keep."""
        return {"open": self.open} | self.model_dump()


def gate(home: Home, session: Session, variant_of: Session | None = None) -> Gate:
    """The suite goes by the session's name, and a verdict by the exact content of both.

    A study's variant is let through on the checks of the session that it varies, and says so.
    """
    checked = variant_of or session
    stored = SUITES.find(home, checked.name)
    if not stored:
        return Gate(state="no_suite", message="This session has no checks.")
    found = decide(stored.content, latest_run(home, checked.name, checked, stored.content))
    if found.open and session != checked:
        message = f"{found.message} {_VARIANT}"
        return found.model_copy(update={"message": message})
    return found


def gate_with_overrides(
    home: Home, written: Session, session: Session, variant_of: Session | None = None
) -> Gate:
    """`session` is `written` with its overrides.

    Where they leave the prompts as they are, its checks stand. Other terms that the prompts state
    make it a variant. Other playbooks, data or models need checks of their own.
    """
    if session == written:
        return gate(home, written, variant_of)
    on_own_terms = session.model_copy(update={name: getattr(written, name) for name in _TERMS})
    if checked_digest(on_own_terms) != checked_digest(written):
        found = gate(home, session)
        if found.state != "not_run":
            return found
        message = "The overrides change the model, or its playbooks or data, from what was checked."
        remedy = "Save the changes in the session, and run its checks."
        return Gate(state="not_run", message=message, remedy=remedy)
    if session.data_package and _terms_as_told(session) != _terms_as_told(written):
        return gate(home, session, variant_of or written)
    return gate(home, written, variant_of)


def _terms_as_told(session: Session) -> object:
    told = briefing(session.on(session.all_symbols[0]), SymbolSpec.parse(_ANY_SPEC))
    return told, reply_schema(session), set(session.all_symbols), session.account.currency


def was_checked(record: dict[str, Any] | None) -> bool:
    """Whether a run's own session had passed checks, by the gate's record that the run keeps."""
    return bool(record and record["state"] == "green" and _VARIANT not in record["message"])


def decide(suite: Suite, run: CheckRun | None) -> Gate:
    """For a suite, given the run of exactly that suite and session."""
    if run is None:
        return Gate(
            state="not_run",
            message="The checks have not been run for this version of the session and its suite.",
            remedy="Run them in the session's Checks panel, or with `cortiq checks run`.",
        )
    passed, failing = run.count("passed"), sum(result.failing for result in run.results)
    state, message, remedy = _reason(suite, run, passed, failing)
    return Gate(
        state=state,
        message=message,
        remedy=remedy,
        passed=passed,
        failing=failing,
        session_digest=run.session_digest,
        suite_digest=run.suite_digest,
    )


def _reason(suite: Suite, run: CheckRun, passed: int, failing: int) -> tuple[State, str, str]:
    if failing:
        kinds = {"not written yet": run.count("unwritten"), "without a reply": run.count("error")}
        why = ", ".join(f"{count} {kind}" for kind, count in kinds.items() if count)
        counts = f"{failing} of {passed + failing} checks {'is' if failing == 1 else 'are'} failing"
        return (
            "failing",
            f"{counts} ({why})." if why else f"{counts}.",
            "See why in the session's Checks panel, or with `cortiq checks show`.",
        )
    if not passed:
        message = "No check passed, because the suite has no enabled case."
        return "nothing_passed", message, "Add or enable cases, or remove the suite."
    if missing := suite.missing:
        titles = "; ".join(TITLES[category].lower() for category in missing)
        message = f"The checks lack {len(missing)} of {len(REQUIRED)} categories: {titles}."
        remedy = "Add or enable a case for each. `cortiq checks show` names any that do not count."
        return "missing_categories", message, remedy
    changed = f", {CHECKS_CHANGED} in an AI repair" if suite.changed_in_repair else ""
    return "green", f"All {passed} checks passed{changed}.", ""
