"""The icon in the system's tray, where the app lives on while a forward test runs."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QSystemTrayIcon, QWidget


class Tray(QObject):
    """It appears with its first message. Not every desktop has one."""

    def __init__(self, window: QWidget, quit_app: Callable[[], object]) -> None:
        super().__init__(window)
        self._window, self._quit = window, quit_app
        self.icon: QSystemTrayIcon | None = None

    @property
    def available(self) -> bool:
        return QSystemTrayIcon.isSystemTrayAvailable()

    def say(self, text: str) -> None:
        if self.available:
            self.icon = self.icon or self._new_icon()
            # Some desktops render a notification as markup.
            self.icon.showMessage("Cortiq", escape(text, quote=False))

    def open_window(self) -> None:
        self._window.show()
        self._window.raise_()
        self._window.activateWindow()

    def _new_icon(self) -> QSystemTrayIcon:
        icon, menu = QSystemTrayIcon(self._window.windowIcon(), self), QMenu(self._window)
        menu.addAction("Open Cortiq", self.open_window)
        menu.addAction("Quit", self._quit)
        icon.setContextMenu(menu)
        icon.setToolTip("Cortiq")
        icon.activated.connect(self._activated)
        icon.messageClicked.connect(self.open_window)
        icon.show()
        return icon

    def _activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason != QSystemTrayIcon.ActivationReason.Context:
            self.open_window()
