"""Widgets that show text as text: Qt would otherwise render whatever looks like HTML."""

import html
import re
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QSyntaxHighlighter, QTextCharFormat
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QSizePolicy

from ui.desktop.kit.layout import restyle
from ui.desktop.kit.theming import Tone, theme

Role = Literal[
    "body", "title", "heading", "strong", "label", "figure", "muted", "caption", "mono", "chip"
]
MAX_TIP = 1500
SKIPPED = "…"


def plain_tip(text: str) -> str:
    """Text made safe for a tooltip."""
    shown = html.escape(text if len(text) <= MAX_TIP else f"{text[:MAX_TIP]}…")
    spacing = "pre-wrap" if len(text) > 60 else "pre"
    return f'<p style="white-space:{spacing}">{shown}</p>' if text else ""


def plain_caption(text: str) -> str:
    """Text made safe for a button, tab or menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


class Label(QLabel):
    """Plain text in one of the theme's roles."""

    def __init__(
        self,
        text: str = "",
        role: Role = "body",
        *,
        tone: str = "",
        wrap: bool = False,
        selectable: bool = False,
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        restyle(self, role=role, tone=tone)
        if wrap:
            # One long word must not widen the window.
            self.setMinimumWidth(1)
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def set(self, text: str, tone: str | None = None) -> None:
        self.setText(text)
        if tone is not None:
            restyle(self, tone=tone)


class ElidedLabel(Label):
    """One line that ends in … where there is no room for it."""

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width() + 2, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        line, area = self.text().replace("\n", " "), self.contentsRect()
        shown = self.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, area.width())
        self.setToolTip("" if shown == line else plain_tip(self.text()))
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), shown)


class Chip(Label):
    """A short word on a coloured ground, such as a status."""

    def __init__(self, text: str = "", tone: Tone = "neutral") -> None:
        super().__init__(text, "chip", tone=tone)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)


class TextView(QPlainTextEdit):
    """Long text to read and copy, such as a prompt."""

    def __init__(self, text: str = "", *, mono: bool = True) -> None:
        super().__init__()
        self.setReadOnly(True)
        self.setProperty("role", "mono" if mono else "body")
        self.setPlainText(text)


class DiffView(TextView):
    """A unified diff, given to `setPlainText`."""

    def __init__(self, diff: str = "") -> None:
        super().__init__(diff)
        self.setPlaceholderText("No differences.")
        self._colours = _DiffColours(self.document())
        theme.changed.connect(self._colours.rehighlight)

    def setPlainText(self, diff: str) -> None:
        """Dots stand for what is skipped, as line numbers mean nothing here."""
        super().setPlainText(re.sub(r"^@@ [-+,\d ]+ @@$", SKIPPED, diff, flags=re.MULTILINE))


class _DiffColours(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        look = QTextCharFormat()
        if tone := {"+": "success", "-": "danger"}.get(text[:1]):
            look.setBackground(theme.color(f"{tone}_soft"))
        look.setForeground(theme.color(tone or ("faint" if text == SKIPPED else "muted")))
        self.setFormat(0, self.currentBlock().length(), look)
