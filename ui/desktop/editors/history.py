"""A document's versions, each with what it changed."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from services.facade.library import DocumentStore, Version
from services.facade.times import format_time
from ui.desktop.app_context import AppContext
from ui.desktop.kit import STRETCH, Button, Column, DiffView, Label, Table, column, row
from ui.presenters.setting_names import changed_lines, document_lines


class History(QWidget):
    """The tab that lists a document's versions and restores one."""

    def __init__(
        self, ctx: AppContext, store: DocumentStore[Any], restore: Callable[[Any], object]
    ) -> None:
        super().__init__()
        self._ctx, self._store = ctx, store
        self.table: Table[Version[Any]] = Table(
            [
                Column("Version", lambda v: str(v.number), width=76),
                Column("Saved", lambda v: format_time(v.saved_at)),
            ],
            lambda version: version.number,
            empty="Nothing is saved yet.",
            sortable=False,
        )
        self.diff, self._title = DiffView(), Label("", "heading")
        self._restore = Button(
            "Restore this version",
            lambda: (chosen := self.table.current()) and restore(chosen.content),
            icon="arrow-counter-clockwise",
        )
        self.table.setFixedWidth(230)
        self.table.picked.connect(self._show)
        right = column(row(self._title, STRETCH, self._restore), (self.diff, 1), spacing=8)
        row(self.table, (right, 1), spacing=14, margins=(0, 14, 0, 0), on=self)

    def show_versions(self, name: str | None) -> None:
        self._ctx.call(
            lambda: self._store.history(self._ctx.home, name) if name else [],
            self._take,
            owner=self,
            latest="versions",
        )

    def _take(self, versions: list[Version[Any]]) -> None:
        self.table.set_rows(versions)
        self.table.select(versions[0].number if versions else None)
        self._show(self.table.current())

    def _show(self, version: Version[Any] | None) -> None:
        self._restore.setEnabled(version is not None and version is not self.table.rows[0])
        if version is None:
            self._title.setText("")
            self.diff.setPlainText("")
        elif before := [each for each in self.table.rows if each.number < version.number]:
            self._title.setText(f"What version {version.number} changed")
            self.diff.setPlainText("\n".join(changed_lines(before[0].content, version.content)))
        else:
            self._title.setText("The first version")
            self.diff.setPlainText("\n".join(document_lines(version.content)))
