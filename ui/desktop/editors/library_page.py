"""A list of documents beside the editor of one."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Generic, TypeVar

from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from cortiq.errors import CortiqError
from cortiq.records import UserConfig
from services.facade.library import (
    Version,
    delete_document,
    duplicate_document,
    import_document,
    save_edited,
    unused_name,
    write_toml,
)
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.editors.editor import Editor
from ui.desktop.kit import STRETCH, Button, Column, column, row

M = TypeVar("M", bound=UserConfig)
_TOML = "TOML files (*.toml)"


class LibraryPage(QWidget, Generic[M]):
    """The base of the pages that create, open, save and delete one kind of document."""

    def __init__(
        self, ctx: AppContext, editor: Editor[M], title: str, about: str, blank: Mapping[str, Any]
    ) -> None:
        super().__init__()
        self.ctx, self.editor, self.store, self._blank = ctx, editor, editor.store, blank
        self._topic, noun = title.lower(), self.store.kind
        self.list: kit.Table[Version[M]] = kit.Table(
            [Column("Name", lambda version: version.name)], lambda version: version.name
        )
        self.list.setFixedWidth(200)
        self.name, self.state = kit.ElidedLabel("", "heading"), kit.Chip()
        self.save_button = Button("Save", self.save, kind="primary", tip="Ctrl+S")
        self._revert = Button("Revert", self._undo_edits)
        actions = {
            "Duplicate": self._duplicate,
            **self._own_actions(),
            "Export as TOML…": self._export,
        }
        self._more = kit.MoreButton(actions | {"Delete…": self._delete})
        self.bar = row(self.name, self.state, STRETCH, self._revert, self.save_button, self._more)
        new = Button(f"New {noun}", self.new, icon="plus")
        self.header = header = kit.PageHeader(
            title, about, Button("Import…", self._import, icon="upload-simple"), new
        )
        first = Button(f"New {noun}", self.new, kind="primary", icon="plus")
        self._stack = QStackedWidget()
        self._stack.addWidget(kit.EmptyState("files", f"No {self._topic} yet", about, first))
        work = row(self.list, (column(self.bar, (editor, 1), spacing=2), 1), spacing=18)
        self._stack.addWidget(kit.boxed(work))
        column(header, (self._stack, 1), spacing=16, margins=kit.PAGE_MARGINS, on=self)
        QShortcut(QKeySequence.StandardKey.Save, self, self.save)
        self.list.picked.connect(self._picked)
        editor.checked.connect(self._show_state)
        ctx.changed.connect(self._changed_elsewhere)

    def _own_actions(self) -> dict[str, Callable[[], object]]:
        """Further entries of the More menu."""
        return {}

    @property
    def _editing(self) -> bool:
        return self._stack.currentIndex() == 1

    def showEvent(self, event: QShowEvent) -> None:
        self.reload()

    def open(self, name: str, tab: str = "", field: str = "") -> None:
        same = self.editor.stored and self.editor.stored.name == name
        if same or self.may_leave():
            self.reload(name)
            if tab:
                self.editor.show_tab(tab)
            if field:
                self.editor.show_field(field)

    def new(self) -> None:
        if self.may_leave():
            name = unused_name(self.ctx.home, self.store, self._blank["name"])
            self._edit(None, {**self._blank, "name": name})

    def reload(self, name: str | None = None) -> None:
        """Unsaved edits stay, unless another document is named."""
        versions, stored = self.store.all(self.ctx.home), self.editor.stored
        self.list.set_rows(versions)
        here = stored.name if stored else None
        if self._editing and self.editor.dirty and name in (None, here):
            return
        chosen = next((v for v in versions if v.name == (name or here)), None)
        if not versions:
            self._stack.setCurrentIndex(0)
        elif not self._editing or (chosen or versions[0]) != stored:
            self._edit(chosen or versions[0])

    def save(self) -> bool:
        if not (self._editing and self.editor.dirty):
            return True
        if (content := self.editor.check()) is None:
            self.editor.reveal_fault()
            self.ctx.notify("It cannot be saved yet: correct what is marked in red.", "warning")
            return False
        was = self.editor.stored.name if self.editor.stored else None
        return self._change(lambda: save_edited(self.ctx.home, self.store, content, was))

    def may_leave(self) -> bool:
        """Ask about unsaved edits. False if the user stays."""
        if not (self._editing and self.editor.dirty):
            return True
        text = f"“{self.name.text()}” has edits that are not saved."
        choice = kit.choose(
            self, "Save your edits?", text, {"Discard": "danger", "Save": "primary"}
        )
        if choice == "Discard":
            self._undo_edits()
        return choice == "Discard" or (choice == "Save" and self.save())

    def _change(self, work: Callable[[], Version[M] | None]) -> bool:
        try:
            saved = work()
        except CortiqError as error:
            self.ctx.show_error(error)
            return False
        if saved:
            self._edit(saved)
        self.reload()
        self.ctx.changed.emit(self._topic)
        return True

    def _edit(self, stored: Version[M] | None, fields: Any = None) -> None:
        self._stack.setCurrentIndex(1)
        self.list.select(stored.name if stored else None)
        self.editor.load(stored, fields)
        if not stored:
            self.editor.tabs.setCurrentIndex(0)

    def _undo_edits(self) -> None:
        if self.editor.stored:
            self._edit(self.editor.stored)
        else:
            self._stack.setCurrentIndex(0)
        self.reload()

    def _picked(self, version: Version[M]) -> None:
        if self.may_leave():
            self.reload(version.name)
        self.list.select(self.editor.stored.name if self.editor.stored else None)

    def _changed_elsewhere(self, topic: str) -> None:
        if topic == self._topic and self.isVisible():
            self.reload()

    def _show_state(self) -> None:
        editor, dirty = self.editor, self.editor.dirty
        self.name.setText(editor.form.parts["name"].value() or "Unnamed")
        if editor.content is None:
            self.state.set("Needs correcting", "danger")
        elif dirty or not editor.stored:
            self.state.set("Not saved", "warning")
        else:
            self.state.set(f"Version {editor.stored.number}", "neutral")
        self.save_button.setEnabled(dirty)
        self._revert.setVisible(dirty)
        self._more.setEnabled(editor.stored is not None)

    def _duplicate(self) -> None:
        if self.may_leave() and (stored := self.editor.stored):
            self._change(lambda: duplicate_document(self.ctx.home, self.store, stored.name))

    def _delete(self) -> None:
        stored, text = self.editor.stored, "All of its versions go. Earlier runs keep their copies."
        if stored and kit.confirm(self, f"Delete “{stored.name}”?", text, "Delete", danger=True):
            self._stack.setCurrentIndex(0)
            self._change(lambda: delete_document(self.ctx.home, self.store, stored.name))

    def _import(self) -> None:
        if self.may_leave():
            for path in kit.pick_files(self, "Import", _TOML):
                self._change(partial(import_document, self.ctx.home, self.store, path))

    def _export(self) -> None:
        if not (self.may_leave() and (stored := self.editor.stored)):
            return
        if path := kit.pick_save_path(self, "Export", f"{stored.name}.toml", _TOML):
            self.ctx.call(
                lambda: write_toml(path, stored.content), lambda _: self.ctx.notify(f"Wrote {path}")
            )
