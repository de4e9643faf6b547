"""Playing later days ahead of a run, only to fill the store of replies.

The run itself still books every day in order, and asks again wherever its prompt turns out to
differ, so its results are those of a run without this.
"""

import logging
import threading
from bisect import bisect_right
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Self

from cortiq.engine.days import account_days
from cortiq.engine.replay import Replay
from cortiq.errors import CortiqError
from cortiq.prompt.decision import Cycle
from cortiq.session.session import Session
from services.llm.consultation import ModelTrader
from services.llm.providers.client import StoppedError
from services.runs.calls_together import CallsTogether

DEFAULT_CONCURRENCY, MAX_CONCURRENCY = 4, 32
# The rest of the cap is kept for the days that are being booked.
CAP_SHARE = 0.75


def why_not_parallel(session: Session, concurrency: int = DEFAULT_CONCURRENCY) -> str | None:
    if session.provider.kind == "baseline":
        return "The baseline answers at once."
    if concurrency < 2:
        return "Concurrency is 1."
    if not session.ends_days_flat:
        return "The session does not close its positions at the end of each day."
    if session.data_package and (session.package.account or session.package.trade_history):
        return "The model sees the account or the trade history, so a day depends on the last."
    if session.challenge:
        return "The model is told where the challenge stands, so a day depends on the last."
    return None


class RunDays:
    """A run's trading days, by their number from 0, and where among them the run stands."""

    def __init__(self, replay: Replay, max_cycles: int) -> None:
        self._replay, self._max_cycles = replay, max_cycles
        self._timeline = replay.simulator.timeline
        self._days = account_days(replay.scenario, self._timeline)
        self._bars_before = [0, *accumulate(day.stop - day.first for day in self._days)]

    def __len__(self) -> int:
        return len(self._days)

    def today(self) -> int:
        return bisect_right(self._days, self._bar(), key=lambda day: day.first) - 1

    def bars_through(self, number: int) -> int:
        """Those of this day and all before it."""
        return self._bars_before[number + 1]

    def cycles_per_bar(self) -> float:
        """The run's pace so far."""
        today = self.today()
        bar = min(self._bar(), self._days[today].stop)
        played = self._bars_before[today] + bar - self._days[today].first
        return len(self._replay.cycles) / max(played, 1)

    def halted(self, number: int) -> bool:
        """Whether a loss limit has stopped the run's trading for all of that day."""
        return self._days[number].closes <= self._replay.portfolio.limits.halted_until

    def alone(self, number: int, balance: int) -> Replay:
        """A replay of that day only, from a balance in cents."""
        whole, day = self._replay.scenario, self._days[number]
        start, end = max(day.opens, whole.start), min(day.closes, whole.end)
        scenarios = [
            replace(each, start=start, end=end, capital=balance / 100)
            for each in self._replay.scenarios
        ]
        return Replay(scenarios, self._max_cycles, beside=self._replay)

    def _bar(self) -> int:
        return int(self._timeline.searchsorted(self._replay.time))


class DaysAhead:
    """Threads that buy the replies of later days, so that the run finds them stored."""

    def __init__(self, replay: Replay, calls: CallsTogether, max_cycles: int) -> None:
        self._replay, self._calls, self._max_cycles = replay, calls, max_cycles
        self._days, concurrency = RunDays(replay, max_cycles), calls.concurrency
        self._applies = not why_not_parallel(replay.scenario.session, concurrency)
        self._handed_out = 0
        # Twice the helpers, so that a long day leaves none idle, and what is wasted is bounded.
        self._lead = 2 * (concurrency - 1)
        self._pool = ThreadPoolExecutor(max(concurrency - 1, 1), "day-ahead")
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Waits for the calls in flight, as their replies are paid for."""
        self._stop.set()
        self._pool.shutdown(cancel_futures=True)

    def keep_ahead(self) -> None:
        """Hand out the days after the run's, as far as the caps are likely to let it come."""
        if not self._applies or self._stop.is_set():
            return
        today = self._days.today()
        for number in range(max(self._handed_out, today + 1), len(self._days)):
            if number > today + self._lead or not self._within_caps(number):
                break
            self._pool.submit(self._play, number)
            self._handed_out = number + 1

    def _within_caps(self, number: int) -> bool:
        """Whether the run gets to the end of a day, at its pace and its prices so far."""
        by_then = self._days.cycles_per_bar() * self._days.bars_through(number)
        return by_then <= min(self._max_cycles, self._calls.gateway.budget.calls_in_all())

    def _wanted(self, number: int) -> bool:
        passed = number <= self._days.today()
        needless = passed or self._days.halted(number) or self._stop.is_set()
        return not needless and self._within_caps(number)

    def _play(self, number: int) -> None:
        try:
            replay = self._days.alone(number, self._replay.portfolio.balance)
            trader = ModelTrader(replay.scenarios, partial(self._calls.ask, cap_share=CAP_SHARE))
            replay.run(trader, self._stop_on_errors, until=lambda: not self._wanted(number))
        except (CortiqError, StoppedError):
            # If the trouble lasts, the run meets it itself and pauses.
            self._stop.set()
        except Exception:
            self._stop.set()
            logging.getLogger(__name__).exception("Playing a day ahead failed")

    def _stop_on_errors(self, cycles: Sequence[Cycle]) -> None:
        if any(cycle.decision.error for cycle in cycles):
            self._stop.set()
