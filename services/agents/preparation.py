"""What must be done before a session can run: its missing context, and its checks."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from cortiq.errors import refusal
from cortiq.session.session import Session
from services.checks import running
from services.checks.jobs import CheckJobs
from services.context.generation import Generation
from services.jobs.job import Job
from services.jobs.manager import Jobs
from services.library.documents import SESSIONS
from services.library.suites import get_suite
from services.llm import agent_ceiling
from services.llm.quotes import Quote
from services.runs.agent_rules import check_no_run_spends, check_token, token_of, turn
from services.runs.checks_gate import gate
from services.store.home import Home

Outcome = dict[str, Any]


class Offer(NamedTuple):
    """What a step would cost, its cap in USD, and the token that starts exactly that."""

    quote: Quote
    cap: float
    confirm: str


class AgentPreparation:
    """Generates context and runs checks in the background, for stored sessions."""

    def __init__(self, home: Home, jobs: Jobs) -> None:
        self._home, self._jobs = home, jobs
        self._started: dict[str, Job] = {}

    def offer_context(self, name: str, window: tuple[int, int], max_cost: float | None) -> Offer:
        session, quote, due = self._session(name), Quote(), []
        for generation in self._generations(session, window):
            quote = quote.plus(generation.quote())
            due.append([(each.package.name, each.effective) for each in generation.due])
        return self._offer(quote, max_cost, session.digest(), window, due)

    def generate_context(
        self, name: str, window: tuple[int, int], max_cost: float | None, confirm: str
    ) -> Job:
        with turn(self._home) as job:
            check_no_run_spends(self._home)
            session, offer = self._session(name), self.offer_context(name, window, max_cost)
            check_token(confirm, offer.confirm)
            return self._start(job, partial(self._generate, job, session, window, offer.cap))

    def offer_checks(self, name: str, max_cost: float | None) -> Offer:
        session = self._session(name)
        suite = get_suite(self._home, session.name)
        quote = running.quote(self._home, session, suite)
        return self._offer(quote, max_cost, session.digest(), suite.digest())

    def run_checks(self, name: str, max_cost: float | None, confirm: str) -> Job:
        home = self._home
        with turn(home) as job:
            check_no_run_spends(home)
            session, offer = self._session(name), self.offer_checks(name, max_cost)
            check_token(confirm, offer.confirm)
            checks = CheckJobs(home, self._jobs).run(session, offer.cap)
            agent_ceiling.count_run(home, checks.id)
            checks.on_progress = lambda progress: job.report(*progress)

            def finish() -> Outcome:
                checks.future.result()
                cost = round(checks.budget.spent.cost, 8)
                return {"cost": cost, "gate": gate(home, session).record()}

            return self._start(job, finish)

    def job(self, job_id: str) -> Job:
        if job_id not in self._started:
            message = f"job_id: this server has started no job {job_id[:40]!r}."
            raise refusal("unknown_job", message, "What it finished is kept: estimate again.")
        return self._started[job_id]

    def _generate(self, job: Job, session: Session, window: tuple[int, int], cap: float) -> Outcome:
        written, cost, halted, unwritten = 0, 0.0, "", list[str]()
        for generation in self._generations(session, window):
            if halted or (halted := "It was stopped." if job.stop_requested() else ""):
                break
            self._jobs.track(generation.job)
            generation.job.on_progress = lambda progress: job.report(*progress)
            agent_ceiling.count_run(self._home, generation.job.id)
            done = generation.run(max(cap - cost, 0))
            written, cost, halted = written + len(done.written), cost + done.spent.cost, done.halted
            unwritten += map(str, (*done.failed, *generation.skipped))
        outcome = {"written": written, "unwritten": unwritten, "halted": halted or None}
        return outcome | {"cost": round(cost, 8)}

    def _generations(self, session: Session, window: tuple[int, int]) -> Iterator[Generation]:
        """One at a time, as each holds its symbol's candles."""
        return (Generation(self._home, session.on(name), *window) for name in session.all_symbols)

    def _offer(self, quote: Quote, max_cost: float | None, *facts: object) -> Offer:
        cap = agent_ceiling.cap_within(self._home, max_cost)
        if quote.likely is None:
            message = "No price is known for the model, so the ceiling cannot be kept."
            raise refusal("unpriced_cap", message, "Ask the user to give its price in Settings.")
        return Offer(quote, cap, token_of(float(cap), *facts))

    def _session(self, name: str) -> Session:
        return SESSIONS.get(self._home, name).content

    def _start(self, job: Job, work: Callable[[], Outcome]) -> Job:
        self._jobs.start(job, work)
        self._started[job.id] = job
        return job
