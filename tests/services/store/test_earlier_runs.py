import pytest

from services.runs.preflight.request import RunRequest
from services.store.earlier_runs import call_totals, cycles_woken_by_candle
from tests.builders import DAY, MONDAY, reply, session, store, walk


@pytest.fixture
def run_id(home, server, backtests):
    """Five cycles: the first, one after a wait, and three at the close of an H1 candle."""
    store(home, walk(2))
    server.script = [reply(afterMinutes=10, rationale='"woken":"M15 candle closed"')]
    server.answer = lambda call: reply(candleClose="H1")
    trial = session(provider=server.provider())
    started = backtests.start(RunRequest(trial, MONDAY, MONDAY + DAY, max_cycles=5, concurrency=1))
    backtests.job(started).result(60)
    return started


def test_cycles_are_counted_by_the_candle_that_woke_them(home, run_id):
    assert [cycles_woken_by_candle(home, run_id, each) for each in ("H1", "M15")] == [3, 0]


def test_a_runs_calls_are_summed(home, server, run_id):
    assert call_totals(home, run_id).calls == len(server.calls) == 5
