"""What a forward test takes from the close of a candle to its next wait, as the test ages."""

import time
from unittest.mock import patch

from benchmarks import workload
from benchmarks.harness import Figure, scratch_home
from cortiq.market.clock import DAY, HOUR, MINUTE, WEEK
from services.runs.forward.plan import ForwardRequest, plan_forward
from services.runs.jobs import Backtests
from tests.live_feeds import Live

MINUTES_TIMED = 5


class _Leaping(Live):
    """Leaps a day at a time until the test has its age, and then goes by minutes."""

    def __init__(self, *arguments: object, until: int) -> None:
        super().__init__(*arguments)
        self._until, self._woke, self.steps = until, 0.0, []

    def sleep_until(self, job: object, moment: float) -> bool:
        if self.time >= self._until:
            self.steps.append(time.perf_counter() - self._woke)
        self.move_to(moment if self.time >= self._until else self.time + DAY)
        self._woke = time.perf_counter()
        return len(self.steps) <= MINUTES_TIMED


def _minute(symbols: int, weeks: int) -> float:
    """The test has had a cycle on each day of its weeks, and its files hold all of them."""
    start = workload.START + DAY + 12 * HOUR
    names = [f"{workload.SYMBOL}{chr(ord('A') + number)}" for number in range(symbols)]
    with scratch_home() as home, patch("services.llm.providers.baseline.answer", workload.trader()):
        files = []
        for seed, name in enumerate(names):
            bars = workload.candles(seed=seed).between(0, start + weeks * WEEK + HOUR)
            workload.store(home, bars[:MINUTE], name)
            path = home.folder / f"{name}.csv"
            files.append(_Leaping(path, bars, start + 5, until=start + weeks * WEEK))
        clock = files[0]
        clock.files = files
        risk = {"max_open_positions": symbols}
        session = workload.session().replace(symbol="", symbols=names, risk=risk)
        request = ForwardRequest(session, files=[each.path for each in files])
        backtests = Backtests(home, clock=clock)
        run = backtests.job(backtests.start(plan_forward(home, request, clock))).result()
        backtests.close()
    assert run.cycles >= 5 * weeks * symbols, run.message
    return min(clock.steps[1:])


def measure() -> list[Figure]:
    what = "A forward test's minute"
    return [
        Figure(f"{what}, after 50 weeks", _minute(1, 50), "s", "after 5", _minute(1, 5)),
        Figure(f"{what}, 10 symbols after 5 weeks", _minute(10, 5), "s", "one", _minute(1, 5)),
    ]
