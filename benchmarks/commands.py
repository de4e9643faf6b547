"""Every feature as a user calls it, on a month and on a year. Commands include their start-up."""

import json
import time
from collections.abc import Iterator

from benchmarks import workload
from benchmarks.harness import Figure, command, mcp_timings, scratch_home
from cortiq.market.clock import WEEK, iso
from services.data.exporting import export_candles
from services.library.documents import SESSIONS
from services.starters.sample import sample_session
from services.store.home import Home


def _timings(home: Home, weeks: int) -> Iterator[tuple[str, float]]:
    def timed(name: str, *arguments: object) -> tuple[str, float]:
        nonlocal printed
        began = time.perf_counter()
        printed = command(home, *map(str, arguments))
        return f"`cortiq {name}`", time.perf_counter() - began

    printed, folder = "", home.folder
    start, end = iso(workload.START), iso(workload.START + weeks * WEEK)
    window = ("--from", start, "--to", end)
    workload.store(home, workload.candles(seed=weeks).between(0, workload.START + weeks * WEEK))
    export_candles(home, workload.SYMBOL, folder / "candles.csv")
    layers = [{"name": "Daily", "kind": "preparation"}]
    SESSIONS.save(
        home, "Timed", sample_session().replace(name="Timed", symbol="EURUSD", context=layers)
    )
    yield timed("data import", "data", "import", folder / "candles.csv", "--symbol", "EURUSD")
    yield timed("context generate", "context", "generate", "Timed", *window)
    yield timed("context show", "context", "show", "Timed", *window)
    yield timed("estimate", "estimate", "Timed", *window)
    yield timed("run", "run", "Timed", *window, "--yes", "--json")
    run_id = json.loads(printed)["id"]
    yield timed("runs list", "runs", "list")
    yield timed("runs show", "runs", "show", run_id)
    yield timed("what-if --delay 2", "what-if", run_id, "--delay", 2)
    files = (f"--{kind}={folder / kind}" for kind in ("html", "trades", "cycles", "report"))
    yield timed("export", "export", run_id, *files)
    yield timed("ci pin", "ci", "pin", run_id, folder / "suite")
    yield timed("ci run", "ci", "run", folder / "suite")
    asked, run = {"session": "Timed", "start": start, "end": end}, {"run_id": run_id}
    yield from mcp_timings(home, {"estimate": asked, "report": run, "trades": run})


def measure() -> list[Figure]:
    with scratch_home() as small, scratch_home() as large:
        month, year = dict(_timings(small, 4)), dict(_timings(large, 52))
    return [Figure(f"{name}, a year", year[name], "s", "4 weeks", month[name]) for name in year]
