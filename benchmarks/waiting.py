"""Waiting for a slow model, one day at a time and eight."""

import time
from contextlib import closing

from benchmarks.harness import Figure, scratch_home
from services.runs.jobs import Backtests
from services.runs.preflight.request import RunRequest
from services.runs.report import read_report
from services.starters.sample import SAMPLE_END, SAMPLE_START, install_starters, sample_session
from tests.builders import outcome
from tests.model_server import Call, ModelServer, like_the_baseline

LATENCY = 0.25


def _slowly(call: Call) -> str:
    time.sleep(LATENCY)
    return like_the_baseline(call)


def measure() -> list[Figure]:
    seconds, outcomes = {}, []
    with (
        scratch_home() as home,
        closing(ModelServer()) as server,
        closing(Backtests(home)) as backtests,
    ):
        install_starters(home)
        server.answer = _slowly
        session = sample_session().replace(name="Waiting", provider=server.provider())
        for concurrency in (1, 8):
            began = time.perf_counter()
            run_id = backtests.start(
                RunRequest(session, SAMPLE_START, SAMPLE_END, concurrency=concurrency, fresh=True)
            )
            run = backtests.job(run_id).result()
            seconds[concurrency] = time.perf_counter() - began
            outcomes.append(outcome(read_report(home, run_id)))
    assert outcomes[0] == outcomes[1]
    return [
        Figure(
            f"The sample's month ({run.cycles} cycles) at {LATENCY} s a call, `--concurrency 8`",
            seconds[8],
            peer="`--concurrency 1`",
            theirs=seconds[1],
        )
    ]
