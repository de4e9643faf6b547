"""`cortiq ci run` beside wickra-strategy-ci, at three decisions a day. Each runs a suite whose
tests share one set of candles, from files, on as many cores as it likes."""

import json
import shutil
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks import peers, workload
from benchmarks.harness import Figure, best_of, scratch_home
from cortiq.market.candles import Candles
from cortiq.market.clock import HOUR
from services.regression.pinning import pin
from services.regression.running import run_suite
from services.runs.jobs import Backtests
from services.runs.preflight.request import RunRequest
from services.store.home import Home

EVERY = 8 * HOUR


def _pin_copies(home: Home, bars: Candles, count: int, folder: Path) -> None:
    workload.store(home, bars)
    backtests = Backtests(home)
    with patch("services.llm.providers.baseline.answer", workload.trader(EVERY)):
        request = RunRequest(workload.session(), workload.START, bars.time.item(-1) + 60)
        backtests.job(run_id := backtests.start(request)).result()
    backtests.close()
    test = pin(home, run_id, folder)
    for number in range(1, count):
        shutil.copy(test, folder / f"{number}.json")


def _ours(folder: Path) -> None:
    assert run_suite(folder).passed


def _theirs(bars: Candles, count: int, file: Path) -> float:
    from wickra_strategy_ci import Session

    frame, session = workload.frame(bars), Session()
    rows = frame.rename(columns=str.lower).assign(time=bars.time, volume=peers.due(frame, EVERY))
    data = {"bench": rows.astype({"volume": float}).to_dict("records")}
    test = {"id": "bench", "dataset_ref": "bench", "strategy": peers.wickra_spec(frame)}
    test["property_checks"] = [{"kind": "no_nan"}]
    blessed = json.loads(session.command(json.dumps({"cmd": "bless", "test": test, "data": data})))
    tests = [blessed | {"id": str(number)} for number in range(count)]
    file.write_text(json.dumps({"cmd": "run_suite", "tests": tests, "data": data}), "utf-8")

    def run() -> None:
        assert json.loads(session.command(file.read_text("utf-8")))["passed"] == count

    return best_of(run, 2)


def measure() -> list[Figure]:
    year, figures = workload.candles(), []
    for bars, count, size in ((year[:2000], 1000, "2,000 bars"), (year, 10, "a year")):
        with scratch_home() as home:
            _pin_copies(home, bars, count, folder := home.folder / "suite")
            ours = best_of(partial(_ours, folder), 2)
            theirs = _theirs(bars, count, home.folder / "wickra.json")
        what = f"{count:,} regression tests of {size}"
        figures.append(Figure(what, ours, "s", "wickra-strategy-ci", theirs))
    return figures
