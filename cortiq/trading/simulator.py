"""The fill rules for one bar, and the scan that skips the bars on which nothing can happen."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from cortiq.market.candles import Ints, first_true
from cortiq.prompt.decision import Action, ActionResult
from cortiq.session.scenario import Scenario
from cortiq.trading.broker import Broker, reached
from cortiq.trading.costs import rollovers, spreads
from cortiq.trading.equity import Marker, Marks
from cortiq.trading.portfolio import NO_MARGIN, Portfolio
from cortiq.trading.positions import LONG, SHORT, ExitReason, Order

# Most positions end within this many bars, so a longer scan would mostly be wasted.
SCAN_BARS = 768
_NEVER = 2**62


class Simulator:
    def __init__(self, scenario: Scenario, spread: Ints | None = None) -> None:
        bars, session = scenario.bars, scenario.session
        self.first, self.end = bars.index(scenario.start), bars.index(scenario.end)
        self.spread = spreads(bars, scenario.spec, session.costs) if spread is None else spread
        self._scenario, self._bars = scenario, bars
        self._slippage = session.costs.slippage_points
        self._stop_out = session.account.stop_out_pct / 100
        self._can_stop_out = session.account.kind == "margin"
        self._scan_bars = min(scenario.batch_size, SCAN_BARS)
        # Indexing a memoryview gives a plain int, several times faster than indexing an array.
        self._time, self._open, self._high, self._low, self._close, self._spread = (
            column.data
            for column in (bars.time, bars.open, bars.high, bars.low, bars.close, self.spread)
        )
        self._nights: dict[int, int] = {}
        if session.costs.swap:
            for time, nights in rollovers(scenario.start, scenario.end, scenario.spec):
                bar = bisect_left(self._time, time)
                self._nights[bar] = self._nights.get(bar, 0) + nights
        self._swap_bars = [*self._nights, _NEVER]
        self.reset()

    def reset(self) -> None:
        """Start over with an empty book. Cheaper than a new simulator."""
        self.book = Portfolio(self._scenario)
        self.desk = Broker(self._scenario, self.book)
        # The next bar to play.
        self.bar = self.first
        # The last bar on which an order filled or expired, or SL, TP or stop-out closed one.
        self.trade_event_bar = -1
        self.ambiguous_bars: list[int] = []
        self._marker = Marker(self._bars, self.spread, self.book.pricing)
        self._exposures = [self.book.exposure(self.first)]
        self._settled: dict[int, float] = {}
        self._quiet_until = 0

    def play_until(self, stop: int, until_trade_event: bool = False) -> bool:
        """Play the bars before `stop`. True if it stopped after a trade event, as asked."""
        book = self.book
        while self.bar < stop and (book.positions or book.pending):
            if self._quiet_until < self.bar:
                self._quiet_until = self._scan(self.bar)
            if self._quiet_until >= stop:
                break
            self.bar = self._quiet_until
            self.play_bar()
            if until_trade_event and self.trade_event_bar == self.bar - 1:
                return True
        if self.bar < stop:
            self.bar = stop
        return False

    def play_bar(self, actions: Sequence[Action] = ()) -> tuple[ActionResult, ...]:
        """Play the next bar, in the five steps of the fill rules."""
        bar, book = self.bar, self.book
        bid, spread = self._open[bar], self._spread[bar]
        if book.positions and bar in self._nights:
            for position in book.positions:
                position.swap += self._nights[bar] * book.pricing.swap(position, bar, bid)
        if book.pending:
            self._expire(bar)
            self._fill_pending(bar, bid, bid, spread, at_open=True)
        if book.positions:
            self._exit_at_open(bar, bid, spread)

        verdicts: tuple[ActionResult, ...] = ()
        for action in actions:
            verdicts += (self.desk.apply(action, bar, bid, bid + spread),)

        low, high = self._low[bar], self._high[bar]
        if book.pending:
            self._fill_pending(bar, low, high, spread, at_open=False)
        for position in book.positions[:]:
            self._exit_in_range(position, bar, low, high, spread)

        if book.positions and self._may_stop_out():
            self._close_out(bar, low, high, spread)
        self._exposures.append(book.exposure(bar))
        self.bar, self._quiet_until = bar + 1, -1
        return verdicts

    def close_all(self, reason: ExitReason) -> None:
        """Cancel every order, and close every position at the last played bar's close."""
        bar, book = self.bar - 1, self.book
        book.cancel_pending(bar, "The day ended." if reason == "SESSION_END" else "The run ended.")
        if book.positions:
            for position in book.positions[:]:
                self._exit_at_market(position, bar, self._close[bar], reason)
            self._settled[bar] = book.balance / 100
            self._exposures.append(book.exposure(self.bar))

    def marks(self) -> Iterator[Marks]:
        """Equity at every bar played so far, in batches."""
        batch_size = self._scenario.batch_size
        return self._marker.marks(self._exposures, self._settled, self.bar, batch_size)

    def _expire(self, bar: int) -> None:
        for order in self.book.pending[:]:
            if order.expires is not None and order.expires <= self._time[bar]:
                self.book.withdraw(order, bar, "expired")
                self.trade_event_bar = bar

    def _fill_pending(self, bar: int, low: int, high: int, spread: int, *, at_open: bool) -> None:
        book = self.book
        for order in book.pending[:]:
            above_bid = spread if order.side == LONG else 0
            if not reached(order, low + above_bid, high + above_bid):
                continue
            quote = low + above_bid if at_open else order.price
            price = quote + order.side * self._slippage if order.entry == "STOP" else quote
            bid = quote - above_bid
            if book.reserve_margin(order, bar, price, bid, bid + spread):
                book.pending.remove(order)
                book.open(order, bar, price)
                order.at_open = at_open
                self.trade_event_bar = bar
            else:
                book.withdraw(order, bar, "rejected", NO_MARGIN)

    def _exit_at_open(self, bar: int, bid: int, spread: int) -> None:
        for position in self.book.positions[:]:
            side, sl, tp = position.side, position.sl, position.tp
            quote = bid if side == LONG else bid + spread
            if sl is not None and side * (quote - sl) <= 0:
                self._exit(position, bar, quote - side * self._slippage, "SL")
            elif tp is not None and side * (quote - tp) >= 0:
                self._exit(position, bar, quote, "TP")

    def _exit_in_range(self, position: Order, bar: int, low: int, high: int, spread: int) -> None:
        side, sl, tp = position.side, position.sl, position.tp
        worst, best = (low, high) if side == LONG else (high + spread, low + spread)
        stopped = sl is not None and side * (worst - sl) <= 0
        won = tp is not None and side * (best - tp) >= 0
        if not (stopped or won):
            return
        # A level on the side that the price came from may have been touched before the entry,
        # unless the bar also closed beyond it.
        close = self._close[bar] + (0 if side == LONG else spread)
        just_filled = position.bar == bar and not position.at_open
        doubtful_tp = doubtful_sl = False
        if just_filled and position.entry == "LIMIT" and won and tp is not None:
            doubtful_tp = side * (close - tp) < 0
        if just_filled and position.entry == "STOP" and stopped and sl is not None:
            doubtful_sl = side * (close - sl) > 0
        if (stopped and won) or doubtful_tp or doubtful_sl:
            position.ambiguous = True
            self.ambiguous_bars.append(bar)
            if self._scenario.optimistic:
                stopped = doubtful_tp = False
        if stopped and sl is not None:
            self._exit(position, bar, sl - side * self._slippage, "SL")
        elif won and tp is not None and not doubtful_tp:
            self._exit(position, bar, tp, "TP")

    def _close_out(self, bar: int, low: int, high: int, spread: int) -> None:
        book = self.book
        # Rounded, so that a perfect hedge is a tie and takes the low.
        bid = min((low, high), key=lambda p: round(book.equity(bar, p, p + spread), 6))
        ask = bid + spread
        while book.positions and book.equity(bar, bid, ask) <= self._stop_out_equity():
            worst = min(book.positions, key=lambda p: book.floating(p, bar, bid, ask))
            self._exit_at_market(worst, bar, bid, "STOP_OUT")

    def _stop_out_equity(self) -> float:
        return self.book.margin() * self._stop_out + 1e-9

    def _may_stop_out(self) -> bool:
        """False where the stops are sure to act before the margin runs out."""
        if not self._can_stop_out:
            return False
        room = self.book.balance / 100
        for position in self.book.positions:
            if position.sl is None:
                return True
            room += position.commission + position.swap - position.margin * self._stop_out
            room -= self.book.pricing.most_at_risk(position, position.sl)
        return room < 0.01

    def _exit_at_market(self, position: Order, bar: int, bid: int, reason: ExitReason) -> None:
        quote = bid if position.side == LONG else bid + self._spread[bar]
        self._exit(position, bar, quote - position.side * self._slippage, reason)

    def _exit(self, position: Order, bar: int, price: int, reason: ExitReason) -> None:
        self.book.close(position, position.steps, bar, price, reason)
        self.trade_event_bar = bar

    def _scan(self, start: int) -> int:
        """The first bar from `start` on which something may happen."""
        book, stop = self.book, min(start + self._scan_bars, self.end)
        # Each watch is a level, whether a fall reaches it, and whether the ask counts.
        watches = []
        for order in book.pending:
            falls = (order.entry == "LIMIT") == (order.side == LONG)
            watches.append((order.price, falls, order.side == LONG))
            if order.expires is not None:
                stop = bisect_left(self._time, order.expires, start, stop)
        if book.positions:
            stop = min(stop, self._swap_bars[bisect_left(self._swap_bars, start)])
            for position in book.positions:
                short = position.side == SHORT
                if position.sl is not None:
                    watches.append((position.sl, not short, short))
                if position.tp is not None:
                    watches.append((position.tp, short, short))
        for level, falls, at_ask in watches:
            prices = (self._bars.low if falls else self._bars.high)[start:stop]
            if at_ask:
                prices = prices + self.spread[start:stop]
            if (hit := first_true(prices <= level if falls else prices >= level)) >= 0:
                stop = start + hit
        if book.positions and self._may_stop_out():
            worst = self._marker.worst(slice(start, stop), book.exposure(start)[1:])
            if (hit := first_true(worst <= self._stop_out_equity() + 0.01)) >= 0:
                stop = start + hit
        return stop
