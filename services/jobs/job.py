"""One piece of long work: its lock, its progress, and whether it has been asked to stop."""

import hashlib
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from filelock import Timeout

from cortiq.errors import Notice, RefusedError
from services.jobs.holds import wait_while_held
from services.store.home import Home
from services.store.jobs import JobTable, stop_requested

# A job that has just stopped lets go of its lock a moment later.
LOCK_SECONDS = 0.3
# How often a sleeping job looks for a stop request from another process.
POLL_SECONDS = 0.5


@dataclass(frozen=True)
class JobKind:
    """What the jobs of one use case have in common."""

    # It begins the ids of its jobs, and the names of their locks.
    name: str
    # Shown to a user who is about to close the window, such as "Checks are being run".
    activity: str
    # The refusal that a second job on the same {subject} gets. Without one, jobs take no lock.
    busy: Notice | None = None
    # The rows of jobs that any process can pause, resume and cancel. Their subject is their id.
    table: JobTable | None = None
    lock_seconds: float = LOCK_SECONDS

    def lock_name(self, subject: str) -> str:
        if self.table:
            return subject
        # Users name the subjects, and not every name can be a file's.
        return f"{self.name}-{hashlib.sha256(subject.encode()).hexdigest()[:16]}"


class Progress(NamedTuple):
    """How far a job has come: a `share` from 0 to 1, or None while that is unknown."""

    share: float | None = None
    text: str = ""


class Job:
    """Long work on one subject, such as a session or a symbol, as the work and a face both see it.

    The work is done inside `with job:`, or on a thread by `Jobs.start`. Either holds the job's
    lock, which the system frees if the process dies. The work tells `report` how far it is, and
    asks `should_stop` before each paid call.
    """

    def __init__(
        self, home: Home, kind: JobKind, subject: str = "", part_of: str | None = None
    ) -> None:
        """A job that is `part_of` another, as a run is of a study, also stops with that one."""
        self.home, self.kind, self.subject = home, kind, subject
        # Its charges and replies are stored under this.
        self.id = subject if kind.table else f"{kind.name} {secrets.token_hex(4)}"
        # Once `Jobs.start` has the job: done when it has stopped working and freed its lock.
        self.future: Future[Any] = Future()
        # Called on the work's thread.
        self.on_progress: Callable[[Progress], object] = lambda progress: None
        self._ids = [self.id, part_of] if part_of else [self.id]
        self._progress, self._stopping = Progress(), threading.Event()
        self._lock = home.lock(kind.lock_name(subject)) if kind.busy else None
        self._holders, self._counting = 0, threading.Lock()

    def __enter__(self) -> Self:
        self.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def acquire(self) -> None:
        """Take the lock, or refuse. Each call needs its `release`, from any thread."""
        with self._counting:
            if not self._holders:
                self._take_lock()
            self._holders += 1

    def release(self) -> None:
        with self._counting:
            self._holders -= 1
            if self._lock and not self._holders:
                self._lock.release()

    @property
    def working(self) -> bool:
        return self._holders > 0

    @property
    def progress(self) -> Progress:
        return self._progress

    def report(self, share: float | None, text: str = "") -> None:
        self._progress = Progress(share, text)
        self.on_progress(self._progress)

    def stop(self) -> None:
        """Ask the job to stop once its calls in flight are answered. If it can, it pauses."""
        self._stopping.set()
        if self.kind.table and self.working:
            with self.home.write() as db:
                self.kind.table.request_stop(db, self.id, "pause")

    def stop_requested(self) -> bool:
        if not self.kind.table:
            return self._stopping.is_set()
        with self.home.read() as db:
            return stop_requested(db, self._ids)

    def should_stop(self) -> bool:
        """As `stop_requested`, but it waits while the user decides whether to cancel the job."""
        if not self.kind.table:
            return self.stop_requested()
        return wait_while_held(self.home, self._ids, self.stop_requested)

    def sleep_until(self, moment: float) -> bool:
        """For work on a timer. False if it is to stop instead. `moment` is in UTC seconds."""
        while not self.stop_requested():
            if (left := moment - time.time()) <= 0:
                return True
            if self._stopping.wait(min(left, POLL_SECONDS)):
                break
        return False

    def _take_lock(self) -> None:
        if not (self._lock and (busy := self.kind.busy)):
            return
        with self.home.explaining():
            try:
                self._lock.acquire(timeout=self.kind.lock_seconds)
            except Timeout:
                message = busy.message.format(subject=self.subject)
                raise RefusedError(Notice(busy.code, message, busy.remedy)) from None
