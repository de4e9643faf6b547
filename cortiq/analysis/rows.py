"""The records of a result, as they are stored and shown: real prices, lots, money in the
account's currency and UTC times. A row that was stored without a `symbol` gets its run's as it is
read."""

from functools import cache
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, PlainSerializer

from cortiq.analysis.metrics import Metrics
from cortiq.errors import Notice
from cortiq.market.clock import from_iso, iso
from cortiq.market.timeframes import Timeframe
from cortiq.prompt.decision import CycleOutcome
from cortiq.records import Record
from cortiq.trading.challenge import ChallengeRule
from cortiq.trading.orders import ActionType, EntryType
from cortiq.trading.positions import EventKind, ExitReason, ExitRule

# Seconds in Python, ISO 8601 in JSON.
Time = Annotated[
    int,
    BeforeValidator(lambda v: from_iso(v) if isinstance(v, str) else v, json_schema_input_type=str),
    PlainSerializer(iso, str, when_used="json"),
]
Side = Literal["BUY", "SELL"]


class TradeRow(Record):
    """A position, or a part of one, that was closed. Costs are negative, and `r` is the net in
    multiples of the first risk."""

    side: Side
    lots: float
    open_time: Time
    open_price: float
    close_time: Time
    close_price: float
    exit_reason: ExitReason
    gross: float
    commission: float
    swap: float
    net: float
    r: float | None
    sl: float | None
    tp: float | None
    # The best and worst that the trade stood at, in points and in money.
    mfe_points: int
    mae_points: int
    mfe: float
    mae: float
    ambiguous: bool
    ticket: int
    order: int
    open_cycle: int
    # The last cycle before the exit, or the one that ordered it.
    close_cycle: int
    # As the entry named it.
    playbook: str | None = None
    # The managed rule that the exit came from.
    exit_rule: ExitRule | None = None
    symbol: str = ""


class TargetRow(Record):
    """A price at which a share of the position's original size is closed."""

    price: float
    fraction: float


class ActionRow(Record):
    """An action as the model asked for it, and how it was booked or why it was dropped."""

    type: ActionType
    entry: EntryType
    price: float | None
    sl: float | None
    tp: float | None
    lots: float | None
    fraction: float | None
    expires_in_minutes: float | None
    ticket: int | None
    dropped: str | None
    order: int | None
    booked_price: float | None
    booked_lots: float | None
    playbook: str | None = None
    score: float | None = None
    break_even_at_r: float | None = None
    # A distance in price.
    trail: float | None = None
    targets: tuple[TargetRow, ...] = ()
    exit_when: tuple[str, ...] = ()
    oco: str | None = None


class TriggerRow(Record):
    """When the model asked to be consulted next."""

    after_minutes: float | None
    candle_close: Timeframe | None
    price_above: float | None
    price_below: float | None
    on_trade_event: bool
    when: tuple[str, ...] = ()


class CycleRow(Record):
    """One consultation of the model: why it was woken, what it said and what came of it."""

    number: int
    time: Time
    outcome: CycleOutcome
    drop_reason: str | None
    error: str | None
    woken: str
    rationale: str
    actions: list[ActionRow]
    trigger: TriggerRow
    ignored: list[str]
    balance: float
    # The version of the rules that it was booked under.
    rules: int = 1
    # The one that woke the model, with real prices.
    condition: str | None = None
    notes: str = ""
    symbol: str = ""
    # In a forward test: when its reply arrived, and the bar at which its actions were booked.
    replied_at: Time | None = None
    acts_at: Time | None = None


class EventRow(Record):
    """Something that happened to an order, with its SL and TP from then on."""

    time: Time
    kind: EventKind
    cycle: int
    order: int
    ticket: int
    side: Side
    price: float
    sl: float | None
    tp: float | None
    note: str
    # The prices of those that are left.
    targets: tuple[float, ...] = ()
    # The group of an order that was placed.
    oco: str | None = None
    symbol: str = ""


class EquityPoints(Record):
    """The equity curve, for charts. Times are seconds; `days` are the broker's midnights."""

    time: list[int]
    equity: list[float]
    drawdown: list[float]
    buy_and_hold: list[float]
    days: list[int]
    daily_equity: list[float]


class ChallengeResult(Record):
    """What came of a prop firm's challenge, so far."""

    outcome: Literal["passed", "failed", "undecided"]
    # Days on which an entry filled.
    trading_days: int
    # The minute that decided it, the rule that did, and the equity at that minute's worst price.
    time: Time | None = None
    rule: ChallengeRule | None = None
    equity: float | None = None


@cache
def _all_fields(kind: type[Record]) -> set[str]:
    return set(kind.model_fields)


def _slim(row: Record) -> Record:
    """Pydantic gives each row a set of the fields it was given, which is half of its memory.
    Rows never change, so they can share one."""
    object.__setattr__(row, "__pydantic_fields_set__", _all_fields(type(row)))
    return row


class Results(Record):
    """What a replay came to. Its cycles are not here, as they are stored one by one."""

    metrics: Metrics
    trades: list[Annotated[TradeRow, AfterValidator(_slim)]]
    events: list[Annotated[EventRow, AfterValidator(_slim)]]
    equity: EquityPoints
    warnings: list[Notice]
    challenge: ChallengeResult | None = None

    def naming(self, symbol: str) -> "Results":
        """With `symbol` on the rows, if they were stored without one."""
        if not self.events or self.events[0].symbol:
            return self
        trades, events = (
            [row.model_copy(update={"symbol": symbol}) for row in rows]
            for rows in (self.trades, self.events)
        )
        return self.model_copy(update={"trades": trades, "events": events})
