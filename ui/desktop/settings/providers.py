"""The API keys, in Settings."""

from PySide6.QtWidgets import QLineEdit

from services.facade.models import (
    Endpoint,
    endpoint_name,
    endpoints,
    key_variable,
    remember_endpoint,
    remove_key,
    set_key,
)
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.kit import Button, Column, row

_KEYS = "A key is kept in the system's keyring, and is sent only to its own provider."


class KeysCard(kit.Card):
    """The settings card that stores and removes API keys."""

    def __init__(self, ctx: AppContext) -> None:
        self._ctx, self.endpoint, self.key = ctx, QLineEdit("openai"), QLineEdit()
        self.table: kit.Table[Endpoint] = kit.Table(
            [
                Column("Provider", lambda each: each.name),
                Column(
                    "Key",
                    lambda each: each.state,
                    tone=lambda e: "success" if e.has_key else "muted",
                ),
                Column("Or set this variable", lambda each: key_variable(each.name)),
            ],
            lambda each: each.name,
            sortable=False,
        )
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        for box, name in (
            (self.endpoint, "openai, anthropic, or a host"),
            (self.key, "Paste the key"),
        ):
            box.setPlaceholderText(name)
            box.setAccessibleName(name)
        buttons = Button("Save key", self._save), Button("Remove key", self._remove)
        super().__init__(
            "Keys",
            self.table,
            row((self.endpoint, 1), (self.key, 2), *buttons),
            hint=_KEYS,
        )
        self.table.picked.connect(lambda each: self.endpoint.setText(each.name))

    def reload(self) -> None:
        def show(found: list[Endpoint]) -> None:
            self.table.set_rows(found)
            self.table.fit_rows()

        self._ctx.call(lambda: endpoints(self._ctx.home), show, owner=self, latest="keys")

    def _save(self) -> None:
        typed, key = self.endpoint.text(), self.key.text()

        def save() -> str:
            name = endpoint_name(typed)
            set_key(name, key)
            remember_endpoint(self._ctx.home, name)
            return f"The key for {name} is in the keyring."

        self._ctx.call(save, self._done, owner=self)

    def _remove(self) -> None:
        typed = self.endpoint.text()

        def remove() -> str:
            name = endpoint_name(typed)
            remove_key(name)
            return f"The key for {name} was removed."

        self._ctx.call(remove, self._done, owner=self)

    def _done(self, message: str) -> None:
        self.key.clear()
        self._ctx.notify(message)
        self._ctx.changed.emit("settings")
