"""The parts of a form that hold one value."""

import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QCompleter, QLineEdit, QPlainTextEdit, QWidget

from ui.desktop.kit import STRETCH, Field, Select, boxed, column, plain_tip, row
from ui.desktop.kit.fields import with_decimal_point
from ui.desktop.wording import plain

Errors = Mapping[str, str]
# In pixels: what a text box's frame and margins take of its width.
_PADDING_ACROSS = 32


class Part(QWidget):
    """Its value is plain data, as in a TOML file. None leaves a field at its default."""

    changed = Signal()
    # It takes a whole row of its form.
    wide = False
    # Its None is a value, and not the field's default.
    nullable = False

    def value(self) -> Any:
        raise NotImplementedError

    def load(self, value: Any) -> None:
        raise NotImplementedError

    def show_errors(self, errors: Errors) -> None:
        """By dotted path from here; "" is this part itself."""
        raise NotImplementedError

    def touch(self, *_: object) -> None:
        self.changed.emit()


class Leaf(Part):
    """The base of a labelled input with a place for its error."""

    def __init__(self, label: str, input: QWidget, hint: str = "") -> None:
        super().__init__()
        self.field = Field(label, input, hint)
        column(self.field, on=self)

    def show_errors(self, errors: Errors) -> None:
        self.field.set_error(plain(next(iter(errors.values()), "")))


class Line(Leaf):
    """An input for one line of text or a number."""

    def __init__(
        self, label: str, hint: str = "", empty: str = "", suggestions: Iterable[str] = ()
    ) -> None:
        self.input = QLineEdit()
        super().__init__(label, self.input, hint)
        self.input.setPlaceholderText(empty)
        self.input.textChanged.connect(self.touch)
        # From what is typed to what a file would hold.
        self.read: Callable[[str], str] = str
        if offered := [*suggestions]:
            self.suggest(offered)

    def suggest(self, texts: list[str]) -> None:
        completer = QCompleter(texts, self.input)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.input.setCompleter(completer)

    def value(self) -> Any:
        return self.read(self.input.text().strip()) or None

    def load(self, value: Any) -> None:
        self.input.setText(spelled(value))
        self.input.setCursorPosition(0)


class Words(Line):
    """A list on one line. Commas within brackets, as in MACD(12,26,9), do not part it."""

    def value(self) -> Any:
        items, depth = [""], 0
        for letter in self.input.text():
            depth += (letter == "(") - (letter == ")")
            if letter in ",;" and depth <= 0:
                items.append("")
            else:
                items[-1] += letter
        return [item.strip() for item in items if item.strip()]

    def load(self, value: Any) -> None:
        super().load(", ".join(value or ()))


class NamedNumbers(Words):
    """A mapping on one line, as in `USDJPY = 150, EURUSD = 1.1`."""

    def value(self) -> Any:
        items = re.split(r";|,(?!\d)", self.input.text())
        pairs = (item.partition("=") for item in items if item.strip())
        return {name.strip(): with_decimal_point(number.strip()) for name, _, number in pairs}

    def load(self, value: Any) -> None:
        super().load([f"{name} = {spelled(number)}" for name, number in (value or {}).items()])


class Prose(Leaf):
    """It grows with its text, so that the page scrolls and the field does not."""

    wide = True
    MOST_LINES = 14

    def __init__(self, label: str, hint: str = "", empty: str = "") -> None:
        self.input = QPlainTextEdit(placeholderText=empty)
        super().__init__(label, self.input, hint)
        self.input.setTabChangesFocus(True)
        self.input.textChanged.connect(self.touch)
        self.input.textChanged.connect(self._fit)
        self._fit()

    def value(self) -> Any:
        return self.input.toPlainText()

    def load(self, value: Any) -> None:
        self.input.setPlainText(value or "")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """By the font, as the box itself wraps only the lines that it has shown."""
        font, room = self.input.fontMetrics(), QRect(0, 0, self.width() - _PADDING_ACROSS, 0)
        text = self.input.toPlainText()[: self.MOST_LINES * 400]
        high = font.boundingRect(room, Qt.TextFlag.TextWordWrap, text).height()
        lines = min(max(round(high / font.lineSpacing()), 2), self.MOST_LINES)
        self.input.setFixedHeight(lines * (font.lineSpacing() + 1) + 20)


class Lines(Prose):
    """A list with an item to a line."""

    def value(self) -> Any:
        return [line.strip() for line in super().value().splitlines() if line.strip()]

    def load(self, value: Any) -> None:
        super().load("\n".join(value or ()))


class Choice(Leaf):
    """An input for one of a fixed set of values."""

    def __init__(self, label: str, options: Mapping[Any, str], hint: str = "") -> None:
        self.input = Select(options)
        super().__init__(label, self.input, hint)
        self.input.currentIndexChanged.connect(self.touch)

    def value(self) -> Any:
        return self.input.value()

    def load(self, value: Any) -> None:
        self.input.setCurrentIndex(0)
        self.input.set_value(value)


class Switch(Leaf):
    """An input for yes or no."""

    wide = True

    def __init__(self, label: str, hint: str = "") -> None:
        self.input = QCheckBox(label)
        super().__init__("", self.input)
        self.input.setToolTip(plain_tip(hint))
        self.input.toggled.connect(self.touch)

    def value(self) -> Any:
        return self.input.isChecked()

    def load(self, value: Any) -> None:
        self.input.setChecked(bool(value))


class Several(Leaf):
    """An input for any number of a fixed set of values."""

    wide = True

    def __init__(
        self,
        label: str,
        options: Iterable[str],
        caption: Callable[[str], str] = str,
        hint: str = "",
    ) -> None:
        self.boxes = {option: QCheckBox(caption(option)) for option in options}
        self._loaded: list[str] = []
        super().__init__(label, boxed(row(*self.boxes.values(), STRETCH, spacing=14)), hint)
        for box in self.boxes.values():
            box.toggled.connect(self.touch)

    def value(self) -> Any:
        """In the order in which they were loaded, so that showing a list does not change it."""
        chosen = [option for option, box in self.boxes.items() if box.isChecked()]
        return self._loaded if set(chosen) == set(self._loaded) else chosen

    def load(self, value: Any) -> None:
        self._loaded = list(value or ())
        for option, box in self.boxes.items():
            box.setChecked(option in (value or ()))


class Span(Leaf):
    """A least and a most, either of which may be left out."""

    def __init__(self, label: str) -> None:
        self.ends = {"min": QLineEdit(), "max": QLineEdit()}
        super().__init__(label, boxed(row(*self.ends.values(), spacing=6)))
        for name, box in self.ends.items():
            box.setPlaceholderText(name)
            box.setAccessibleName(f"{label}, {name}")
            box.textChanged.connect(self.touch)

    def value(self) -> Any:
        return {
            name: with_decimal_point(text)
            for name, box in self.ends.items()
            if (text := box.text().strip())
        } or None

    def load(self, value: Any) -> None:
        for name, box in self.ends.items():
            box.setText(spelled((value or {}).get(name)))


def spelled(value: Any) -> str:
    if isinstance(value, float):
        return format(Decimal(repr(value)).normalize(), "f")
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
