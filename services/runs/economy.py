"""Economy mode: a run's days are played in step, and each round of prompts is one batch.

It only fills the store of replies. The run itself still books every day in order, so its results
are those of a run at full price.
"""

from collections.abc import Callable, Iterator
from itertools import chain

from cortiq.engine.replay import Replay
from cortiq.errors import Notice
from cortiq.market.clock import MINUTE
from cortiq.market.timeframes import SECONDS
from cortiq.prompt.decision import Decision
from cortiq.prompt.request import Request
from cortiq.session.session import Session
from services.jobs.gui_yield import WINDOW
from services.llm.batches import Waiting, why_no_batches
from services.llm.collecting import collect_ended
from services.llm.consultation import ModelTrader
from services.llm.gateway import ModelGateway, Usable
from services.runs.days_ahead import RunDays, why_not_parallel
from services.store.replies import Reply

# A day that was played from too rough a balance may have other prompts than the run finds there.
# Later days are then played again, so that those prompts share batches too. Each time may waste
# some replies, so it is done only this often.
MOST_REPLAYS = 2
# A run that may stop early plays this many days ahead at first, or this share of them if that is
# more. Later it plays as many as it has behind it.
FIRST_DAYS, FIRST_SHARE = 20, 1 / 8


def why_no_economy(session: Session) -> str | None:
    return why_no_batches(session.provider) or why_not_parallel(session)


def economy_refusals(session: Session) -> list[Notice]:
    """For a run that asks for economy, and would pay twice as much without it."""
    if session.provider.kind == "baseline" or not (reason := why_no_economy(session)):
        return []
    return [Notice("no_economy", f"economy: it does not apply. {reason}", "Run at full price.")]


def first_lead(days: int, *, may_stop: bool) -> int:
    """How many of a run's days begin in step."""
    return min(max(FIRST_DAYS, round(FIRST_SHARE * days)), days) if may_stop else days


class _UnansweredError(Exception):
    def __init__(self, request: Request) -> None:
        self.request = request


class _LaterDay:
    """A day that is played ahead. Money is in cents."""

    def __init__(self, replay: Replay) -> None:
        # None once it has come as far as it can.
        self.replay: Replay | None = replay
        self.capital, self.profit, self.cycles = replay.portfolio.balance, 0, 0


class Economy:
    """Buys the replies that a run is about to need, together with those that later days need next.

    The earliest days come first in a batch, so a cap that covers only some finishes those.
    """

    def __init__(
        self,
        replay: Replay,
        gateway: ModelGateway,
        waiting: Waiting,
        max_cycles: int,
        *,
        may_stop: bool = False,
    ) -> None:
        self._replay, self._gateway, self._waiting = replay, gateway, waiting
        self._buyer, self._max_cycles = gateway.batches(waiting), max_cycles
        self._trader = ModelTrader(replay.scenarios, self._stored)
        self._days = RunDays(replay, max_cycles)
        self._later: dict[int, _LaterDay] = {}
        self._replays_left = MOST_REPLAYS
        self._lead = first_lead(len(self._days), may_stop=may_stop)
        # False for good, once the run is to go on at full price.
        self.active = waiting.in_economy()

    def collect(self) -> None:
        """Wait for the batches that the run left open when it last stopped, and take in those of
        other jobs that have ended, as they may hold its replies."""
        self._buyer.await_sent()
        if not why_no_batches(self._gateway.provider):
            collect_ended(self._waiting.job.home)

    def buy_due(self, before_buying: Callable[[], None]) -> None:
        """Returns once the run's due cycles have stored replies, or it is no longer `active`."""
        while self.active and (due := self._decide(self._replay)[1]):
            self.active = self._waiting.in_economy()
            if self.active:
                before_buying()
                self._buyer.buy(chain(due, self._next_round()))

    def _next_round(self) -> Iterator[Request]:
        today, alone = self._days.today(), True
        for request in self._play_later_days(today):
            alone = False
            yield request
        strayed = today in self._later and not self._later[today].replay
        if alone and strayed and self._replays_left:
            self._replays_left -= 1
            self._later.clear()
            yield from self._play_later_days(today)

    def _play_later_days(self, today: int) -> Iterator[Request]:
        """Each as far as stored replies go, while the cycle cap is likely to let the run come."""
        days, pace = self._days, self._cycles_per_bar(today)
        balance = self._replay.portfolio.balance
        cycles = max(len(self._replay.cycles), pace * days.bars_through(today))
        for number in range(today + 1, min(today + max(self._lead, today), len(days))):
            if cycles >= self._max_cycles:
                return
            if days.halted(number) or balance <= 0:
                continue
            if number not in self._later:
                self._later[number] = _LaterDay(days.alone(number, balance))
            day = self._later[number]
            yield from self._play(day)
            likely = pace * (days.bars_through(number) - days.bars_through(number - 1))
            cycles += max(day.cycles + 1, likely) if day.replay else day.cycles
            balance += day.profit

    def _cycles_per_bar(self, today: int) -> float:
        """Until the run has a day behind it: one for each symbol and candle."""
        if today and self._replay.cycles:
            return self._days.cycles_per_bar()
        smallest = self._replay.scenario.session.package.smallest
        return len(self._replay.scenarios) * MINUTE / SECONDS[smallest]

    def _play(self, day: _LaterDay) -> list[Request]:
        """Gives the requests that the day then waits for."""
        while (replay := day.replay) and replay.advance():
            WINDOW.give_way()
            decisions, wanted = self._decide(replay)
            if any(decision.error for decision in decisions) or any(
                map(self._buyer.given_up, wanted)
            ):
                # If the trouble lasts, the run meets it itself and pauses.
                break
            if wanted:
                return wanted
            replay.act(*decisions)
            day.cycles = len(replay.cycles)
        if replay:
            day.replay, day.profit = None, replay.portfolio.balance - day.capital
        return []

    def _decide(self, replay: Replay) -> tuple[list[Decision], list[Request]]:
        """For its due cycles: the decisions that are stored, and the requests that are not."""
        decisions, wanted = [], []
        for view in replay.views():
            try:
                decisions.append(self._trader.consult(view).decision)
            except _UnansweredError as unanswered:
                wanted.append(unanswered.request)
        return decisions, wanted

    def _stored(self, request: Request, usable: Usable) -> Reply:
        if reply := self._gateway.stored(request, usable):
            return reply
        raise _UnansweredError(request)
