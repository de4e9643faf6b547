"""Whole runs, with their prompts and journal: replaying one, and how they scale."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from unittest.mock import patch

from benchmarks import peers, workload
from benchmarks.harness import Figure, best_of, command, peak_megabytes, scratch_home
from cortiq.market.clock import DAY, HOUR, iso
from services.library.documents import SESSIONS
from services.runs.records import list_runs
from services.store.home import Home
from services.store.runs import Run
from services.store.toml_files import write_toml
from ui.cli.main import main


def _play(years: int, every: int, one_in: int = 1) -> None:
    """`cortiq run`, with its report and verdict, in a process whose memory can be measured."""
    window = ("--from", iso(workload.START), "--to", iso(workload.end(years)))
    began = time.perf_counter()
    with (
        patch("services.llm.providers.baseline.answer", workload.trader(every, one_in)),
        suppress(SystemExit),
    ):
        main(["run", "Benchmark", *window, "--max-cycles", "1000000", "--yes", "--json"])
    print(json.dumps([time.perf_counter() - began, peak_megabytes()]))


def _played(home: Home, years: int, every: int = HOUR, one_in: int = 1) -> tuple[Run, float, float]:
    workload.store(home, workload.candles(years))
    SESSIONS.save(home, "Benchmark", workload.session())
    program = f"from {__name__} import _play; _play({years}, {every}, {one_in})"
    printed = subprocess.check_output(
        [sys.executable, "-c", program],
        env=os.environ | {"CORTIQ_HOME": str(home.folder)},
        stderr=subprocess.DEVNULL,
    )
    return list_runs(home)[0], *json.loads(printed.splitlines()[-1])


def _replaying(home: Home, run_id: str) -> Figure:
    """Start-up is what the same command takes for a run of one cycle."""
    write_toml(file := home.folder / "session.toml", workload.session())
    window = ("--from", iso(workload.START), "--to", iso(workload.START + DAY))
    started = command(home, "run", str(file), *window, "--max-cycles", "1", "--yes", "--json")
    whole, start_up = (
        best_of(partial(command, home, "runs", "replay", each, "--json"), 5)
        for each in (run_id, json.loads(started)["id"])
    )
    theirs = best_of(partial(peers.backtesting_py, workload.frame(workload.candles())))
    return Figure(
        f"`runs replay` of that year, every prompt checked, less {start_up:.2f} s of start-up",
        whole - start_up,
        peer="backtesting.py's engine",
        theirs=theirs,
    )


def measure() -> list[Figure]:
    with scratch_home() as home:
        run, one_year, _ = _played(home, 1)
        replaying = _replaying(home, run.id)
    with scratch_home() as home:
        run, ten_years, memory = _played(home, 10)
        cycles = run.cycles
        home.close()
        stored = home.database.stat().st_size / cycles / 1000
    with scratch_home() as home:
        daily, _, daily_memory = _played(home, 10, DAY, one_in=10)
    return [
        replaying,
        Figure(
            f"`cortiq run` of ten years ({cycles:,} cycles), with its report and verdict",
            ten_years,
            peer="one year",
            theirs=one_year,
        ),
        Figure("Its peak memory", memory, "MB"),
        Figure(f"The same with a cycle a day and {daily.trades:,} trades", daily_memory, "MB"),
        Figure("Stored for each cycle", stored, "KB"),
    ]
