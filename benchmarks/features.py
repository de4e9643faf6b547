"""Studies, the analysis of a result, the Python API and forward tests, through each face that has
them, on six weeks and on a year. Commands include their start-up."""

import json
import os
import time
from collections.abc import Callable, Iterator
from functools import partial

import cortiq
from benchmarks import workload
from benchmarks.harness import Figure, best_of, command, mcp_timings, scratch_home
from benchmarks.window import longest_stall
from cortiq.market.clock import WEEK, iso
from cortiq.prompt.request import Request
from services.library.documents import SESSIONS
from services.llm.providers import baseline
from services.runs.records import list_runs
from services.starters.sample import sample_session
from services.store.home import Home
from tests import recallers
from tests.model_server import ModelServer
from ui.desktop.navigation import CompareRuns, OpenRun, OpenStudy, Page

Timings = Iterator[tuple[str, float]]
SEED = 2027
_REVIEW = json.dumps({"summary": "Nothing stands out.", "changes": []})


def _once(work: Callable[[], object]) -> float:
    return best_of(work, 1)


def _commands(home: Home, window: tuple[str, ...], server: ModelServer) -> Timings:
    def timed(name: str, *arguments: str, note: str = "") -> tuple[str, float]:
        return f"`cortiq {name}`{note}", _once(partial(command, home, *arguments))

    paid = ("--max-cost", "1000", "--yes")
    yield timed("run", "run", "Timed", *window, *paid, note=", with a local server as the model")
    cheaper = ("--set", "costs.profile=zero")
    yield timed("run --set", "run", "Timed", *window, *cheaper, *paid)
    second, first = (run.id for run in list_runs(home))
    for name in ("why", "exits", "outlook"):
        yield timed(name, name, first)
    yield timed("compare", "compare", first, second)
    study = ("--repeats", "1", "--param", "reward=1,2", "--control")
    yield timed(
        "studies run", "studies", "run", "Timed", *window, *study, *paid, note=", three runs"
    )
    yield timed("studies show", "studies", "show", str(list_runs(home)[0].study_id))
    server.answer = lambda call: _REVIEW
    yield timed("review", "review", first, *paid)
    server.answer = lambda call: recallers.answer(recallers.SOME_DAY, rose=True)
    yield timed("probe", "probe", first, *paid)


def _over_mcp(home: Home, period: tuple[str, str]) -> Timings:
    study = {"periods": [period], "repeats": 3, "parameters": {"reward": [1, 2, 3]}}
    calls = {
        "estimate_study": {"session": "Timed", "study": study},
        "study_status": {"study_id": list_runs(home)[0].study_id},
    }
    yield from mcp_timings(home, calls)


def _in_the_window(home: Home) -> Timings:
    from ui.desktop.launch import open_window

    os.environ["CORTIQ_HOME"] = str(home.folder)
    window = open_window()
    ctx, (*_, second, first), stalls = window.ctx, list_runs(home), []

    def timed(name: str, act: Callable[[], object]) -> tuple[str, float]:
        began = time.perf_counter()
        act()
        stalls.append(time.perf_counter() - began)
        stalls.append(longest_stall(lambda: not ctx.tasks.pending))
        return f"The window: {name}", time.perf_counter() - began

    rested = time.perf_counter() + 3
    longest_stall(lambda: time.perf_counter() > rested and not ctx.tasks.pending)
    ctx.go(OpenRun(first.id))
    longest_stall(lambda: not ctx.tasks.pending)
    result = window.page(Page.BACKTESTS).result
    questions = result.analysis.question.buttons
    yield timed("Why this result?", partial(result.show_tab, "Analysis"))
    yield timed("What could happen next", questions["outlook"].click)
    questions["exits"].click()
    yield timed("Try these exits", result.analysis.views["exits"]._try.click)
    yield timed("a comparison", partial(ctx.go, CompareRuns([first.id, second.id])))
    yield timed("a study", partial(ctx.go, OpenStudy(str(list_runs(home)[0].study_id))))
    yield "The window: its longest stall meanwhile", max(stalls)
    ctx.close()
    window.hide()


def _timings(weeks: int) -> Timings:
    end = workload.START + weeks * WEEK
    bars, period = workload.candles(seed=SEED).between(0, end), (iso(workload.START), iso(end))
    server, reward = ModelServer(), {"name": "reward", "type": "int", "default": 2}
    session = sample_session().replace(
        name="Timed",
        symbol=workload.SYMBOL,
        provider=server.provider(),
        parameters=[reward],
        instructions="Aim at {reward} R.",
    )
    with scratch_home() as home:
        workload.store(home, bars)
        SESSIONS.save(home, "Timed", session)
        yield from _commands(home, ("--from", period[0], "--to", period[1]), server)
        yield from _over_mcp(home, period)
        yield from _in_the_window(home)
    server.close()
    frame = workload.frame(bars).rename(columns=str.lower).tz_localize("UTC")

    def with_verdict() -> object:
        def trader(prompt: cortiq.Prompt) -> str:
            return baseline.answer(Request(prompt.system, prompt.user))

        return cortiq.backtest(frame, session, trader, workload.SPEC).verdict

    yield "`cortiq.backtest`, with its verdict", _once(with_verdict)


def measure() -> list[Figure]:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    _app = QApplication([])
    small, large = dict(_timings(6)), dict(_timings(52))
    return [Figure(f"{name}, a year", large[name], "s", "6 weeks", small[name]) for name in large]
