"""Inputs, and the labels and errors around them."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QStyledItemDelegate, QWidget

from ui.desktop.kit.icons import icon
from ui.desktop.kit.layout import STRETCH, column, restyle
from ui.desktop.kit.text import Label


class Field(QWidget):
    """An input under its label. An error takes the place of the hint below it."""

    def __init__(self, label: str, input: QWidget, hint: str = "") -> None:
        super().__init__()
        self.input, self.error, self._hint = input, "", hint
        self.label, self._note = Label(label, "label"), Label(hint, "caption", wrap=True)
        input.setAccessibleName(label or input.accessibleName())
        column(self.label, input, self._note, STRETCH, spacing=5, on=self).setStretch(3, 0)
        self.label.setVisible(bool(label))
        self.set_error("")

    def set_hint(self, hint: str) -> None:
        self._hint = hint
        self.set_error(self.error)

    def set_error(self, error: str) -> None:
        self.error = error
        self._note.set(error or self._hint, "danger" if error else "")
        self._note.setVisible(bool(error or self._hint))
        self.input.setAccessibleDescription(error or self._hint)
        restyle(self.input, invalid=bool(error))


def grid(*fields: QWidget, columns: int = 2) -> QGridLayout:
    """Fields side by side, in columns of equal width."""
    layout = QGridLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setHorizontalSpacing(16)
    layout.setVerticalSpacing(12)
    for number, field in enumerate(fields):
        layout.addWidget(field, *divmod(number, columns))
    for number in range(columns):
        layout.setColumnStretch(number, 1)
    return layout


class Select(QComboBox):
    """A drop-down list of values with their captions."""

    def __init__(self, options: Mapping[Any, str] | Iterable[str] = (), value: Any = None) -> None:
        super().__init__()
        self._values: list[Any] = []
        self.setItemDelegate(QStyledItemDelegate(self))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.setMaxVisibleItems(14)
        self.set_options(options)
        self.set_value(value)

    def set_options(self, options: Mapping[Any, str] | Iterable[str]) -> None:
        """Keeps the choice where it can, and emits nothing."""
        captions = options if isinstance(options, Mapping) else {text: text for text in options}
        chosen, blocked = self.value(), self.blockSignals(True)
        self.clear()
        self._values = list(captions)
        self.addItems(list(captions.values()))
        self.set_value(chosen)
        self.blockSignals(blocked)

    def value(self) -> Any:
        return self._values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def set_value(self, value: Any) -> None:
        if value in self._values:
            self.setCurrentIndex(self._values.index(value))

    def showPopup(self) -> None:
        # The list may be wider than the field, so that no caption is cut.
        view = self.view()
        needed = view.sizeHintForColumn(0) + 2 * view.verticalScrollBar().sizeHint().width()
        view.setMinimumWidth(min(needed, self.screen().availableGeometry().width()))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling past a field must not change it.
        event.ignore()


class SymbolSelect(Select):
    """The choice among a session's symbols, which is hidden where there is only one."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Symbol")
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToContents)
        self.hide()

    def offer(self, symbols: Mapping[str, str] | Iterable[str]) -> None:
        self.set_options(symbols)
        self.setVisible(self.count() > 1)


class SearchBox(QLineEdit):
    """The input that filters a list."""

    def __init__(self, placeholder: str = "Search") -> None:
        super().__init__()
        self.setPlaceholderText(placeholder)
        self.setAccessibleName(placeholder)
        self.setClearButtonEnabled(True)
        self.addAction(icon("magnifying-glass", "faint"), self.ActionPosition.LeadingPosition)


def read_number(text: str) -> float | None:
    """Not below 0. A comma is taken only where it plainly groups thousands, or plainly does not."""
    text = "".join(text.split())
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text):
        text = text.replace(",", "")
    return (
        float(text.replace(",", ".")) if re.fullmatch(r"\d{1,13}([.,]\d*)?|\.\d+", text) else None
    )


def with_decimal_point(text: str, *, whole: bool = False, percent: bool = False) -> str:
    """A typed number as a file would hold it: 3,5 is 3.5 and, for a `percent`, 5% is 5. What is no
    number stays as it is, and so does 1,085 unless it must be `whole`, as it has two readings."""
    digits = "".join(text.split())
    digits = digits.removesuffix("%") if percent else digits
    sign, digits = ("-", digits[1:]) if digits.startswith("-") else ("", digits)
    number = read_number(digits)
    if number is None or (not whole and re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits)):
        return text
    return sign + format(Decimal(repr(number)).normalize(), "f")
