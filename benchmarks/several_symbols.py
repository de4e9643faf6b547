"""A year of 28 symbols on one account, beside a year of one, and 500 symbols beside 50."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from unittest.mock import patch

from benchmarks import workload
from benchmarks.harness import Figure, peak_megabytes, scratch_home
from cortiq.market.clock import HOUR, WEEK, iso
from services.library.documents import SESSIONS
from services.runs.records import list_runs
from ui.cli.main import main

SYMBOLS = 28


def _play(weeks: int, every: int) -> None:
    """`cortiq run`, with its estimate and verdict, in a process whose memory can be measured."""
    window = ("--from", iso(workload.START), "--to", iso(workload.START + weeks * WEEK))
    options = ("--max-cycles", "1000000", "--capital", "1000000", "--yes")
    began = time.process_time()
    with (
        patch("services.llm.providers.baseline.answer", workload.trader(every)),
        suppress(SystemExit),
    ):
        main(["run", "Benchmark", *window, *options])
    print(json.dumps([time.process_time() - began, peak_megabytes()]))


def played(symbols: int, weeks: int = 52, every: int = HOUR) -> tuple[int, float, float]:
    """The cycles, the processor's seconds and the peak memory in MB."""
    names = [f"{workload.SYMBOL}{number}" for number in range(symbols)]
    with scratch_home() as home:
        for seed, name in enumerate(names):
            bars = workload.candles(seed=seed).between(0, workload.START + weeks * WEEK)
            workload.store(home, bars, name)
        risk = {"max_open_positions": symbols}
        session = workload.session().replace(symbol="", symbols=names, risk=risk)
        SESSIONS.save(home, "Benchmark", session)
        printed = subprocess.check_output(
            [sys.executable, "-c", f"from {__name__} import _play; _play({weeks}, {every})"],
            env=os.environ | {"CORTIQ_HOME": str(home.folder)},
            stderr=subprocess.DEVNULL,
        )
        (run,) = list_runs(home)
        assert run.status == "Completed", run.message
        seconds, memory = json.loads(printed.splitlines()[-1])
        return run.cycles, seconds, memory


def measure() -> list[Figure]:
    figures = []
    for every in (4 * HOUR, HOUR):
        (_, one, _), (cycles, seconds, memory) = (played(n, every=every) for n in (1, SYMBOLS))
        what = f"`cortiq run` of {SYMBOLS} symbols for a year ({cycles:,} cycles), processor time"
        figures += [
            Figure(what, seconds, peer="one symbol", theirs=one),
            Figure("Its peak memory", memory, "MB"),
        ]
    (_, few, _), (cycles, many, memory) = (played(n, 2, 4 * HOUR) for n in (50, 500))
    what = f"`cortiq run` of 500 symbols for two weeks ({cycles:,} cycles), processor time"
    return [
        *figures,
        Figure(what, many, "s", "50 symbols", few),
        Figure("Its peak memory", memory, "MB"),
    ]
