"""Short messages in the window's corner."""

from PySide6.QtCore import QElapsedTimer, QEvent, QObject, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from ui.desktop.app_context import Action
from ui.desktop.kit import Button, Icon, Label, Tone, row
from ui.desktop.kit.panels import TONE_ICONS
from ui.desktop.wording import plain

WIDTH, GAP, MOST, SHOWN_MS, MAX_TEXT = 420, 10, 3, 7000, 700
# A younger toast tells of the very change or move that would dismiss it.
FRESH_MS = 1500


class Toast(QFrame):
    """One message, with an optional action."""

    def __init__(self, parent: QWidget, text: str, tone: Tone, action: Action | None) -> None:
        super().__init__(parent)
        self.setObjectName("toast")
        self.text, self.age = text, QElapsedTimer()
        self.age.start()
        text = text if tone == "success" else plain(text) or text
        shown = text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}…"
        words = Label(shown, wrap=True, selectable=True)
        line = row(Icon(TONE_ICONS[tone], tone), (words, 1), margins=(14, 10, 8, 10), on=self)
        if action:
            button = Button(*action)
            button.clicked.connect(self.hide)
            line.addWidget(button)
        line.addWidget(Button("", self.hide, kind="ghost", icon="x", tip="Dismiss"))
        # An error stays until the user moves on.
        if tone != "danger":
            QTimer.singleShot(SHOWN_MS, self, self.hide)


class Toasts(QObject):
    """Stacks a window's toasts at the foot of its pages: on the left, as Start is on the right."""

    def __init__(self, window: QWidget, pages: QWidget) -> None:
        super().__init__(window)
        self._window, self._pages = window, pages
        self.shown: list[Toast] = []

    def show(self, text: str, tone: Tone, action: Action | None) -> None:
        for old in {*self.shown[: 1 - MOST], *(old for old in self.shown if old.text == text)}:
            old.hide()
        toast = Toast(self._window, text, tone, action)
        self.shown.append(toast)
        toast.show()
        toast.installEventFilter(self)
        self.arrange()

    def move_on(self) -> None:
        """The user has gone elsewhere or changed something, so what was said may no longer hold."""
        for toast in [each for each in self.shown if each.age.elapsed() >= FRESH_MS]:
            toast.hide()

    def arrange(self) -> None:
        bottom = self._window.height() - GAP
        for toast in reversed(self.shown):
            height = toast.heightForWidth(WIDTH)
            bottom -= height + GAP
            toast.setGeometry(self._pages.x() + 2 * GAP, bottom, WIDTH, height)
            toast.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.HideToParent and isinstance(watched, Toast):
            self.shown.remove(watched)
            watched.deleteLater()
            self.arrange()
        return False
