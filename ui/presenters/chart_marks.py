"""What a chart draws over the candles, as arrays that are quick to cut and to scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cortiq.analysis.rows import EventRow, TradeRow
from ui.presenters.decisions import CHIPS, Chip

Rows = NDArray[Any]
STILL_OPEN = 2**62

# `chip` is an index into CHIPS.
_CYCLE = np.dtype([("time", "i8"), ("chip", "i1")])
# A price that held from event `first` to event `last`. Its zone reaches to `entry`, which is NaN
# while the order is pending.
_LEVEL = np.dtype(
    [
        *[(name, "i8") for name in ("order", "first", "start", "last", "end")],
        ("kind", "U7"),
        ("price", "f8"),
        ("entry", "f8"),
    ]
)
_ENTRY = np.dtype([("order", "i8"), ("event", "i8"), ("time", "i8"), ("price", "f8"), ("buy", "?")])
# Pending orders of one OCO group, from the lowest price to the highest, as `event` joined them.
_LINK = np.dtype([("event", "i8"), ("time", "i8"), ("low", "f8"), ("high", "f8")])
_EXIT = np.dtype(
    [
        *[(name, "i8") for name in ("order", "open_time", "time")],
        *[(name, "f8") for name in ("open_price", "price", "net")],
    ]
)


@dataclass(frozen=True)
class Marks:
    """A run's cycles, levels, entries and exits. Times are UTC seconds; prices are real."""

    cycles: Rows
    levels: Rows
    entries: Rows
    # One for each trade.
    exits: Rows
    links: Rows

    def first(self, cycles: int, events: int, trades: int) -> "Marks":
        """As they stood after so many of each."""
        levels = self.levels[: self.levels["first"].searchsorted(events)].copy()
        levels["end"][levels["last"] >= events] = STILL_OPEN
        entries = self.entries[: self.entries["event"].searchsorted(events)]
        links = self.links[: self.links["event"].searchsorted(events)]
        return Marks(self.cycles[:cycles], levels, entries, self.exits[:trades], links)


def marks_of(
    cycles: Sequence[tuple[int, Chip]], events: Sequence[EventRow], trades: Sequence[TradeRow]
) -> Marks:
    entries = [
        (event.order, index, event.time, event.price, event.side == "BUY")
        for index, event in enumerate(events)
        if event.kind == "filled"
    ]
    exits = [
        (t.order, t.open_time, t.close_time, t.open_price, t.close_price, t.net) for t in trades
    ]
    return Marks(
        np.array([(time, CHIPS.index(chip)) for time, chip in cycles], _CYCLE),
        _levels(events),
        np.array(entries, _ENTRY),
        np.array(exits, _EXIT),
        _links(events),
    )


def ends_order(event: EventRow) -> bool:
    return event.kind not in ("placed", "filled", "moved") and event.note not in (
        "PARTIAL",
        "TARGET",
    )


def _links(events: Sequence[EventRow]) -> Rows:
    waiting: dict[int, EventRow] = {}
    rows = []
    for index, event in enumerate(events):
        if event.oco:
            waiting[event.order] = event
            prices = [
                each.price
                for each in waiting.values()
                if (each.symbol, each.oco) == (event.symbol, event.oco)
            ]
            if len(prices) > 1:
                rows.append((index, event.time, min(prices), max(prices)))
        elif event.kind != "moved":
            waiting.pop(event.order, None)
    return np.array(rows, _LINK)


def _levels(events: Sequence[EventRow]) -> Rows:
    following: dict[int, tuple[int, int]] = {}
    entries = {e.order: (i, e.price) for i, e in enumerate(events) if e.kind == "filled"}
    rows = []
    for index, event in reversed([*enumerate(events)]):
        span = (event.order, index, event.time, *following.get(event.order, (STILL_OPEN,) * 2))
        following[event.order] = index, event.time
        if ends_order(event):
            continue
        filled_at, entry = entries.get(event.order, (STILL_OPEN, math.nan))
        if pending := index < filled_at:
            entry = math.nan
        own = ("Pending", event.price) if pending else ("Entry", entry)
        targets = (("Target", price) for price in event.targets)
        for kind, price in (own, ("SL", event.sl), ("TP", event.tp), *targets):
            if price is not None:
                # A stop that has passed the entry leaves nothing at stake.
                safe = kind == "SL" and (price > entry if event.side == "BUY" else price < entry)
                rows.append((*span, kind, price, price if safe else entry))
    return np.array(rows[::-1], _LEVEL)
