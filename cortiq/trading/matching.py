"""The fill rules for one symbol's bar, and the scan for the next bar on which they matter."""

from bisect import bisect_left

from cortiq.market.candles import first_true
from cortiq.market.clock import NEVER
from cortiq.session.scenario import Scenario
from cortiq.trading.broker import Broker
from cortiq.trading.costs import rollovers
from cortiq.trading.equity import EquityLog
from cortiq.trading.holdings import Holdings
from cortiq.trading.management import StopManager, part_to_close
from cortiq.trading.orders import LONG, Order
from cortiq.trading.portfolio import NO_MARGIN, Portfolio
from cortiq.trading.positions import ExitReason, ExitRule, Position
from cortiq.trading.watches import Watch

# Most positions end within this many bars, so a longer scan would mostly be wasted.
SCAN_BARS = 768


class MatchingEngine:
    """Fills one symbol's orders on the bar at which its feed stands. The simulator takes it
    through the steps of a minute."""

    def __init__(
        self, scenario: Scenario, portfolio: Portfolio, held: Holdings, equity: EquityLog
    ) -> None:
        self.held, self.feed, self.equity = held, held.feed, equity
        self.broker = Broker(scenario.session, portfolio, held)
        # The first bar on which something may happen, and its time.
        self.next_bar = self.next_time = NEVER
        # When an order last filled or expired, or the market closed a position entirely.
        self.trade_event_time = -1
        self.ambiguous_fills = 0
        # Whether any position has managed rules.
        self._managing = False
        self._portfolio, self._optimistic = portfolio, scenario.optimistic
        self._slippage = scenario.session.costs.slippage_points
        self._nights: dict[int, int] = {}
        if scenario.session.costs.swap:
            for time, nights in rollovers(scenario.start, scenario.end, scenario.spec):
                bar = self.feed.index(time)
                self._nights[bar] = self._nights.get(bar, 0) + nights
        self._swap_bars = [*self._nights, NEVER]

    def begin_bar(self) -> None:
        """Go to `next_bar`, charge the swap since the last, and let pending orders expire."""
        self.feed.seek(self.next_bar)
        if self.next_bar in self._nights:
            self._charge_swap(self._nights[self.next_bar])
        if self.held.pending:
            self._expire_pending()

    def match_open(self) -> None:
        """Whatever the open has already reached fills at the open."""
        bid, spread = self.feed.open, self.feed.spread
        if self.held.pending:
            self._fill_pending(bid, bid, at_open=True)
        for position in self.held.positions.copy():
            if position.stop_loss and position.stop_loss.reached(bid, bid, spread):
                self.exit_at_market(position, bid, "SL")
                continue
            for watch in position.take_profits:
                if position.steps and watch.reached(bid, bid, spread):
                    self._take_profit(position, watch, bid + spread if watch.at_ask else bid)
        if self._managing:
            for position in self.held.positions.copy():
                from_earlier_bar = position.fill.time < self.feed.time
                if from_earlier_bar and self._exit_bar(position, self.feed.bar, self.feed.bar + 1):
                    self.exit_at_market(position, bid, "CLOSE", "EXIT_WHEN")

    def match_range(self) -> None:
        """Pending entries fill at their price. Then each position: its SL, else its targets."""
        feed = self.feed
        low, high, spread = feed.low, feed.high, feed.spread
        if self.held.pending:
            self._fill_pending(low, high, at_open=False)
        for position in self.held.positions.copy():
            stop_loss = position.stop_loss
            stopped = stop_loss is not None and stop_loss.reached(low, high, spread)
            won = []
            for watch in position.take_profits:
                if watch.reached(low, high, spread):
                    won.append(watch)
            if not (stopped or won):
                continue
            filled_in_range = not position.fill.at_open and position.fill.time == feed.time
            if filled_in_range or (stopped and won):
                stopped, won = self._settle_doubt(position, stopped, won, filled_in_range)
            for watch in won:
                if position.steps:
                    self._take_profit(position, watch, watch.level)
            if stop_loss and stopped and position.steps:
                self._exit(position, stop_loss.level - position.side * self._slippage, "SL")

    def end_bar(self) -> None:
        """Managed stops move only now, and so count from the next bar."""
        for position in self.held.positions:
            if position.stops:
                self._move_stop(position, position.stops)
        self.equity.record(bar := self.feed.bar)
        self.scan_from(bar + 1)

    def close_all(self, reason: ExitReason) -> None:
        """Cancel every order, and close every position at this bar's close."""
        held, feed = self.held, self.feed
        note = "The day ended." if reason == "SESSION_END" else "The run ended."
        for order in held.pending.copy():
            self._portfolio.withdraw(held, order, "cancelled", note)
        if held.positions:
            for position in held.positions.copy():
                self.exit_at_market(position, feed.close, reason)
            self.equity.record_closed_at_close(feed.bar)
        self.next_bar = self.next_time = NEVER

    def exit_at_market(
        self, position: Position, bid: int, reason: ExitReason, rule: ExitRule | None = None
    ) -> None:
        quote = bid if position.side == LONG else bid + self.feed.spread
        self._exit(position, quote - position.side * self._slippage, reason, rule)

    def scan_from(self, start: int) -> None:
        """Find `next_bar`. It may turn out to be a quiet one, as a scan only looks so far."""
        held, feed = self.held, self.feed
        if not (held.positions or held.pending) or start >= feed.end:
            self.next_bar = self.next_time = NEVER
            return
        batch, self._managing = feed.batch(start), False
        stop, watches = start + SCAN_BARS, []
        if stop > batch.stop:
            stop = batch.stop
        for order in held.pending:
            watches.append(order.watch)
            if order.expires is not None:
                stop = bisect_left(feed.times, order.expires, start, stop)
        for position in held.positions:
            if position.stop_loss:
                watches.append(position.stop_loss)
            watches += position.take_profits
            if position.management:
                self._managing = True
                stop = self._exit_bar(position, start, stop) or stop
                if position.stops and (level := position.stops.next_level) is not None:
                    watches.append(Watch(level, position.side != LONG, position.side != LONG))
        if self._nights and held.positions:
            stop = min(stop, self._swap_bars[bisect_left(self._swap_bars, start)])
        first, last = start - batch.first, stop - batch.first
        low, high = batch.low[first:last], batch.high[first:last]
        for watch in watches:
            reached = watch.reached(low, high, batch.spread[first:last] if watch.at_ask else 0)
            if 0 <= (hit := first_true(reached)) < stop - start:
                stop = start + hit
        self.next_bar, self.next_time = stop, feed.times[stop] if stop < feed.end else NEVER

    def _charge_swap(self, nights: int) -> None:
        for position in self.held.positions:
            swap = self.held.pricing.swap(position, self.feed.bar, self.feed.open)
            position.swap += nights * swap

    def _expire_pending(self) -> None:
        for order in self.held.pending.copy():
            if order.expires is not None and order.expires <= self.feed.time:
                self._portfolio.withdraw(self.held, order, "expired")
                self.trade_event_time = self.feed.time

    def _fill_pending(self, low: int, high: int, *, at_open: bool) -> None:
        feed = self.feed
        reached = [
            order for order in self.held.pending if order.watch.reached(low, high, feed.spread)
        ]
        for order in reached:
            group = [each for each in reached if each.oco == order.oco] if order.oco else [order]
            for nearest in sorted(group, key=lambda each: abs(each.price - feed.open)):
                if nearest in self.held.pending and (position := self._fill(nearest, at_open)):
                    both_ways = len({each.watch.falls for each in group}) > 1
                    if both_ways and not at_open:
                        self._count_ambiguous(position)

    def _settle_doubt(
        self, position: Position, stopped: bool, won: list[Watch], filled_in_range: bool
    ) -> tuple[bool, list[Watch]]:
        """Whether the SL counts, and which targets do, where their order in a bar is unknown."""
        surely_won, surely_stopped = won, stopped
        if filled_in_range:
            # A level on the side that the price came from may have been touched before the
            # entry, unless the bar also closed beyond it.
            close, spread = self.feed.close, self.feed.spread
            if position.fill.entry == "LIMIT":
                surely_won = [watch for watch in won if watch.reached(close, close, spread)]
            elif position.stop_loss and stopped:
                surely_stopped = position.stop_loss.reached(close, close, spread)
        if (stopped and won) or len(surely_won) < len(won) or surely_stopped != stopped:
            self._count_ambiguous(position)
        if self._optimistic:
            return surely_stopped, won
        return stopped, [] if stopped else surely_won

    def _count_ambiguous(self, position: Position) -> None:
        """Once, where both its entry and its exit in one bar are in doubt."""
        if not (position.ambiguous and position.fill.time == self.feed.time):
            self.ambiguous_fills += 1
        position.ambiguous = True

    def _fill(self, order: Order, at_open: bool) -> Position | None:
        held, feed, portfolio = self.held, self.feed, self._portfolio
        above_bid = feed.spread if order.side == LONG else 0
        quote = feed.open + above_bid if at_open else order.price
        price = quote + order.side * self._slippage if order.entry == "STOP" else quote
        margin = held.pricing.margin(order.steps, feed.bar, price)
        if not portfolio.has_margin(margin, held, quote - above_bid):
            portfolio.withdraw(held, order, "rejected", NO_MARGIN)
            return None
        position = portfolio.open(held, order, price, margin, at_open)
        self.trade_event_time = feed.time
        for other in held.pending.copy():
            if order.oco and other.oco == order.oco:
                portfolio.withdraw(held, other, "cancelled", "Another order of its group filled.")
        return position

    def _take_profit(self, position: Position, watch: Watch, price: int) -> None:
        steps = position.steps
        if watch.fraction:
            least = self.held.spec.min_steps
            steps = part_to_close(watch.fraction, position.fill.steps, position.steps, least)
            position.take_profits = tuple(w for w in position.take_profits if w is not watch)
        self._portfolio.close(
            self.held, position, steps, price, "TP", "TARGET" if watch.fraction else None
        )
        if not position.steps:
            self.trade_event_time = self.feed.time

    def _exit_bar(self, position: Position, first: int, stop: int) -> int | None:
        """The first of some bars at which one of a position's `exitWhen` conditions holds."""
        conditions = position.fill.management.exit_when if position.fill.management else ()
        bars = (self.held.readings.first_holding(each, first, stop) for each in conditions)
        return min((bar for bar in bars if bar is not None), default=None)

    def _move_stop(self, position: Position, stops: StopManager) -> None:
        feed, long = self.feed, position.side == LONG
        # Of a bar in whose range it was filled, only the close surely came after the fill.
        in_range = position.fill.time == feed.time and not position.fill.at_open
        bid = feed.close if in_range else feed.high if long else feed.low
        stops.see(bid if long else bid + feed.spread)
        if tighter := stops.tighter_stop(position.sl):
            sl, position.stop_rule = tighter
            position.set_levels(sl, position.tp)
            self._portfolio.record("moved", self.held, position, position.price, tighter[1])

    def _exit(
        self, position: Position, price: int, reason: ExitReason, rule: ExitRule | None = None
    ) -> None:
        self._portfolio.close(self.held, position, position.steps, price, reason, rule)
        self.trade_event_time = self.feed.time
