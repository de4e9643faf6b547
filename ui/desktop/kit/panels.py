"""The larger pieces that pages are made of."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QScrollArea, QSizePolicy, QWidget

from ui.desktop.kit.buttons import Button
from ui.desktop.kit.icons import Icon
from ui.desktop.kit.layout import STRETCH, Item, add, boxed, clear, column, restyle, row
from ui.desktop.kit.text import ElidedLabel, Label
from ui.desktop.kit.theming import Tone, tabular
from ui.desktop.wording import plain

TONE_ICONS: dict[Tone, str] = {
    "neutral": "info",
    "accent": "info",
    "success": "check-circle",
    "warning": "warning",
    "danger": "warning-circle",
}


class PageHeader(QWidget):
    """A page's title, subtitle and main actions."""

    def __init__(
        self,
        title: str,
        subtitle: str = "",
        *actions: QWidget,
        back: Callable[[], object] | None = None,
    ) -> None:
        super().__init__()
        self.title, self.subtitle = ElidedLabel(title, "title"), ElidedLabel(subtitle, "muted")
        self.chips, self.buttons = row(spacing=6), row(*actions)
        words = column(row(self.title, self.chips, STRETCH, spacing=10), self.subtitle, spacing=3)
        self.back = Button("", back, kind="ghost", icon="arrow-left", tip="Back") if back else None
        row(*([self.back] if self.back else []), (words, 1), self.buttons, spacing=10, on=self)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)


class Card(QFrame):
    """A framed group of widgets under an optional title."""

    def __init__(self, title: str = "", *items: Item, hint: str = "") -> None:
        super().__init__()
        self.setObjectName("card")
        self.body = column(margins=16, on=self)
        self.title, self.buttons = ElidedLabel(title, "heading"), row(spacing=4)
        if title:
            heading = column(row(self.title, STRETCH, self.buttons), spacing=3)
            if hint:
                heading.addWidget(Label(hint, "muted", wrap=True))
            self.body.addLayout(heading)
        add(self.body, *items)


class Fold(QWidget):
    """What is rarely needed, behind a title that opens it."""

    def __init__(self, title: str, *items: Item) -> None:
        super().__init__()
        self._title, self._content = title, boxed(column(*items))
        self._button = Button(title, lambda: self.set_open(not self.is_open), kind="ghost")
        column(row(self._button, STRETCH), self._content, spacing=8, on=self)
        self.set_open(False)

    @property
    def is_open(self) -> bool:
        return not self._content.isHidden()

    def set_open(self, opened: bool) -> None:
        self._content.setVisible(opened)
        self._button.set(self._title, "caret-down" if opened else "caret-right")


def reveal(widget: QWidget) -> None:
    """Open the folds around an input, scroll to it and give it the focus."""
    around = widget.parentWidget()
    while around:
        if isinstance(around, Fold):
            around.set_open(True)
        elif isinstance(around, QScrollArea):
            # Once what has just been opened is laid out.
            QTimer.singleShot(0, widget, partial(around.ensureWidgetVisible, widget, 0, 200))
        around = around.parentWidget()
    widget.setFocus()


class Stat(QWidget):
    """A figure under its name."""

    def __init__(self, name: str, value: str = "–", note: str = "", tone: str = "") -> None:
        super().__init__()
        self.value, self.note = Label(value, "figure", tone=tone), ElidedLabel(note, "caption")
        self.value.setFont(tabular(self.value.font()))
        column(ElidedLabel(name, "caption"), self.value, self.note, STRETCH, spacing=2, on=self)
        self.set(value, note, tone)

    def set(self, value: str, note: str = "", tone: str = "") -> None:
        self.value.set(value, tone)
        self.note.setText(note)
        self.note.setVisible(bool(note))


class Banner(QFrame):
    """A message within the page. It is hidden while it has no text."""

    def __init__(self, text: str = "", tone: Tone = "accent", *actions: QWidget) -> None:
        super().__init__()
        self.setObjectName("banner")
        self._icon, self.label = Icon("info"), Label(wrap=True, selectable=True)
        self.words, self.buttons = column(self.label, spacing=8), row(*actions)
        row(self._icon, (self.words, 1), self.buttons, spacing=10, margins=(12, 9, 12, 9), on=self)
        self._look(text, tone)
        if not text:
            self.hide()

    def set(self, text: str, tone: Tone | None = None, *actions: QWidget) -> None:
        """Actions, if there are any, replace the present ones."""
        self._look(text, tone or self.property("tone"))
        if actions:
            clear(self.buttons)
            add(self.buttons, *actions)
        self.setVisible(bool(text))

    def text(self) -> str:
        return self.label.text()

    def _look(self, text: str, tone: Tone) -> None:
        # What goes wrong is worded by the services, for every face.
        self.label.setText(plain(text) or text if tone in ("warning", "danger") else text)
        self._icon.set(TONE_ICONS[tone], tone)
        restyle(self, tone=tone)


class EmptyState(QWidget):
    """What a place is for, and what to do next."""

    def __init__(self, icon: str, title: str, text: str = "", *actions: QWidget) -> None:
        super().__init__()
        self.title, self.text = Label(title, "heading"), Label(text, "muted", wrap=True)
        for label in (self.title, self.text):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.text.setMaximumWidth(440)
        column(
            STRETCH,
            row(STRETCH, Icon(icon, "faint", 40), STRETCH),
            4,
            self.title,
            row(STRETCH, (self.text, 100), STRETCH),
            8,
            row(STRETCH, *actions, STRETCH),
            STRETCH,
            spacing=6,
            margins=24,
            on=self,
        )


class Progress(QProgressBar):
    """A thin bar for the share of work that is done."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextVisible(False)
        self.set(0)

    def set(self, share: float | None) -> None:
        """From 0 to 1, or None for work of unknown length."""
        self.setRange(0, 0 if share is None else 1000)
        self.setValue(round(1000 * (share or 0)))


class Facts(QWidget):
    """Labels with their values, in columns. Its widgets stay, so a refresh does not flicker."""

    LONG = 48

    def __init__(self, columns: int = 1) -> None:
        super().__init__()
        self._columns = [column(spacing=7) for _ in range(columns)]
        self._labels: dict[str, Label] = {}
        self._shape: list[tuple[str, bool]] = []
        row(*((column(each, STRETCH, spacing=0), 1) for each in self._columns), spacing=32, on=self)

    def set(self, facts: Mapping[str, str]) -> None:
        shape = [(name, len(text) > self.LONG or "\n" in text) for name, text in facts.items()]
        if shape != self._shape:
            self._shape, self._labels = shape, {}
            for each in self._columns:
                clear(each)
            for number, (name, long) in enumerate(shape):
                value = self._labels[name] = Label(wrap=long, selectable=True)
                value.setFont(tabular(value.font()))
                title = ElidedLabel(name, "muted")
                line = column(title, value, spacing=2) if long else row(title, STRETCH, value)
                self._columns[number * len(self._columns) // len(shape)].addLayout(line)
        for name, text in facts.items():
            self._labels[name].setText(text)
