"""Short messages in the window's corner."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from ui.desktop.app_context import Action
from ui.desktop.kit import Button, Icon, Label, Tone, row
from ui.desktop.kit.panels import TONE_ICONS

WIDTH, GAP, MOST, SHOWN_MS, MAX_TEXT = 420, 10, 3, 7000, 700


class Toast(QFrame):
    """One message, with an optional action."""

    def __init__(self, parent: QWidget, text: str, tone: Tone, action: Action | None) -> None:
        super().__init__(parent)
        self.setObjectName("toast")
        self.text = text
        shown = text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}…"
        words = Label(shown, wrap=True, selectable=True)
        line = row(Icon(TONE_ICONS[tone], tone), (words, 1), margins=(14, 10, 8, 10), on=self)
        if action:
            button = Button(*action)
            button.clicked.connect(self.hide)
            line.addWidget(button)
        line.addWidget(Button("", self.hide, kind="ghost", icon="x", tip="Dismiss"))
        # An error stays until it has been read.
        if tone != "danger":
            QTimer.singleShot(SHOWN_MS, self, self.hide)


class Toasts(QObject):
    """Stacks a window's toasts in its corner."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.shown: list[Toast] = []

    def show(self, text: str, tone: Tone, action: Action | None) -> None:
        for old in {*self.shown[: 1 - MOST], *(old for old in self.shown if old.text == text)}:
            old.hide()
        toast = Toast(self._window, text, tone, action)
        self.shown.append(toast)
        toast.show()
        toast.installEventFilter(self)
        self.arrange()

    def arrange(self) -> None:
        bottom = self._window.height() - GAP
        for toast in reversed(self.shown):
            height = toast.heightForWidth(WIDTH)
            bottom -= height + GAP
            toast.setGeometry(self._window.width() - WIDTH - 2 * GAP, bottom, WIDTH, height)
            toast.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.HideToParent and isinstance(watched, Toast):
            self.shown.remove(watched)
            watched.deleteLater()
            self.arrange()
        return False
