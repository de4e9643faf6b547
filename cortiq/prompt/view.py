"""What a cycle knows. The prompt builder gets this and nothing else, so it cannot look ahead."""

from collections.abc import Sequence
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


class OpenPosition(NamedTuple):
    """A position, and its profit at the last close in the account's currency."""

    position: Position
    profit: float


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
    # Those that the data package shows. Each has its latest value or, for swings, its last few.
    levels: Sequence[tuple[Level, list[int]]] = ()
    challenge: ChallengeProgress | None = None
