"""What a trader asks for. Prices are real ones in points, and sizes are lot steps."""

from typing import Literal

from msgspec import Struct

from cortiq.trading.management import Management, Target
from cortiq.trading.watches import Watch

LONG, SHORT = 1, -1
SIDE_NAMES = {LONG: "BUY", SHORT: "SELL"}

ActionType = Literal["BUY", "SELL", "CLOSE", "MOVE_SL", "MOVE_TP", "CANCEL"]
EntryType = Literal["MARKET", "LIMIT", "STOP"]
ENTRIES = ("BUY", "SELL")


class Action(Struct, frozen=True, gc=False):
    """One instruction to the broker. Prices are in points."""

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
    # The rest is for entries only.
    management: Management | None = None
    # Names a group of pending orders, of which the first to fill cancels the others.
    oco: str | None = None
    playbook: str | None = None
    score: float | None = None


class ActionResult(Struct, gc=False):
    """An action, with either the reason it was dropped or the order that it applied to."""

    action: Action
    dropped: str | None = None
    order: int | None = None
    ticket: int | None = None
    price: int | None = None
    steps: int | None = None


class DroppedError(Exception):
    """An action cannot be applied. The model reads the reason, so it holds no price or money."""


class Order(Struct, eq=False, gc=False):
    """An entry that has been accepted. A market order fills at once; a pending one waits."""

    # Unique in the run, whereas tickets belong to a symbol and may start again each day.
    id: int
    ticket: int
    # The number of the cycle that placed it.
    cycle: int
    side: int
    entry: EntryType
    price: int
    sl: int | None
    tp: int | None
    placed_at: int
    management: Management | None = None
    playbook: str | None = None
    oco: str | None = None
    steps: int = 0
    expires: int | None = None

    @property
    def targets(self) -> tuple[Target, ...]:
        return self.management.targets if self.management else ()

    @property
    def watch(self) -> Watch:
        """What fills a pending order. Buys enter at the ask."""
        buys = self.side == LONG
        return Watch(self.price, falls=buys == (self.entry == "LIMIT"), at_ask=buys)
