"""The account's minutes, each step for all symbols before the next. Only the minutes in which
something may happen are played."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce

import numpy as np

from cortiq.market.candles import Ints, first_true
from cortiq.market.clock import MINUTE, NEVER
from cortiq.session.scenario import Scenario
from cortiq.trading.challenge import ChallengeJudge, ChallengeProgress
from cortiq.trading.equity import EquityLog, Marks, account_marks
from cortiq.trading.matching import MatchingEngine
from cortiq.trading.orders import ENTRIES, Action, ActionResult
from cortiq.trading.portfolio import Portfolio
from cortiq.trading.positions import ExitReason
from cortiq.trading.ranking import Candidate, Screener, admit

# One symbol's actions, and the bar at whose open they apply.
Submission = tuple[MatchingEngine, int, Sequence[Action]]


class Simulator:
    """Plays one account's symbols through a window. All minutes before `time` have been played."""

    def __init__(self, scenarios: Sequence[Scenario], *, stop_outs: bool = True) -> None:
        self._scenarios, session = scenarios, scenarios[0].session
        account, rules = session.account, session.challenge
        self.portfolio = portfolio = Portfolio(scenarios)
        self.engines: list[MatchingEngine] = []
        for scenario, held in zip(scenarios, portfolio.holdings, strict=True):
            equity = EquityLog(held, capital=0 if self.engines else portfolio.balance)
            self.engines.append(MatchingEngine(scenario, portfolio, held, equity))
        self.time = scenarios[0].start
        # The first minute in which something may happen.
        self.next_event = NEVER
        stop_outs = stop_outs and account.kind == "margin"
        self._stop_out = account.stop_out_pct / 100 if stop_outs else None
        self._rank, self._in_own_order = session.rank, len(scenarios) == 1 and not session.rank
        self.screener = Screener(session.screen, portfolio.holdings) if session.screen else None
        self.challenge = ChallengeJudge(rules, portfolio, session.broker) if rules else None
        self._judged_until, self._held_positions = self.time, False

    @cached_property
    def timeline(self) -> Ints:
        """The minutes of the window in which any symbol has a bar."""
        each = [s.bars.between(s.start, s.end).time for s in self._scenarios]
        return reduce(lambda a, b: a if np.array_equal(a, b) else np.union1d(a, b), each)

    @property
    def minutes_played(self) -> int:
        return int(self.timeline.searchsorted(self.time))

    @property
    def cut_short(self) -> bool:
        """Whether some of the window's minutes have not been played."""
        return self.minutes_played < len(self.timeline)

    @property
    def ambiguous_fills(self) -> int:
        return sum(engine.ambiguous_fills for engine in self.engines)

    def play_until(self, time: int) -> None:
        while self.next_event < time:
            self.play_minute(self.next_event)
        if self.time < time:
            self.time = time

    def play_minute(
        self, time: int, submissions: Sequence[Submission] = ()
    ) -> list[tuple[ActionResult, ...]]:
        """The steps of the fill rules. No earlier minute may be waiting to be played."""
        portfolio, engines = self.portfolio, []
        if self.challenge:
            self.challenge.begin_minute(time)
        for engine, bar, _ in submissions:
            engine.next_bar, engine.next_time = bar, time
        for engine in self.engines:
            if engine.next_time == time:
                engine.begin_bar()
                engines.append(engine)
        if portfolio.positions or portfolio.pending:
            for engine in engines:
                engine.match_open()
        results = self._apply(submissions) if submissions else []
        for engine in engines:
            engine.match_range()
        if at_risk := len(portfolio.positions) > 0 and self._may_stop_out():
            engines += [each for each in self._stop_out_at(time) if each not in engines]
        for engine in engines:
            engine.end_bar()
        self.time = time + MINUTE
        if self.challenge:
            self._judge_challenge(self.challenge)
        self._find_next_event(at_risk)
        return results

    def close_all(self, engine: MatchingEngine, reason: ExitReason) -> None:
        """Cancel a symbol's orders, and close its positions at its last played bar's close."""
        if not engine.held.flat:
            engine.feed.seek_time(min(self.time, self._scenarios[0].end) - 1)
            if self.challenge:
                self.challenge.begin_minute(engine.feed.time)
            engine.close_all(reason)
            self._find_next_event()

    def take_over_holdings(self) -> None:
        """For orders and positions that were put into the portfolio before the first minute."""
        for engine in self.engines:
            engine.equity.record(engine.feed.first)
            engine.scan_from(engine.feed.first)
        self._find_next_event()

    def _find_next_event(self, may_stop_out: bool = True) -> None:
        self.next_event = NEVER
        for engine in self.engines:
            if engine.next_time < self.next_event:
                self.next_event = engine.next_time
        if may_stop_out and self._may_stop_out():
            marks = self._marks_between(self.time, self.next_event)
            if marks and (hit := first_true(marks.worst <= self._stop_out_equity() + 0.01)) >= 0:
                self.next_event = marks.time.item(hit)
        if self.challenge and not self.challenge.end:
            minutes = None if self.portfolio.positions else 1
            marks = self._marks_between(self.time, self.next_event, minutes)
            if marks and (hit := self.challenge.first_decisive(marks)) >= 0:
                self.next_event = marks.time.item(hit)

    def challenge_progress(self, equity: float) -> ChallengeProgress | None:
        """As the minute at `time` opens."""
        if not self.challenge:
            return None
        since = self._marks_between(self._judged_until, self.time) if self._held_positions else None
        return self.challenge.progress(self.time, equity, float(since.close.max()) if since else 0)

    def marks(self) -> Iterator[Marks]:
        """Equity at every minute played so far, in batches."""
        logs, size = [engine.equity for engine in self.engines], self._scenarios[0].batch_size
        played = self.timeline[: self.minutes_played]
        for first in range(0, len(played), size):
            yield account_marks(logs, played[first : first + size])

    def start_over_at(self, time: int) -> None:
        """Forget the record of a flat account. Much cheaper than a new simulator."""
        self.time = time
        self.portfolio.trades.clear()
        self.portfolio.events.clear()
        for engine in self.engines:
            engine.equity.clear()

    def _apply(self, submissions: Sequence[Submission]) -> list[tuple[ActionResult, ...]]:
        if self._in_own_order:
            engine, _, actions = submissions[0]
            results: tuple[ActionResult, ...] = ()
            for action in actions:
                results += (engine.broker.apply(action),)
            return [results]
        # Exits free the margin and the room that other symbols' entries may need.
        others = iter(
            [
                engine.broker.apply(action)
                for engine, _, actions in submissions
                for action in actions
                if action.type not in ENTRIES
            ]
        )
        candidates = [
            Candidate(engine.held.symbol, engine.broker, action)
            for engine, _, actions in submissions
            for action in actions
            if action.type in ENTRIES
        ]
        entries = iter(admit(candidates, self._rank, self.screener, submissions[0][0].feed.time))
        return [
            tuple(next(entries if action.type in ENTRIES else others) for action in actions)
            for _, _, actions in submissions
        ]

    def _marks_between(self, start: int, end: int, most: int | None = None) -> Marks | None:
        times = self.timeline[slice(*self.timeline.searchsorted((start, end)))][:most]
        return account_marks([each.equity for each in self.engines], times) if len(times) else None

    def _judge_challenge(self, challenge: ChallengeJudge) -> None:
        # A flat account's equity stood still, however long ago it was last judged.
        start = self._judged_until if self._held_positions else self.time - MINUTE
        if marks := self._marks_between(start, self.time):
            challenge.judge(marks)
        self._judged_until, self._held_positions = self.time, bool(self.portfolio.positions)

    def _may_stop_out(self) -> bool:
        """False where the stops are sure to act before the margin runs out."""
        if self._stop_out is None or not self.portfolio.positions:
            return False
        room = self.portfolio.balance / 100
        for held in self.portfolio.holdings:
            for position in held.positions:
                if position.sl is None:
                    return True
                room += position.commission + position.swap - position.margin * self._stop_out
                room -= held.pricing.most_at_risk(position, position.sl)
        return room < 0.01

    def _stop_out_equity(self) -> float:
        return self.portfolio.margin() * (self._stop_out or 0) + 1e-9

    def _stop_out_at(self, time: int) -> list[MatchingEngine]:
        """Close the worst position until the margin level holds. Only a symbol with a bar in this
        minute can be closed. Returns the symbols that lost a position."""
        bids, trading, stopped = {}, [], []
        for engine in self.engines:
            if engine.held.positions:
                has_bar = engine.feed.seek_time(time)
                bids[engine] = engine.held.worst_bid() if has_bar else engine.feed.close
                if has_bar:
                    trading.append(engine)
        while open_now := [(each, p) for each in trading for p in each.held.positions]:
            floating = sum(each.held.floating(bid) for each, bid in bids.items())
            if self.portfolio.balance / 100 + floating > self._stop_out_equity():
                break
            losses = [each.held.profit(position, bids[each]) for each, position in open_now]
            engine, position = open_now[losses.index(min(losses))]
            engine.exit_at_market(position, bids[engine], "STOP_OUT")
            stopped.append(engine)
        return [*dict.fromkeys(stopped)]
