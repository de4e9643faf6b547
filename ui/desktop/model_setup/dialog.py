"""The dialog in which a model is set up."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from cortiq.errors import CortiqError
from cortiq.session.provider import NamedModel, Price, Provider
from cortiq.wording import counted
from services.facade.models import (
    OTHER_SERVER,
    PRESETS,
    is_local_address,
    models_offered,
    preset_of,
    save_named_model,
    try_connection,
)
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.forms.from_models import form_of, parts_of, validated
from ui.desktop.forms.groups import Group, Maybe, laid_out
from ui.desktop.forms.parts import Leaf, Line
from ui.desktop.kit import Button, Field, boxed, column, grid, row
from ui.desktop.wording import plain

_ABOUT_KEY = (
    "It is kept in the system's keyring. Leave it empty if it is saved already, "
    "or the server is your own."
)
_ABOUT_FREE = "Not if this address passes calls on to a provider that bills you."
_FREE = Price(input=0, output=0)


class ModelName(Leaf):
    """An input for a model's name, which is typed or picked from the server's list."""

    def __init__(self, fetch: Button) -> None:
        self.input = QComboBox(editable=True, maxVisibleItems=14)
        self.input.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.input.setAccessibleName("Model")
        super().__init__("Model", boxed(row((self.input, 1), fetch)))

    def value(self) -> Any:
        return self.input.currentText().strip()

    def load(self, value: Any) -> None:
        self.input.setEditText(value or "")

    def offer(self, names: list[str]) -> None:
        typed = self.value()
        self.input.clear()
        self.input.addItems(names)
        self.load(typed or (names[0] if len(names) == 1 else ""))


class ModelDialog(kit.Dialog):
    """Takes a provider, its key and one of its models, and saves them under a name."""

    def __init__(
        self, ctx: AppContext, parent: QWidget, like: NamedModel | None, was: str | None
    ) -> None:
        self._ctx, self._was = ctx, was
        self.saved: NamedModel | None = None
        self.preset, self.key, self.name = kit.Select([*PRESETS]), QLineEdit(), QLineEdit()
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.name.setPlaceholderText("The model's own")
        self._fetch = Button("List models", self._list_models, tip="Asks the server. It is free.")
        self.model, self.outcome = ModelName(self._fetch), kit.Banner()
        self.address = Line("Address")
        price = form_of(
            Price,
            4,
            input="Input",
            output="Output",
            cache_read="Cache read",
            cache_write="Cache write",
        )
        self._price = Maybe("Give its price, in USD per million tokens", price, {})
        self.free = QCheckBox("Free: it runs on my own computer")
        about_free = kit.Label(_ABOUT_FREE, "caption", wrap=True)
        self._free_offer = boxed(column(self.free, about_free, spacing=2))
        rarer = parts_of(
            Provider,
            {
                "max_output_tokens": "Longest reply (tokens)",
                "effort": Line("Reasoning effort", empty="Such as low"),
                "temperature": "Temperature",
                "timeout_seconds": "Time limit (seconds)",
                "price": self._price,
            },
        )
        self.form = _ProviderParts({"model": self.model, "base_url": self.address, **rarer})
        self._advanced = kit.Fold("Advanced", laid_out([*rarer.values()], 4))
        super().__init__(
            parent,
            "Edit the model" if like else "Set up a model",
            grid(Field("Provider", self.preset), self.address),
            self._free_offer,
            Field("API key", self.key, _ABOUT_KEY),
            grid(self.model, Field("Name in lists", self.name)),
            self._advanced,
            self.form.problem,
            self.outcome,
            width=720,
        )
        self.form.setParent(self)
        self.form.hide()
        tip = "Makes one short call, which your provider bills."
        self._test = Button("Test connection", self._try, icon="lightning", tip=tip)
        self.buttons.insertWidget(0, self._test)
        self.add_cancel()
        self.add_checked("Save", self._save)
        self.fit_to_content()
        self.address.input.textChanged.connect(self._offer_free)
        self._price.switch.toggled.connect(self._offer_free)
        self._take_preset()
        if like:
            self.preset.set_value(preset_of(like.provider))
            self.form.load(like.provider.model_dump(mode="json"))
            if is_local_address(like.provider.base_url or ""):
                self.free.setChecked(like.provider.price == _FREE)
                if self.free.isChecked():
                    self._price.load(None)
            self.name.setText("" if like.name == like.provider.model else like.name)
        self.preset.currentIndexChanged.connect(self._take_preset)

    def _take_preset(self) -> None:
        name = self.preset.value()
        self.form.load(PRESETS[name]._asdict())
        self.model.offer([])
        # It belongs to the provider that was chosen before.
        self.key.clear()
        self.outcome.set("")
        # Another local server may be a proxy that bills, and a price of 0 would lift its cap.
        self.free.setChecked(is_local_address(PRESETS[name].base_url or ""))
        example = "Such as http://127.0.0.1:8080/v1"
        usual = PRESETS[name].base_url or f"Leave empty to use {name}"
        self.address.input.setPlaceholderText(example if name == OTHER_SERVER else usual)
        self._offer_free()

    def _offer_free(self) -> None:
        """For a local server whose price is not given."""
        is_local = is_local_address(self.address.value() or "")
        self._free_offer.setVisible(is_local and not self._price.switch.isChecked())

    def _provider(self) -> Provider | None:
        self.outcome.set("")
        if not self.model.value():
            self.form.show_errors({"model": "List the models and pick one, or type its name."})
            return None
        provider = validated(Provider, self.form)
        if faulty := [leaf for leaf in self._advanced.findChildren(Leaf) if leaf.field.error]:
            kit.reveal(faulty[0].field.input)
        if provider and self.free.isChecked() and not self._free_offer.isHidden():
            return provider.replace(price=_FREE)
        return provider

    def _list_models(self) -> None:
        def show(names: list[str]) -> None:
            if self.form.server() == server:
                self.model.offer(names)
                self.outcome.set(f"The server lists {counted(len(names), 'model')}.", "success")

        self.form.show_errors({})
        server, key = self.form.server(), self.key.text()
        self.outcome.set("Asking…", "neutral")
        self._ctx.call(
            lambda: models_offered(Provider.parse(server | {"model": "any"}), key),
            show,
            self._fail,
            owner=self,
            busy=self._fetch,
        )

    def _try(self) -> None:
        if provider := self._provider():
            key = self.key.text()
            self.outcome.set("Asking…", "neutral")
            self._ctx.call(
                lambda: try_connection(self._ctx.home, provider, key),
                lambda text: self.outcome.set(text, "success"),
                self._fail,
                owner=self,
                busy=self._test,
            )

    def _save(self) -> bool:
        if provider := self._provider():
            try:
                name = self.name.text().strip() or provider.model
                model = NamedModel.parse({"name": name, "provider": provider})
                save_named_model(self._ctx.home, model, self._was, self.key.text())
                self.saved = model
            except CortiqError as error:
                self._fail(error)
        return self.saved is not None

    def _fail(self, error: CortiqError) -> None:
        keyless = [notice.code for notice in error.refusals] == ["missing_key"]
        self.outcome.set("Paste the API key first." if keyless else plain(str(error)), "danger")


class _ProviderParts(Group):
    def server(self) -> dict[str, Any]:
        return {name: self.value().get(name) for name in ("kind", "base_url")}


def set_up_model(
    ctx: AppContext, parent: QWidget, like: NamedModel | None = None, was: str | None = None
) -> NamedModel | None:
    """Start from `like`, and save in the place of the model named `was`. None if cancelled."""
    dialog = ModelDialog(ctx, parent, like, was)
    if dialog.ask():
        ctx.changed.emit("settings")
    return dialog.saved
