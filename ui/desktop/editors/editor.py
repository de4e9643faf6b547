"""What the editors of sessions, playbooks and data packages have in common."""

from typing import Any, Generic, TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from cortiq.records import UserConfig
from services.facade.library import DocumentStore, Version
from ui.desktop.app_context import AppContext
from ui.desktop.editors.history import History
from ui.desktop.forms.from_models import validated
from ui.desktop.forms.groups import Group, Items, Maybe
from ui.desktop.forms.parts import Leaf, Part
from ui.desktop.kit import STRETCH, Card, column, reveal, scrolled
from ui.desktop.kit.layout import Item

M = TypeVar("M", bound=UserConfig)
CHECK_AFTER_MS = 150


class Editor(QWidget, Generic[M]):
    """The form and tabs for one document. It checks as the user types, and knows if it is dirty."""

    # After each pause in typing, and each load.
    checked = Signal()

    def __init__(self, ctx: AppContext, store: DocumentStore[M], form: Group) -> None:
        super().__init__()
        self.ctx, self.store, self.form = ctx, store, form
        self.stored: Version[M] | None = None
        # None while a field is wrong.
        self.content: M | None = None
        self.tabs, self.history = QTabWidget(), History(ctx, store, self.restore)
        self._untouched: Any = None
        self._timer = QTimer(self, interval=CHECK_AFTER_MS, singleShot=True)
        self._timer.timeout.connect(self.check)
        form.changed.connect(self._timer.start)
        self.tabs.setDocumentMode(False)
        column((self.tabs, 1), on=self)

    @property
    def dirty(self) -> bool:
        return self.stored is None or self.form.value() != self._untouched

    def add_tab(self, title: str, *items: Item) -> None:
        self.tabs.addTab(scrolled(column(*items, STRETCH, margins=(0, 14, 8, 8)), 1100), title)

    def show_tab(self, title: str) -> None:
        titles = [self.tabs.tabText(index) for index in range(self.tabs.count())]
        self.tabs.setCurrentIndex(titles.index(title))

    def show_field(self, path: str) -> None:
        """Go as far along a dotted path as the form has parts for."""
        part: Part = self.form
        for step in path.split("."):
            inner = part.part if isinstance(part, Maybe) else part
            if isinstance(inner, Group) and step in inner.parts:
                part = inner.parts[step]
            elif isinstance(inner, Items) and step.isdigit() and int(step) < len(inner.parts):
                part = inner.parts[int(step)]
        for index in range(self.tabs.count()):
            if (page := self.tabs.widget(index)) and page.isAncestorOf(part):
                self.tabs.setCurrentIndex(index)
                reveal(part.field.input if isinstance(part, Leaf) else part)

    def load(self, stored: Version[M] | None, fields: Any = None) -> None:
        """A stored version or, with `fields`, something new."""
        self.stored = stored
        self.form.load(stored.content.model_dump(mode="json") if stored else fields)
        self._untouched = self.form.value()
        self.history.show_versions(stored.name if stored else None)
        self.check()

    def restore(self, content: M) -> None:
        """Put an earlier version in the form, to be saved as the next."""
        name = self.form.parts["name"].value()
        self.form.load(content.model_dump(mode="json") | {"name": name})
        self.tabs.setCurrentIndex(0)
        self.check()

    def check(self) -> M | None:
        self._timer.stop()
        self.content = validated(self.store.model, self.form)
        self.checked.emit()
        return self.content

    def reveal_fault(self) -> None:
        for index in range(self.tabs.count()):
            page = self.tabs.widget(index)
            leaves = page.findChildren(Leaf) if page else []
            groups = page.findChildren(Group) if page else []
            if any(leaf.field.error for leaf in leaves) or any(g.problem.text() for g in groups):
                self.tabs.setCurrentIndex(index)
                return


def simple_editor(ctx: AppContext, store: DocumentStore[M], form: Group, title: str) -> Editor[M]:
    editor = Editor(ctx, store, form)
    editor.add_tab(title, Card("", form))
    editor.tabs.addTab(editor.history, "History")
    return editor
