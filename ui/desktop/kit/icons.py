"""Phosphor icons in the theme's colours."""

from functools import cache

import qtawesome
from PySide6.QtGui import QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ui.desktop.kit.theming import theme


def icon(name: str, color: str = "muted") -> QIcon:
    """In the colour of the moment: ask again when the theme changes."""
    return _icon(name, theme.hex(color), theme.hex("faint"))


@cache
def _icon(name: str, color: str, disabled: str) -> QIcon:
    made: QIcon = qtawesome.icon(f"ph.{name}", color=color, color_disabled=disabled)
    return made


class Icon(QWidget):
    """An icon by its Phosphor name, which follows the theme. `size` is in pixels."""

    def __init__(self, name: str, color: str = "muted", size: int = 18) -> None:
        super().__init__()
        self._look = name, color
        self.setFixedSize(size, size)

    def set(self, name: str, color: str = "muted") -> None:
        self._look = name, color
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            icon(*self._look).paint(painter, self.rect())
