"""The parts of a form that hold other parts."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from ui.desktop.forms.parts import Errors, Part
from ui.desktop.kit import STRETCH, Banner, Button, Card, Label, MenuButton, column, grid, row
from ui.desktop.wording import plain


def within(errors: Errors, name: str) -> dict[str, str]:
    paths = ((path.partition("."), message) for path, message in errors.items())
    return {rest: message for (first, _, rest), message in paths if first == name}


class Group(Part):
    """Named parts. Fields that it has no part for pass through it as they were loaded."""

    wide = True

    def __init__(self, parts: Mapping[str, Part]) -> None:
        super().__init__()
        self.parts, self.problem = dict(parts), Banner("", "danger")
        self._loaded: dict[str, Any] = {}
        for part in self.parts.values():
            part.changed.connect(self.changed)

    def value(self) -> Any:
        fields = self._loaded | {name: part.value() for name, part in self.parts.items()}
        kept = {name for name, part in self.parts.items() if part.nullable}
        return {name: value for name, value in fields.items() if value is not None or name in kept}

    def load(self, value: Any) -> None:
        self._loaded = dict(value or {})
        for name, part in self.parts.items():
            part.load(self._loaded.get(name))

    def show_errors(self, errors: Errors) -> None:
        for name, part in self.parts.items():
            part.show_errors(within(errors, name))
        unplaced = [
            f"{path}: {message}".lstrip(": ")
            for path, message in errors.items()
            if path.partition(".")[0] not in self.parts
        ]
        self.problem.set(" ".join(map(plain, unplaced)))


def laid_out(parts: list[Part], columns: int) -> Any:
    """Narrow parts side by side, and wide ones on rows of their own."""
    layout, narrow = column(), list[QWidget]()
    for part in [*parts, None]:
        if part is not None and not part.wide:
            narrow.append(part)
            continue
        if narrow:
            layout.addLayout(grid(*narrow, columns=columns))
            narrow = []
        if part is not None:
            layout.addWidget(part)
    return layout


class Form(Group):
    """Named parts in a grid, whose value is a mapping of theirs."""

    def __init__(self, parts: Mapping[str, Part], columns: int = 3) -> None:
        super().__init__(parts)
        column(laid_out([*parts.values()], columns), self.problem, on=self)


class Maybe(Part):
    """A part that can be switched off. What was typed in it stays while it is."""

    wide = True

    def __init__(self, label: str, part: Part, default: Mapping[str, Any]) -> None:
        super().__init__()
        self.switch, self.part, self._default = QCheckBox(label), part, default
        column(self.switch, part, on=self)
        part.hide()
        part.changed.connect(self.changed)
        self.switch.toggled.connect(part.setVisible)
        self.switch.toggled.connect(self.touch)

    def value(self) -> Any:
        return self.part.value() if self.switch.isChecked() else None

    def load(self, value: Any) -> None:
        self.switch.setChecked(value is not None)
        self.part.load(self._default if value is None else value)

    def show_errors(self, errors: Errors) -> None:
        self.part.show_errors(errors)


class Items(Part):
    """A list of like parts, each in a card that can be moved up or removed."""

    wide = True

    def __init__(self, noun: str, make: Callable[[], Part], blank: Mapping[str, Any]) -> None:
        super().__init__()
        self.parts: list[Part] = []
        # Further buttons for each card, by their captions.
        self.card_actions: dict[str, Callable[[Part], object]] = {}
        self._noun, self._make, self._cards = noun, make, list[Card]()
        self._list, self._problem = column(), Label(tone="danger", wrap=True)
        self.add = Button(f"Add {noun.lower()}", partial(self.append, blank), icon="plus")
        self.buttons = row(self.add, (self._problem, 1), STRETCH)
        column(self._list, self.buttons, on=self)

    def offer(self, text: str) -> MenuButton:
        """A further button, for adding ready-made items."""
        button = MenuButton(text, {}, icon="book-open")
        self.buttons.insertWidget(1, button)
        return button

    def value(self) -> Any:
        return [part.value() for part in self.parts]

    def load(self, value: Any) -> None:
        items = list(value or ())
        while len(self.parts) > len(items):
            self._remove(self.parts[-1])
        for part, item in zip(self.parts, items, strict=False):
            part.load(item)
        for item in items[len(self.parts) :]:
            self.append(item)

    def show_errors(self, errors: Errors) -> None:
        for number, part in enumerate(self.parts):
            part.show_errors(within(errors, str(number)))
        # A list with a faulty item is also reported as too short, which would only confuse.
        self._problem.setText(errors.get("", "") if len(errors) == 1 else "")

    def append(self, item: Any) -> None:
        part = self._make()
        part.load(item)
        card = Card(self._noun, part)
        for caption, act in self.card_actions.items():
            card.buttons.addWidget(Button(caption, partial(act, part), kind="ghost"))
        for icon, tip, act in (
            ("arrow-up", "Move up", self._raise),
            ("trash", "Remove", self._remove),
        ):
            card.buttons.addWidget(Button("", partial(act, part), kind="ghost", icon=icon, tip=tip))
        self.parts.append(part)
        self._cards.append(card)
        self._list.addWidget(card)
        part.changed.connect(self.changed)
        self._renumber()

    def _raise(self, part: Part) -> None:
        if index := self.parts.index(part):
            self.parts.insert(index - 1, self.parts.pop(index))
            self._cards.insert(index - 1, self._cards.pop(index))
            self._list.insertWidget(index - 1, self._cards[index - 1])
            self._renumber()

    def _remove(self, part: Part) -> None:
        card = self._cards.pop(self.parts.index(part))
        self.parts.remove(part)
        card.hide()
        card.deleteLater()
        self._renumber()

    def _renumber(self) -> None:
        for number, card in enumerate(self._cards, 1):
            card.title.setText(f"{self._noun} {number}")
        self.touch()
