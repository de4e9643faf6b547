"""Every run."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from cortiq.wording import dollars
from services.facade.runs import Run
from services.facade.times import format_time
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.kit import STRETCH, Button, Column, column, row
from ui.desktop.navigation import CompareRuns
from ui.desktop.run_actions import RunActions
from ui.presenters.amounts import money_tone

_WELCOME = (
    "Replay an AI trading session on past candles, and learn whether to believe the result. "
    "The sample needs no key and no data."
)


def period(run: Run) -> str:
    start, end = run.period
    return f"{format_time(start)[:10]} to {format_time(end - 1)[:10]}"


class RunList(QWidget):
    """The table of all runs, with search and the actions on those selected."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self._actions = ctx, RunActions(ctx, self)
        self.table: kit.Table[Run] = kit.Table(
            _columns(), lambda run: run.id, empty="No run matches."
        )
        self.table.setSelectionMode(self.table.SelectionMode.ExtendedSelection)
        self.search = kit.SearchBox("Search sessions, models and notes")
        self.search.setFixedWidth(290)
        self.status = kit.Select({None: "Any status"} | {name: name for name in kit.STATUS_TONES})
        self.status.setFixedWidth(140)
        self._open = Button("Open", self._on_current(lambda run: ctx.open_run(run.id)))
        self._compare = Button(
            "Compare", self.compare, tip="Select several runs with Ctrl or Shift."
        )
        acts = self._actions
        self._more = acts.more_button(self._on_current)
        sample: Button = Button(
            "Run the sample", lambda: ctx.run_sample(sample), kind="primary", icon="play"
        )
        tools = row(self.search, self.status, STRETCH, self._open, self._compare, self._more)
        self._stack = QStackedWidget()
        self._stack.addWidget(kit.EmptyState("chart-line-up", "No backtests yet", _WELCOME, sample))
        self._stack.addWidget(kit.boxed(column(tools, (self.table, 1))))
        new = Button("New backtest", ctx.new_backtest, kind="primary", icon="plus", tip="Ctrl+N")
        header = kit.PageHeader(
            "Backtests", "Simulated on one-minute candles. No order is ever sent.", new
        )
        column(header, (self._stack, 1), spacing=16, margins=kit.PAGE_MARGINS, on=self)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        QShortcut(QKeySequence.StandardKey.Delete, self, self._on_current(acts.delete))
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._menu)
        self.table.opened.connect(lambda run: ctx.open_run(run.id))
        self.table.selectionModel().selectionChanged.connect(self._enable)
        self.search.textChanged.connect(self._filter)
        self.status.currentIndexChanged.connect(self._filter)
        ctx.runs_changed.connect(self._show)
        self._show()

    def compare(self) -> None:
        self._ctx.go(CompareRuns([run.id for run in self.table.all_selected()]))

    def _on_current(self, act: Callable[[Run], object]) -> Callable[[], object]:
        return lambda: (run := self.table.current()) and act(run)

    def _show(self) -> None:
        self._stack.setCurrentIndex(bool(self._ctx.runs))
        self.table.set_rows(self._ctx.runs)
        self._enable()

    def _filter(self) -> None:
        text, status = self.search.text().casefold().strip(), self.status.value()

        def keep(run: Run) -> bool:
            words = f"{run.session} {run.symbol} {run.model} {run.notes} {run.id}".casefold()
            return text in words and status in (None, run.status)

        self.table.set_filter(keep)
        self._enable()

    def _enable(self) -> None:
        count = len(self.table.all_selected())
        self._open.setEnabled(count == 1)
        self._more.setEnabled(count == 1)
        self._compare.setEnabled(count > 1)

    def _menu(self, point: QPoint) -> None:
        if self._more.isEnabled():
            self._more.menu().popup(self.table.viewport().mapToGlobal(point))


def _columns() -> list[Column[Run]]:
    return [
        Column(
            "",
            lambda _: "",
            lambda run: run.unread,
            30,
            icon=lambda run: ("dot", "accent") if run.unread else None,
            tip=lambda run: "It ended while you were elsewhere." if run.unread else "",
        ),
        Column(
            "Status",
            lambda r: r.status,
            width=104,
            chip=True,
            tone=lambda r: kit.STATUS_TONES[r.status],
        ),
        Column(
            "Session", lambda run: run.session, tip=lambda run: f"{run.session}, by {run.model}"
        ),
        Column("Symbol", lambda run: run.symbol, width=124),
        Column("Period", period, lambda run: run.period, 214),
        Column(
            "P/L",
            lambda run: f"{run.net_profit:+z,.2f}",
            lambda run: run.net_profit,
            104,
            True,
            lambda run: money_tone(run.net_profit),
        ),
        Column("Cycles", lambda run: f"{run.cycles:,}", lambda run: run.cycles, 76, True),
        Column("Cost", lambda run: dollars(run.cost), lambda run: run.cost, 86, True),
        Column(
            "Notes",
            lambda run: run.notes or (f"Study: {run.model}" if run.study_id else ""),
            tone=lambda _: "muted",
        ),
    ]
