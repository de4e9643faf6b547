"""What is held, and the record of it. Prices are points, sizes lot steps, and times seconds."""

from typing import Literal

from msgspec import Struct

from cortiq.market.clock import MINUTE
from cortiq.trading.management import Management, StopManager, StopRule, Target
from cortiq.trading.orders import SHORT, EntryType
from cortiq.trading.watches import Watch

ExitReason = Literal["SL", "TP", "CLOSE", "SESSION_END", "STOP_OUT", "END"]
# The managed rule that an exit came from.
ExitRule = Literal[StopRule, "TARGET", "EXIT_WHEN"]
EventKind = Literal["placed", "filled", "moved", "cancelled", "expired", "rejected", "closed"]


class Fill(Struct, gc=False):
    """How an order became a position."""

    time: int
    entry: EntryType
    spread: int
    # Filled as its bar opened, not somewhere in the range.
    at_open: bool
    # The number of the cycle that placed the order.
    cycle: int
    steps: int
    management: Management | None
    playbook: str | None


class Position(Struct, eq=False, gc=False):
    """A filled order, or what is left of it. Its money is in the account's currency."""

    id: int
    ticket: int
    side: int
    price: int
    steps: int
    fill: Fill
    # The distance of 1 R: from the order's price to its first SL.
    risk: int | None
    margin: float
    commission: float = 0.0
    swap: float = 0.0
    # Whether the order of events in the minute of its next exit is unknown.
    ambiguous: bool = False
    sl: int | None = None
    tp: int | None = None
    stop_loss: Watch | None = None
    # The targets that are left, and the TP, nearest first.
    take_profits: tuple[Watch, ...] = ()
    management: Management | None = None
    stops: StopManager | None = None
    # The one that put the SL where it stands, if any did.
    stop_rule: ExitRule | None = None

    @property
    def targets(self) -> tuple[Target, ...]:
        """Those that are left, nearest first."""
        return tuple(Target(w.level, w.fraction) for w in self.take_profits if w.fraction)

    def manage(self, rules: Management, sl: int | None) -> None:
        """Take on an order's rules, before its levels are set."""
        self.management, short = rules, self.side == SHORT
        self.take_profits = tuple(Watch(at, short, short, share) for at, share in rules.targets)
        if rules.break_even_at_r is not None or rules.trail is not None:
            self.stops = StopManager(rules, self.side, self.price, sl)

    def set_levels(self, sl: int | None, tp: int | None) -> None:
        """A long exits at the bid and a short at the ask."""
        short = self.side == SHORT
        self.sl, self.tp = sl, tp
        self.stop_loss = None if sl is None else Watch(sl, not short, short)
        watches: tuple[Watch, ...] = () if tp is None else (Watch(tp, short, short),)
        if self.management:
            watches = (*(each for each in self.take_profits if each.fraction), *watches)
            watches = tuple(sorted(watches, key=lambda each: self.side * each.level))
        self.take_profits = watches


class Trade(Struct, kw_only=True, gc=False):
    """A position, or a part of one, that has been closed. Money is in cents; costs are negative."""

    side: int
    steps: int
    fill: Fill
    open_price: int
    close_time: int
    close_price: int
    reason: ExitReason
    rule: ExitRule | None = None
    symbol: str = ""
    order: int = 0
    ticket: int = 0
    gross: int = 0
    commission: int = 0
    swap: int = 0
    net: int = 0
    # A long pays the spread as it enters, and a short as it exits.
    spread: int = 0
    # In the account's currency: what one point on one lot step was worth at the exit.
    point_value: float = 0.0
    sl: int | None = None
    tp: int | None = None
    # The distance of 1 R.
    risk: int | None = None
    ambiguous: bool = False
    # The number of the last cycle before the exit, or of the one that ordered it.
    close_cycle: int = 0

    @property
    def open_time(self) -> int:
        return self.fill.time

    @property
    def held_until(self) -> int:
        """CLOSE fills as its bar opens; every other exit comes some time into its bar."""
        return self.close_time if self.reason == "CLOSE" else self.close_time + MINUTE

    @property
    def points(self) -> int:
        return self.side * (self.close_price - self.open_price)


class Event(Struct, gc=False):
    """Something that happened to an order or a position, with its levels from then on."""

    kind: EventKind
    time: int
    symbol: str
    cycle: int
    order: int
    ticket: int
    side: int
    price: int
    sl: int | None
    tp: int | None
    note: str
    targets: tuple[Target, ...] = ()
    # The group of an order that was placed.
    oco: str | None = None
