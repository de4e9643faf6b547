"""The window: its start, opening a large run, panning, and stalls while work goes on."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from statistics import median
from unittest.mock import patch

from benchmarks import workload
from benchmarks.harness import Figure, scratch_home, side_by_side
from cortiq.market.clock import MINUTE
from services.data.exporting import export_candles
from services.runs.preflight.request import RunRequest
from services.starters.sample import install_starters
from services.store.home import Home
from ui.desktop.navigation import Page

_SHOWN = "app.processEvents(); window.grab(); import os; os._exit(0)"
_APP = "from PySide6.QtWidgets import QApplication; app = QApplication([])"
_EMPTY = f"{_APP}; import pyqtgraph; window = pyqtgraph.PlotWidget(); window.show(); {_SHOWN}"
_OURS = f"import ui.start, ui.desktop.launch as go; {_APP}; window = go.open_window(); {_SHOWN}"


def _starting() -> Figure:
    start = partial(subprocess.run, check=True)
    ours, empty = side_by_side(
        *(partial(start, [sys.executable, "-c", script]) for script in (_OURS, _EMPTY)), repeats=9
    )
    peer = "an empty PySide6 and pyqtgraph window"
    return Figure("Starting the app", ours, "s", peer, empty)


def longest_stall(done: Callable[[], object]) -> float:
    """Run the event loop until `done`. Returns the longest time in which no timer could fire."""
    from PySide6.QtCore import QEventLoop, QTimer

    ticks, loop, timer = [time.perf_counter()], QEventLoop(), QTimer(interval=2)

    def tick() -> None:
        ticks.append(time.perf_counter())
        if done():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    return max(after - before for before, after in pairwise(ticks))


def _in_use(home: Home, run_id: str) -> list[Figure]:
    from PySide6.QtWidgets import QApplication

    from ui.desktop.kit import Dialog
    from ui.desktop.launch import open_window

    app, window = QApplication([]), open_window()
    ctx, page = window.ctx, window.page(Page.BACKTESTS)
    rested = time.perf_counter() + 4
    longest_stall(lambda: time.perf_counter() > rested)
    began = time.perf_counter()
    ctx.open_run(run_id)
    result = page.result
    longest_stall(lambda: result.story)
    window.grab()
    opening, cycles = time.perf_counter() - began, len(result.story.entries)
    longest_stall(lambda: result.evidence._assessed)
    result.show_tab("AI cycles")
    plot, frames = result.explorer.chart.prices, []
    for _ in range(100):
        began = time.perf_counter()
        plot.box.translateBy(x=-7)
        app.processEvents()
        frames.append(time.perf_counter() - began)

    request = RunRequest(workload.session(), workload.START, workload.end(), max_cycles=10**6)
    with patch("services.llm.providers.baseline.answer", workload.trader()):
        ctx.open_run(ctx.backtests.start(request))
        result.show_tab("AI cycles")
        replaying = longest_stall(lambda: result.story and result.story.run.ended_at)

    export_candles(home, workload.SYMBOL, file := home.folder / "EURUSD.csv")
    ctx.go(Page.MARKET_DATA)
    intake = window.page(Page.MARKET_DATA).intake
    longest_stall(lambda: not ctx.tasks.pending)
    with patch.object(Dialog, "exec", lambda _: 1):
        intake.import_candles([file])
        importing = longest_stall(intake.outcome.text)
    ctx.close()
    stall = "The longest stall of the window while"
    return [
        Figure(f"Opening a year with {cycles:,} cycles", opening),
        Figure("Panning its chart, the median frame", median(frames)),
        Figure(f"{stall} a year replays", replaying),
        Figure(f"{stall} a year imports", importing),
    ]


def measure() -> list[Figure]:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with scratch_home() as home:
        os.environ["CORTIQ_HOME"] = str(home.folder)
        install_starters(home)
        workload.store(home, workload.candles())
        run_id = workload.stored_run(home, every=37 * MINUTE)
        return [_starting(), *_in_use(home, run_id)]
