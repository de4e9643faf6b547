"""Holding a run's calls back while the user decides whether to cancel it.

A hold is a lock, not a status: it reaches a run in any process, and ends if its holder dies.
"""

from collections.abc import Callable
from contextlib import suppress

from filelock import BaseFileLock, Timeout
from sqlalchemy import select

from services.store.home import Home
from services.store.runs import run_in
from services.store.schema import studies

LOOK_SECONDS = 0.2


def hold(home: Home, job_id: str) -> Callable[[], None]:
    """Let a run or a study make no further call. Returns what ends the hold."""
    lock = _lock(home, job_id)
    # A timeout means that another window holds it already.
    with home.explaining(), suppress(Timeout):
        lock.acquire(timeout=1)
    return lock.release


def asked_to_stop(home: Home, run_id: str, study_id: str | None) -> bool:
    """Whether a run is to stop instead of making its next call. It waits out any hold."""
    while True:
        held = any(_held(home, job_id) for job_id in (run_id, study_id) if job_id)
        # Read after the hold, which ends only once a cancel is stored.
        with home.read() as db:
            of_study = db.scalar(select(studies.c.wish).filter_by(id=study_id))
            if run_in(db, run_id).wish or of_study:
                return True
        if not held:
            return False


def _held(home: Home, job_id: str) -> bool:
    with home.explaining():
        try:
            with _lock(home, job_id).acquire(timeout=LOOK_SECONDS, poll_interval=0.005):
                return False
        except Timeout:
            return True


def _lock(home: Home, job_id: str) -> BaseFileLock:
    return home.lock(f"hold-{job_id}")
