"""The chart, the trades, the cycles and the inspector, all on one selection."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from cortiq.market.candles import Candles
from cortiq.wording import counted
from ui.desktop.app_context import AppContext
from ui.desktop.kit import Banner, Button, SymbolSelect, boxed, column, row
from ui.desktop.result.full_window import FullWindow
from ui.desktop.result.inspector import Inspector
from ui.desktop.result.lists import Timeline, TradeList
from ui.desktop.result.playback import Playback
from ui.desktop.result.run_chart import RunChart
from ui.presenters.story import Selection, Story, read_bars


class Explorer(QWidget):
    """The result's tab for going through a run, moment by moment."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self.chart, self.playback, self.inspector = RunChart(ctx), Playback(), Inspector(ctx)
        self.trades, self.timeline, self._lists = TradeList(), Timeline(), QStackedWidget()
        self._whole: Story | None = None
        # The whole story, or as much of it as playback has come to.
        self.story: Story
        self.selection: Selection | None = None
        self.only = Banner("", "accent", Button("Show all", self._list_all, kind="link"))
        self._ctx, self.symbol = ctx, SymbolSelect()
        # The symbol that is charted, and its candles.
        self._charted = "", Candles.of()
        self.chart.toolbar.insertWidget(0, self.symbol)
        self.chart.toolbar.insertSpacing(1, 8)
        self.symbol.activated.connect(lambda: self.show_symbol(self.symbol.value()))
        self._lists.addWidget(boxed(column(self.only, (self.trades, 1), spacing=6)))
        self._lists.addWidget(self.timeline)
        upper = FullWindow()
        column((self.chart, 1), self.playback, spacing=4, on=upper)
        self._fill = Button(
            "", upper.toggle, kind="ghost", icon="corners-out", tip="Fill the window (F11)"
        )
        self._back = Button("Back (Esc)", upper.leave, kind="ghost", icon="corners-in")
        self._back.hide()
        for button in (self._fill, self._back):
            self.chart.toolbar.addWidget(button)
        upper.toggled.connect(self._filled)
        ctx.navigated.connect(upper.leave)
        left = _splitter(Qt.Orientation.Vertical, (upper, 3, 420), (self._lists, 1, 160))
        row(_splitter(Qt.Orientation.Horizontal, (left, 3, 720), (self.inspector, 1, 320)), on=self)
        self.chart.picked.connect(self._pick_candle)
        self.chart.fill_picked.connect(self._pick_fill)
        self.trades.picked.connect(self.pick_trade)
        self.timeline.table.picked.connect(self.pick_cycle)
        self.inspector.cycle_asked.connect(self.pick_cycle)
        self.playback.moved.connect(self._rewind)

    def show_list(self, *, trades: bool) -> None:
        if self._lists.currentIndex() != (not trades):
            self._lists.setCurrentIndex(not trades)
            table = self.trades if trades else self.timeline.table
            # It has its size only once the layout has run.
            QTimer.singleShot(0, table, lambda: table.scrollTo(table.currentIndex()))

    def list_only(self, caption: str, orders: Iterable[int]) -> None:
        """Filter the trade list to some positions, and pick the first."""
        chosen = set(orders)
        self.playback.leave()
        self.only.set(f"{caption} · {counted(len(chosen), 'trade')}")
        self.trades.set_filter(lambda row: self.story.trades[max(row, ~row)].order in chosen)
        if self.trades.rows:
            self.pick_trade(self.trades.rows[0])

    def _filled(self, filled: bool) -> None:
        self._fill.setVisible(not filled)
        self._back.setVisible(filled)
        self.chart.prices.setFocus()

    def _list_all(self) -> None:
        self.only.set("")
        self.trades.set_filter(None)

    def show_story(self, story: Story) -> None:
        if story is self._whole:
            return
        new = self._whole is None or self._whole.run.id != story.run.id
        grew = self._whole is not None and self._whole.settings.end != story.settings.end
        self._whole, session = story, story.settings.session
        if new:
            self.playback.leave()
            self.selection = None
            self._list_all()
            self.symbol.offer(session.all_symbols)
            self.symbol.set_value(story.symbol)
            self._charted, spec = (story.symbol, story.bars), story.settings.specs[story.symbol]
            self.chart.set_bars(story.bars, spec, session.broker, session.package.smallest)
        elif grew:
            self._take_new_bars(story)
        self.playback.set_count(len(story.entries))
        if self.playback.cycle is None:
            self._show(story)
            if new:
                self._select(_last_of(story) if story.run.ended_at else None)
            else:
                self.inspector.show_selection(self.story, self.selection)

    def _take_new_bars(self, story: Story) -> None:
        """Of a forward test, for the symbol that is charted."""
        symbol = self._charted[0]

        def extend(bars: Candles) -> None:
            self._charted = symbol, bars
            self.chart.extend_bars(bars)

        def show(found: tuple[Candles, str]) -> None:
            if story is self._whole and symbol == self._charted[0]:
                extend(found[0])
                self._show(self.story)

        if symbol == story.symbol:
            return extend(story.bars)
        read = partial(read_bars, self._ctx.home, story.settings, symbol)
        return self._ctx.call(read, show, owner=self, latest="new bars")

    def show_symbol(self, symbol: str) -> None:
        """Chart another of the run's symbols, once its candles are read."""
        run_id, settings = self.story.run.id, self.story.settings

        def show(found: tuple[Candles, str]) -> None:
            if (run_id, symbol) == (self.story.run.id, self.symbol.value()):
                self._charted = symbol, found[0]
                self.chart.set_bars(found[0], settings.specs[symbol], settings.session.broker)
                self._show(self.story)
                self._show_selection()

        self.symbol.set_value(symbol)
        if symbol != self.story.symbol:
            read = partial(read_bars, self._ctx.home, settings, symbol)
            self._ctx.call(read, show, owner=self, latest="symbol")

    def pick_cycle(self, number: int) -> None:
        self._select(self.story.at_cycle(number))

    def pick_trade(self, index: int) -> None:
        """Or, by the complement of its last part's index, a position closed in parts."""
        self._select(self.story.at_trade(max(index, ~index)))
        self.trades.select(index)

    def _pick_candle(self, time: int) -> None:
        after = self.selection.cycle if self.selection else None
        self._select(self.story.at_candle(time, self.chart.candle_end(time), after))

    def _pick_fill(self, order: int, trade: int | None) -> None:
        if trade is None:
            self._select(self.story.at_order(order))
        else:
            self.pick_trade(self.story.charted_trade(trade))

    def _rewind(self, number: int | None) -> None:
        if whole := self._whole:
            self._show(whole if number is None else whole.rewind(number))
            if number := number or (self.selection.cycle if self.selection else None):
                self.pick_cycle(number)

    def _show(self, story: Story) -> None:
        self.story = story = replace(story, symbol=self._charted[0], bars=self._charted[1])
        self.chart.show_story(story)
        self.trades.show_story(story)
        self.timeline.show_story(story)

    def _select(self, selection: Selection | None) -> None:
        self.selection = selection
        self._show_selection()
        # Playback stays with one symbol, as its cycles take turns too quickly to follow.
        if selection and self.playback.cycle is None:
            self.show_symbol(self.story.symbol_of(selection))

    def _show_selection(self) -> None:
        selection = self.selection
        time, cycle, order, trade = selection or (None, None, None, None)
        self.chart.select(time, order)
        asked = self.story.cycle(cycle) if cycle else None
        self.chart.show_levels_of(
            asked.time if asked and asked.symbol == self.story.symbol else None
        )
        self.trades.select(trade)
        self.timeline.table.select(cycle)
        self.playback.start_from = cycle or 1
        self.inspector.show_selection(self.story, selection)


def _last_of(story: Story) -> Selection | None:
    if story.trades:
        return story.at_trade(len(story.trades) - 1)
    return story.at_cycle(len(story.entries)) if story.entries else None


def _splitter(way: Qt.Orientation, *panes: tuple[QWidget, int, int]) -> QSplitter:
    """Each pane has its share of spare room, and its first size."""
    splitter = QSplitter(way, childrenCollapsible=False, handleWidth=8)
    for index, (widget, share, _) in enumerate(panes):
        splitter.addWidget(widget)
        splitter.setStretchFactor(index, share)
    splitter.setSizes([size for *_, size in panes])
    return splitter
