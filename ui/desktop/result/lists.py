"""A run's trades, and the timeline of its cycles."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from services.facade.times import format_time
from ui.desktop import kit
from ui.desktop.kit import Column, column, row
from ui.presenters import decisions
from ui.presenters.amounts import money_tone, number
from ui.presenters.story import Story
from ui.presenters.trade_list import ListRow, list_rows

CHIP_TONES: dict[str, kit.Tone] = {
    "BUY": "success",
    "SELL": "danger",
    "MANAGE": "accent",
    "WAIT": "neutral",
    "DROPPED": "warning",
    "ERROR": "danger",
}
# The places of the columns that a run of one symbol does without.
_TRADES_SYMBOL, _CYCLES_SYMBOL = 1, 2
# Beside the symbol, the exit's price needs a list of so many pixels.
_TRADES_EXIT, _WIDTH_FOR_ALL = 5, 780
_MARKERS = {"DROPPED": ("prohibit", "warning"), "ERROR": ("x-square-fill", "danger")}


class TradeList(kit.Table[int]):
    """Its rows are the trades' indexes. Above a position's parts stands their total, whose row is
    the complement (~) of the last part's index."""

    _story: Story

    def __init__(self) -> None:
        self._rows: dict[int, ListRow] = {}

        def of(
            title: str, text: Callable[[ListRow], str], by: str, width: int | None, **more: Any
        ) -> Column[int]:
            more.setdefault("tone", lambda i: "muted" if self._rows[i].is_part else None)
            return Column(
                title,
                lambda i: text(self._rows[i]),
                # Parts sort as their position does, and so stay below it.
                lambda i: getattr(self._rows[i].position.total, by),
                width,
                **more,
            )

        def price(r: ListRow, value: float) -> str:
            return self._story.words[r.trade.symbol].price(value)

        def opened(r: ListRow) -> str:
            if r.is_part:
                return f"out {format_time(r.trade.close_time)[5:]}"
            return format_time(r.trade.open_time)

        def entry(r: ListRow) -> str:
            return "" if r.is_part else price(r, r.trade.open_price)

        def net_tone(i: int) -> str:
            return "muted" if self._rows[i].is_part else money_tone(self._rows[i].trade.net)

        columns = [
            of(
                "Side",
                lambda r: "" if r.is_part else r.trade.side,
                "side",
                62,
                chip=True,
                tone=lambda i: CHIP_TONES[self._rows[i].trade.side],
            ),
            of("Symbol", lambda r: "" if r.is_part else r.trade.symbol, "symbol", 88),
            of("Opened", opened, "open_time", 142),
            of("Lots", lambda r: decisions.lots(r.trade.lots), "lots", 62, right=True),
            of("Entry", entry, "open_price", 82, right=True),
            of("Exit", lambda r: price(r, r.trade.close_price), "close_price", 82, right=True),
            of("Ended by", lambda r: r.ended_by, "exit_reason", None),
            of("R", lambda r: number(r.trade.r, "+z.2f"), "r", 62, right=True),
            of("Net", lambda r: f"{r.trade.net:+z,.2f}", "net", 92, right=True, tone=net_tone),
        ]
        super().__init__(columns, int, empty="No trade has closed.")
        self.verticalHeader().setDefaultSectionSize(30)

    def show_story(self, story: Story) -> None:
        indexes = {id(trade): index for index, trade in enumerate(story.trades)}
        self._story, self._rows = (
            story,
            {
                indexes.get(id(r.trade), ~indexes[id(r.position.parts[-1])]): r
                for r in list_rows(story.trades)
            },
        )
        self.setColumnHidden(_TRADES_SYMBOL, not story.settings.other_symbols)
        self._fit_columns()
        self.set_rows(self._rows)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        crowded = self.width() < _WIDTH_FOR_ALL and not self.isColumnHidden(_TRADES_SYMBOL)
        self.setColumnHidden(_TRADES_EXIT, crowded)


class Timeline(QWidget):
    """Its rows are the cycles' numbers."""

    _story: Story

    def __init__(self) -> None:
        super().__init__()
        self.search = kit.SearchBox("Search reasons")
        self.filters = {
            chip: kit.Button(chip.title(), self._filter, kind="ghost") for chip in decisions.CHIPS
        }
        for button in self.filters.values():
            button.setCheckable(True)
        columns: list[Column[int]] = [
            Column("#", str, int, 62, True, lambda _: "muted"),
            Column("Time", lambda n: format_time(self._story.cycle(n).time), int, 142),
            Column("Symbol", lambda n: self._story.cycle(n).symbol, width=88),
            Column(
                "Outcome", self._chip, width=96, chip=True, tone=lambda n: CHIP_TONES[self._chip(n)]
            ),
            Column("Decision and reason", self._summary, icon=self._marker),
        ]
        self.table = kit.Table(columns, int, empty="No cycle matches.")
        self.table.verticalHeader().setDefaultSectionSize(30)
        self.search.textChanged.connect(self._filter)
        tools = row(*self.filters.values(), 6, (self.search, 1), spacing=2)
        column(tools, (self.table, 1), spacing=6, on=self)

    def show_story(self, story: Story) -> None:
        self._story, counts = story, Counter(story.chips)
        for chip, button in self.filters.items():
            button.set(f"{chip.title()} {counts[chip]:,}")
        self.table.setColumnHidden(_CYCLES_SYMBOL, not story.settings.other_symbols)
        self.table.set_rows(range(1, len(story.entries) + 1))

    def _chip(self, number: int) -> str:
        return self._story.chips[number - 1]

    def _marker(self, number: int) -> tuple[str, str] | None:
        partly_dropped = _MARKERS["DROPPED"] if self._story.cycle(number).drop_reason else None
        return _MARKERS.get(self._chip(number), partly_dropped)

    def _summary(self, number: int) -> str:
        cycle = self._story.cycle(number)
        parts = (
            decisions.problem(cycle),
            self._story.words[cycle.symbol].decision(cycle),
            cycle.rationale,
            cycle.notes,
        )
        return " · ".join(filter(None, parts))

    def _filter(self) -> None:
        chips = {chip for chip, button in self.filters.items() if button.isChecked()}
        text = self.search.text().casefold().strip()

        def keep(number: int) -> bool:
            chosen = not chips or self._chip(number) in chips
            symbol = self._story.cycle(number).symbol.casefold()
            return chosen and (text in ("", symbol) or text in self._summary(number).casefold())

        self.table.set_filter(keep if chips or text else None)
