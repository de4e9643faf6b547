"""A cycle's actions, checked against the open as a broker would check them."""

import math
from copy import copy
from functools import partial

from cortiq.market.clock import MINUTE
from cortiq.market.symbol import EPSILON
from cortiq.prompt.decision import Action, ActionResult
from cortiq.session.scenario import Scenario
from cortiq.trading.portfolio import NO_MARGIN, Portfolio
from cortiq.trading.positions import LONG, SHORT, Order
from cortiq.trading.risk import DroppedError


def reached(order: Order, lowest: int, highest: int) -> bool:
    """Whether quotes on the order's side, from lowest to highest, trigger it."""
    waits_for_a_rise = (order.entry == "STOP") == (order.side == LONG)
    return highest >= order.price if waits_for_a_rise else lowest <= order.price


class Broker:
    def __init__(self, scenario: Scenario, book: Portfolio) -> None:
        self.last_ticket = 0
        self._last_order = 0
        self._book, self._spec = book, scenario.spec
        self._slippage = scenario.session.costs.slippage_points
        self._long_only = scenario.session.account.kind == "cash"
        self._directions = {playbook.direction for playbook in scenario.session.playbooks}
        self._time = scenario.bars.time.data

    def apply(self, action: Action, bar: int, bid: int, ask: int) -> ActionResult:
        try:
            match action.type:
                case "BUY" | "SELL":
                    return self._enter(action, bar, bid, ask)
                case "CLOSE":
                    return self._close(action, bar, bid, ask)
                case "CANCEL":
                    return self._cancel(action, bar)
                case _:
                    return self._move(action, bar, bid, ask)
        except DroppedError as reason:
            return ActionResult(action, str(reason))

    def _enter(self, action: Action, bar: int, bid: int, ask: int) -> ActionResult:
        book, time, sl = self._book, self._time[bar], action.sl
        side = LONG if action.type == "BUY" else SHORT
        quote = ask if side == LONG else bid
        if not action.as_booked:
            book.risk.check_halt(time)
        order = Order(
            self._last_order + 1,
            action.ticket or self.last_ticket + 1,
            book.cycle,
            side,
            action.entry,
            0,
            quote + side * self._slippage,
            sl,
            action.tp,
            bar,
        )
        if action.entry == "MARKET":
            self._check_levels(side, sl, action.tp, bid, ask)
        else:
            self._make_pending(order, action, time, quote)
        if action.as_booked and action.lots:
            order.steps = self._spec.steps(action.lots)
        else:
            order.steps = self._admit(order, action.lots, bar)
        if not book.reserve_margin(order, bar, order.price, bid, ask):
            raise DroppedError(NO_MARGIN)
        self._last_order, self.last_ticket = order.id, max(self.last_ticket, order.ticket)
        if action.entry == "MARKET":
            book.open(order, bar, order.price)
        else:
            book.place(order, bar)
        return ActionResult(action, None, order.id, order.ticket, order.price, order.steps)

    def _admit(self, order: Order, lots: float | None, bar: int) -> int:
        """The entry's size in lot steps, if the risk limits allow it."""
        book = self._book
        book.risk.admit(self._time[bar], book.balance, len(book.positions), len(book.pending))
        if order.side == SHORT and self._long_only:
            raise DroppedError("[Risk] A cash account cannot sell short.")
        direction = "long" if order.side == LONG else "short"
        if self._directions.isdisjoint((direction, "both")):
            raise DroppedError(f"[Risk] No playbook allows {direction} trades.")
        loss = None if order.sl is None else partial(self._loss_at_sl, order, bar)
        return book.risk.size(lots, loss, book.balance)

    def _loss_at_sl(self, order: Order, bar: int, steps: int) -> float:
        """In money, with the exit's slippage and both commissions."""
        if order.sl is None:
            return math.inf
        pricing, exit_price = self._book.pricing, order.sl - order.side * self._slippage
        commissions = pricing.commission(steps, bar, order.price)
        commissions += pricing.commission(steps, bar, exit_price)
        return -pricing.profit(order, steps, bar, exit_price) - commissions

    def _make_pending(self, order: Order, action: Action, time: int, quote: int) -> None:
        if action.price is None or action.price <= 0:
            raise DroppedError(f"A {action.entry} order needs a price.")
        order.price = action.price
        if reached(order, quote, quote):
            raise DroppedError(f"The market has already reached the {action.entry} price.")
        self._check_levels(order.side, order.sl, order.tp, order.price, order.price)
        if (minutes := action.expires_in_minutes) is not None:
            if minutes <= 0:
                raise DroppedError("expiresInMinutes must be above 0, or null.")
            order.expires = time + math.ceil(minutes * MINUTE)

    def _check_levels(self, side: int, sl: int | None, tp: int | None, bid: int, ask: int) -> None:
        nearest = self._spec.stops_level
        for name, level, below in (("SL", sl, side == LONG), ("TP", tp, side == SHORT)):
            if level is None:
                continue
            distance = bid - level if below else level - ask
            if distance <= 0:
                place = "below" if below else "above"
                raise DroppedError(
                    f"The {name} is on the wrong side: it must be {place} the price."
                )
            if distance < nearest:
                raise DroppedError(
                    f"The {name} is nearer than the stops level of {nearest} points."
                )
            if level <= 0:
                raise DroppedError(f"The {name} is not a possible price.")

    def _close(self, action: Action, bar: int, bid: int, ask: int) -> ActionResult:
        position = _find(action, self._book.positions, "open position")
        steps = self._steps_to_close(action, position.steps)
        price = bid - self._slippage if position.side == LONG else ask + self._slippage
        self._book.close(position, steps, bar, price, "CLOSE")
        return ActionResult(action, None, position.id, position.ticket, price, steps)

    def _steps_to_close(self, action: Action, held: int) -> int:
        least, asked = self._spec.min_steps, set()
        if action.fraction is not None:
            if not 0 < action.fraction <= 1:
                raise DroppedError("fraction must be above 0 and at most 1.")
            part = math.floor(held * action.fraction + EPSILON)
            asked.add(part if min(part, held - part) >= least else held)
        if action.lots is not None:
            if (part := self._spec.steps(action.lots)) < least:
                raise DroppedError("The lots to close are under the symbol's minimum.")
            asked.add(part if held - part >= least else held)
        if len(asked) > 1:
            raise DroppedError("lots and fraction disagree: give one of them.")
        return asked.pop() if asked else held

    def _cancel(self, action: Action, bar: int) -> ActionResult:
        order = _find(action, self._book.pending, "pending order")
        self._book.withdraw(order, bar, "cancelled")
        return ActionResult(action, None, order.id, order.ticket)

    def _move(self, action: Action, bar: int, bid: int, ask: int) -> ActionResult:
        book = self._book
        if action.ticket is None:
            order = _find(action, book.positions, "open position")
        else:
            order = _find(action, book.positions + book.pending, "position or order")
        moved, level = copy(order), action.sl if action.type == "MOVE_SL" else action.tp
        moved.sl = order.sl if action.sl is None else action.sl
        moved.tp = order.tp if action.tp is None else action.tp
        pending = order in book.pending
        if pending and action.price not in (None, order.price):
            self._make_pending(
                moved,
                action._replace(entry=order.entry),
                self._time[bar],
                ask if order.side == LONG else bid,
            )
        elif level is None:
            raise DroppedError(f"{action.type} needs the new level in {action.type[-2:].lower()}.")
        elif pending:
            self._check_levels(order.side, action.sl, action.tp, order.price, order.price)
        else:
            self._check_levels(order.side, action.sl, action.tp, bid, ask)
        if not action.as_booked:
            before, after = (self._loss_at_sl(each, bar, order.steps) for each in (order, moved))
            book.risk.check_move(before, after, book.balance)
        order.price, order.sl, order.tp = moved.price, moved.sl, moved.tp
        order.expires = moved.expires
        book.record("moved", order, bar, order.price, action.type)
        return ActionResult(action, None, order.id, order.ticket, level or order.price)


def _find(action: Action, orders: list[Order], kind: str) -> Order:
    if action.ticket is not None:
        orders = [order for order in orders if order.ticket == action.ticket]
        if not orders:
            raise DroppedError(f"There is no {kind} with ticket {action.ticket}.")
    if not orders:
        raise DroppedError(f"There is no {kind}.")
    if len(orders) > 1:
        raise DroppedError(f"There is more than one {kind}: name the ticket.")
    return orders[0]
