"""What a reply asks for, and what came of it. Prices are real ones, in points."""

from typing import Literal, NamedTuple

from cortiq.market.timeframes import Timeframe

ActionType = Literal["BUY", "SELL", "CLOSE", "MOVE_SL", "MOVE_TP", "CANCEL"]
EntryType = Literal["MARKET", "LIMIT", "STOP"]
Outcome = Literal["Opened", "IntendedNotOpened", "Managed", "Error", "Wait"]
ENTRIES = ("BUY", "SELL")
# Goes up whenever a reply may be read, checked or scheduled differently than before.
RULES_VERSION = 2


class Action(NamedTuple):
    type: ActionType
    entry: EntryType = "MARKET"
    price: int | None = None
    sl: int | None = None
    tp: int | None = None
    lots: float | None = None
    fraction: float | None = None
    # On an entry, never set by a model: a decision that is held fixed keeps the ticket it got.
    ticket: int | None = None
    expires_in_minutes: float | None = None
    # It was accepted under earlier rules, so today's risk limits do not apply to it.
    as_booked: bool = False


class Trigger(NamedTuple):
    after_minutes: float | None = None
    candle_close: Timeframe | None = None
    price_above: int | None = None
    price_below: int | None = None
    on_trade_event: bool = False


class Decision(NamedTuple):
    actions: tuple[Action, ...] = ()
    trigger: Trigger = Trigger()
    rationale: str = ""
    # Why the reply could not be used.
    error: str | None = None
    ignored_fields: tuple[str, ...] = ()


class ActionResult(NamedTuple):
    """An action, with either the reason it was dropped or the order it applied to."""

    action: Action
    dropped: str | None = None
    order: int | None = None
    ticket: int | None = None
    price: int | None = None
    steps: int | None = None


class Cycle(NamedTuple):
    time: int
    woken: str
    decision: Decision
    verdicts: tuple[ActionResult, ...]
    # Parts of the trigger that were ignored, and why.
    ignored: tuple[str, ...]
    # In cents, as the model was consulted.
    balance: int

    @property
    def outcome(self) -> Outcome:
        entries = [verdict for verdict in self.verdicts if verdict.action.type in ENTRIES]
        if entries:
            return "Opened" if any(not v.dropped for v in entries) else "IntendedNotOpened"
        if any(not verdict.dropped for verdict in self.verdicts):
            return "Managed"
        return "Error" if self.verdicts or self.decision.error else "Wait"

    @property
    def drop_reason(self) -> str | None:
        """Of the first entry that was dropped, or else of the first other action."""
        entries_first = sorted(self.verdicts, key=lambda v: v.action.type not in ENTRIES)
        return next((verdict.dropped for verdict in entries_first if verdict.dropped), None)

    def held_fixed(self) -> tuple[Action, ...]:
        """The actions, tied to the tickets that they had, for booking under other conditions."""
        return tuple(
            verdict.action._replace(ticket=verdict.ticket) if verdict.ticket else verdict.action
            for verdict in self.verdicts
        )
