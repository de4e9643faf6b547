import threading

import pytest

from cortiq.errors import CortiqError
from services.jobs.background import Background


def test_closing_waits_for_a_job_that_submits_another():
    background, closing = Background(), threading.Event()

    def study():
        closing.wait()
        return [background.submit(lambda run=run: run).result() for run in range(20)]

    job = background.submit(study)
    closer = threading.Thread(target=lambda: (closing.set(), background.close()), daemon=True)
    closer.start()
    closer.join(60)
    assert not closer.is_alive()
    assert job.result(0) == [*range(20)]


def test_closing_drops_no_job_that_waits_for_a_worker():
    background = Background()
    jobs = [background.submit(lambda: "done") for _ in range(50)]
    background.close()
    assert {job.result(0) for job in jobs} == {"done"}


def test_a_job_that_comes_too_late_is_refused_and_not_left_waiting():
    background = Background()
    background.close()
    with pytest.raises(CortiqError, match="closing"):
        background.submit(print)
