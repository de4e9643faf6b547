"""Decisions and fills in a trader's words."""

from collections.abc import Sequence
from typing import Literal
from zoneinfo import ZoneInfo

from cortiq.analysis.rows import ActionRow, CycleRow, EventRow, TradeRow, TriggerRow
from cortiq.market.symbol import SymbolSpec
from cortiq.trading.orders import ENTRIES
from services.facade.results import RunSettings
from services.facade.runs import Run
from services.facade.times import format_time

Chip = Literal["BUY", "SELL", "MANAGE", "WAIT", "DROPPED", "ERROR"]
CHIPS: tuple[Chip, ...] = ("BUY", "SELL", "MANAGE", "WAIT", "DROPPED", "ERROR")
_OUTCOME_CHIPS: dict[str, Chip] = {
    "Wait": "WAIT",
    "Managed": "MANAGE",
    "IntendedNotOpened": "DROPPED",
    "Error": "ERROR",
}

STOP_REASONS = {
    "max_cycles": "The run reached its cycle cap.",
    "account_blown": "The account had no money left.",
    "challenge_passed": "The challenge was passed, which ends a run.",
    "challenge_failed": "The challenge was failed, which ends a run.",
}
EXITS = {
    "SL": "Stop loss",
    "TP": "Take profit",
    "CLOSE": "Closed by the model",
    "PARTIAL": "Partly closed by the model",
    "TARGET": "Target",
    "EXIT_WHEN": "Exit condition",
    "BREAK_EVEN": "Break-even stop",
    "TRAIL": "Trailing stop",
    "SESSION_END": "End of day",
    "STOP_OUT": "Stop-out",
    "END": "End of run",
}
_WOKEN = {
    "trading starts": "Trading started",
    "trade event": "An order filled, expired or closed",
    "afterMinutes passed": "The wait it asked for was over",
    "priceAbove was touched": "The price rose to its alert",
    "priceBelow was touched": "The price fell to its alert",
    "the filter allows entries": "The session's filter allowed entries",
}


def chip(cycle: CycleRow) -> Chip:
    if cycle.outcome != "Opened":
        return _OUTCOME_CHIPS[cycle.outcome]
    accepted = next(a for a in cycle.actions if a.type in ENTRIES and not a.dropped)
    return "BUY" if accepted.type == "BUY" else "SELL"


def problem(cycle: CycleRow) -> str:
    """Why the reply, or a part of it, was not acted on."""
    return cycle.error or cycle.drop_reason or ""


def woken(cycle: CycleRow) -> str:
    if cycle.condition:
        return f"Its condition held: {cycle.condition}"
    return _WOKEN.get(cycle.woken, cycle.woken)


def exit_reason(trade: TradeRow) -> str:
    return EXITS[trade.exit_rule or trade.exit_reason] + (" (ambiguous)" if trade.ambiguous else "")


def status_note(run: Run, zone: ZoneInfo) -> str:
    """Why a result does not cover its whole period; empty if it does."""
    if run.status == "Completed" and not run.stop_reason:
        return ""
    why = (
        run.message
        or STOP_REASONS.get(run.stop_reason or "")
        or f"The run is {run.status.lower()}."
    )
    return f"{why} The result goes up to {format_time(run.reached, zone)}."


def lots(size: float) -> str:
    return f"{size:,.8f}".rstrip("0").rstrip(".")


