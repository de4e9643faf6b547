"""The models that are set up, in Settings."""

from typing import NamedTuple

from cortiq.session.provider import NamedModel
from services.facade.library import MODELS
from services.facade.models import describe_server, key_state, named_models
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.kit import STRETCH, Button, Column, row
from ui.desktop.model_setup.dialog import set_up_model

_ABOUT = "Set one up once, then pick it in sessions and studies. Each takes its own copy."


class _Row(NamedTuple):
    model: NamedModel
    key: str


class NamedModelsCard(kit.Card):
    """The settings card that adds, edits and removes named models."""

    def __init__(self, ctx: AppContext) -> None:
        self._ctx = ctx
        self.table: kit.Table[_Row] = kit.Table(
            [
                Column("Name", lambda each: each.model.name),
                Column("Provider", lambda each: describe_server(each.model.provider)),
                Column("Model", lambda each: each.model.provider.model),
                Column(
                    "Key",
                    lambda each: each.key,
                    width=130,
                    tone=lambda each: "danger" if each.key == "Missing" else "muted",
                ),
            ],
            lambda each: each.model.name,
            sortable=False,
        )
        add = Button(
            "Set up a model…", lambda: set_up_model(ctx, self), kind="primary", icon="plus"
        )
        self._on_chosen = Button("Edit…", self._edit), Button("Remove…", self._remove)
        super().__init__("Models", self.table, row(add, *self._on_chosen, STRETCH), hint=_ABOUT)
        self.table.opened.connect(self._edit)
        self._show([])

    def reload(self) -> None:
        def read() -> list[_Row]:
            return [_Row(each, key_state(each.provider)) for each in named_models(self._ctx.home)]

        self._ctx.call(read, self._show, owner=self, latest="models")

    def _show(self, rows: list[_Row]) -> None:
        self.table.set_rows(rows)
        self.table.fit_rows(8)
        if rows and not self.table.current():
            self.table.select(rows[0].model.name)
        for widget in (self.table, *self._on_chosen):
            widget.setVisible(bool(rows))

    def _edit(self) -> None:
        if chosen := self.table.current():
            set_up_model(self._ctx, self, chosen.model, chosen.model.name)

    def _remove(self) -> None:
        if not (chosen := self.table.current()):
            return
        name, text = chosen.model.name, "Its key stays, and sessions keep their copies."
        if kit.confirm(self, f"Remove “{name}”?", text, "Remove", danger=True):
            MODELS.delete(self._ctx.home, name)
            self._ctx.changed.emit("settings")
