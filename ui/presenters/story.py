"""A run as the window tells it: its cycles, fills and trades, and how they belong together."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from cortiq.analysis.rows import CycleRow, EventRow, TradeRow
from cortiq.market.candles import Candles, Floats, Ints
from cortiq.market.clock import MINUTE
from services.facade.results import JournalEntry, Report, RunSettings, StoredRun, frozen_bars
from services.facade.runs import Run
from services.facade.storage import Home, StoreError
from ui.presenters.chart_marks import Marks, marks_of
from ui.presenters.decisions import Chip, Words, chip, words_by_symbol


class Equity(NamedTuple):
    """Curves in the account's currency, at times in UTC seconds."""

    time: Ints
    equity: Floats
    drawdown: Floats
    buy_and_hold: Floats

    def before(self, time: int) -> "Equity":
        stop = self.time.searchsorted(time)
        return Equity(self.time[:stop], *(column[:stop] for column in self[1:]))


class Selection(NamedTuple):
    """One moment of a run, with the cycle, the order and the trade that belong to it."""

    time: int
    # Cycles count from 1; `trade` is an index.
    cycle: int | None = None
    order: int | None = None
    trade: int | None = None


@dataclass(frozen=True)
class Story:
    """All that the window shows of a run, whole or rewound to one of its cycles."""

    run: Run
    settings: RunSettings
    # Of the whole run, without its cycles.
    report: Report
    # The one that is charted.
    symbol: str
    # Its candles. Empty if the candle files are gone, which `trouble` then explains.
    bars: Candles
    trouble: str
    entries: Sequence[JournalEntry]
    chips: Sequence[Chip]
    events: Sequence[EventRow]
    trades: Sequence[TradeRow]
    equity: Equity
    marks: Marks
    # Nothing from this time on has been played, or may be shown.
    horizon: int
    # Each order's events, by their index.
    histories: Mapping[int, Sequence[int]]
    # By symbol, as are the numbers of its cycles and the ids of its orders.
    words: Mapping[str, Words]
    numbers: Mapping[str, Ints]
    orders: Mapping[str, Ints]
    rewound: bool = False

    def charted_marks(self) -> Marks:
        """Those of the symbol that is charted."""
        marks, orders = self.marks, self.orders[self.symbol]
        if len(self.words) == 1:
            return marks
        linked = [self.events[index].symbol == self.symbol for index in marks.links["event"]]
        levels, entries, exits = (
            rows[np.isin(rows["order"], orders)]
            for rows in (marks.levels, marks.entries, marks.exits)
        )
        cycles, links = (
            marks.cycles[self._charted_numbers() - 1],
            marks.links[np.array(linked, bool)],
        )
        return Marks(cycles, levels, entries, exits, links)

    def charted_trade(self, index: int) -> int:
        """The index among all trades of one of the charted symbol's."""
        return int(
            np.flatnonzero(np.isin(self.marks.exits["order"], self.orders[self.symbol]))[index]
        )

    def symbol_of(self, selection: Selection) -> str:
        if selection.order:
            return self.events[self.histories[selection.order][0]].symbol
        return self.cycle(selection.cycle).symbol if selection.cycle else self.symbol

    def cycle(self, number: int) -> CycleRow:
        return self.entries[number - 1].cycle

    def history(self, order: int) -> list[EventRow]:
        return [self.events[i] for i in self.histories.get(order, ()) if i < len(self.events)]

    def trades_of(self, order: int) -> list[int]:
        """Several, where a position was closed in parts."""
        indexes: list[int] = np.flatnonzero(self.marks.exits["order"] == order).tolist()
        return indexes

    def rewind(self, number: int) -> "Story":
        """All that was known once a cycle's actions had been booked, and nothing later."""
        time = self.cycle(number).time
        # The cycles of one minute, on several symbols, are booked together.
        number = bisect_right(self.entries, time, key=lambda entry: entry.cycle.time)
        events = earlier = bisect_left(self.events, time, key=attrgetter("time"))
        for index in range(events, bisect_right(self.events, time, key=attrgetter("time"))):
            if _is_ordered(self.events[index]):
                events = index + 1
        trades = bisect_left(self.trades, time, key=attrgetter("close_time"))
        trades += sum(event.kind == "closed" for event in self.events[earlier:events])
        return replace(
            self,
            entries=self.entries[:number],
            chips=self.chips[:number],
            events=self.events[:events],
            trades=self.trades[:trades],
            equity=self.equity.before(time),
            marks=self.marks.first(number, events, trades),
            horizon=time,
            rewound=True,
        )

    def at_cycle(self, number: int) -> Selection:
        """With the order that it acted on, or else the one that it was watching."""
        cycle = self.cycle(number)
        acted_on = next((a.order for a in cycle.actions if a.order), None)
        order = acted_on or self._order_at(cycle.symbol, cycle.time, cycle.time + 1)
        return Selection(cycle.time, number, order, self._trade_at(order, cycle.time))

    def at_trade(self, index: int) -> Selection:
        """With the cycle that opened it."""
        trade = self.trades[index]
        return Selection(trade.open_time, trade.open_cycle, trade.order, index)

    def at_order(self, order: int) -> Selection:
        first = self.history(order)[0]
        return Selection(first.time, first.cycle, order, self._trade_at(order, first.time))

    def at_candle(self, start: int, end: int, after: int | None = None) -> Selection:
        """With the cycle in it that did most, or the next in it `after` a selected one. In a candle
        with no cycle, the last decision before it still stood."""
        numbers = self._charted_numbers()
        first, stop = self.marks.cycles["time"][numbers - 1].searchsorted((start, end)).tolist()
        if within := numbers[first:stop].tolist():
            ranked = sorted(within, key=lambda number: self.chips[number - 1] == "WAIT")
            turn = ranked.index(after) + 1 if after is not None and after in within else 0
            return self.at_cycle(ranked[turn % len(ranked)])
        order = self._order_at(self.symbol, start, end)
        return Selection(
            start, numbers.item(first - 1) if first else None, order, self._trade_at(order, start)
        )

    def _charted_numbers(self) -> Ints:
        numbers = self.numbers[self.symbol]
        return numbers[: numbers.searchsorted(len(self.entries), "right")]

    def _order_at(self, symbol: str, start: int, end: int) -> int | None:
        levels = self.marks.levels
        alive = levels["order"][(levels["start"] < end) & (levels["end"] >= start)]
        alive = alive[np.isin(alive, self.orders[symbol])]
        return int(alive.max()) if len(alive) else None

    def _trade_at(self, order: int | None, time: int) -> int | None:
        parts = self.trades_of(order) if order else []
        return next((i for i in parts if self.trades[i].close_time >= time), None)


