"""What to fetch from the terminal."""

import time
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from cortiq.errors import RefusedError, refusal
from cortiq.market.clock import DAY
from services.facade.terminal import connect, terminal_path
from services.facade.times import local_zone_name
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.kit import Button, Field


class Asked(NamedTuple):
    """The download that the user chose. Times are UTC seconds; `path` is the terminal's."""

    symbol: str
    start: int
    end: int
    path: str


class DownloadDialog(kit.Dialog):
    """Asks for the symbol and the period to fetch."""

    def __init__(
        self, ctx: AppContext, parent: QWidget, symbol: str, start: int | None, end: int | None
    ) -> None:
        self._ctx, self.note = ctx, kit.Banner("Only history and specs are read. No order is sent.")
        self.asked: Asked | None = None
        self.symbol, self.path = QLineEdit(symbol), QLineEdit(terminal_path(ctx.home))
        self.start, self.end = kit.TimeInput("From"), kit.TimeInput("To", end=True)
        today = int(time.time()) // DAY * DAY
        self.start.set_value(start or today - 90 * DAY)
        self.end.set_value(end or today + DAY)
        self.path.setPlaceholderText("The one that was used last")
        self._list = Button("List its symbols", self._connect)
        super().__init__(
            parent,
            "Download from MetaTrader 5",
            Field("Terminal (terminal64.exe)", self.path),
            Field("Symbol", kit.boxed(kit.row(self.symbol, self._list))),
            kit.grid(Field(f"From ({local_zone_name()})", self.start), Field("To", self.end)),
            self.note,
            width=520,
        )
        self.add_cancel()
        self.add_checked("Download", self._read)

    def _connect(self) -> None:
        path = self.path.text().strip()

        def look() -> tuple[str, list[str]]:
            with connect(self._ctx.home, path) as terminal:
                return terminal.server, terminal.symbols

        def show(found: tuple[str, list[str]]) -> None:
            completer = QCompleter(found[1], self.symbol)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            self.symbol.setCompleter(completer)
            completer.complete()
            self.note.set(f"Connected to {found[0]}, with {len(found[1]):,} symbols.", "success")

        self._ctx.call(
            look, show, lambda e: self.note.set(str(e), "danger"), owner=self, busy=self._list
        )

    def _read(self) -> Asked | None:
        try:
            if not (name := self.symbol.text().strip()):
                raise refusal("invalid_symbol", "Name the symbol.")
            self.asked = Asked(name, self.start.value(), self.end.value(), self.path.text().strip())
        except RefusedError as error:
            self.note.set(str(error), "danger")
        return self.asked