class Words:
    """With a run's `mask_offset`, prices read as its model saw them; without, they are real."""

    def __init__(self, spec: SymbolSpec, mask_offset: int = 0) -> None:
        self._digits, self._shift = spec.digits, spec.price(mask_offset)

    def price(self, price: float | None) -> str:
        return "none" if price is None else f"{price + self._shift:.{self._digits}f}"

    def decision(self, cycle: CycleRow) -> str:
        return "; ".join(map(self.action, cycle.actions))

    def action(self, action: ActionRow) -> str:
        """What the model asked for."""
        ticket = f" #{action.ticket}" if action.ticket else ""
        match action.type:
            case "MOVE_SL":
                return f"Move SL{ticket and ' of' + ticket} to {self.price(action.sl)}"
            case "MOVE_TP":
                return f"Move TP{ticket and ' of' + ticket} to {self.price(action.tp)}"
            case "CANCEL":
                return f"Cancel{ticket or ' the pending order'}"
            case "CLOSE":
                part = "" if action.fraction in (None, 1) else f" {action.fraction:.0%} of"
                return f"Close{part}{ticket or ' the position'}"
        size = "" if action.lots is None else f" {lots(action.lots)} lots"
        at = f"{action.entry.lower()} at {self.price(action.price)}"
        parts = [f"{action.type.title()}{size} {'at market' if action.entry == 'MARKET' else at}"]
        parts += self._levels(action.sl, action.tp)
        if action.entry != "MARKET" and action.expires_in_minutes is not None:
            parts.append(f"for {action.expires_in_minutes:g} min")
        return ", ".join([*parts, *self._managed(action)])

    def _managed(self, action: ActionRow) -> list[str]:
        parts = [
            *(
                f"{target.fraction:.0%} off at {self.price(target.price)}"
                for target in action.targets
            ),
            action.break_even_at_r and f"break-even at {action.break_even_at_r:g} R",
            action.trail and f"trailing by {action.trail:.{self._digits}f}",
            action.exit_when and f"exit when {' or '.join(action.exit_when)}",
            action.oco and action.entry != "MARKET" and f"OCO group “{action.oco}”",
            action.score is not None and f"score {action.score:g}",
            action.playbook and f"playbook “{action.playbook}”",
        ]
        return [part for part in parts if isinstance(part, str) and part]

    def verdict(self, action: ActionRow) -> str:
        """What the risk check and the broker made of it."""
        if action.dropped:
            return f"Dropped: {action.dropped}"
        if action.booked_lots is None:
            return "Accepted"
        booked = f"{lots(action.booked_lots)} lots at {self.price(action.booked_price)}"
        if action.type == "CLOSE":
            return f"Accepted: closed {booked}"
        how = "filled" if action.entry == "MARKET" else "placed"
        return f"Accepted: {how} {booked} as #{action.ticket}"

    def trigger(self, trigger: TriggerRow) -> str:
        asked = [
            trigger.after_minutes is not None and f"after {trigger.after_minutes:g} min",
            trigger.candle_close and f"at the {trigger.candle_close} close",
            trigger.price_above is not None and f"above {self.price(trigger.price_above)}",
            trigger.price_below is not None and f"below {self.price(trigger.price_below)}",
            *(when if when.startswith("at ") else f"when {when}" for when in trigger.when),
            trigger.on_trade_event and "on a trade event",
        ]
        text = ", or ".join(part for part in asked if part) or "at the next candle close"
        return text[0].upper() + text[1:]

    def event(self, event: EventRow) -> str:
        price = self.price(event.price)
        match event.kind:
            case "placed":
                placed = f"{event.side.title()} {event.note.lower()} placed at {price}"
                group = [f"OCO group “{event.oco}”"] if event.oco else []
                return ", ".join([placed, *self._levels(event.sl, event.tp, event.targets), *group])
            case "filled":
                opened = f"{'Bought' if event.side == 'BUY' else 'Sold'} at {price}"
                return ", ".join([opened, *self._levels(event.sl, event.tp, event.targets)])
            case "moved" if event.note == "BREAK_EVEN":
                return f"SL moved to break-even, {self.price(event.sl)}"
            case "moved" if event.note == "TRAIL":
                return f"SL trailed to {self.price(event.sl)}"
            case "moved":
                level = event.sl if event.note == "MOVE_SL" else event.tp
                return f"{event.note[-2:]} moved to {self.price(level)}"
            case "closed":
                return f"{EXITS[event.note]} at {price}"
        return f"Order {event.kind}. {event.note}".strip()

    def _levels(
        self, sl: float | None, tp: float | None, targets: Sequence[float] = ()
    ) -> list[str]:
        levels = (("SL", sl), *(("target", price) for price in targets), ("TP", tp))
        return [f"{name} {self.price(level)}" for name, level in levels if level is not None]


def words_by_symbol(settings: RunSettings) -> dict[str, Words]:
    """With real prices, each in its symbol's digits."""
    return {symbol: Words(spec) for symbol, spec in settings.specs.items()}


def mask_note(settings: RunSettings) -> str:
    """For beside the model's own words; empty if it saw the real prices."""
    if not any(each.mask_offset for each in settings.by_symbol.values()):
        return ""
    if settings.other_symbols:
        return "The model saw no dates, and each symbol's prices shifted by an offset of its own."
    shift = settings.spec.text(abs(settings.mask_offset))
    way = "higher" if settings.mask_offset > 0 else "lower"
    return f"The model saw no dates, and every price {shift} {way} than it was."
