"""What is held, and the record of it. Prices are points, sizes lot steps, and times seconds."""

from dataclasses import dataclass
from typing import Literal

from cortiq.market.clock import MINUTE
from cortiq.trading.management import Management, StopManager, StopRule, Target
from cortiq.trading.orders import SHORT, EntryType, Order
from cortiq.trading.watches import Watch

ExitReason = Literal["SL", "TP", "CLOSE", "SESSION_END", "STOP_OUT", "END"]
# The managed rule that an exit came from.
ExitRule = Literal[StopRule, "TARGET", "EXIT_WHEN"]
EventKind = Literal["placed", "filled", "moved", "cancelled", "expired", "rejected", "closed"]


@dataclass(slots=True)
class Fill:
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


class Position:
    """A filled order, or what is left of it. Its money is in the account's currency."""

    __slots__ = (
        *("id", "ticket", "side", "price", "steps", "fill", "risk", "margin", "commission"),
        *("swap", "ambiguous", "sl", "tp", "stop_loss", "take_profits", "stops"),
        *("management", "stop_rule"),
    )

    def __init__(self, order: Order, price: int, fill: Fill, margin: float, commission: float):
        self.id, self.ticket, self.side = order.id, order.ticket, order.side
        self.price, self.steps, self.fill = price, order.steps, fill
        # The distance of 1 R: from the order's price to its first SL.
        self.risk = None if order.sl is None else abs(order.price - order.sl)
        self.margin, self.commission, self.swap = margin, commission, 0.0
        # Whether the order of events in the minute of its next exit is unknown.
        self.ambiguous = False
        self.take_profits: list[Watch] = []
        self.stops: StopManager | None = None
        self.management = order.management
        # The one that put the SL where it stands, if any did.
        self.stop_rule: ExitRule | None = None
        if rules := order.management:
            short = self.side == SHORT
            self.take_profits = [Watch(at, short, short, share) for at, share in rules.targets]
            if rules.break_even_at_r is not None or rules.trail is not None:
                self.stops = StopManager(rules, self.side, price, order.sl)
        self.set_levels(order.sl, order.tp)

    @property
    def targets(self) -> tuple[Target, ...]:
        """Those that are left, nearest first."""
        return tuple(Target(w.level, w.fraction) for w in self.take_profits if w.fraction)

    def set_levels(self, sl: int | None, tp: int | None) -> None:
        """A long exits at the bid and a short at the ask."""
        short = self.side == SHORT
        self.sl, self.tp = sl, tp
        self.stop_loss = None if sl is None else Watch(sl, not short, short)
        take_profits = [] if tp is None else [Watch(tp, short, short)]
        if self.take_profits:
            take_profits = [*(each for each in self.take_profits if each.fraction), *take_profits]
            take_profits.sort(key=lambda each: self.side * each.level)
        # The targets that are left, and the TP, nearest first.
        self.take_profits = take_profits


@dataclass(slots=True, init=False)
class Trade:
    """A position, or a part of one, that has been closed. Money is in cents; costs are negative."""

    symbol: str
    order: int
    ticket: int
    side: int
    steps: int
    fill: Fill
    open_price: int
    close_time: int
    close_price: int
    reason: ExitReason
    rule: ExitRule | None
    gross: int
    commission: int
    swap: int
    # A long pays the spread as it enters, and a short as it exits.
    spread: int
    # In the account's currency: what one point on one lot step was worth at the exit.
    point_value: float
    sl: int | None
    tp: int | None
    # The distance of 1 R.
    risk: int | None
    ambiguous: bool
    # The number of the last cycle before the exit, or of the one that ordered it.
    close_cycle: int

    def __init__(self, position: Position, steps: int, price: int, reason: ExitReason) -> None:
        """The portfolio adds the money, and when and where it was closed."""
        self.order, self.ticket, self.side = position.id, position.ticket, position.side
        self.fill, self.open_price, self.risk = position.fill, position.price, position.risk
        self.sl, self.tp, self.ambiguous = position.sl, position.tp, position.ambiguous
        self.steps, self.close_price, self.reason = steps, price, reason
        self.rule = position.stop_rule if reason == "SL" else None

    @property
    def open_time(self) -> int:
        return self.fill.time

    @property
    def held_until(self) -> int:
        """CLOSE fills as its bar opens; every other exit comes some time into its bar."""
        return self.close_time if self.reason == "CLOSE" else self.close_time + MINUTE

    @property
    def net(self) -> int:
        return self.gross + self.commission + self.swap

    @property
    def points(self) -> int:
        return self.side * (self.close_price - self.open_price)


@dataclass(slots=True)
class Event:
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
