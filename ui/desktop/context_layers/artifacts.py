"""Reading, typing and importing a context package's artifacts."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from cortiq.errors import RefusedError
from cortiq.session.context import Artifact, ContextPackage
from services.facade.context import (
    StoredArtifact,
    add_artifact,
    readable_artifacts,
    remove_artifact,
)
from services.facade.times import format_time, local_zone_name
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.kit import STRETCH, Button, Column, Field, column, row


class ArtifactsDialog(kit.Dialog):
    """Lists one package's artifacts, and adds or removes them."""

    def __init__(
        self,
        ctx: AppContext,
        parent: QWidget,
        symbol: str,
        package: ContextPackage,
        at: int | None = None,
    ) -> None:
        """It opens on the artifact that is in force `at` a time, or else on the newest."""
        self._ctx, self._symbol, self._package, self._at = ctx, symbol, package, at
        self.table: kit.Table[StoredArtifact] = kit.Table(
            [
                Column("Effective", lambda each: format_time(each.artifact.effective), width=150),
                Column(
                    "Source",
                    lambda each: each.model.partition(" (")[0] or each.artifact.source.capitalize(),
                ),
            ],
            lambda each: each.id,
            empty="None yet.",
        )
        self.effective, self.expires = (
            kit.TimeInput("Effective"),
            kit.TimeInput("Expires", end=True),
        )
        self.text, self.note = QPlainTextEdit(), kit.Banner()
        self._delete = Button("Delete", self._remove, kind="danger")
        self.expires.setPlaceholderText(f"After {package.lifetime // 3600} hours")
        self.table.setFixedWidth(290)
        times = kit.grid(
            Field(f"Effective ({local_zone_name()})", self.effective),
            Field("Expires", self.expires),
        )
        left = column(
            (self.table, 1),
            row(Button("New", self._new, icon="plus"), Button("Import…", self._import), STRETCH),
        )
        right = column(
            times,
            (self.text, 1),
            self.note,
            row(self._delete, STRETCH, Button("Save", self._save, kind="primary")),
        )
        super().__init__(
            parent, f"{package.name} for {symbol}", (row(left, (right, 1), spacing=16), 1)
        )
        self.add_cancel("Close")
        self.resize(900, 560)
        self.table.picked.connect(self._show)
        self._reload()

    def reject(self) -> None:
        text = "The text has edits that are not saved."
        if not self.text.document().isModified() or kit.confirm(
            self, "Close?", text, "Discard", danger=True
        ):
            super().reject()

    def _reload(self, _: object = None) -> None:
        self._ctx.call(
            lambda: readable_artifacts(self._ctx.home, self._symbol, self._package),
            self._take,
            owner=self,
        )

    def _take(self, found: list[StoredArtifact]) -> None:
        self.table.set_rows(found[::-1])
        due = [each for each in found if self._at is None or each.artifact.effective <= self._at]
        self._show(due[-1] if due else None)

    def _show(self, stored: StoredArtifact | None) -> None:
        self.table.select(stored.id if stored else None)
        self._delete.setEnabled(stored is not None)
        self.text.setPlainText(stored.artifact.text if stored else "")
        self.effective.clear()
        self.expires.clear()
        if stored:
            self.effective.set_value(stored.artifact.effective)
            self.expires.set_value(stored.artifact.expires)
        generated = stored and stored.artifact.source == "generated"
        typed = "Write only what was known at the effective time. Cortiq cannot check that."
        self.note.set(
            "Written from earlier data alone. Prices are real." if generated else typed, "neutral"
        )

    def _new(self) -> None:
        self._show(None)
        self.effective.setFocus()

    def _save(self) -> None:
        try:
            start = self.effective.value()
            end = self.expires.value() if self.expires.text() else start + self._package.lifetime
            fields = {"package": self._package.name, "effective": start, "expires": end}
            artifact = Artifact.parse(fields | {"text": self.text.toPlainText()})
        except RefusedError as error:
            return self.note.set(str(error), "danger")
        chosen, self._at = self.table.current(), start
        if chosen and (
            chosen.artifact.effective,
            chosen.artifact.expires,
            chosen.artifact.text,
        ) == (start, end, artifact.text):
            return None
        return self._ctx.call(
            lambda: add_artifact(
                self._ctx.home, self._symbol, [artifact], chosen.id if chosen else None
            ),
            self._changed,
            lambda error: self.note.set(str(error), "danger"),
            owner=self,
        )

    def _remove(self) -> None:
        chosen, text = self.table.current(), "Earlier runs keep their copies."
        if chosen and kit.confirm(self, "Delete this text?", text, "Delete", danger=True):
            self._ctx.call(
                lambda: remove_artifact(self._ctx.home, chosen.id), self._changed, owner=self
            )

    def _import(self) -> None:
        from services.facade.context import import_artifacts
        from ui.desktop.questions import asking

        if paths := kit.pick_files(self, "CSV files with a time and a text"):
            where = self._ctx.home, self._symbol, self._package
            asking(
                self._ctx, self, lambda said: import_artifacts(*where, paths, said), self._changed
            )

    def _changed(self, _: object) -> None:
        self._ctx.changed.emit("context")
        self._reload()
