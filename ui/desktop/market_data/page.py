"""The stored symbols, and the ways to add more."""

from pathlib import Path

from PySide6.QtGui import QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from services.facade.context import count_headlines
from services.facade.data import StoredSymbol, calendar_summary, list_symbols
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.kit import Button, Column, column, row
from ui.desktop.market_data.intake import Intake
from ui.desktop.market_data.symbol_view import SymbolView

_EMPTY = "Drop files here: from MetaTrader, NinjaTrader, TradingView, Binance, or any CSV or Excel."


class MarketDataPage(QWidget):
    """Lists the stored symbols, takes dropped files and starts downloads."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self.intake, self.view = ctx, Intake(ctx), SymbolView(ctx)
        self.list: kit.Table[StoredSymbol] = kit.Table(
            [Column("Symbol", lambda symbol: symbol.name)], lambda symbol: symbol.name
        )
        self.list.setFixedWidth(200)
        intake = self.intake
        others = {
            "Economic calendar…": intake.pick_calendar,
            "Headlines…": intake.pick_headlines,
            "Remove headlines…": intake.remove_headlines,
        }
        self.header = kit.PageHeader(
            "Market data",
            "",
            kit.MenuButton("Import news", others, icon="newspaper"),
            Button("From MetaTrader 5", intake.download, icon="download-simple"),
            Button("Import candles", intake.pick_candles, kind="primary", icon="upload-simple"),
        )
        self._stack = QStackedWidget()
        pick = Button("Import candles", intake.pick_candles, kind="primary")
        self._stack.addWidget(kit.EmptyState("database", "No candles yet", _EMPTY, pick))
        left = column(
            (self.list, 1),
            kit.Label("Drop candles or calendars here to import them.", "caption", wrap=True),
        )
        self._stack.addWidget(kit.boxed(row(left, (kit.scrolled(self.view), 1), spacing=18)))
        column(self.header, intake, (self._stack, 1), margins=kit.PAGE_MARGINS, on=self)
        self.setAcceptDrops(True)
        self.list.picked.connect(self.view.show_symbol)
        intake.imported.connect(self.reload)
        ctx.changed.connect(self._changed)

    def showEvent(self, event: QShowEvent) -> None:
        self.reload()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.intake.import_candles([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def reload(self, name: str = "") -> None:
        home, current = self._ctx.home, self.list.current()
        self._wanted = name or (current.name if current else "")

        def read() -> tuple[list[StoredSymbol], str]:
            return list_symbols(
                home
            ), f"{calendar_summary(home)} Headlines: {count_headlines(home):,}."

        self._ctx.call(read, lambda found: self._show(*found), owner=self, latest="symbols")

    def _changed(self, topic: str) -> None:
        if topic == "market" and self.isVisible():
            self.reload()

    def _show(self, symbols: list[StoredSymbol], news: str) -> None:
        self.header.subtitle.setText(news)
        self.list.set_rows(symbols)
        self._stack.setCurrentIndex(bool(symbols))
        if symbols:
            chosen = next((each for each in symbols if each.name == self._wanted), symbols[0])
            self.list.select(chosen.name)
            self.view.show_symbol(chosen)
