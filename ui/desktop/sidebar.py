"""The way to every page, and the active run."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon, QMouseEvent
from PySide6.QtWidgets import QFrame, QWidget

from cortiq.wording import dollars
from resources import RESOURCES
from services.facade.runs import Run
from ui.desktop.app_context import AppContext
from ui.desktop.kit import (
    STATUS_TONES,
    STRETCH,
    Button,
    Chip,
    ElidedLabel,
    Label,
    Progress,
    column,
    row,
)
from ui.desktop.navigation import Page
from ui.presenters.amounts import duration

WIDTH = 200
ICONS = {
    Page.BACKTESTS: "chart-line-up",
    Page.SESSIONS: "sliders-horizontal",
    Page.PLAYBOOKS: "book-open",
    Page.DATA_PACKAGES: "stack",
    Page.MARKET_DATA: "database",
    Page.SETTINGS: "gear-six",
}


def app_icon() -> QIcon:
    return QIcon(str(RESOURCES / "icons" / "cortiq.svg"))


def progress_text(run: Run) -> str:
    spent = f"{run.tokens:,} tokens" if run.cost is None else dollars(run.cost)
    left = "" if run.seconds_left is None else f" · {duration(run.seconds_left)} left"
    return f"{spent}{left}"


class ActiveRun(QFrame):
    """Hidden while there is none."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._ctx, self.status, self._progress = ctx, Chip(), Progress()
        self._name, self._detail = ElidedLabel("", "label"), ElidedLabel("", "caption")
        column(
            row(self.status, STRETCH),
            self._name,
            self._progress,
            self._detail,
            spacing=6,
            margins=10,
            on=self,
        )
        ctx.runs_changed.connect(self._show)
        QTimer.singleShot(0, self, self._show)
        self.hide()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if run := self._ctx.active_run:
            self._ctx.open_run(run.id)

    def _show(self) -> None:
        run = self._ctx.active_run
        self.setVisible(bool(run))
        if run:
            self.status.set(run.status, STATUS_TONES[run.status])
            self._name.setText(run.session)
            self._progress.set(run.progress)
            self._detail.setText(progress_text(run))


class Sidebar(QFrame):
    """The window's left column."""

    def __init__(self, ctx: AppContext, guide: QWidget, show_help: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.setFixedWidth(WIDTH)
        self.buttons: dict[Page, Button] = {}
        for number, page in enumerate(Page, 1):
            button = Button(f" {page}", partial(ctx.go, page), kind="nav", icon=ICONS[page])
            button.setCheckable(True)
            button.setToolTip(f"Ctrl+{number}")
            self.buttons[page] = button
        self.active, logo = ActiveRun(ctx), Label()
        logo.setPixmap(app_icon().pixmap(24, 24))
        *upper, settings = self.buttons.values()
        column(
            row(logo, Label("Cortiq", "heading"), STRETCH, margins=(8, 10, 0, 16)),
            *upper,
            STRETCH,
            guide,
            self.active,
            6,
            settings,
            Button(" Help", show_help, kind="nav", icon="question", tip="F1"),
            spacing=2,
            margins=12,
            on=self,
        )

    def mark(self, current: Page) -> None:
        for page, button in self.buttons.items():
            button.setChecked(page == current)
        if self.window().focusWidget() in self.findChildren(Button):
            self.buttons[current].setFocus()
