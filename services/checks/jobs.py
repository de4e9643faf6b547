"""Checks that run or are repaired in the background: one job for a session at a time."""

from contextlib import suppress

from cortiq.checks.changes import Content
from cortiq.errors import refusal
from cortiq.session.provider import Provider
from cortiq.session.session import Session
from services.checks import running
from services.checks.repairing import MAX_ATTEMPTS, Repairer, nothing_to_do
from services.checks.repairs import CHECKS, Goal, store_repair
from services.jobs.job import Job, Progress
from services.jobs.manager import Jobs
from services.library.suites import get_suite, save_suite
from services.llm.budget import Budget
from services.llm.prices import with_user_price
from services.llm.providers.client import StoppedError
from services.store.check_runs import CaseResult, latest_run
from services.store.home import Home


class CheckJob(Job):
    """A run or a repair of a session's checks. Its outcome is stored once `future` is done."""

    def __init__(self, home: Home, session: str, max_cost: float | None) -> None:
        super().__init__(home, CHECKS, session)
        self.budget = Budget(max_cost)
        # Of a plain run: the cases that have been decided so far.
        self.results: list[CaseResult] = []
        # Of a repair.
        self.repairer: Repairer | None = None

    @property
    def progress(self) -> Progress:
        if not self.repairer:
            return super().progress
        repair = self.repairer.repair
        return Progress(len(repair.attempts) / MAX_ATTEMPTS, repair.headline)


class CheckJobs:
    """Starts runs and repairs of checks in the background. Caps are in USD."""

    def __init__(self, home: Home, jobs: Jobs | None = None) -> None:
        self._home, self._jobs = home, jobs or Jobs()

    def run(self, session: Session, max_cost: float | None = None, fresh: bool = False) -> CheckJob:
        home = self._home
        job = CheckJob(home, session.name, max_cost)
        job.budget.admit(with_user_price(home, session.provider))
        suite = get_suite(home, session.name)

        def decided(result: CaseResult) -> None:
            job.results.append(result)
            job.report(len(job.results) / len(suite.cases))

        def work() -> None:
            with suppress(StoppedError):
                running.run_suite(
                    home,
                    session,
                    suite,
                    job.budget,
                    fresh=fresh,
                    job_id=job.id,
                    stopped=job.should_stop,
                    each=decided,
                )

        with job:
            save_suite(home, session, suite)
            self._jobs.start(job, work)
        return job

    def repair(
        self,
        session: Session,
        goal: Goal,
        adviser: Provider | None = None,
        max_cost: float | None = None,
    ) -> CheckJob:
        home = self._home
        job = CheckJob(home, session.name, max_cost)
        suite = get_suite(home, session.name)
        if idle := nothing_to_do(goal, suite, latest_run(home, session.name, session, suite)):
            raise refusal("nothing_to_repair", idle)
        content, adviser = Content(session, suite), adviser or session.provider
        job.repairer = Repairer(home, content, goal, adviser, job.budget, job.should_stop)
        with job:
            save_suite(home, session, suite)
            store_repair(home, job.repairer.repair)
            self._jobs.start(job, job.repairer.work)
        return job

    def working(self, session: str) -> CheckJob | None:
        """The job that this process has on a session's checks."""
        own = (job for job in self._jobs.working(CHECKS) if isinstance(job, CheckJob))
        return next((job for job in own if job.subject == session), None)
