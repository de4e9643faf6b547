import threading
import time

import pytest

from cortiq.errors import CortiqError, RefusedError
from services.jobs.job import Job
from services.jobs.recovery import mark_interrupted
from services.jobs.resumable import ResumableJobs, resumable_kind
from services.store.jobs import STUDIES, Stop
from services.store.studies import add_study


class Plain(ResumableJobs):
    """The lifecycle with no use case in it."""

    kind = resumable_kind(STUDIES, "Working")

    def start(self, work):
        with Job(self.home, self.kind, "one") as job:
            with self.home.write() as db:
                add_study(db, job.id, {})
            self._submit(job, lambda: self._store(work(job)))
        return self.job(job.id)

    def _store(self, stop):
        with self.home.write() as db:
            STUDIES.stop(db, "one", stop)

    def _read(self, job_id):
        with self.home.read() as db:
            return STUDIES.row(db, job_id)

    def _cancel_at_rest(self, job_id):
        self._store(Stop("Cancelled"))


@pytest.fixture
def plain(home):
    service = Plain(home)
    yield service
    service.close()


def sleeping(job):
    return Stop("Completed" if job.sleep_until(time.time() + 30) else "Paused")


def test_another_process_can_pause_and_then_cancel(home, plain):
    future, other = plain.start(sleeping), Plain(home)
    other.pause("one")
    assert future.result(60)["status"] == "Paused"
    other.cancel("one")
    with pytest.raises(RefusedError, match="is cancelled, so it cannot be paused"):
        other.pause("one")
    with pytest.raises(RefusedError, match="is cancelled, so it cannot be cancelled"):
        other.cancel("one")


def test_a_pause_does_not_undo_a_cancel(plain):
    asked = threading.Event()
    plain.start(lambda job: asked.wait(30) and Stop("Cancelled"))
    plain.cancel("one")
    plain.pause("one")
    plain.pause_own()
    request = plain._read("one")["stop_request"]
    asked.set()
    assert request == "cancel"


@pytest.mark.parametrize(
    ("error", "message"),
    [(CortiqError("No key."), "No key."), (KeyError(), "Cortiq failed unexpectedly (KeyError).")],
)
def test_work_that_raises_has_failed(plain, error, message):
    def work(job):
        raise error

    row = plain.start(work).result(30)
    assert (row["status"], row["stop_reason"], row["message"]) == ("Failed", "error", message)


@pytest.mark.parametrize(
    ("request_", "status", "reason"),
    [
        (None, "Failed", "interrupted"),
        ("cancel", "Failed", "interrupted"),
        ("pause", "Paused", None),
    ],
)
def test_a_job_is_interrupted_only_once_its_lock_is_free(home, plain, request_, status, reason):
    with Job(home, plain.kind, "one"):
        with home.write() as db:
            add_study(db, "one", {})
            STUDIES.update(db, "one", stop_request=request_)
        mark_interrupted(home)
        assert plain._read("one")["status"] == "Running"
    mark_interrupted(home)
    row = plain._read("one")
    assert (row["status"], row["stop_reason"], row["stop_request"]) == (status, reason, None)
