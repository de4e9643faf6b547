"""Checks that run or are repaired in the background: one job for a session at a time."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from filelock import Timeout

from cortiq.checks.changes import Content
from cortiq.errors import refusal
from cortiq.session.provider import Provider
from cortiq.session.session import Session
from services.checks import running
from services.checks.repairing import Repairer, nothing_to_do
from services.checks.repairs import Goal, job_lock, store_repair
from services.jobs.background import Background
from services.library.suites import get_suite, save_suite
from services.llm.budget import Budget
from services.llm.prices import with_user_price
from services.llm.providers.client import StoppedError
from services.store.check_runs import CaseResult, latest_run
from services.store.home import Home

# A job that has just ended lets go of its lock a moment later.
LOCK_SECONDS = 0.3


@dataclass
class Job:
    """What it comes to is in the store once `done` is."""

    budget: Budget
    done: Future[None] = field(default_factory=Future)
    stopping: threading.Event = field(default_factory=threading.Event)
    # Of a plain run: the cases that have been decided so far.
    results: list[CaseResult] = field(default_factory=list)
    # Of a repair.
    repairer: Repairer | None = None

    def stop(self) -> None:
        """It ends once the calls in flight have been answered."""
        self.stopping.set()


class CheckJobs:
    def __init__(self, home: Home, background: Background) -> None:
        self._home, self._background = home, background
        self._jobs: dict[str, Job] = {}

    def run(self, session: Session, max_cost: float | None = None, fresh: bool = False) -> Job:
        home, job = self._home, Job(budget := Budget(max_cost))
        budget.admit(with_user_price(home, session.provider))
        suite = get_suite(home, session.name)

        def work() -> None:
            running.run_suite(
                home,
                session,
                suite,
                budget,
                fresh=fresh,
                stopped=job.stopping.is_set,
                each=job.results.append,
            )

        return self._start(session.name, job, lambda: save_suite(home, session, suite), work)

    def repair(
        self,
        session: Session,
        goal: Goal,
        adviser: Provider | None = None,
        max_cost: float | None = None,
    ) -> Job:
        home, job = self._home, Job(budget := Budget(max_cost))
        suite = get_suite(home, session.name)
        if idle := nothing_to_do(goal, suite, latest_run(home, session.name, session, suite)):
            raise refusal("nothing_to_repair", idle)
        content, adviser = Content(session, suite), adviser or session.provider
        job.repairer = repairer = Repairer(
            home, content, goal, adviser, budget, job.stopping.is_set
        )

        def begin() -> None:
            save_suite(home, session, suite)
            store_repair(home, repairer.repair)

        return self._start(session.name, job, begin, repairer.work)

    def working(self, name: str) -> Job | None:
        job = self._jobs.get(name)
        return job if job and not job.done.done() else None

    def any_working(self) -> bool:
        return any(map(self.working, self._jobs.copy()))

    def stop_all(self) -> None:
        for job in self._jobs.copy().values():
            job.stop()

    def _start(
        self, name: str, job: Job, begin: Callable[[], None], work: Callable[[], object]
    ) -> Job:
        lock = job_lock(self._home, name)
        try:
            lock.acquire(timeout=LOCK_SECONDS)
        except Timeout:
            message = f"The checks of {name!r} are already being run or repaired."
            raise refusal("checks_busy", message, "Wait for that to end, or stop it.") from None

        def locked() -> None:
            try:
                work()
            except StoppedError:
                pass
            finally:
                lock.release()

        try:
            begin()
            job.done = self._background.submit(locked)
        except BaseException:
            lock.release()
            raise
        self._jobs[name] = job
        return job
