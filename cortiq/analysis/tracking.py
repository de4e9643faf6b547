"""Whether a forward test behaves as its backtest said."""

from collections.abc import Sequence
from typing import Literal

from cortiq.analysis.days import Day
from cortiq.analysis.outlook import Range, check_enough, outlook
from cortiq.analysis.rows import Results
from cortiq.records import Record
from cortiq.wording import counted

# A year of a market that never closes.
HORIZON = 370
# The range is given for at least so many days, also those that have not come yet.
DAYS_SHOWN = 10
Place = Literal["inside", "above", "below"]


class Pace(Record):
    """Means for a trading day. `cost` is in USD and `r` for a position; None where unknown."""

    trades: float
    cycles: float
    cost: float | None
    r: float | None


class Expected(Record):
    """What a backtest predicts: its pace, and the return so far at the close of each day."""

    backtest: str
    pace: Pace
    return_pct: list[Range]


class Tracking(Record):
    """A forward test's trading days beside the range that 9 futures in 10 are in on each."""

    backtest: str
    expected: Pace
    actual: Pace
    range_pct: list[Range]
    return_pct: list[float]
    # On its latest day.
    place: Place
    # The first day, from 1, that is outside the range.
    left_on_day: int | None
    message: str


def pace_of(results: Results, cost: float | None) -> Pace:
    metrics, days = results.metrics, max(len(results.equity.days), 1)
    return Pace(
        trades=round(metrics.trades / days, 2),
        cycles=round(metrics.cycles / days, 2),
        cost=None if cost is None else round(cost / days, 6),
        r=metrics.expectancy_r,
    )


def expected_of(backtest: str, days: Sequence[Day], pace: Pace) -> Expected:
    check_enough(days)
    return Expected(backtest=backtest, pace=pace, return_pct=outlook(days, HORIZON).return_pct)


def track(expected: Expected, actual: Pace, equity: Sequence[float], capital: float) -> Tracking:
    """`equity` is that at the close of each day, and of the latest so far."""
    returns = [round(100 * (value / capital - 1), 2) for value in equity[:HORIZON]]
    ranges = expected.return_pct[: len(returns)]
    places = [*map(_place, returns, ranges)]
    left = next((day for day, place in enumerate(places, 1) if place != "inside"), None)
    message = "No candle has been played yet."
    if places:
        message = (
            f"After {counted(len(returns), 'trading day')} the return of {returns[-1]:+z.2f}% is "
            f"{places[-1]} the backtest's range of {ranges[-1].low:+z.2f}% to "
            f"{ranges[-1].high:+z.2f}%."
        )
        if left and left < len(returns):
            message += f" It first left the range on day {left}."
    return Tracking(
        backtest=expected.backtest,
        expected=expected.pace,
        actual=actual,
        range_pct=expected.return_pct[: max(len(returns), DAYS_SHOWN)],
        return_pct=returns,
        place=places[-1] if places else "inside",
        left_on_day=left,
        message=message,
    )


def _place(value: float, among: Range) -> Place:
    return "below" if value < among.low else "above" if value > among.high else "inside"