def read_story(home: Home, run_id: str, before: Story | None = None) -> Story:
    """Given the story of the same run from `before`, it reads only the cycles that are new."""
    stored = StoredRun(home, run_id)
    results, symbols = stored.results, stored.settings.session.all_symbols
    symbol = before.symbol if before else symbols[0]
    # A forward test's cycle is stored again once its actions have been booked.
    read = before.entries if before else ()
    earlier = [*takewhile(lambda each: each.cycle.actions or not each.cycle.acts_at, read)]
    if before and before.settings.end == stored.settings.end:
        entries = [*earlier, *stored.entries(len(earlier))]
        bars, trouble = before.bars, before.trouble
    else:
        # Unpacking and verifying candles leaves Python's lock free for the journal.
        with ThreadPoolExecutor(1) as beside:
            reading = beside.submit(read_bars, home, stored.settings, symbol)
            entries = [*earlier, *stored.entries(len(earlier))]
        bars, trouble = reading.result()
    known = before.chips[: len(earlier)] if before else ()
    chips = [*known, *(chip(entry.cycle) for entry in entries[len(known) :])]
    times = [entry.cycle.time for entry in entries]
    histories: dict[int, list[int]] = {}
    for index, event in enumerate(results.events):
        histories.setdefault(event.order, []).append(index)
    numbers: dict[str, list[int]] = {name: [] for name in symbols}
    orders: dict[str, list[int]] = {name: [] for name in symbols}
    for entry in entries:
        numbers[entry.cycle.symbol].append(entry.cycle.number)
    for order, history in histories.items():
        orders[results.events[history[0]].symbol].append(order)
    points = results.equity
    money = (points.equity, points.drawdown, points.buy_and_hold)
    return Story(
        run=stored.run,
        settings=stored.settings,
        report=stored.report(with_cycles=False),
        symbol=symbol,
        bars=bars,
        trouble=trouble,
        entries=entries,
        chips=chips,
        events=results.events,
        trades=results.trades,
        equity=Equity(np.array(points.time, np.int64), *map(np.array, money)),
        marks=marks_of([*zip(times, chips, strict=True)], results.events, results.trades),
        horizon=max(stored.settings.start, *times[-1:], *[t + MINUTE for t in points.time[-1:]], 0),
        histories=histories,
        words=words_by_symbol(stored.settings),
        numbers={name: np.array(own, np.int64) for name, own in numbers.items()},
        orders={name: np.array(own, np.int64) for name, own in orders.items()},
    )


def read_bars(home: Home, settings: RunSettings, symbol: str) -> tuple[Candles, str]:
    """A symbol's candles, or none and why."""
    try:
        return frozen_bars(home, settings.on(symbol))[:], ""
    except StoreError as error:
        return Candles.of(), str(error)


def _is_ordered(event: EventRow) -> bool:
    """Whether a cycle's action caused it, rather than the prices that followed."""
    by_action = {
        "filled": ("MARKET",),
        "moved": ("MOVE_SL", "MOVE_TP"),
        "closed": ("CLOSE", "PARTIAL"),
        "cancelled": ("",),
    }
    return event.kind == "placed" or event.note in by_action.get(event.kind, ())
