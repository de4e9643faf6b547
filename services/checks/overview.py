"""How a session's checks stand, case by case."""

from typing import NamedTuple

from cortiq.checks.case import Case, Suite
from cortiq.checks.categories import NEEDS
from cortiq.session.session import Session
from services.library.suites import find_suite
from services.runs.checks_gate import Gate, gate
from services.store.check_runs import CaseResult, CheckRun, latest_run
from services.store.home import Home

STATUS_LABELS = {
    "passed": "Passed",
    "failed": "Failed",
    "unwritten": "Not written",
    "error": "No reply",
    "disabled": "Disabled",
    "not_run": "Not run",
}


class CaseOverview(NamedTuple):
    """A case with its latest result, if it has been run as it is now."""

    case: Case
    # Only of exactly this case, for exactly this session.
    result: CaseResult | None
    # Whether its category is covered, by it or by another case.
    covered: bool = True

    @property
    def outcome(self) -> str:
        if self.result:
            return self.result.outcome
        if not self.case.enabled:
            return "disabled"
        return "unwritten" if self.case.stub else "not_run"

    @property
    def message(self) -> str:
        said = self.result.message if self.result else self.case.todo
        if self.covered or not self.case.enabled:
            return said
        needs = NEEDS[self.case.category]
        return f"It does not count: it must {needs}, and be no copy of another case. {said}".strip()


class ChecksOverview(NamedTuple):
    """A session's suite, its latest results, and whether they let it run."""

    gate: Gate
    suite: Suite | None
    # Of exactly this session and suite.
    run: CheckRun | None
    cases: list[CaseOverview]

    def record(self) -> dict[str, object]:
        """For JSON output."""
        cases = [
            {
                "name": each.case.name,
                "category": each.case.category,
                "outcome": each.outcome,
                "message": each.message,
                "seconds": each.result and round(each.result.seconds, 3),
                "reply": each.result and each.result.reply,
                "reused": bool(each.result and each.result.reused),
            }
            for each in self.cases
        ]
        return {
            "gate": self.gate.record(),
            "cost": self.run and self.run.cost,
            "possibly_billed": self.run and self.run.possibly_billed,
            "cases": cases,
        }


def checks_overview(home: Home, session: Session) -> ChecksOverview:
    suite = find_suite(home, session.name)
    if suite is None:
        return ChecksOverview(gate(home, session), None, None, [])
    run = latest_run(home, session.name, session, suite)
    # After an edit to one case, the others keep what came of them.
    nearest = run or latest_run(home, session.name, session)
    known = {result.digest: result for result in nearest.results} if nearest else {}
    missing = suite.missing
    cases = [
        CaseOverview(case, known.get(case.digest()), covered=case.category not in missing)
        for case in suite.cases
    ]
    return ChecksOverview(gate(home, session), suite, run, cases)
