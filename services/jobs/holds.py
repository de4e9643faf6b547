"""Holding a job's calls back while the user decides whether to cancel it.

A hold is a lock, not a status: it reaches a job in any process, and ends if its holder dies.
"""

from collections.abc import Callable, Collection
from contextlib import suppress

from filelock import BaseFileLock, Timeout

from services.store.home import Home

LOOK_SECONDS = 0.2


def hold(home: Home, job_id: str) -> Callable[[], None]:
    """Let a run or a study make no further call. Returns what ends the hold."""
    lock = _lock(home, job_id)
    # A timeout means that another window holds it already.
    with home.explaining(), suppress(Timeout):
        lock.acquire(timeout=1)
    return lock.release


def wait_while_held(
    home: Home, job_ids: Collection[str], stop_requested: Callable[[], bool]
) -> bool:
    """Wait until none of these jobs is held. True, at once, if they are to stop."""
    while True:
        held = any(_held(home, job_id) for job_id in job_ids)
        # Read after the hold, which ends only once a cancel is stored.
        if stop_requested():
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
