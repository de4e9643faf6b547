"""Levels that wait for the price. One rule says whether a level is reached, both for the scan
over many bars and for the fill on one."""

from typing import Any

from msgspec import Struct


class Watch(Struct, gc=False):
    """A level in points, which a fall or a rise of the bid or the ask reaches by touching it."""

    level: int
    falls: bool
    at_ask: bool
    # For a target: the share of the position's original size that it closes.
    fraction: float | None = None

    def reached(self, low: Any, high: Any, spread: Any) -> Any:
        """By bids from `low` to `high`: of one bar, or arrays with an answer for each bar."""
        if self.falls:
            return (low + spread if self.at_ask else low) <= self.level
        return (high + spread if self.at_ask else high) >= self.level
