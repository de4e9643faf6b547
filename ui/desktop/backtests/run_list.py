"""Every run."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QModelIndex, QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from cortiq.wording import dollars
from services.facade.jobs import FINISHED
from services.facade.runs import LastVerdict, Listing, Run, read_listing
from services.facade.storage import Home
from services.facade.times import format_time
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.backtests.run_rows import Row, rows_of
from ui.desktop.kit import STRETCH, Button, Column, column, row
from ui.desktop.navigation import CompareRuns
from ui.desktop.run_actions import RunActions
from ui.presenters.amounts import money_tone
from ui.presenters.standings import STANDING_TONES, STANDING_WORDS

MOST_JUDGED = 30
_HOW_TO_COMPARE = "To compare runs, click one, then hold Ctrl and click the others."
_WELCOME = (
    "Replay an AI trading session on past candles, and learn whether to believe the result. "
    "The sample needs no key and no data."
)


def period(line: Row) -> str:
    start, end = line.period
    return f"{format_time(start)[:10]} to {format_time(end - 1)[:10]}"


class RunList(QWidget):
    """The table of all runs, with search and the actions on those selected."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self._actions = ctx, RunActions(ctx, self)
        self._listing = Listing({}, {}, {}, {})
        self._unfolded: set[str] = set()
        # The runs and studies whose missing verdict has been asked for since the last change.
        self._asked: set[str] = set()
        self._judging = False
        self.table: kit.Table[Row] = kit.Table(
            _columns(self._unfolded), lambda line: line.id, empty="No run matches."
        )
        self.table.setSelectionMode(self.table.SelectionMode.ExtendedSelection)
        self.search = kit.SearchBox("Search sessions, models and notes")
        self.search.setFixedWidth(290)
        self.status = kit.Select({None: "Any status"} | {name: name for name in kit.STATUS_TONES})
        self.status.setFixedWidth(140)
        self._open = Button("Open", lambda: self._open_row(self.table.current()))
        self._compare = Button("Compare", self.compare, tip=_HOW_TO_COMPARE)
        acts = self._actions
        self._more = acts.more_button(self._on_current)
        sample: Button = Button(
            "Run the sample", lambda: ctx.run_sample(sample), kind="primary", icon="play"
        )
        tools = row(self.search, self.status, STRETCH, self._open, self._compare, self._more)
        self._hint = kit.Label(_HOW_TO_COMPARE, "muted")
        # On the right, where no toast covers it.
        self._hint.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._stack = QStackedWidget()
        self._stack.addWidget(kit.EmptyState("chart-line-up", "No backtests yet", _WELCOME, sample))
        self._stack.addWidget(kit.boxed(column(tools, (self.table, 1), self._hint)))
        new = Button("New backtest", ctx.new_backtest, kind="primary", icon="plus", tip="Ctrl+N")
        header = kit.PageHeader(
            "Backtests", "Simulated on one-minute candles. No order is ever sent.", new
        )
        column(header, (self._stack, 1), spacing=16, margins=kit.PAGE_MARGINS, on=self)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        QShortcut(QKeySequence.StandardKey.Delete, self, self._on_current(acts.delete))
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._menu)
        self.table.opened.connect(self._open_row)
        self.table.clicked.connect(self._clicked)
        for key, unfold in ((Qt.Key.Key_Right, True), (Qt.Key.Key_Left, False)):
            arrow = QShortcut(QKeySequence(key), self.table, partial(self._fold_current, unfold))
            arrow.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.table.selectionModel().selectionChanged.connect(self._enable)
        self.search.textChanged.connect(self._filter)
        self.status.currentIndexChanged.connect(self._filter)
        ctx.runs_changed.connect(self._read)
        self._show(self._listing)

    def showEvent(self, event: QShowEvent) -> None:
        self._asked.clear()
        self._read()

    def compare(self) -> None:
        chosen = (run.id for line in self.table.all_selected() for run in line.runs)
        self._ctx.go(CompareRuns([*dict.fromkeys(chosen)]))

    def _open_row(self, line: Row | None) -> None:
        if line:
            (self._ctx.open_study if line.is_study else self._ctx.open_run)(line.id)

    def _on_current(self, act: Callable[[Run], object]) -> Callable[[], object]:
        return lambda: (line := self.table.current()) and line.run and act(line.run)

    def _clicked(self, index: QModelIndex) -> None:
        if index.column() == 0:
            self._fold_current(self.table.rows[index.row()].id not in self._unfolded)

    def _fold_current(self, unfold: bool) -> None:
        if (line := self.table.current()) and line.is_study:
            (self._unfolded.add if unfold else self._unfolded.discard)(line.id)
            self._filter()

    def _read(self) -> None:
        look = partial(read_listing, self._ctx.home)
        self._ctx.call(look, self._show, owner=self, latest="listing")

    def _show(self, listing: Listing) -> None:
        self._listing = listing
        self._stack.setCurrentIndex(bool(self._ctx.runs))
        self.table.set_rows(rows_of(self._ctx.runs, listing))
        has_notes = any(run.notes for run in self._ctx.runs)
        self.table.setColumnHidden(self.table.source.columnCount() - 1, not has_notes)
        self._filter()

    def _filter(self) -> None:
        text, status = self.search.text().casefold().strip(), self.status.value()

        def keep(line: Row) -> bool:
            if not (text or status):
                return line.within is None or line.within in self._unfolded
            notes = line.run.notes if line.run else ""
            words = f"{line.session} {line.symbols} {line.variant} {notes} {line.id}".casefold()
            return text in words and status in (None, line.status)

        self.table.set_filter(keep)
        self._enable()
        self._judge_next()

    def _judge_next(self) -> None:
        """One verdict at a time, only for the newest rows and never beside a run, as each can
        take a luck test."""
        if self._judging or self._ctx.active_run or not self.isVisible():
            return
        for line in self.table.rows[:MOST_JUDGED]:
            if line.status in FINISHED and not line.verdict and line.id not in self._asked:
                self._asked.add(line.id)
                self._judging = True
                work = partial(_judge, self._ctx.home, line)
                self._ctx.call(work, self._judged, self._judged, owner=self)
                return

    def _judged(self, _: object) -> None:
        self._judging = False
        self._read()

    def _enable(self) -> None:
        chosen = self.table.all_selected()
        self._open.setEnabled(len(chosen) == 1)
        self._more.setEnabled(len(chosen) == 1 and not chosen[0].is_study)
        self._compare.setEnabled(len(chosen) > 1)
        self._hint.setVisible(len(self.table.rows) > 1)

    def _menu(self, point: QPoint) -> None:
        if self._more.isEnabled():
            self._more.menu().popup(self.table.viewport().mapToGlobal(point))


