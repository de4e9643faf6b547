"""Running a suite through the real prompt builder, provider, parser and simulator."""

import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from cortiq.checks.case import Case, Suite
from cortiq.checks.judge import judge
from cortiq.checks.proofs import prove
from cortiq.checks.stage import Instrument, Stage, stage
from cortiq.errors import RefusedError
from cortiq.prompt.decision import Decision
from cortiq.prompt.request import Request
from cortiq.session.session import Session
from services.checks.instrument import instrument
from services.llm import prices
from services.llm.budget import Budget
from services.llm.consultation import ModelTrader
from services.llm.gateway import ModelGateway
from services.llm.keys import key_for
from services.llm.providers.answer import HaltedError
from services.llm.providers.client import StoppedError
from services.llm.quotes import Quote, quote_for
from services.llm.reuse import StoredReplies
from services.store.check_runs import (
    CaseResult,
    CaseStatus,
    CheckRun,
    add_run,
    checked_digest,
    latest_run,
)
from services.store.home import Home

CONCURRENCY = 4


def quote(home: Home, session: Session, suite: Suite, fresh: bool = False) -> Quote:
    """It calls no model."""
    market = instrument(home, session)
    if session.provider.kind == "baseline":
        return Quote()
    stored = StoredReplies(home, session.provider, _repeat(home, session, fresh))
    requests = [request for case in suite.cases if (request := _request(case, session, market))]
    unknown = [request for request in requests if not stored.find(request)]
    made = quote_for(home, session.provider, [*dict.fromkeys(unknown)])
    return made._replace(reused=len(requests) - len(unknown))


def run_suite(
    home: Home,
    session: Session,
    suite: Suite,
    budget: Budget | None = None,
    *,
    fresh: bool = False,
    job_id: str | None = None,
    stopped: Callable[[], bool] = lambda: False,
    each: Callable[[CaseResult], None] = lambda result: None,
) -> CheckRun:
    """Run exactly this content, and store the verdict under its digests. A run that is stopped
    raises StoppedError and stores none, but keeps the replies that it bought."""
    budget = budget or Budget()
    if quote(home, session, suite, fresh).calls:
        key_for(session.provider)
    repeat, spent = _repeat(home, session, fresh), budget.spent
    job_id = job_id or f"checks {secrets.token_hex(4)}"
    gateway = ModelGateway(home, session.provider, job_id, budget, repeat=repeat, stopped=stopped)
    examiner = _Examiner(session, instrument(home, session), gateway, stopped)

    def examine(case: Case) -> CaseResult:
        result = examiner.examine(case)
        each(result)
        return result

    # Threads only help while waiting for a provider.
    workers = 1 if session.provider.kind == "baseline" else CONCURRENCY
    with gateway, ThreadPoolExecutor(workers) as pool:
        results = tuple(pool.map(examine, suite.cases))
    run = CheckRun(
        session_digest=checked_digest(session),
        suite_digest=suite.digest(),
        results=results,
        cost=budget.spent.cost - spent.cost if prices.price_of(gateway.provider) else None,
        possibly_billed=budget.spent.possibly_billed_cost - spent.possibly_billed_cost,
        repeat=repeat,
    )
    add_run(home, session.name, run)
    return run


def _repeat(home: Home, session: Session, fresh: bool) -> int:
    """Once the model has been asked afresh, later runs go on from those newer replies."""
    last = latest_run(home, session.name)
    return (last.repeat if last else 0) + fresh


def _request(case: Case, session: Session, market: Instrument) -> Request | None:
    if not case.enabled or case.stub or case.expect.proof:
        return None
    try:
        return stage(case, session, market).request
    except RefusedError:
        return None


class _Examiner:
    def __init__(
        self,
        session: Session,
        market: Instrument,
        gateway: ModelGateway,
        stopped: Callable[[], bool],
    ) -> None:
        self._session, self._market, self._gateway = session, market, gateway
        self._stopped = stopped
        self._halt: HaltedError | None = None

    def examine(self, case: Case) -> CaseResult:
        if self._stopped():
            raise StoppedError
        began = time.monotonic()
        outcome, message, details = self._outcome(case)
        return CaseResult(
            name=case.name,
            category=case.category,
            digest=case.digest(),
            outcome=outcome,
            message=message,
            seconds=time.monotonic() - began,
            **details,
        )

    def _outcome(self, case: Case) -> tuple[CaseStatus, str, dict[str, Any]]:
        if not case.enabled:
            return "disabled", "The case is disabled.", {}
        if case.stub:
            return "unwritten", case.todo or "Say what the case expects.", {}
        try:
            staged = stage(case, self._session, self._market)
            details: dict[str, Any] = {}
            if case.expect.proof:
                passed, message = prove(staged)
            else:
                decision, details = self._decide(staged)
                passed, message = judge(staged, decision)
        except RefusedError as error:
            return "failed", f"The case does not fit the session. {error}", {}
        except HaltedError as halt:
            self._halt = halt
            return "error", str(halt), {}
        return "passed" if passed else "failed", message, details

    def _decide(self, staged: Stage) -> tuple[Decision, dict[str, Any]]:
        if not staged.view:
            return Decision(), {}
        ask = partial(self._gateway.ask, before_buying=self._unless_halted)
        _, decision, reply, _ = ModelTrader([staged.scenario], ask).consult(staged.view)
        reused = reply.job_id != self._gateway.job_id
        return decision, {"reply": reply.text, "ending": reply.ending, "reused": reused}

    def _unless_halted(self) -> None:
        """After one outage, the other cases do not each wait through their own retries."""
        if self._halt:
            raise self._halt
