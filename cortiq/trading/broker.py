"""A cycle's actions, checked against the open as a broker would check them."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from msgspec import structs

from cortiq.market.clock import MINUTE
from cortiq.session.session import Session
from cortiq.trading.holdings import Holdings
from cortiq.trading.management import Management, part_to_close
from cortiq.trading.orders import LONG, SHORT, Action, ActionResult, DroppedError, Order
from cortiq.trading.portfolio import NO_MARGIN, Portfolio
from cortiq.trading.positions import Position

_Ticketed = TypeVar("_Ticketed", bound=Order | Position)


class Broker:
    """Accepts or drops the actions on one symbol, at the open of the bar that its feed is at."""

    def __init__(self, session: Session, portfolio: Portfolio, held: Holdings) -> None:
        self._portfolio, self._held = portfolio, held
        self._feed, self._spec = held.feed, held.spec
        self._slippage = session.costs.slippage_points
        self._stops_level = held.spec.stops_level
        self._filter = session.filter
        self._filters_entries = (self._filter.news_minutes, self._filter.max_spread_points) != (
            None,
            None,
        )
        self._forbidden_sides = _forbidden_sides(session)

    def apply(self, action: Action) -> ActionResult:
        try:
            match action.type:
                case "BUY":
                    return self._enter(action, LONG)
                case "SELL":
                    return self._enter(action, SHORT)
                case "CLOSE":
                    return self._close(action)
                case "CANCEL":
                    return self._cancel(action)
                case _:
                    return self._move(action)
        except DroppedError as reason:
            return ActionResult(action, str(reason))

    def _enter(self, action: Action, side: int) -> ActionResult:
        portfolio, held, feed = self._portfolio, self._held, self._feed
        bid, ask = feed.open, feed.open + feed.spread
        if feed.time < portfolio.limits.halted_until and not action.as_booked:
            reason = portfolio.limits.halts[-1].reason
            raise DroppedError(f"[Risk halt] Trading is stopped: {reason}.")
        number, ticket = portfolio.last_order + 1, action.ticket or held.last_ticket + 1
        price = (ask if side == LONG else bid) + side * self._slippage
        order = Order(
            number,
            ticket,
            held.cycle,
            side,
            action.entry,
            price,
            action.sl,
            action.tp,
            feed.time,
            action.management,
            action.playbook,
        )
        if order.entry == "MARKET":
            self._check_levels(side, order.sl, order.tp, bid, ask)
            if order.management:
                self._check_management(order, order.management, bid, ask)
        else:
            order.oco = action.oco
            self._make_pending(order, action)
        if action.as_booked and action.lots:
            order.steps = self._spec.steps(action.lots)
        else:
            order.steps = self._size(order, action.lots)
        margin = held.pricing.margin(order.steps, feed.bar, order.price)
        if not portfolio.has_margin(margin, held, bid):
            raise DroppedError(NO_MARGIN)
        portfolio.last_order = order.id
        if ticket > held.last_ticket:
            held.last_ticket = ticket
        if order.entry == "MARKET":
            portfolio.open(held, order, order.price, margin)
        else:
            portfolio.place(held, order)
        return ActionResult(action, None, order.id, order.ticket, order.price, order.steps)

    def _size(self, order: Order, lots: float | None) -> int:
        """The entry's size in lot steps, if the risk limits allow it."""
        portfolio, limits = self._portfolio, self._portfolio.limits
        if not (order.oco and any(other.oco == order.oco for other in self._held.pending)):
            pending = portfolio.pending_entries() if portfolio.pending else 0
            limits.check_room(self._feed.time, portfolio.balance, len(portfolio.positions), pending)
        if self._filters_entries:
            self._check_filter()
        if order.side in self._forbidden_sides:
            raise DroppedError(self._forbidden_sides[order.side])
        loss_at_sl = self._held.pricing.loss_at_sl
        loss = None if order.sl is None else partial(loss_at_sl, order, self._feed.bar, order.sl)
        return limits.size(self._spec, lots, loss, portfolio.balance)

    def _check_filter(self) -> None:
        feed, widest = self._feed, self._filter.max_spread_points
        if self._held.news_blackout.covers(np.array([feed.time]))[0]:
            raise DroppedError("[Risk] High-impact news is too near.")
        if widest is not None and feed.spread > widest:
            raise DroppedError(f"[Risk] The spread is over its limit of {widest} points.")

    def _make_pending(self, order: Order, action: Action) -> None:
        feed = self._feed
        if action.price is None or action.price <= 0:
            raise DroppedError(f"A {order.entry} order needs a price.")
        order.price = action.price
        if order.watch.reached(feed.open, feed.open, feed.spread):
            raise DroppedError(f"The market has already reached the {order.entry} price.")
        self._check_levels(order.side, order.sl, order.tp, order.price, order.price)
        if order.management:
            self._check_management(order, order.management, order.price, order.price)
        if (minutes := action.expires_in_minutes) is not None:
            if minutes <= 0:
                raise DroppedError("expiresInMinutes must be above 0, or null.")
            order.expires = feed.time + math.ceil(minutes * MINUTE)

    def _check_management(self, order: Order, rules: Management, bid: int, ask: int) -> None:
        if rules.break_even_at_r is not None and order.sl is None:
            raise DroppedError("breakEvenAtR needs an SL, from which 1 R is measured.")
        for target in rules.targets:
            self._check_level("target", target.price, order.side == SHORT, bid, ask)
            if not 0 < target.fraction <= 1:
                raise DroppedError("A target's fraction must be above 0 and at most 1.")

    def _check_levels(self, side: int, sl: int | None, tp: int | None, bid: int, ask: int) -> None:
        if sl is not None:
            self._check_level("SL", sl, side == LONG, bid, ask)
        if tp is not None:
            self._check_level("TP", tp, side == SHORT, bid, ask)

    def _check_level(self, name: str, level: int, below: bool, bid: int, ask: int) -> None:
        distance, nearest = bid - level if below else level - ask, self._stops_level
        if distance <= 0:
            place = "below" if below else "above"
            raise DroppedError(f"The {name} is on the wrong side: it must be {place} the price.")
        if distance < nearest:
            raise DroppedError(f"The {name} is nearer than the stops level of {nearest} points.")
        if level <= 0:
            raise DroppedError(f"The {name} is not a possible price.")

    def _close(self, action: Action) -> ActionResult:
        position, feed = _find(action, self._held.positions, "open position"), self._feed
        steps = self._steps_to_close(action, position.steps)
        quote = feed.open if position.side == LONG else feed.open + feed.spread
        price = quote - position.side * self._slippage
        self._portfolio.close(self._held, position, steps, price, "CLOSE")
        return ActionResult(action, None, position.id, position.ticket, price, steps)

    def _steps_to_close(self, action: Action, held: int) -> int:
        least, asked = self._spec.min_steps, set()
        if action.fraction is not None:
            if not 0 < action.fraction <= 1:
                raise DroppedError("fraction must be above 0 and at most 1.")
            asked.add(part_to_close(action.fraction, held, held, least))
        if action.lots is not None:
            if (part := self._spec.steps(action.lots)) < least:
                raise DroppedError("The lots to close are under the symbol's minimum.")
            asked.add(part if held - part >= least else held)
        if len(asked) > 1:
            raise DroppedError("lots and fraction disagree: give one of them.")
        return asked.pop() if asked else held

    def _cancel(self, action: Action) -> ActionResult:
        order = _find(action, self._held.pending, "pending order")
        self._portfolio.withdraw(self._held, order, "cancelled")
        return ActionResult(action, None, order.id, order.ticket)

    def _move(self, action: Action) -> ActionResult:
        held = self._held
        if action.ticket is None:
            moved: Order | Position = _find(action, held.positions, "open position")
        else:
            either: list[Order | Position] = [*held.positions, *held.pending]
            moved = _find(action, either, "position or order")
        level = action.sl if action.type == "MOVE_SL" else action.tp
        repriced = isinstance(moved, Order) and action.price not in (None, moved.price)
        if level is None and not repriced:
            raise DroppedError(f"{action.type} needs the new level in {action.type[-2:].lower()}.")
        sl = moved.sl if action.sl is None else action.sl
        tp = moved.tp if action.tp is None else action.tp
        if isinstance(moved, Position):
            bid = self._feed.open
            self._check_levels(moved.side, action.sl, action.tp, bid, bid + self._feed.spread)
            self._check_wider(action, moved, moved, sl)
            moved.stop_rule = moved.stop_rule if sl == moved.sl else None
            moved.set_levels(sl, tp)
        else:
            draft = structs.replace(moved, sl=sl, tp=tp)
            if repriced:
                self._make_pending(draft, action)
            else:
                self._check_levels(moved.side, action.sl, action.tp, moved.price, moved.price)
            self._check_wider(action, moved, draft, sl)
            moved.price, moved.sl, moved.tp, moved.expires = draft.price, sl, tp, draft.expires
        self._portfolio.record("moved", held, moved, moved.price, action.type)
        return ActionResult(action, None, moved.id, moved.ticket, level or moved.price)

    def _check_wider(
        self, action: Action, before: Order | Position, after: Order | Position, sl: int | None
    ) -> None:
        if not action.as_booked:
            loss_at_sl, bar = self._held.pricing.loss_at_sl, self._feed.bar
            loss_before = loss_at_sl(before, bar, before.sl, before.steps)
            loss_after = loss_at_sl(after, bar, sl, before.steps)
            self._portfolio.limits.check_move(loss_before, loss_after, self._portfolio.balance)


def _forbidden_sides(session: Session) -> dict[int, str]:
    """Each with the reason."""
    directions = {playbook.direction for playbook in session.playbooks}
    forbidden = {
        side: f"[Risk] No playbook allows {direction} trades."
        for side, direction in ((LONG, "long"), (SHORT, "short"))
        if directions.isdisjoint((direction, "both"))
    }
    if session.account.kind == "cash":
        forbidden[SHORT] = "[Risk] A cash account cannot sell short."
    return forbidden


def _find(action: Action, among: Sequence[_Ticketed], kind: str) -> _Ticketed:
    if action.ticket is not None:
        among = [each for each in among if each.ticket == action.ticket]
        if not among:
            raise DroppedError(f"There is no {kind} with ticket {action.ticket}.")
    if not among:
        raise DroppedError(f"There is no {kind}.")
    if len(among) > 1:
        raise DroppedError(f"There is more than one {kind}: name the ticket.")
    return among[0]