def _judge(home: Home, line: Row) -> None:
    """Drawing a verdict also keeps it for the list."""
    from services.facade.results import read_assessment
    from services.facade.studies import answer_of_study, get_study

    if line.is_study:
        answer_of_study(home, get_study(home, line.id))
    else:
        read_assessment(home, line.id)


def _variant(line: Row) -> str:
    return f"Forward test · {line.variant}" if line.run and line.run.forward else line.variant


def _columns(unfolded: set[str]) -> list[Column[Row]]:
    def mark(line: Row) -> tuple[str, str] | None:
        if line.is_study:
            return "caret-down" if line.id in unfolded else "caret-right", "text"
        return ("dot", "accent") if line.unread else None

    def about_mark(line: Row) -> str:
        if line.is_study:
            return "Show or hide its runs."
        return "It ended while you were elsewhere." if line.unread else ""

    def profit(line: Row) -> float | None:
        return line.run.net_profit if line.run else None

    return [
        Column("", lambda _: "", lambda line: line.unread, 30, icon=mark, tip=about_mark),
        Column(
            "Session",
            lambda line: line.session,
            icon=lambda line: ("arrow-elbow-down-right", "faint") if line.within else None,
        ),
        Column("Values and model", _variant),
        Column("Symbol", lambda line: line.symbols, width=92),
        Column("Period", period, lambda line: line.period, 200),
        # A run that is not completed says so in place of a verdict.
        Column(
            "Verdict",
            lambda line: STANDING_WORDS[v.standing] if (v := _shown(line)) else line.status,
            width=100,
            chip=True,
            tone=lambda line: (
                STANDING_TONES[v.standing] if (v := _shown(line)) else _status_tone(line)
            ),
            tip=lambda line: line.verdict.headline if line.verdict else "",
        ),
        Column(
            "P/L",
            lambda line: f"{line.run.net_profit:+z,.2f}" if line.run else "",
            profit,
            100,
            right=True,
            tone=lambda line: money_tone(profit(line) or 0),
        ),
        Column("Cost", lambda line: dollars(line.cost), lambda line: line.cost, 92, right=True),
        Column(
            "Notes",
            lambda line: line.run.notes if line.run else "",
            width=96,
            tone=lambda _: "muted",
        ),
    ]


def _shown(line: Row) -> LastVerdict | None:
    return line.verdict if line.status == "Completed" else None


def _status_tone(line: Row) -> str:
    """Green is kept for a pass."""
    return "neutral" if line.status == "Completed" else kit.STATUS_TONES[line.status]
