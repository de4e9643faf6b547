"""A case made ready for the real replay: its scenario, its book and its prompt."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from cortiq.checks.case import Case, Cut, Position
from cortiq.checks.drawing import draw
from cortiq.checks.rows import candles_of, read_rows
from cortiq.engine.fixed import book_fixed
from cortiq.engine.replay import Replay
from cortiq.engine.trader import Prompter
from cortiq.errors import RefusedError, refusal
from cortiq.market.calendar import LONGEST_INTERVAL, CalendarEvent
from cortiq.market.candles import Candles
from cortiq.market.clock import MINUTE
from cortiq.market.conditions import Condition, read_condition
from cortiq.market.conversion import ReferenceRates, conversion_rates
from cortiq.market.symbol import SymbolSpec
from cortiq.market.timeframes import SECONDS, Timeframe
from cortiq.prompt.decision import Cycle, Decision, WakeReason
from cortiq.prompt.request import Request
from cortiq.prompt.view import View
from cortiq.session.context import Artifact
from cortiq.session.money import DEFAULT_CAPITAL
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from cortiq.trading.management import Management, StopManager, Target
from cortiq.trading.orders import LONG, SHORT, Order
from cortiq.trading.portfolio import Portfolio


class Instrument(NamedTuple):
    """The symbol that cases are staged on."""

    spec: SymbolSpec
    # In points: where drawn candles stand unless their case says otherwise.
    usual_price: int
    # For a cross: its exchange rates, and the one for a case at a time that they do not cover.
    reference_rates: ReferenceRates | None = None
    usual_rate: float | None = None
    # In the account's currency: the balance of a drawn case that keeps the default.
    usual_balance: float = DEFAULT_CAPITAL
    # Gives another of the session's symbols, for a case that was cut from it.
    of_symbol: Callable[[str], "Instrument"] | None = None


@dataclass(frozen=True)
class Stage:
    """The scenario starts at the decision."""

    case: Case
    scenario: Scenario
    # In points.
    unit: int
    timeframe: Timeframe

    @cached_property
    def bars(self) -> Candles:
        return self.scenario.bars[:]

    @cached_property
    def bar(self) -> int:
        return self.scenario.bars.index(self.scenario.start)

    @cached_property
    def last_close(self) -> int:
        return self.bars.close.item(self.bar - 1)

    def points(self, level: float) -> int:
        tick = self.scenario.spec.tick
        return self.last_close + round(level * self.unit / tick) * tick

    def level(self, points: int) -> float:
        return (points - self.last_close) / self.unit

    def shown(self, points: int) -> str:
        """A price as the model sees it."""
        return self.scenario.spec.text(points + self.scenario.mask_offset)

    def open(self) -> tuple[Replay, bool]:
        """A replay that holds the case's positions, and whether it consults the model now."""
        replay = Replay(self.scenario)
        for number, position in enumerate(self.case.positions, 1):
            self._hold(replay, position, number)
        replay.simulator.take_over_holdings()
        for symbol in replay.symbols.values():
            symbol.viewer.notes = self.case.notes
        return replay, replay.advance() and replay.time == self.scenario.start

    @cached_property
    def request(self) -> Request | None:
        return Prompter([self.scenario]).request(self.view) if self.view else None

    @cached_property
    def view(self) -> View | None:
        """None where the model is not asked."""
        replay, consulted = self.open()
        if not consulted:
            return None
        view, scenario = replay.views()[0]._replace(events=[]), self.scenario
        if cut := self.case.cut:
            return view._replace(
                woken=cut.woken,
                today=cut.today.today(scenario.start) if cut.today else view.today,
                condition=_condition(cut.condition, scenario.session) if cut.condition else None,
                last_cycle=_last_cycle(cut, scenario.start),
            )
        return view._replace(woken=self._woken(view.closes))

    def play(self, decision: Decision) -> Replay:
        """Book the decision, and play the later candles without asking again."""
        replay, consulted = self.open()
        if consulted:
            replay.act(decision)
        return book_fixed(replay)

    def minutes_to_next_cycle(self, decision: Decision) -> float:
        """Infinite where the later candles bring none."""
        replay, consulted = self.open()
        if consulted:
            replay.act(decision)
            replay.advance()
        return math.inf if replay.finished else (replay.time - self.scenario.start) / MINUTE

    def with_bars(self, bars: Candles) -> "Stage":
        return replace(self, scenario=replace(self.scenario, bars=bars))

    def _woken(self, closes: int | None) -> str:
        now, hours = self.scenario.start, self.scenario.session.hours
        if hours and (now, closes) in hours.spans(now, now + 1):
            return WakeReason.TRADING_STARTS
        on_the_close = now % min(SECONDS[self.timeframe], SECONDS["H1"]) == 0
        return (
            WakeReason.CANDLE_CLOSED.format(self.timeframe)
            if on_the_close
            else WakeReason.AFTER_MINUTES
        )

    def _hold(self, replay: Replay, given: Position, number: int) -> None:
        portfolio, now = replay.portfolio, self.scenario.start
        (held,) = portfolio.holdings
        sl, tp, first_sl = (
            None if level is None else self.points(level)
            for level in (
                given.sl,
                given.tp,
                given.sl if given.first_sl is None else given.first_sl,
            )
        )
        bar = min(held.feed.index(now - given.minutes_ago * MINUTE), self.bar - 1)
        order = Order(
            # The broker numbers its own orders from 1.
            id=-number,
            ticket=given.ticket or held.last_ticket + 1,
            cycle=0,
            side=LONG if given.side == "BUY" else SHORT,
            entry=given.pending or "MARKET",
            price=self.points(given.price),
            sl=sl,
            tp=tp,
            placed_at=held.feed.times[bar],
            management=self._management(given),
            playbook=given.playbook,
            oco=given.oco and given.oco.lower(),
        )
        held.feed.seek(self.bar - 1)
        _check_holdable(order, number, self.last_close, self.last_close + held.feed.spread)
        if given.break_even_at_r and (sl if given.pending else first_sl) is None:
            raise _unholdable(number, "has a break-even, but no SL to measure 1 R to")
        margin = self._size(portfolio, order, given, first_sl)
        held.last_ticket = max(held.last_ticket, order.ticket)
        held.feed.seek(bar)
        if given.pending:
            if given.expires_in_minutes is not None:
                order.expires = now + given.expires_in_minutes * MINUTE
            portfolio.place(held, order)
        else:
            position = portfolio.open(held, order, order.price, margin)
            position.risk = None if first_sl is None else abs(order.price - first_sl)
            if given.first_lots:
                position.fill.steps = max(held.spec.steps(given.first_lots), order.steps)
            if position.stops and order.management:
                position.stops = StopManager(order.management, order.side, order.price, first_sl)
                position.stops.see(self.points(given.best or 0))

    def _management(self, given: Position) -> Management | None:
        spec = self.scenario.spec
        conditions = (_condition(text, self.scenario.session) for text in given.exit_when)
        rules = Management(
            break_even_at_r=given.break_even_at_r,
            trail=max(self.points(given.trail) - self.last_close, 1) if given.trail else None,
            targets=tuple(Target(self.points(t.price), t.fraction) for t in given.targets),
            exit_when=tuple(
                each.with_prices(lambda level: spec.price(self.points(level)))
                for each in conditions
            ),
        )
        return None if rules == Management() else rules

    def _size(
        self, portfolio: Portfolio, order: Order, given: Position, first_sl: int | None
    ) -> float:
        """Give the order its size, and return its margin."""
        (held,), spec, last = portfolio.holdings, self.scenario.spec, self.bar - 1
        order.steps = max(spec.steps(given.lots), 1) if given.lots else spec.min_steps
        if not given.lots and first_sl is not None and first_sl != order.price:
            loss = abs(order.price - first_sl) * held.pricing.point_value(last, order.price)
            share = self.scenario.session.risk.risk_per_trade_pct / 100
            allowed = portfolio.balance / 100 * share / loss
            order.steps = min(max(int(allowed), spec.min_steps), spec.max_steps)
        while True:
            margin = held.pricing.margin(order.steps, last, order.price)
            if portfolio.has_margin(margin, held, self.last_close):
                return margin
            if given.lots or order.steps == spec.min_steps:
                raise _unholdable(-order.id, "needs more margin than the balance has")
            order.steps = max(order.steps // 2, spec.min_steps)


def stage(case: Case, session: Session, instrument: Instrument) -> Stage:
    """Refuses a case that does not fit the session."""
    session, instrument = _on_its_symbol(case, session, instrument)
    if not session.data_package:
        raise refusal("no_data_package", "The session has no data package.", "Add one.")
    session, spec = session.with_parameters(case.parameters), instrument.spec
    if case.expect.proof:
        # A proof is about the prompt, which it needs whether or not its candles pass the filter.
        session = session.replace(filter={})
    if cut := case.cut:
        _check_fits(cut, session)
        bars, now = candles_of(read_rows(cut.rows), spec), int(cut.time.timestamp())
        unit, timeframe, mask_offset = 1, session.package.smallest, cut.mask_offset
    else:
        exits = [_condition(text, session) for held in case.positions for text in held.exit_when]
        usual_price = instrument.usual_price
        bars, now, unit, timeframe = draw(case.candles, session, spec, usual_price, exits)
        # Made-up prices need no hiding, but only a shift hides the dates.
        mask_offset = spec.tick if session.blind == "on" else 0
        bars = bars.shifted(-mask_offset)
    own_balance = case.cut or case.balance != DEFAULT_CAPITAL
    scenario = Scenario(
        session,
        spec,
        bars,
        start=now,
        end=int(bars.time[-1]) + MINUTE,
        capital=case.balance if own_balance else instrument.usual_balance,
        rates=conversion_rates(bars.time, None, instrument.reference_rates, instrument.usual_rate),
        calendar=_calendar(case, now),
        artifacts=_artifacts(case, session, now),
        mask_offset=mask_offset,
    )
    return Stage(case, scenario, unit, timeframe)


def _calendar(case: Case, now: int) -> list[CalendarEvent]:
    """A case's calendar is whole and is shown as written, so earlier releases, out of sight, give
    each coming one its previous, and tell a case with no news from one with no calendar."""
    events = [
        CalendarEvent(now + news.minutes * MINUTE, **news.model_dump(exclude={"minutes"}))
        for news in sorted(case.news, key=lambda news: news.minutes)
    ]
    long_ago = now - LONGEST_INTERVAL
    earlier = [replace(e, time=long_ago, actual=e.previous) for e in events[::-1] if e.time >= now]
    return [CalendarEvent.gap(long_ago), *earlier, *events]


def _artifacts(case: Case, session: Session, now: int) -> list[Artifact]:
    for name in case.context.keys() - {package.name for package in session.context}:
        message = f"context: the session has no package named {name!r}."
        raise refusal("invalid_case", message, "Remove that text from the case.")
    return [
        Artifact(package=name, effective=now, expires=now + 1, text=text)
        for name, text in case.context.items()
    ]


def _condition(text: str, session: Session) -> Condition:
    try:
        return read_condition(text, session.range_names)
    except ValueError as error:
        raise refusal("invalid_case", str(error), "Correct the case's condition.") from None


def _last_cycle(cut: Cut, now: int) -> Cycle:
    decision = Decision(rationale=cut.last_rationale)
    return Cycle(now - cut.last_minutes_ago * MINUTE, cut.symbol, "", decision, (), (), 0)


def _on_its_symbol(case: Case, session: Session, first: Instrument) -> tuple[Session, Instrument]:
    """A drawn case is staged on the first of several symbols."""
    for symbol in session.symbols[1:]:
        if case.cut and first.of_symbol and case.cut.symbol.lower() == symbol.lower():
            return session.on(symbol), first.of_symbol(symbol)
    return session.on(session.all_symbols[0]), first


def _check_fits(cut: Cut, session: Session) -> None:
    remedy = "Save a cycle of a newer run in its place."
    if cut.symbol.lower() != session.symbol.lower():
        message = f"The case was cut from {cut.symbol}, and the session trades {session.symbol}."
        raise refusal("invalid_case", message, remedy)
    past = [row for row in read_rows(cut.rows) if row.time < cut.time.timestamp()]
    for shown in session.package.timeframes:
        seconds = SECONDS[shown.timeframe]
        fine = {row.time // seconds for row in past if SECONDS[row.timeframe] <= seconds}
        if len(fine) < shown.candles and SECONDS[past[0].timeframe] > seconds:
            message = f"The case was cut with fewer {shown.timeframe} candles than are shown now."
            raise refusal("invalid_case", message, remedy)


def _check_holdable(order: Order, number: int, bid: int, ask: int) -> None:
    exit_quote = bid if order.side == LONG else ask
    if min(level for level in (order.price, order.sl, order.tp) if level is not None) <= 0:
        raise _unholdable(number, "has a level at or below a price of 0")
    if order.entry != "MARKET":
        if order.watch.reached(bid, bid, ask - bid):
            raise _unholdable(number, "would have been filled at the last close")
        exit_quote = order.price
    if order.sl is not None and order.side * (exit_quote - order.sl) <= 0:
        raise _unholdable(number, "has its SL on the wrong side of the price")
    if order.tp is not None and order.side * (order.tp - exit_quote) <= 0:
        raise _unholdable(number, "has its TP on the wrong side of the price")
    targets = order.management.targets if order.management else ()
    if any(order.side * (target.price - exit_quote) <= 0 for target in targets):
        raise _unholdable(number, "has a target on the wrong side of the price")


def _unholdable(number: int, why: str) -> RefusedError:
    remedy = "Levels count from the last close, and are negative below it."
    return refusal("invalid_case", f"Position {number} {why}.", remedy)
