"""The estimate for a year, with its coverage grid."""

from functools import partial

from benchmarks import workload
from benchmarks.harness import Figure, best_of, scratch_home
from services.context.generation import Generation
from services.runs.preflight.estimate import estimate
from services.runs.preflight.request import RunRequest


def measure() -> list[Figure]:
    layers = [{"name": kind, "kind": kind} for kind in ("profile", "preparation", "sentiment")]
    session, window = workload.session().replace(context=layers), (workload.START, workload.end())
    local = {"kind": "openai-compatible", "model": "any", "base_url": "http://127.0.0.1:1/v1"}
    with scratch_home() as home:
        workload.store(home, workload.candles())
        written = len(Generation(home, session, *window).run().written)
        request = RunRequest(session.replace(provider=local), *window, max_cycles=10**6)
        seconds = best_of(partial(estimate, home, request))
        assert estimate(home, request).confirm
    what = f"The estimate for a year, masked, with a grid of {written} artifacts"
    return [Figure(what, seconds)]
