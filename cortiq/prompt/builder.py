"""The prompt builder. The parts that change least come first, so that providers can cache them."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate

from cortiq.market.clock import DAY, MINUTE
from cortiq.market.symbol import SymbolSpec
from cortiq.market.timeframes import SECONDS
from cortiq.prompt.briefing import briefing
from cortiq.prompt.decision import Cycle
from cortiq.prompt.level_text import holds_all_day, level_section
from cortiq.prompt.market_text import MarketText
from cortiq.prompt.masking import Mask
from cortiq.prompt.protocol import reply_schema
from cortiq.prompt.reference_text import ReferenceText
from cortiq.prompt.request import Mark, Request
from cortiq.prompt.view import OpenPosition, Today, View
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from cortiq.trading.challenge import ChallengeProgress
from cortiq.trading.management import Management
from cortiq.trading.orders import ENTRIES, LONG, SIDE_NAMES, ActionResult, Order
from cortiq.trading.positions import Event, Position, Trade

MAX_RATIONALE_CHARACTERS = 600
TODAYS_TRADES_SHOWN = 10
_CLOSINGS = {
    "SL": "hit its SL",
    "TP": "hit its TP",
    "PARTIAL": "was partly closed",
    "TARGET": "reached a target and was partly closed",
    "EXIT_WHEN": "met its exitWhen and was closed",
    "STOP_OUT": "was stopped out for lack of margin",
}


class PromptBuilder:
    """Turns a cycle's view into its request. `mask_offset` is in points; see `Mask`."""

    def __init__(
        self,
        session: Session,
        spec: SymbolSpec,
        mask_offset: int = 0,
        references: Sequence[Scenario] = (),
    ) -> None:
        self._spec, self._package = spec, session.package
        self._currency = session.account.currency
        self._shown = {data.timeframe: data for data in self._package.timeframes}
        self._mask = mask = Mask(spec, mask_offset)
        self._text, self._references = MarketText(session, mask), ReferenceText(session, references)
        self._shows_money = self._package.account and not mask.hides_money(self._currency)
        self._system, self._schema = briefing(session, spec, mask_offset), reply_schema(session)

    def build(self, view: View) -> Request:
        charts = [
            self._text.chart(frame, shown, _marks(view))
            for frame in view.frames
            if (shown := self._shown[frame.timeframe]).chart
        ]
        *slow, fast = ([*filter(None, group)] for group in self._sections(view))
        parts = ["\n\n".join([*group, ""]) for group in slow]
        return Request(
            self._system,
            "".join(parts) + "\n\n".join(fast),
            tuple(chart for chart in charts if chart.candles),
            self._schema,
            breakpoints=(0, *accumulate(map(len, parts))),
        )

    def _sections(self, view: View) -> list[list[str]]:
        """In groups, from what changes least to what changes most."""
        text, package, levels = self._text, self._package, view.levels
        tables = [text.table(frame, self._shown[frame.timeframe]) for frame in view.frames]
        daily = sum(SECONDS[frame.timeframe] >= DAY for frame in view.frames[:-1])
        all_day = [
            *(f"# {p.kind.capitalize()}: {p.name}\n{written.text}" for p, written in view.context),
            *tables[:daily],
            level_section("Daily levels", (s for s in levels if holds_all_day(s[0])), self._mask),
        ]
        slow = [
            *tables[daily:-1][-1:],
            *self._references.sections(view.references),
            text.calendar(view.calendar) if package.calendar else "",
            self._history(view) if package.trade_history else "",
        ]
        fast = [
            tables[-1],
            level_section("Levels", (s for s in levels if not holds_all_day(s[0])), self._mask),
            self._today(view.today),
            f"# Your notes\n{_one_line(view.notes)}" if view.notes else "",
            text.unfinished(view.frames),
            self._since_last_time(view.last_cycle, view.events) if view.last_cycle else "",
            self._now(view),
        ]
        return [all_day, tables[daily:-2], slow, fast]

    def _today(self, today: Today) -> str:
        lines = [*map(self._trade, today.trades[-TODAYS_TRADES_SHOWN:])]
        if earlier := len(today.trades) - len(lines):
            lines.insert(0, f"Closed before these: {earlier}")
        allowance = (
            ("Trades left: {}", today.trades_left),
            ("Losses in a row left: {}", today.losses_left),
            ("Left to the loss limit: about {:.1f}%", today.loss_left_pct),
            ("Left to the profit target: about {:.1f}%", today.profit_left_pct),
        )
        lines += [line.format(left) for line, left in allowance if left is not None]
        return "\n".join(["# Today", *lines]) if lines else ""

    def _now(self, view: View) -> str:
        text = self._text
        condition = f": {self._mask.condition(view.condition)}" if view.condition else ""
        lines = [
            "# Now",
            f"Time: {text.moment(view.time, dated=True)} ({view.woken}{condition})",
            f"Bid {text.price(view.bid)}, ask {text.price(view.bid + view.spread)}, "
            f"spread {view.spread} points",
        ]
        if view.closes is not None:
            lines.append(f"Minutes of trading left: {(view.closes - view.time) // MINUTE}")
        if view.halt:
            lines.append(f"No new entries: {view.halt}.")
        if view.challenge:
            lines.append(_challenge(view.challenge))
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
        rules = self._rules(_management(order), order.fill.playbook)
        return f"Position {self._order(order, '')}, since {since}, now {result}{rules}"

    def _pending(self, order: Order) -> str:
        expiry = f", expires {self._text.moment(order.expires)}" if order.expires else ""
        rules = self._rules(order.management, order.playbook, order.oco)
        return f"Pending {self._order(order, f' {order.entry}')}{expiry}{rules}"

    def _rules(self, rules: Management | None, playbook: str | None, oco: str | None = None) -> str:
        """Under the names that a reply gives them."""
        rules, price = rules or Management(), self._text.price
        given = {
            "playbook": playbook and _one_line(playbook),
            "oco": oco and _one_line(oco),
            "breakEvenAtR": rules.break_even_at_r and f"{rules.break_even_at_r:g}",
            "trail": rules.trail and self._spec.text(rules.trail),
            "targets": ", ".join(f"{share:g} at {price(at)}" for at, share in rules.targets),
            "exitWhen": " or ".join(map(self._mask.condition, rules.exit_when)),
        }
        return "".join(f"; {name} {value}" for name, value in given.items() if value)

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
        if rationale := _one_line(cycle.decision.rationale[:MAX_RATIONALE_CHARACTERS]):
            lines.append(f"Rationale: {rationale}")
        lines += [f"{result.action.type} {_fate(result)}" for result in cycle.results]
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
                closing = _CLOSINGS.get(event.note, "was closed")
                return f"{closing} at {self._text.price(event.price)}."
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
        reason = "a target" if trade.rule == "TARGET" else trade.reason
        return (
            f"{when} {SIDE_NAMES[trade.side]}{self._lots(trade.steps)} "
            f"{price(trade.open_price)} to {price(trade.close_price)} by {reason}, "
            f"{self._result(trade.points, trade.risk, trade.net / 100)}"
        )


