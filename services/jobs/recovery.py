"""Finding the jobs whose process died: they seem to be working, yet their lock is free."""

from collections.abc import Callable
from functools import partial

from filelock import Timeout

from services.store.home import Home
from services.store.jobs import JOB_TABLES, WORKING, JobTable, Stop

_INTERRUPTED = Stop(
    "Failed", "interrupted", "Its process ended before it did. Resuming buys no stored reply again."
)


def unless_working(home: Home, lock_name: str, act: Callable[[], object]) -> bool:
    """Act under a job's lock. False, with nothing done, if some process is working on the job."""
    try:
        held = home.lock(lock_name).acquire(blocking=False)
    except Timeout:
        return False
    with held:
        act()
    return True


def mark_interrupted(home: Home) -> None:
    """Call it before reading the status of a run or a study."""
    with home.read() as db:
        working = [(table, row["id"]) for table in JOB_TABLES for row in table.rows(db, WORKING)]
    for table, job_id in working:
        unless_working(home, job_id, partial(_mark_interrupted, home, table, job_id))


def _mark_interrupted(home: Home, table: JobTable, job_id: str) -> None:
    with home.write() as db:
        # It may have ended, or even been deleted, since it was read.
        for row in table.rows(db, WORKING):
            if row["id"] == job_id:
                pausing = row["stop_request"] == "pause"
                table.stop_abruptly(db, job_id, Stop("Paused") if pausing else _INTERRUPTED)
