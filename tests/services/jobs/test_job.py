import threading
import time

import pytest

from cortiq.errors import Notice, RefusedError
from services.jobs.job import Job, JobKind, Progress
from services.jobs.manager import Jobs

REVIEW = JobKind("review", "A run is being reviewed", Notice("busy", "{subject} is busy."))
PROBE = JobKind("probe", "A model is being probed")


@pytest.fixture
def jobs():
    started = Jobs()
    yield started
    started.close()


def until_stopped(job):
    return lambda: job.sleep_until(time.time() + 60)


def test_a_subject_has_one_job_at_a_time(home):
    with Job(home, REVIEW, "a/{b}"):
        with pytest.raises(RefusedError, match=r"a/\{b\} is busy"), Job(home, REVIEW, "a/{b}"):
            pass
        with Job(home, REVIEW, "other") as other:
            assert other.working
    with Job(home, REVIEW, "a/{b}") as later:
        assert later.working


def test_a_kind_with_no_refusal_takes_no_lock(home):
    with Job(home, PROBE) as first, Job(home, PROBE) as second:
        assert first.id != second.id


def test_the_lock_passes_to_the_background_and_is_free_when_the_job_is_done(home, jobs):
    with Job(home, REVIEW, "run") as job:
        jobs.start(job, until_stopped(job))
    with pytest.raises(RefusedError):
        jobs.start(Job(home, REVIEW, "run"), print)
    assert jobs.working() == [job]
    job.stop()
    assert job.future.result(30) is False
    assert jobs.start(Job(home, REVIEW, "run"), lambda: "again").result(30) == "again"


def test_work_that_raises_frees_the_lock(home, jobs):
    failed = jobs.start(Job(home, REVIEW, "run"), lambda: 1 / 0)
    assert isinstance(failed.exception(30), ZeroDivisionError)
    assert jobs.start(Job(home, REVIEW, "run"), lambda: "again").result(30) == "again"


def test_closing_names_and_stops_work_on_any_thread(home, jobs):
    behind, here = Job(home, REVIEW, "run"), Job(home, PROBE)
    jobs.start(behind, until_stopped(behind))
    jobs.track(here)
    with here:
        assert jobs.activities() == [PROBE.activity, REVIEW.activity]
        jobs.close()
        assert here.should_stop()
    assert (behind.future.result(0), jobs.activities()) == (False, [])


def test_stopping_one_kind_leaves_the_others(home, jobs):
    review, probe = Job(home, REVIEW), Job(home, PROBE)
    jobs.track(review)
    jobs.track(probe)
    jobs.stop_all(PROBE)
    assert (review.should_stop(), probe.should_stop()) == (False, True)


def test_progress_can_be_read_and_heard(home):
    job, heard = Job(home, PROBE), []
    job.on_progress = heard.append
    job.report(0.5, "Halfway")
    assert heard == [job.progress] == [Progress(0.5, "Halfway")]


def test_a_job_on_a_timer_wakes_until_it_is_stopped(home, jobs):
    job, woken = Job(home, PROBE), threading.Semaphore(0)

    def work():
        while job.sleep_until(time.time() + 0.001):
            woken.release()
        return "stopped"

    jobs.start(job, work)
    assert all(woken.acquire(timeout=30) for _ in range(3))
    job.stop()
    assert job.future.result(30) == "stopped"
