"""How files were read, for the user to see before anything is stored."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from cortiq.wording import counted
from services.facade.data import minute_text
from services.facade.imports import (
    STAMPS,
    Answers,
    CandleFile,
    ClockFinder,
    ClockQuestion,
    FileClock,
    FileStamps,
    StampsQuestion,
    guess_symbol,
    settle_stamps,
)
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.kit import Column, Field, Label
from ui.desktop.questions import clock_options

ROWS_SHOWN = 5
SKIP = "Skip this symbol"


class ImportDialog(kit.Dialog):
    """One symbol's files: the first rows, and the symbol, clock and stamps to be confirmed."""

    def __init__(
        self, ctx: AppContext, parent: QWidget, files: list[CandleFile], following: int = 0
    ) -> None:
        """`following` counts the symbols that wait for their turn."""
        self._ctx, self._files, file = ctx, files, files[0]
        self.symbol, self.clock = QLineEdit(guess_symbol(file)), kit.Select()
        self._clock_field = Field("Clock", self.clock)
        self.stamps = kit.Select()
        self._stamps_field = Field("Its times mark", self.stamps)
        self.symbol.setPlaceholderText("Such as EURUSD")
        roles = ("open", "high", "low", "close", "volume", "spread")
        self.rows: kit.Table[int] = kit.Table(
            [
                Column("Time", lambda row: minute_text(int(file.rows["time"][row])), width=150),
                *(
                    Column(role.capitalize(), partial(_cell, file, role), right=True)
                    for role in roles
                ),
            ],
            sortable=False,
        )
        self.rows.set_rows(range(min(len(file), ROWS_SHOWN)))
        self.rows.fit_rows()
        others = f" and {counted(len(files) - 1, 'other file')}" if files[1:] else ""
        waiting = f" Then {counted(following, 'more symbol')}." if following else ""
        super().__init__(
            parent,
            f"Import {counted(sum(map(len, files)), 'candle')}",
            Label(f"{file.name}{others}. {_columns(file)}{waiting}", "muted", wrap=True),
            self.rows,
            kit.row((Field("Symbol", self.symbol), 1), (self._clock_field, 3), spacing=16),
            self._stamps_field,
            width=760,
        )
        # The hints under the fields come later, and need room.
        self.fit_to_content()
        self.add_cancel()
        if following:
            self.add_choice(SKIP)
        self.go = self.add_choice("Import", "primary")
        self._settled = self._stamps_settled = False
        self._stamps_field.setHidden(file.layout.has_ticks)
        self.stamps.currentIndexChanged.connect(self._allow)
        self._ctx.call(self._find_stamps, self._show_stamps, owner=self)
        self.symbol.textChanged.connect(self._find_clock)
        self.clock.currentIndexChanged.connect(self._allow)
        self._find_clock()

    def answers(self) -> Answers:
        """Files of another source than the first are asked about on their own."""
        name, zone, stamps = self._files[0].name, self.clock.value(), self.stamps.value()
        return Answers(
            zones={name: zone} if zone else {}, file_stamps={name: stamps} if stamps else {}
        )

    def _find_stamps(self) -> FileStamps | str:
        """What is found, or else the doubt in words."""
        alike = [file for file in self._files if file.source == self._files[0].source]
        try:
            return settle_stamps(alike, Answers())[0]
        except StampsQuestion as question:
            return question.refusals[0].message

    def _show_stamps(self, found: FileStamps | str) -> None:
        self._stamps_settled = isinstance(found, FileStamps)
        first = str(found).capitalize() if self._stamps_settled else "Choose…"
        self.stamps.set_options(dict([(None, first), *STAMPS.items()]))
        self._stamps_field.set_hint("" if self._stamps_settled else str(found))
        self._allow()

    def _find_clock(self) -> None:
        name, file = self.symbol.text(), self._files[0]

        def find() -> tuple[FileClock | None, tuple[str, ...]]:
            finder = ClockFinder(self._ctx.home, self._files, name, Answers())
            try:
                return finder.settle(file), finder.hours(file).fitting
            except ClockQuestion as question:
                return None, question.fitting

        self._settled = False
        self._allow()
        self._ctx.call(find, lambda found: self._show_clock(*found), owner=self, latest="clock")

    def _show_clock(self, found: FileClock | None, fitting: tuple[str, ...]) -> None:
        self._settled = found is not None
        self.clock.set_options(clock_options(fitting) | ({None: str(found)} if found else {}))
        evidence = (
            "✓ marks the clocks that fit its opening hours." if fitting else "Nothing in it tells."
        )
        self._clock_field.set_hint("" if found else f"The file does not name its clock. {evidence}")
        self._allow()

    def _allow(self) -> None:
        clock = self._settled or self.clock.value()
        stamps = self._stamps_settled or self.stamps.value()
        self.go.setEnabled(bool(self.symbol.text().strip() and clock and stamps))


def _cell(file: CandleFile, role: str, row: int) -> str:
    return f"{file.rows[role][row]:.10g}"


def _columns(file: CandleFile) -> str:
    def named(index: int) -> str:
        header = file.table.header
        return header[index] if index < len(header) and header[index] else f"column {index + 1}"

    used = [*file.layout.time.columns, *file.layout.columns.values()]
    roles = ", ".join(["time", *file.layout.columns])
    return f"Its {roles} are read from: {', '.join(map(named, used))}."
