"""Trades grouped by the position that they are parts of."""

from collections.abc import Iterable
from typing import Protocol, TypeVar


class _OfAnOrder(Protocol):
    @property
    def order(self) -> int: ...


T = TypeVar("T", bound=_OfAnOrder)


def by_position(trades: Iterable[T]) -> list[list[T]]:
    """Each position's parts, in the order in which the positions had their last close."""
    parts: dict[int, list[T]] = {}
    for trade in trades:
        parts[trade.order] = parts.pop(trade.order, [])
        parts[trade.order].append(trade)
    return [*parts.values()]
