"""What a cycle knows. The prompt builder gets this and nothing else, so it cannot look ahead."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from cortiq.market.calendar import CalendarEvent
from cortiq.market.conditions import Condition
from cortiq.market.history import Frame
from cortiq.market.levels import Level
from cortiq.prompt.decision import Cycle
from cortiq.session.context import Artifact, ContextPackage
from cortiq.trading.challenge import ChallengeProgress
from cortiq.trading.orders import Order
from cortiq.trading.positions import Event, Position, Trade

# With its latest value or, for swings, its last few. It has none while it is unavailable.
ShownLevel = tuple[Level, list[int]]


class OpenPosition(NamedTuple):
    """A position, and its profit at the last close in the account's currency."""

    position: Position
    profit: float


class Today(NamedTuple):
    """The day's closed trades, and what each daily limit has left: None where it is not set."""

    trades: Sequence[Trade] = ()
    trades_left: int | None = None
    # In a row.
    losses_left: int | None = None
    # Of the balance at the day's start.
    loss_left_pct: float | None = None
    profit_left_pct: float | None = None


class View(NamedTuple):
    """One symbol as a cycle's bar opens. Prices are real ones in points, and money is in the
    account's currency."""

    symbol: str
    time: int
    woken: str
    # When today's hours end.
    closes: int | None
    bid: int
    spread: int
    # The largest timeframe first.
    frames: list[Frame]
    context: list[tuple[ContextPackage, Artifact]]
    calendar: list[CalendarEvent]
    positions: list[OpenPosition]
    pending: list[Order]
    last_cycle: Cycle | None
    # Since the last cycle.
    events: list[Event]
    halt: str | None
    balance: float
    equity: float
    # The latest closed trades.
    history: list[Trade]
    # The one that woke the trader, if any did.
    condition: Condition | None = None
    # The trader's own, from its earlier replies.
    notes: str = ""
    # Those that the data package shows.
    levels: Sequence[ShownLevel] = ()
    today: Today = Today()
    challenge: ChallengeProgress | None = None
    # The closed candles of the symbols that are shown for reference, in their own points.
    references: Mapping[str, list[Frame]] = MappingProxyType({})
