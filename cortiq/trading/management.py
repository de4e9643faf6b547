"""What an entry asks the broker to do by itself once it has filled."""

import math
from typing import Literal, NamedTuple

from cortiq.market.conditions import Condition
from cortiq.market.symbol import EPSILON

StopRule = Literal["BREAK_EVEN", "TRAIL"]


class Target(NamedTuple):
    """A price in points, at which a share of the position's original size is closed."""

    price: int
    fraction: float


class Management(NamedTuple):
    """Break-even, a trailing stop, targets and conditions for leaving. `trail` is in points."""

    break_even_at_r: float | None = None
    trail: int | None = None
    targets: tuple[Target, ...] = ()
    exit_when: tuple[Condition, ...] = ()


class StopManager:
    """Follows a position's best quote, and says where its SL should stand. Prices are in points,
    times the position's side, so that higher is always better."""

    def __init__(self, rules: Management, side: int, fill_price: int, sl: int | None) -> None:
        self._side, self._fill, self._trail = side, side * fill_price, rules.trail
        self._break_even_at = None
        if rules.break_even_at_r is not None and sl is not None:
            ahead = math.ceil(rules.break_even_at_r * abs(fill_price - sl) - EPSILON)
            self._break_even_at = self._fill + ahead
        self._best: int | None = None

    def see(self, quote: int) -> None:
        """A price at which the position could have closed."""
        if self._best is None or self._side * quote > self._best:
            self._best = self._side * quote

    @property
    def best(self) -> int | None:
        """As a plain price, in points."""
        return None if self._best is None else self._side * self._best

    def tighter_stop(self, sl: int | None) -> tuple[int, StopRule] | None:
        """The new SL and the rule that sets it, if any is tighter than `sl`."""
        if self._best is None or self._waits_for_break_even:
            return None
        stops: list[tuple[int, StopRule]] = []
        if self._trail is not None:
            stops.append((self._best - self._trail, "TRAIL"))
        if self._break_even_at is not None:
            stops.append((self._fill, "BREAK_EVEN"))
        stop, rule = max(stops)
        return (self._side * stop, rule) if sl is None or stop > self._side * sl else None

    @property
    def next_level(self) -> int | None:
        """The quote that may move the SL next."""
        if self._break_even_at is not None and self._waits_for_break_even:
            return self._side * self._break_even_at
        if self._trail is None or self._best is None:
            return None
        return self._side * (self._best + 1)

    @property
    def _waits_for_break_even(self) -> bool:
        if self._break_even_at is None:
            return False
        return self._best is None or self._best < self._break_even_at


def part_to_close(fraction: float, original: int, held: int, least: int) -> int:
    """In lot steps, rounded down. Where either part would be under the minimum, all closes."""
    part = math.floor(original * fraction + EPSILON)
    return part if min(part, held - part) >= least else held
