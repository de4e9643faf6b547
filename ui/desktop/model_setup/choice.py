"""Picking one of the models that are set up."""

from typing import Any

from cortiq.session.provider import NamedModel, Provider
from services.facade.models import describe_server, named_models
from ui.desktop.app_context import AppContext
from ui.desktop.forms.parts import Errors, Leaf
from ui.desktop.kit import Button, Select, boxed, row
from ui.desktop.model_setup.dialog import set_up_model

BASELINE = Provider(kind="baseline")


class ModelChoice(Leaf):
    """Its value is a copy of the chosen model's settings. Nothing is chosen for the user."""

    wide = True

    def __init__(self, ctx: AppContext, label: str = "Model") -> None:
        self._ctx, self.input = ctx, Select()
        self._named: dict[Provider, NamedModel] = {}
        # As it was loaded, which may be none of the named models.
        self._own: Provider | None = None
        self._edit = Button("Edit…", self._edit_chosen)
        new = Button("Set up a model…", self._add, icon="plus")
        super().__init__(label, boxed(row((self.input, 1), self._edit, new)))
        self.input.setAccessibleName("Model")
        self.input.currentIndexChanged.connect(self._chosen)
        ctx.changed.connect(self._read)
        self.load(None)

    def value(self) -> Any:
        return provider.model_dump(mode="json") if (provider := self.input.value()) else {}

    def load(self, value: Any) -> None:
        self._own = Provider.model_validate(value) if value else None
        self._offer(self._own)

    def show_errors(self, errors: Errors) -> None:
        self.field.set_error("Choose a model, or set one up." if errors else "")

    def _read(self, topic: str) -> None:
        if topic == "settings":
            # The session's copy stays as it is, even where its model was edited or removed.
            self.load(self.value())

    def _offer(self, chosen: Provider | None) -> None:
        self._named = {model.provider: model for model in named_models(self._ctx.home)}
        options: dict[Provider | None, str] = {} if chosen else {None: "Choose a model…"}
        if self._own and self._own.kind != "baseline":
            options[self._own] = f"{self._own.model} (this session's own settings)"
        options |= {provider: model.name for provider, model in self._named.items()}
        free = self._own if self._own and self._own.kind == "baseline" else BASELINE
        self.input.set_options(options | {free: "Baseline (fixed rules, not an AI)"})
        self.input.set_value(chosen)
        self._chosen()

    def _chosen(self) -> None:
        provider = self.input.value()
        is_model = provider is not None and provider.kind != "baseline"
        self._edit.setEnabled(is_model)
        if is_model:
            self.field.set_hint(f"{provider.model}, at {describe_server(provider)}.")
        else:
            self.field.set_hint("It is free, and ignores the playbooks." if provider else "")
        self.touch()

    def _add(self) -> None:
        if model := set_up_model(self._ctx, self):
            self._offer(model.provider)

    def _edit_chosen(self) -> None:
        provider = self.input.value()
        named = self._named.get(provider)
        like = named or NamedModel(name=provider.model[:120], provider=provider)
        if model := set_up_model(self._ctx, self, like, named.name if named else None):
            self._offer(model.provider)
