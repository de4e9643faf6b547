"""Each model's price and training cut-off."""

from functools import partial

from services.facade.models import KnownModel, ModelFacts, known_models, save_model
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.forms.from_models import form_of, validated
from ui.desktop.forms.parts import Line
from ui.desktop.kit import STRETCH, Button, Column, row

_ABOUT = (
    "Prices are in USD per million tokens; leave them empty for the built-in ones. Empty cache "
    "prices follow your input price. A period that is not wholly after a known cut-off is masked."
)
_RATES = {
    "input": "Input",
    "output": "Output",
    "cache_read": "Cache read",
    "cache_write": "Cache write",
}


def _rate(name: str, known: KnownModel) -> str:
    if not (price := known.price):
        return "–"
    rate = getattr(price, name)
    return f"{price.input if rate is None else rate:g}"


class PricesCard(kit.Card):
    """The settings card that lists the known models and edits one."""

    def __init__(self, ctx: AppContext) -> None:
        self._ctx = ctx
        self.table: kit.Table[KnownModel] = kit.Table(
            [
                Column("Model", lambda each: each.own.model),
                *(
                    Column(title, partial(_rate, name), width=100, right=True)
                    for name, title in _RATES.items()
                ),
                Column("Price", lambda each: each.source, width=130),
                Column(
                    "Training cut-off", lambda each: str(each.own.cutoff or "Unknown"), width=150
                ),
            ],
            lambda each: each.own.model,
            sortable=False,
        )
        cutoff = Line("Training cut-off", empty="YYYY-MM-DD")
        labels = {name: Line(f"{title} price") for name, title in _RATES.items()}
        self._input_price = labels["input"]
        self.form = form_of(ModelFacts, 3, model="Model", **labels, cutoff=cutoff)
        save = Button("Save prices", self._save)
        super().__init__(
            "Prices and cut-offs", self.table, self.form, row(save, STRETCH), hint=_ABOUT
        )
        self.table.picked.connect(lambda each: self.form.load(each.own.model_dump(mode="json")))

    def begin(self, model: str) -> None:
        def show(found: list[KnownModel]) -> None:
            self._show(found)
            known = (each.own.model_dump(mode="json") for each in found if each.own.model == model)
            self.form.load(next(known, {"model": model}))
            kit.reveal(self._input_price.input)

        self._ctx.call(lambda: known_models(self._ctx.home), show, owner=self, latest="models")

    def _show(self, found: list[KnownModel]) -> None:
        self.table.set_rows(found)
        self.table.fit_rows(6)

    def reload(self) -> None:
        self._ctx.call(
            lambda: known_models(self._ctx.home), self._show, owner=self, latest="models"
        )

    def _save(self) -> None:
        def done(_: None) -> None:
            self._ctx.changed.emit("settings")

        if facts := validated(ModelFacts, self.form):
            self._ctx.call(lambda: save_model(self._ctx.home, facts), done, owner=self)
