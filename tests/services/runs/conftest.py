import pytest

from services.runs.preflight.request import RunRequest
from services.runs.report import read_report
from tests.builders import DAY, MONDAY, session, store, walk


@pytest.fixture
def request_for(home, server):
    """A run of the loopback model over some days of three hours: 12 cycles a day."""
    store(home, walk(12, start=MONDAY - 7 * DAY))
    hours = {"start": "07:00", "end": "10:00", "timezone": "UTC", "close_at_end": True}

    def make(days=2, changes=None, **options):
        trial = session(**{"provider": server.provider(), "hours": hours} | (changes or {}))
        return RunRequest(trial, MONDAY, MONDAY + days * DAY, **{"concurrency": 1} | options)

    return make


@pytest.fixture
def finish(backtests):
    """Waits for a run to stop, and gives its report."""

    def wait(run_id):
        backtests.job(run_id).result(60)
        return read_report(backtests.home, run_id)

    return wait
