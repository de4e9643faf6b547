"""The main window."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, assert_never, cast

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QCloseEvent, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget, QWidget

from ui.desktop.app_context import AppContext
from ui.desktop.first_steps import FirstStepsCard
from ui.desktop.help_topics import help_topic
from ui.desktop.kit import boxed, confirm, row
from ui.desktop.navigation import (
    CompareRuns,
    Destination,
    DownloadCandles,
    ListRuns,
    NewBacktest,
    OpenChecks,
    OpenPlaybooks,
    OpenPrices,
    OpenRun,
    OpenSession,
    OpenStudy,
    OpenSymbol,
    Page,
)
from ui.desktop.pages import build_page
from ui.desktop.run_news import RunNews
from ui.desktop.sidebar import Sidebar, app_icon
from ui.desktop.toasts import Toasts
from ui.desktop.tray import Tray

if TYPE_CHECKING:
    from ui.desktop.backtests.page import BacktestsPage
    from ui.desktop.editors.pages import SessionsPage
    from ui.desktop.manual import ManualWindow
    from ui.desktop.market_data.page import MarketDataPage
    from ui.desktop.settings.page import SettingsPage

_GEOMETRY = "window geometry"


class MainWindow(QMainWindow):
    """The sidebar, beside the page that is shown."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self.ctx, self.current = ctx, Page.BACKTESTS
        self.pages: dict[Page, QWidget] = {}
        self.first_steps, self._stack = FirstStepsCard(ctx), QStackedWidget()
        self.sidebar = Sidebar(ctx, self.first_steps, self.show_help)
        self.toasts = Toasts(self, self._stack)
        self.setWindowTitle("Cortiq")
        self.setWindowIcon(app_icon())
        self.setCentralWidget(boxed(row(self.sidebar, (self._stack, 1), spacing=0)))
        self.setMinimumSize(1100, 620)
        self.resize(1280, 720)
        self.restoreGeometry(QByteArray.fromHex(ctx.home.setting(_GEOMETRY, "").encode()))
        shortcuts = {f"Ctrl+{n}": partial(ctx.go, page) for n, page in enumerate(Page, 1)}
        others = {"Ctrl+N": ctx.new_backtest, "Ctrl+Q": self.quit, "F1": self.show_help}
        for keys, act in (shortcuts | others).items():
            QShortcut(QKeySequence(keys), self).activated.connect(act)
        self.tray, self._quitting = Tray(self, self.quit), False
        RunNews(ctx, self, self.tray)
        ctx.navigated.connect(self._go)
        ctx.notified.connect(self.toasts.show)
        ctx.navigated.connect(self.toasts.move_on)
        ctx.changed.connect(self.toasts.move_on)
        ctx.go(Page.BACKTESTS)

    def page(self, page: Page) -> QWidget:
        if page not in self.pages:
            self.pages[page] = build_page(page, self.ctx)
            self._stack.addWidget(self.pages[page])
        return self.pages[page]

    @cached_property
    def manual(self) -> "ManualWindow":
        from ui.desktop.manual import ManualWindow

        return ManualWindow(self)

    def show_help(self) -> None:
        page = self.page(self.current)
        shown = page.currentWidget() if isinstance(page, QStackedWidget) else page
        self.manual.read(help_topic(self.current, shown or page))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.toasts.arrange()

    def quit(self) -> None:
        """Close for good, even while a forward test runs."""
        self.show()
        self._quitting = True
        self.close()
        self._quitting = False

    def closeEvent(self, event: QCloseEvent) -> None:
        app = cast("QApplication", QApplication.instance())
        for_good = self._quitting or app.isSavingSession()
        if self.ctx.tests_forward and self.tray.available and not for_good:
            event.ignore()
            self.hide()
            self.tray.say("The forward test goes on. To stop, choose Quit on this icon.")
            return
        editors = [page for page in self.pages.values() if hasattr(page, "may_leave")]
        event.setAccepted(all(page.may_leave() for page in editors) and self._may_stop_work())
        if event.isAccepted():
            self.ctx.home.set_setting(_GEOMETRY, bytes(self.saveGeometry().data()).hex())

    def _may_stop_work(self) -> bool:
        if not (work := self.ctx.work_under_way()):
            return True
        text = (
            f"{'. '.join(work)}. Closing waits for the calls in flight and keeps all that is done. "
            "A paused run can be resumed later."
        )
        return confirm(self, "Pause and close?", text, "Pause and close", cancel="Keep working")

    def _go(self, destination: Destination) -> None:
        # Choosing Backtests while on that page leads back to its list.
        if destination == self.current == Page.BACKTESTS:
            destination = ListRuns()
        match destination:
            case Page():
                self._show(destination)
            case ListRuns():
                self._show_backtests().show_list()
            case OpenRun(run_id):
                self._show_backtests().open_run(run_id)
            case CompareRuns(run_ids):
                self._show_backtests().compare(run_ids)
            case OpenStudy(study_id):
                self._show_backtests().open_study(study_id)
            case NewBacktest(session, like_run):
                self._show_backtests().new_backtest(session, like_run)
            case OpenSession(name, field):
                self._show_sessions().open(name, field=field)
            case OpenPlaybooks(name):
                self._show_sessions().open(name, tab="Playbooks")
            case OpenChecks(name):
                self._show_sessions().open(name, tab="Checks")
            case OpenPrices(model):
                cast("SettingsPage", self._show(Page.SETTINGS)).prices.begin(model)
            case OpenSymbol(symbol):
                self._show_market_data().reload(symbol)
            case DownloadCandles(symbol, start, end):
                self._show_market_data().intake.download(symbol, start, end)
            case _:
                assert_never(destination)

    def _show(self, page: Page) -> QWidget:
        widget, self.current = self.page(page), page
        self._stack.setCurrentWidget(widget)
        # Afterwards, as hiding a page can hand its focus to the sidebar.
        self.sidebar.mark(page)
        return widget

    def _show_backtests(self) -> "BacktestsPage":
        return cast("BacktestsPage", self._show(Page.BACKTESTS))

    def _show_sessions(self) -> "SessionsPage":
        return cast("SessionsPage", self._show(Page.SESSIONS))

    def _show_market_data(self) -> "MarketDataPage":
        return cast("MarketDataPage", self._show(Page.MARKET_DATA))
