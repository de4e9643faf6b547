"""The prompt builder. The parts that change least come first, so that providers can cache them."""

import math

from cortiq.market.clock import MINUTE
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.briefing import briefing
from cortiq.prompt.decision import Cycle
from cortiq.prompt.market_text import MarketText
from cortiq.prompt.masking import Mask
from cortiq.prompt.reply_schema import WireReply
from cortiq.prompt.request import Request, strict_schema
from cortiq.prompt.view import OpenPosition, View
from cortiq.session.session import Session
from cortiq.trading.orders import LONG, SIDE_NAMES, Order
from cortiq.trading.positions import Event, Position, Trade

MAX_NOTE_CHARACTERS = 600
_CLOSINGS = {
    "SL": "hit its SL",
    "TP": "hit its TP",
    "STOP_OUT": "was stopped out for lack of margin",
}


class PromptBuilder:
    """Turns a cycle's view into its request. `mask_offset` is in points; see `Mask`."""

    def __init__(self, session: Session, spec: SymbolSpec, mask_offset: int = 0) -> None:
        self._spec, self._package = spec, session.package
        self._currency = session.account.currency
        self._shown = {data.timeframe: data for data in session.package.timeframes}
        mask = Mask(spec, mask_offset)
        self._text = MarketText(session, mask)
        self._shows_money = session.package.account and not mask.hides_money(self._currency)
        self._system = briefing(session, spec)

    def build(self, view: View) -> Request:
        text, shown = self._text, self._shown
        sections = [
            *(
                f"# {p.kind.capitalize()}: {p.name}\n{artifact.text}"
                for p, artifact in view.context
            ),
            *(text.table(frame, shown[frame.timeframe]) for frame in view.frames),
            text.calendar(view.calendar) if self._package.calendar else "",
            self._history(view) if self._package.trade_history else "",
            text.unfinished(view.frames),
            self._since_last_time(view.last_cycle, view.events) if view.last_cycle else "",
            self._now(view),
        ]
        charts = [
            text.chart(f, shown[f.timeframe]) for f in view.frames if shown[f.timeframe].chart
        ]
        return Request(
            self._system,
            "\n\n".join(filter(None, sections)),
            tuple(chart for chart in charts if chart.candles),
            strict_schema(WireReply),
        )

    def _now(self, view: View) -> str:
        text = self._text
        lines = [
            "# Now",
            f"Time: {text.moment(view.time, dated=True)} ({view.woken})",
            f"Bid {text.price(view.bid)}, ask {text.price(view.bid + view.spread)}, "
            f"spread {view.spread} points",
        ]
        if view.closes is not None:
            lines.append(f"Minutes of trading left: {(view.closes - view.time) // MINUTE}")
        if view.halt:
            lines.append(f"No new entries: {view.halt}.")
        if self._package.account:
            lines.append(self._account(view.balance, view.equity))
        lines += [self._position(held, view) for held in view.positions]
        lines += map(self._pending, view.pending)
        if not (view.positions or view.pending):
            lines.append("No open positions or orders.")
        return "\n".join(lines)

    def _account(self, balance: float, equity: float) -> str:
        if self._shows_money:
            return f"Balance {balance:.2f}, equity {equity:.2f} {self._currency}"
        # To about a hundredth: too coarse to work a price out of, even for who chose the lots.
        digits = 2 - round(math.log10(max(balance, 100)))
        balance, equity = round(balance, digits), round(equity, digits)
        return f"Balance about {balance:z.0f}, equity about {equity:z.0f} {self._currency}"

    def _position(self, held: OpenPosition, view: View) -> str:
        order = held.position
        quote = view.bid if order.side == LONG else view.bid + view.spread
        result = self._result(order.side * (quote - order.price), order.risk, held.profit)
        since = self._text.moment(order.fill.time)
        return f"Position {self._order(order, '')}, since {since}, now {result}"

    def _pending(self, order: Order) -> str:
        expiry = f", expires {self._text.moment(order.expires)}" if order.expires else ""
        return f"Pending {self._order(order, f' {order.entry}')}{expiry}"

    def _order(self, order: Order | Position, kind: str) -> str:
        price = self._text.price
        return (
            f"ticket {order.ticket}: {SIDE_NAMES[order.side]}{kind}{self._lots(order.steps)} "
            f"at {price(order.price)}, SL {price(order.sl)}, TP {price(order.tp)}"
        )

    def _lots(self, steps: int) -> str:
        return f" {self._spec.lots(steps):g} lots" if self._shows_money else ""

    def _result(self, points: int, risk: int | None, money: float) -> str:
        in_r = f" ({points / risk:+z.2f}R)" if risk else ""
        in_money = f", {money:+z.2f} {self._currency}" if self._shows_money else ""
        return f"{points:+} points{in_r}{in_money}"

    def _since_last_time(self, cycle: Cycle, events: list[Event]) -> str:
        lines = [f"# Your last reply, {self._text.moment(cycle.time)}"]
        if cycle.decision.error:
            lines.append("It could not be read, and nothing was done.")
        if note := " ".join(cycle.decision.rationale[:MAX_NOTE_CHARACTERS].split()):
            lines.append(f"Rationale: {note}")
        for result in cycle.results:
            fate = (
                f"was dropped. {result.dropped}"
                if result.dropped
                else f"done, ticket {result.ticket}."
            )
            lines.append(f"{result.action.type} {fate}")
        lines += cycle.ignored
        for event in events:
            if happened := self._event(event):
                lines.append(f"{self._text.moment(event.time)} ticket {event.ticket} {happened}")
        return "\n".join(lines) if len(lines) > 1 else ""

    def _event(self, event: Event) -> str | None:
        match event.kind:
            case "filled":
                return f"filled at {self._text.price(event.price)}."
            case "closed":
                closing = "was partly closed" if event.note == "PARTIAL" else "was closed"
                return f"{_CLOSINGS.get(event.note, closing)} at {self._text.price(event.price)}."
            case "expired":
                return "expired."
            case "cancelled" | "rejected" if event.note:
                return f"was {event.kind}. {event.note}"
        return None

    def _history(self, view: View) -> str:
        rows = [*map(self._trade, view.history)]
        return "\n".join(["# Closed trades", *(rows or ["None yet."])])

    def _trade(self, trade: Trade) -> str:
        price, when = self._text.price, self._text.moment(trade.close_time, dated=True)
        return (
            f"{when} {SIDE_NAMES[trade.side]}{self._lots(trade.steps)} "
            f"{price(trade.open_price)} to {price(trade.close_price)} by {trade.reason}, "
            f"{self._result(trade.points, trade.risk, trade.net / 100)}"
        )
