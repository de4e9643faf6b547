"""The models that a study compares."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from cortiq.session.provider import NamedModel, Provider
from services.facade.models import named_models
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.model_setup.dialog import set_up_model


class StudyModels(QWidget):
    """A tick for the session's own model, and one for each that is set up."""

    changed = Signal()

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self._ticks = ctx, kit.column()
        self._own: Provider | None = None
        self.boxes: dict[NamedModel, QCheckBox] = {}
        more = kit.Button("Set up another…", lambda: set_up_model(ctx, self), kind="link")
        kit.column(self._ticks, kit.row(more, kit.STRETCH), spacing=4, on=self)

    def offer(self, own: Provider) -> None:
        """What is ticked stays, as long as the session's model does."""
        named = {model.provider: model for model in named_models(self._ctx.home)}
        first = named.pop(own, None) or NamedModel(name=own.model[:120] or "baseline", provider=own)
        models = [first, *named.values()]
        if own == self._own and models == [*self.boxes]:
            return
        ticked = {model.provider for model in self.value()} if own == self._own else {own}
        self._own, self.boxes = own, {}
        kit.clear(self._ticks)
        for model in models:
            box = self.boxes[model] = QCheckBox(kit.plain_caption(model.name[:40]))
            box.setChecked(model.provider in ticked)
            box.toggled.connect(self.changed)
        self._ticks.addLayout(kit.grid(*self.boxes.values()))

    def reset(self) -> None:
        self._own = None

    def value(self) -> list[NamedModel]:
        return [model for model, box in self.boxes.items() if box.isChecked()]
