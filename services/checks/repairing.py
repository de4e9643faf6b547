"""The repair loop: show the failures, take a proposal, run it, try again. It applies nothing."""

import secrets
from collections.abc import Callable
from typing import Any

from cortiq.checks.case import Suite
from cortiq.checks.changes import Content, changed_cases
from cortiq.checks.proposal import Proposal, applied, read_proposal
from cortiq.errors import CortiqError, RefusedError, refusal
from cortiq.session.provider import Provider
from services.checks.instrument import instrument
from services.checks.repair_prompt import repair_request
from services.checks.repairs import (
    Attempt,
    Goal,
    Repair,
    RepairEnding,
    SessionWithSuite,
    store_repair,
)
from services.checks.running import run_suite
from services.llm.budget import Budget
from services.llm.gateway import ModelGateway
from services.llm.keys import key_for
from services.llm.prices import price_of, with_user_price
from services.llm.providers.client import StoppedError
from services.runs.checks_gate import decide
from services.store.check_runs import CheckRun
from services.store.home import Home

MAX_ATTEMPTS = 4
# Enough to write a dozen cases.
LEAST_OUTPUT_TOKENS = 8192
_ENDED_EARLY = {
    "cut_off": "The reply was cut off.",
    "refused": "The model refused to answer.",
    "schema_mismatch": "The provider found that the reply did not follow the schema.",
}


def nothing_to_do(goal: Goal, suite: Suite, run: CheckRun | None) -> str | None:
    """Why a model has no work, given the run of exactly this version, if there is one."""
    if goal == "add":
        wanted = suite.missing or any(case.enabled and case.stub for case in suite.cases)
        return None if wanted else "Every category has a written case."
    if run is None:
        return "The checks have not been run for this version, so no failure is known."
    if run.count("failed"):
        return None
    if stubs := run.count("unwritten"):
        unwritten = f"{stubs} {'is' if stubs == 1 else 'are'} not written"
        return f"No written check fails, and {unwritten}. Pass --add to have cases written."
    return "No check has had a wrong answer."


class Repairer:
    """Asks a model for changes and runs the checks on them, until green or out of attempts."""

    def __init__(
        self,
        home: Home,
        content: Content,
        goal: Goal,
        adviser: Provider,
        budget: Budget,
        stopped: Callable[[], bool],
    ) -> None:
        """The `adviser` proposes. The checks themselves always go to the session's own model."""
        if adviser.kind == "baseline":
            message = "The baseline is fixed rules, not an AI, so it cannot propose changes."
            raise refusal("no_model", message, "Take the model of another session for the repair.")
        providers = (adviser, content.session.provider)
        for provider in providers:
            key_for(provider)
            budget.admit(with_user_price(home, provider))
        self._home, self._budget, self._stopped = home, budget, stopped
        self._market = instrument(home, content.session)
        tokens = max(adviser.max_output_tokens, LEAST_OUTPUT_TOKENS)
        self._adviser = adviser.replace(max_output_tokens=tokens)
        priced = all(price_of(with_user_price(home, provider)) for provider in providers)
        self.repair = Repair(
            goal=goal,
            model=adviser.label,
            base=SessionWithSuite(session=content.session, suite=content.suite),
            max_cost=budget.max_cost,
            cost=0.0 if priced else None,
        )

    def work(self) -> Repair:
        # Asking again is the point of starting a repair again, so no earlier proposal is reused.
        job_id = f"repair {secrets.token_hex(4)}"
        ending: RepairEnding = "could_not_run"
        why = "Cortiq failed unexpectedly."
        try:
            with ModelGateway(
                self._home, self._adviser, job_id, self._budget, fresh=True, stopped=self._stopped
            ) as gateway:
                ending, why = self._loop(gateway)
        except StoppedError:
            ending, why = "stopped", "What was proposed so far is kept."
        except CortiqError as error:
            why = str(error)
        finally:
            self._note(ending=ending, why=why)
        return self.repair

    def _loop(self, gateway: ModelGateway) -> tuple[RepairEnding, str]:
        goal, current = self.repair.goal, self.repair.base
        self._note(doing="Running the checks as they are")
        run = self._run(current)
        for number in range(1, MAX_ATTEMPTS + 1):
            if idle := self._idle(current, run):
                return "not_green", idle
            self._note(doing=f"Attempt {number} of {MAX_ATTEMPTS}: asking {self.repair.model}")
            history = [f"{a.number}. {a.summary} Result: {a.result}" for a in self.repair.attempts]
            request = repair_request(current.content, run, self._market, goal == "add", history)
            reply, attempt = gateway.ask(request), Attempt(number=number)
            try:
                if reply.ending != "complete":
                    raise refusal("unusable_proposal", _ENDED_EARLY[reply.ending])
                proposal = read_proposal(reply.text)
                attempt = Attempt(number=number, summary=proposal.summary.strip()[:2000])
                version = self._version(proposal, current)
            except RefusedError as error:
                self._show(attempt, problem=f"Not run. {error}"[:2000])
                continue
            if version.content == current.content:
                self._show(attempt, problem="It proposes no change.")
                return (
                    "not_green",
                    f"The model concluded that nothing should change. {attempt.summary}",
                )
            current, changed = version, version.suite != self.repair.base.suite
            attempt = self._show(attempt, version=version, checks_changed=changed)
            self._note(doing=f"Attempt {number} of {MAX_ATTEMPTS}: running the checks")
            run = self._run(version)
            verdict = decide(version.suite, run)
            self._show(attempt, verdict=verdict)
            if verdict.open:
                return "green", ""
        if not self.repair.proposed:
            return "could_not_run", f"None of {MAX_ATTEMPTS} replies gave a version that could run."
        return "not_green", self._idle(current, run) or f"All {MAX_ATTEMPTS} attempts are used."

    def _idle(self, version: SessionWithSuite, run: CheckRun) -> str | None:
        """Why there is nothing left for the model to do."""
        goal = self.repair.goal
        if goal == "add" and run.count("failed"):
            return None
        idle = nothing_to_do(goal, version.suite, run)
        return idle and f"{idle} {decide(version.suite, run).message}"

    def _version(self, proposal: Proposal, current: SessionWithSuite) -> SessionWithSuite:
        session, suite = applied(proposal, current.content)
        given = {change.name.strip(): change.reason.strip() for change in proposal.case_changes}
        changed = changed_cases(current.suite, suite)
        if unexplained := [name for name in changed if not given.get(name)]:
            names = ", ".join(f"“{name}”" for name in unexplained)
            raise refusal("unusable_proposal", f"It gives no reason for changing {names}.")
        reasons = current.reasons | {
            name: f"{current.reasons.get(name, '')} {given[name][:1000]}".strip()
            for name in changed
        }
        return SessionWithSuite(session=session, suite=suite, reasons=reasons)

    def _run(self, version: SessionWithSuite) -> CheckRun:
        run = run_suite(
            self._home, version.session, version.suite, self._budget, stopped=self._stopped
        )
        for result in run.results:
            if result.outcome == "error":
                raise CortiqError(result.message)
        return run

    def _show(self, attempt: Attempt, **changes: Any) -> Attempt:
        attempt = attempt.model_copy(update=changes)
        self._note(attempts=(*self.repair.attempts[: attempt.number - 1], attempt))
        return attempt

    def _note(self, **changes: Any) -> None:
        spent = self._budget.spent
        cost = None if self.repair.cost is None else spent.cost
        changes |= {"cost": cost, "possibly_billed": spent.possibly_billed_cost}
        repair = self.repair.model_copy(update=changes)
        store_repair(self._home, repair)
        self.repair = repair