def _fate(result: ActionResult) -> str:
    if result.dropped:
        return f"was dropped. {result.dropped}"
    if result.action.type in ENTRIES and result.action.entry != "MARKET":
        return f"{result.action.entry} placed, ticket {result.ticket}."
    return f"done, ticket {result.ticket}."


def _one_line(text: str) -> str:
    """So that the model's own words cannot pass for a section of the prompt."""
    return " ".join(text.split()).lstrip("# ")


def _challenge(progress: ChallengeProgress) -> str:
    parts = (
        ("result {:+z.1f}%", progress.profit_pct),
        ("{:z.1f}% left to the daily loss limit", progress.daily_loss_left_pct),
        ("{:z.1f}% left to the total loss limit", progress.total_loss_left_pct),
        ("days with a trade {}", progress.trading_days),
    )
    return "Challenge: " + ", ".join(text.format(part) for text, part in parts if part is not None)


def _management(held: Order | Position) -> Management | None:
    """Without the targets that have been taken."""
    return held.management and held.management._replace(targets=held.targets)


def _marks(view: View) -> Iterator[Mark]:
    for level, prices in view.levels:
        yield from (Mark("level", str(level), price) for price in prices)
    orders: list[Order | Position] = [*(held.position for held in view.positions), *view.pending]
    for order in orders:
        kind = f" {order.entry}" if isinstance(order, Order) else ""
        yield Mark("entry", f"{SIDE_NAMES[order.side]}{kind} #{order.ticket}", order.price)
        if order.sl is not None:
            yield Mark("sl", f"SL #{order.ticket}", order.sl)
        if order.tp is not None:
            yield Mark("tp", f"TP #{order.ticket}", order.tp)
        for target in (_management(order) or Management()).targets:
            yield Mark("tp", f"Target #{order.ticket}", target.price)
