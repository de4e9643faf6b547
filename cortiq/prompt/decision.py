"""What a reply asks for, and what came of it. Prices are real ones, in points."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct, structs

from cortiq.market.conditions import Condition
from cortiq.market.timeframes import Timeframe
from cortiq.trading.orders import ENTRIES, Action, ActionResult

CycleOutcome = Literal["Opened", "IntendedNotOpened", "Managed", "Error", "Wait"]
# Goes up whenever a reply may be read, checked or scheduled differently than before.
RULES_VERSION = 2


class WakeReason(StrEnum):
    """Why a cycle fell due, in the words that the model reads. `{}` stands for a timeframe."""

    TRADING_STARTS = "trading starts"
    AFTER_MINUTES = "afterMinutes passed"
    CANDLE_CLOSED = "{} candle closed"
    PRICE_ABOVE = "priceAbove was touched"
    PRICE_BELOW = "priceBelow was touched"
    CONDITION = "a condition held"
    FILTER = "the filter allows entries"
    TRADE_EVENT = "trade event"
    LONGEST_WAIT = "24 hours passed"
    HELD_FIXED = "held fixed"

    @classmethod
    def of(cls, woken: str) -> "WakeReason":
        """The reason in a cycle's `woken`."""
        return next(each for each in cls if woken.endswith(each.removeprefix("{}")))


class Trigger(Struct, frozen=True, gc=False):
    """When to consult the trader next: at the earliest of these."""

    after_minutes: float | None = None
    candle_close: Timeframe | None = None
    price_above: int | None = None
    price_below: int | None = None
    on_trade_event: bool = False
    when: tuple[Condition, ...] = ()


class Decision(Struct, frozen=True, gc=False):
    """A trader's answer to one cycle."""

    actions: tuple[Action, ...] = ()
    trigger: Trigger = Trigger()
    rationale: str = ""
    # Why the reply could not be used.
    error: str | None = None
    ignored_fields: tuple[str, ...] = ()
    # Shown in later prompts, until others replace them.
    notes: str = ""


class Cycle(Struct, gc=False):
    """One consultation: when and why it fell due, what was decided, and what was booked."""

    time: int
    symbol: str
    # A WakeReason, filled in.
    woken: str
    decision: Decision
    results: tuple[ActionResult, ...]
    # Parts of the trigger that were ignored, and why.
    ignored: tuple[str, ...]
    # In cents, as the model was consulted.
    balance: int
    # The one that woke the trader, if any did.
    condition: Condition | None = None
    # In a forward test, the time of the later bar at which its actions are booked.
    acts_at: int | None = None

    @property
    def outcome(self) -> CycleOutcome:
        entries = [result for result in self.results if result.action.type in ENTRIES]
        if entries:
            return "Opened" if any(not entry.dropped for entry in entries) else "IntendedNotOpened"
        if any(not result.dropped for result in self.results):
            return "Managed"
        return "Error" if self.results or self.decision.error else "Wait"

    @property
    def entry_dropped(self) -> bool:
        return any(result.dropped and result.action.type in ENTRIES for result in self.results)

    @property
    def drop_reason(self) -> str | None:
        """Of the first entry that was dropped, or else of the first other action."""
        entries_first = sorted(self.results, key=lambda result: result.action.type not in ENTRIES)
        return next((result.dropped for result in entries_first if result.dropped), None)

    def held_fixed(self) -> tuple[Action, ...]:
        """The actions, tied to the tickets that they had, for booking under other conditions."""
        return tuple(
            structs.replace(result.action, ticket=result.ticket or result.action.ticket)
            for result in self.results
        )
