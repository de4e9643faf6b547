"""All the jobs of one process."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakSet

from services.jobs.job import Job, JobKind

if TYPE_CHECKING:
    from services.jobs.background import Background

T = TypeVar("T")


class Jobs:
    """Starts jobs in the background, knows which are working, and stops them all on closing."""

    def __init__(self) -> None:
        self._jobs: WeakSet[Job] = WeakSet()
        self._background: Background | None = None
        self._changing = threading.Lock()

    def start(self, job: Job, work: Callable[[], T]) -> Future[T]:
        """Do the work on a thread, under the job's lock. What must be stored first, and only if
        the lock is free, goes with this call in a `with job:` block."""

        def locked() -> T:
            try:
                return work()
            finally:
                job.release()

        job.acquire()
        try:
            self.track(job)
            job.future = self._threads().submit(locked)
        except BaseException:
            job.release()
            raise
        return job.future

    def track(self, job: Job) -> None:
        """Count in a job that its caller works on itself, so that closing stops it too."""
        with self._changing:
            self._jobs.add(job)

    def working(self, kind: JobKind | None = None) -> list[Job]:
        return [job for job in self._of(kind) if job.working]

    def activities(self) -> list[str]:
        """What closing would stop, in words."""
        return sorted({job.kind.activity for job in self.working()})

    def stop_all(self, kind: JobKind | None = None) -> None:
        for job in self._of(kind):
            job.stop()

    def close(self) -> None:
        """Pause or stop it all, and wait for the calls in flight."""
        self.stop_all()
        if self._background:
            self._background.close()

    def _of(self, kind: JobKind | None) -> list[Job]:
        with self._changing:
            return [job for job in self._jobs if kind is None or job.kind is kind]

    def _threads(self) -> "Background":
        # The scheduler is slow to import, and the window opens without it.
        from services.jobs.background import Background

        with self._changing:
            self._background = self._background or Background()
            return self._background
