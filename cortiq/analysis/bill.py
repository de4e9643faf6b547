"""Where the money for a run's replies went."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cortiq.market.candles import Floats
from cortiq.market.clock import DAY, HOUR, SATURDAY, WEEK, weekdays
from cortiq.prompt.decision import CycleOutcome, WakeReason
from cortiq.records import Record
from cortiq.session.provider import Price
from cortiq.session.session import Session

MONTH = 365.25 / 12 * DAY
TOKEN_KINDS = ("input", "cached", "output")
_ACTIVITY = {"Wait": "idle", "Error": "error"}


class CycleUsage(NamedTuple):
    """Sums over the cycles with one cause and one outcome, retries included."""

    woken: str
    outcome: CycleOutcome
    cycles: int
    # The cached ones are among the input tokens.
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    # USD, of those replies that had a price when they were bought.
    cost: float

    @property
    def tokens(self) -> tuple[int, int, int]:
        """In the order of TOKEN_KINDS."""
        return self.input_tokens - self.cached_tokens, self.cached_tokens, self.output_tokens


class BillLine(Record):
    """One part of a bill. `cost` is in USD, and None for a model with no price."""

    name: str
    # None for a kind of token, as every cycle has some of each.
    cycles: int | None
    tokens: int
    cost: float | None


class Bill(Record):
    """The replies that a run used, whoever paid for them. Each list adds up to all of them."""

    by_wake_reason: list[BillLine]
    # idle, acting and error.
    by_activity: list[BillLine]
    # input, cached and output. The cost is shared out by the model's rates.
    by_token_kind: list[BillLine]
    # USD for a month of trading at this pace. Live calls get no batch discount.
    month: float | None


def bill_of(
    usage: Sequence[CycleUsage], cost: float | None, price: Price | None, months: float
) -> Bill:
    """`cost` is that of all of these cycles, which took so many `months`."""
    rates = np.ones(len(TOKEN_KINDS))
    if price:
        cached = price.input if price.cache_read is None else price.cache_read
        rates = np.array([price.input, cached, price.output]) / 10**6
    tokens = np.array([each.tokens for each in usage], np.int64).reshape(-1, len(TOKEN_KINDS))
    listed = tokens * rates
    # What replies bought without a price are now worth goes to all cycles, by their tokens.
    paid = np.array([each.cost for each in usage], float)
    paid += _shared_out((cost or 0) - paid.sum(), listed.sum(axis=1))

    def money(amount: float) -> float | None:
        return None if cost is None else round(float(amount), 8)

    def grouped(name_of: Callable[[CycleUsage], str]) -> list[BillLine]:
        rows = defaultdict(list)
        for row, each in enumerate(usage):
            rows[name_of(each)].append(row)
        lines = [
            BillLine(
                name=name,
                cycles=sum(usage[row].cycles for row in own),
                tokens=int(tokens[own].sum()),
                cost=money(paid[own].sum()),
            )
            for name, own in rows.items()
        ]
        return sorted(lines, key=lambda line: (-(line.cost or 0), -line.tokens, line.name))

    kinds = zip(
        TOKEN_KINDS, tokens.sum(axis=0), _shared_out(paid.sum(), listed.sum(axis=0)), strict=True
    )
    live = max(paid.sum(), listed.sum() if price else 0)
    return Bill(
        by_wake_reason=grouped(lambda each: WakeReason.of(each.woken).name.lower()),
        by_activity=grouped(lambda each: _ACTIVITY.get(each.outcome, "acting")),
        by_token_kind=[
            BillLine(name=name, cycles=None, tokens=int(count), cost=money(amount))
            for name, count, amount in kinds
        ],
        month=money(live / months) if months else None,
    )


def months_traded(session: Session, start: int, end: int, *, on_weekends: bool) -> float:
    """A period as a share of a month, by the hours in which the session can trade."""

    def trading_seconds(first: int, stop: int) -> int:
        spans = session.hours.spans(first, stop) if session.hours else [(first, stop)]
        seconds = 0
        for opens, closes in spans:
            hours = np.arange(max(opens, first), min(closes, stop), HOUR)
            lengths = np.minimum(min(closes, stop) - hours, HOUR)
            is_open = on_weekends | (weekdays(session.broker.walls(hours)) < SATURDAY)
            seconds += int(lengths[is_open].sum())
        return seconds

    week = trading_seconds(start, start + WEEK)
    return trading_seconds(start, end) / week * WEEK / MONTH if week else 0.0


def _shared_out(amount: float, weights: Floats) -> Floats:
    return weights * (amount / weights.sum()) if weights.sum() else np.zeros(len(weights))
