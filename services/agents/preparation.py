"""What must be done before a session can run: its missing context, and its checks."""

from collections.abc import Callable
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

    def offer_context(
        self, name: str, window: tuple[int, int], max_cost: float | None, *, economy: bool = False
    ) -> Offer:
        return self._context(name, window, max_cost, economy)[1]

    def generate_context(
        self,
        name: str,
        window: tuple[int, int],
        max_cost: float | None,
        confirm: str,
        *,
        economy: bool = False,
    ) -> Job:
        with turn(self._home) as job:
            check_no_run_spends(self._home)
            generation, offer = self._context(name, window, max_cost, economy)
            check_token(confirm, offer.confirm)
            self._jobs.track(generation.job)
            generation.job.on_progress = lambda progress: job.report(*progress)
            agent_ceiling.count_run(self._home, generation.job.id)

            def generate() -> Outcome:
                done = generation.run(offer.cap, economy=economy)
                return {
                    "written": len(done.written),
                    "unwritten": [*map(str, (*done.failed, *generation.skipped))],
                    "halted": done.halted or None,
                    "cost": done.cost,
                }

            return self._start(job, generate)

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

    def _context(
        self, name: str, window: tuple[int, int], max_cost: float | None, economy: bool
    ) -> tuple[Generation, Offer]:
        session = self._session(name)
        generation = Generation(self._home, session, *window)
        facts = session.digest(), window, generation.due, economy
        return generation, self._offer(generation.quote(economy=economy), max_cost, *facts)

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
