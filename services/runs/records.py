"""Listing, pausing and deleting runs. None of it loads the engine, so these commands start fast."""

from cortiq.errors import refusal
from services.jobs.recovery import mark_interrupted
from services.jobs.resumable import request_pause
from services.store.cleanup import delete_journal_in_steps, tidy_up
from services.store.home import Home
from services.store.jobs import ACTIVE, RESUMABLE, RUNS
from services.store.reserve import use_reserve
from services.store.runs import Run, all_runs, remember_outcome, remove_run, run_in, update_run


def list_runs(home: Home) -> list[Run]:
    """Newest first."""
    mark_interrupted(home)
    with home.read() as db:
        return all_runs(db)


def get_run(home: Home, run_id: str) -> Run:
    mark_interrupted(home)
    with home.read() as db:
        return run_in(db, run_id)


def ask_to_pause(home: Home, run_id: str) -> None:
    request_pause(home, RUNS, run_id)


def finish_at_full_price(home: Home, run_id: str) -> None:
    """Leave economy mode. A working run cancels its batch at once, and any other as it resumes."""
    mark_interrupted(home)
    with home.write() as db:
        RUNS.require(db, run_id, (*ACTIVE, *RESUMABLE), "finished at full price")
        update_run(db, run_id, economy=False)


def delete_run(home: Home, run_id: str) -> None:
    """Its replies stay, for other runs to reuse, and it still counts as a try."""
    with home.explaining():
        disk_is_full = use_reserve(home.folder)
    mark_interrupted(home)
    with home.write() as db:
        if (run := run_in(db, run_id)).status in ACTIVE:
            raise refusal("run_active", f"Run {run_id} is still active.", "Cancel it first.")
        remember_outcome(db, run)
        if run.status in RESUMABLE:
            # So that nobody resumes it while it goes.
            update_run(db, run_id, status="Cancelled")
    if disk_is_full:
        delete_journal_in_steps(home, run_id)
    with home.write() as db:
        remove_run(db, run_id)
    tidy_up(home)
