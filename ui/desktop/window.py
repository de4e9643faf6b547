"""The main window."""

from functools import partial

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QCloseEvent, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from ui.desktop.app_context import AppContext
from ui.desktop.kit import boxed, confirm, row
from ui.desktop.pages import PAGES
from ui.desktop.run_news import RunNews
from ui.desktop.sidebar import Sidebar, app_icon
from ui.desktop.toasts import Toasts

_GEOMETRY = "window geometry"


class MainWindow(QMainWindow):
    """The sidebar, beside the page that is shown."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self.ctx, self.current = ctx, ""
        self.pages: dict[str, QWidget] = {}
        self.sidebar, self._stack, self.toasts = Sidebar(ctx), QStackedWidget(), Toasts(self)
        self.setWindowTitle("Cortiq")
        self.setWindowIcon(app_icon())
        self.setCentralWidget(boxed(row(self.sidebar, (self._stack, 1), spacing=0)))
        self.setMinimumSize(1100, 620)
        self.resize(1280, 720)
        self.restoreGeometry(QByteArray.fromHex(ctx.home.setting(_GEOMETRY, "").encode()))
        shortcuts = {f"Ctrl+{n}": partial(ctx.go, title) for n, title in enumerate(PAGES, 1)}
        for keys, act in (shortcuts | {"Ctrl+N": ctx.new_backtest, "Ctrl+Q": self.close}).items():
            QShortcut(QKeySequence(keys), self).activated.connect(act)
        RunNews(ctx, self)
        ctx.navigated.connect(self._go)
        ctx.notified.connect(self.toasts.show)
        ctx.go("Backtests")

    def page(self, title: str) -> QWidget:
        if title not in self.pages:
            self.pages[title] = PAGES[title].build(self.ctx)
            self._stack.addWidget(self.pages[title])
        return self.pages[title]

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.toasts.arrange()

    def closeEvent(self, event: QCloseEvent) -> None:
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

    def _go(self, title: str, method: str, arguments: tuple[object, ...]) -> None:
        page = self.page(title)
        if title == self.current and not method and hasattr(page, "show_list"):
            method = "show_list"
        self.current = title
        self.sidebar.mark(title)
        self._stack.setCurrentWidget(page)
        if method:
            getattr(page, method)(*arguments)
