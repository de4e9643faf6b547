"""Questions to the user. All pass through `Dialog.exec` or `QFileDialog`, where tests answer."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from ui.desktop.kit.buttons import Button, Kind
from ui.desktop.kit.layout import STRETCH, Item, column, row
from ui.desktop.kit.text import Label, TextView


class Dialog(QDialog):
    """The base of every dialog: a title, content and a row of choices."""

    def __init__(self, parent: QWidget | None, title: str, *items: Item, width: int = 460) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.choice: str | None = None
        self.body, self.buttons = column(*items), row(STRETCH)
        heading = Label(title, "heading", wrap=True)
        column(heading, (self.body, 1), 6, self.buttons, margins=20, on=self)

    def fit_to_content(self) -> None:
        """For content that unfolds: the dialog grows and shrinks with it."""
        if layout := self.layout():
            self.body.addStrut(self.minimumWidth() - 40)
            layout.setSizeConstraint(layout.SizeConstraint.SetFixedSize)

    def ask(self) -> bool:
        """Whether the user agreed. Its fields can be read until the event loop runs again."""
        agreed = bool(self.exec())
        self.deleteLater()
        return agreed

    def add_choice(self, text: str, kind: Kind = "default") -> Button:
        """A button that closes the dialog, and leaves its text in `choice`."""
        button = Button(text, lambda: self._choose(text), kind=kind)
        button.setDefault(kind == "primary")
        self.buttons.addWidget(button)
        return button

    def add_checked(self, text: str, valid: Callable[[], object]) -> None:
        """A button that closes the dialog only if its content is `valid`."""
        self.buttons.addWidget(
            Button(text, lambda: self._choose(text) if valid() else None, kind="primary")
        )

    def add_cancel(self, text: str = "Cancel") -> None:
        self.buttons.addWidget(Button(text, self.reject))

    def _choose(self, text: str) -> None:
        self.choice = text
        self.accept()


def choose(
    parent: QWidget | None, title: str, text: str, choices: dict[str, Kind], cancel: str = "Cancel"
) -> str | None:
    """The text of the button that was pressed, or None for cancelling."""
    dialog = Dialog(parent, title, Label(text, "muted", wrap=True))
    dialog.add_cancel(cancel)
    for caption, kind in choices.items():
        dialog.add_choice(caption, kind)
    dialog.ask()
    return dialog.choice


def confirm(
    parent: QWidget,
    title: str,
    text: str,
    action: str,
    *,
    danger: bool = False,
    cancel: str = "Cancel",
) -> bool:
    kind: Kind = "danger" if danger else "primary"
    return choose(parent, title, text, {action: kind}, cancel) is not None


def show_text(parent: QWidget, title: str, text: str) -> None:
    dialog = Dialog(parent, title, TextView(text, mono=False), width=640)
    dialog.add_cancel("Close")
    dialog.ask()


def pick_files(parent: QWidget, title: str, kinds: str = "") -> list[Path]:
    return [*map(Path, QFileDialog.getOpenFileNames(parent, title, "", kinds)[0])]


def pick_save_path(parent: QWidget, title: str, name: str, kinds: str = "") -> Path | None:
    chosen = QFileDialog.getSaveFileName(parent, title, name, kinds)[0]
    return Path(chosen) if chosen else None


def pick_folder(parent: QWidget, title: str) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title)
    return Path(chosen) if chosen else None
