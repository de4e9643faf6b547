"""Lets one part of a page fill the window for a while."""

from collections.abc import Iterator

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QSplitterHandle, QWidget

from ui.desktop.kit import Banner


class FullWindow(QWidget):
    """A part for which F11 hides all that is around it, but for banners. Esc brings that back."""

    # With whether it now fills the window.
    toggled = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self._hidden: list[QWidget] = []
        self._escape = QShortcut(QKeySequence("Esc"), self)
        self._escape.setEnabled(False)
        self._escape.activated.connect(self.leave)
        QShortcut(QKeySequence("F11"), self).activated.connect(self.toggle)

    def toggle(self) -> None:
        if self._hidden:
            self.leave()
        else:
            self._hide_only([*_around(self)])

    def leave(self) -> None:
        if self._hidden:
            self._hide_only([])

    def hideEvent(self, event: QHideEvent) -> None:
        # A spontaneous one only means that the window was minimised.
        if not event.spontaneous():
            self.leave()

    def _hide_only(self, widgets: list[QWidget]) -> None:
        for widget in self._hidden:
            widget.show()
        self._hidden = widgets
        for widget in widgets:
            widget.hide()
        self._escape.setEnabled(bool(widgets))
        self.toggled.emit(bool(widgets))


def _around(part: QWidget) -> Iterator[QWidget]:
    """What is shown beside it and beside each of its parents, up to the window's central one."""
    direct = Qt.FindChildOption.FindDirectChildrenOnly
    while (parent := part.parentWidget()) and not parent.isWindow():
        for other in parent.findChildren(QWidget, options=direct):
            stays = other is part or other.isWindow() or isinstance(other, Banner | QSplitterHandle)
            if other.isVisible() and not stays:
                yield other
        part = parent
