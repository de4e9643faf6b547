"""Jobs with a stored status, which any process can pause, resume and cancel."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from concurrent.futures import Future
from functools import partial
from typing import ClassVar, Generic, TypeVar

from cortiq.errors import CortiqError, Notice
from services.jobs.job import Job, JobKind
from services.jobs.manager import Jobs
from services.jobs.recovery import mark_interrupted, unless_working
from services.store.home import Home
from services.store.jobs import RESUMABLE, JobTable, Stop

T = TypeVar("T")
LOCK_SECONDS = 3
RETRY_SECONDS = 0.05


def resumable_kind(table: JobTable, activity: str) -> JobKind:
    busy = Notice("run_busy", f"Another process is working on {table.noun} {{subject}}.")
    return JobKind(table.noun, activity, busy, table, LOCK_SECONDS)


def request_pause(home: Home, table: JobTable, job_id: str) -> None:
    """The job pauses once its calls in flight have been answered."""
    mark_interrupted(home)
    with home.write() as db:
        if not table.request_stop(db, job_id, "pause"):
            table.require(db, job_id, ("Paused",), "paused")


class ResumableJobs(ABC, Generic[T]):
    """The lifecycle that runs and studies share. `T` is the record of one.

    Queued or Running leads to Completed, Cancelled, Paused or Failed, and the last two can be
    resumed. A subclass starts and resumes its jobs: inside `with job:` it stores the row, then
    calls `_submit`.
    """

    kind: ClassVar[JobKind]

    def __init__(self, home: Home, jobs: Jobs | None = None) -> None:
        assert self.kind.table
        self.home, self.jobs, self._table = home, jobs or Jobs(), self.kind.table
        self._futures: dict[str, Future[T]] = {}

    def pause(self, job_id: str) -> None:
        request_pause(self.home, self._table, job_id)

    def cancel(self, job_id: str) -> None:
        """End a job for good, and keep its results. A working one does so itself, once its calls
        in flight have been answered."""

        def cancel_at_rest() -> None:
            with self.home.read() as db:
                self._table.require(db, job_id, RESUMABLE, "cancelled")
            self._cancel_at_rest(job_id)

        while True:
            mark_interrupted(self.home)
            with self.home.write() as db:
                if self._table.request_stop(db, job_id, "cancel"):
                    return
            if unless_working(self.home, job_id, cancel_at_rest):
                return
            # It is being resumed, or has only just stopped.
            time.sleep(RETRY_SECONDS)

    def job(self, job_id: str) -> Future[T]:
        """For one that this object started or resumed: done when it stops working."""
        return self._futures[job_id]

    def pause_own(self) -> None:
        self.jobs.stop_all(self.kind)

    def close(self) -> None:
        """Pause or stop all the work of this process, and wait for it."""
        self.jobs.close()

    @abstractmethod
    def _read(self, job_id: str) -> T: ...

    @abstractmethod
    def _cancel_at_rest(self, job_id: str) -> None:
        """Cancel a paused or failed job, whose lock is held."""

    def _require(self, job_id: str, statuses: Collection[str], verb: str) -> None:
        mark_interrupted(self.home)
        with self.home.read() as db:
            self._table.require(db, job_id, statuses, verb)

    def _submit(self, job: Job, work: Callable[[], object]) -> None:
        """The work stores how it stopped. If it raises instead, the job has failed."""
        self._futures[job.id] = self.jobs.start(job, partial(self._work, job.id, work))

    def _work(self, job_id: str, work: Callable[[], object]) -> T:
        try:
            work()
        except CortiqError as error:
            self._fail(job_id, Stop("Failed", "error", str(error)))
        except Exception as error:
            logging.getLogger(__name__).exception("%s %s failed", self.kind.name.title(), job_id)
            message = f"Cortiq failed unexpectedly ({type(error).__name__})."
            self._fail(job_id, Stop("Failed", "error", message))
        return self._read(job_id)

    def _fail(self, job_id: str, stop: Stop) -> None:
        with self.home.write() as db:
            self._table.stop_abruptly(db, job_id, stop)
