"""Work that goes on behind a face."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from cortiq.errors import CortiqError

T = TypeVar("T")
WORKERS = 16


class Background:
    """Runs jobs on worker threads. A job may submit others, as a study does its runs."""

    def __init__(self) -> None:
        self._scheduler = BackgroundScheduler(
            executors={"default": ThreadPoolExecutor(WORKERS)},
            # By default a job that waits over a second for a worker is dropped.
            job_defaults={"misfire_grace_time": None},
            timezone="UTC",
        )
        self._unfinished, self._closed = 0, False
        self._changed = threading.Condition()
        self._scheduler.start()

    def submit(self, job: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()

        def work() -> None:
            try:
                if future.set_running_or_notify_cancel():
                    future.set_result(job())
            except BaseException as error:
                future.set_exception(error)
            finally:
                with self._changed:
                    self._unfinished -= 1
                    self._changed.notify_all()

        with self._changed:
            if self._closed:
                raise CortiqError("Cortiq is closing, and starts no more work.")
            self._scheduler.add_job(work)
            self._unfinished += 1
        return future

    def close(self) -> None:
        """Wait for every job, and for those that they submit meanwhile."""
        # The scheduler's own wait holds the lock that adding a job needs, and drops queued jobs.
        with self._changed:
            self._changed.wait_for(lambda: not self._unfinished)
            closed_before, self._closed = self._closed, True
        if not closed_before:
            self._scheduler.shutdown()
