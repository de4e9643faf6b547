"""What the book holds and remembers. Prices are points, sizes lot steps, `bar` an index."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from cortiq.prompt.decision import EntryType

LONG, SHORT = 1, -1
SIDE_NAMES = {LONG: "BUY", SHORT: "SELL"}

ExitReason = Literal["SL", "TP", "CLOSE", "SESSION_END", "STOP_OUT", "END"]
EventKind = Literal["placed", "filled", "moved", "cancelled", "expired", "rejected", "closed"]


@dataclass(slots=True, eq=False)
class Order:
    """A pending order and, once it has filled, a position."""

    # Unique in the run, whereas tickets may start again each day.
    id: int
    ticket: int
    cycle: int
    side: int
    entry: EntryType
    steps: int
    price: int
    sl: int | None
    tp: int | None
    bar: int
    expires: int | None = None
    # The distance of 1 R: from the entry to the first SL.
    risk: int | None = None
    margin: float = 0.0
    commission: float = 0.0
    swap: float = 0.0
    ambiguous: bool = False
    # Filled as its bar opened, not somewhere in the range.
    at_open: bool = True


class Trade(NamedTuple):
    """Money is in cents, and costs are negative."""

    order: int
    ticket: int
    side: int
    steps: int
    open_bar: int
    open_price: int
    close_bar: int
    close_price: int
    reason: ExitReason
    gross: int
    commission: int
    swap: int
    sl: int | None
    tp: int | None
    risk: int | None
    ambiguous: bool
    at_open: bool
    open_cycle: int
    close_cycle: int

    @property
    def net(self) -> int:
        return self.gross + self.commission + self.swap

    @property
    def points(self) -> int:
        return self.side * (self.close_price - self.open_price)


class Event(NamedTuple):
    """Something that happened to an order, with its levels from then on."""

    kind: EventKind
    bar: int
    cycle: int
    order: int
    ticket: int
    side: int
    price: int
    sl: int | None
    tp: int | None
    note: str


class Exposure(NamedTuple):
    """What equity depends on from a bar onwards. A cost is steps × entry price."""

    bar: int
    cash: float
    long_steps: int
    long_cost: int
    short_steps: int
    short_cost: int
