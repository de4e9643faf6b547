"""Making a session of one's own from a starter."""

from PySide6.QtWidgets import QWidget

from cortiq.session.provider import Provider
from services.facade.library import ai_starters, session_from_starter, tradable_symbols
from services.facade.models import named_models
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.forms.from_models import validated
from ui.desktop.model_setup.choice import ModelChoice
from ui.desktop.navigation import Page

_ABOUT = (
    "It comes with checks: staged moments that show, for a few calls, whether your model follows "
    "the playbook. Run them once on its Checks tab, then press Backtest."
)


class StarterDialog(kit.Dialog):
    """Asks which starter, on which symbol and by which model."""

    def __init__(self, ctx: AppContext, parent: QWidget, symbols: list[str]) -> None:
        self._starters = ai_starters()
        self.starter = kit.Select({file: each.name for file, each in self._starters.items()})
        self.symbol, self.model = kit.Select(symbols), ModelChoice(ctx)
        self._description = kit.Label("", "caption", wrap=True)
        super().__init__(
            parent,
            "Begin from a starter",
            kit.grid(kit.Field("Starter", self.starter), kit.Field("Symbol", self.symbol)),
            self._description,
            self.model,
            kit.Label(_ABOUT, "muted", wrap=True),
            width=620,
        )
        if len(models := named_models(ctx.home)) == 1:
            self.model.load(models[0].provider.model_dump())
        self.add_cancel()
        self.add_checked("Create the session", self.provider)
        self.starter.currentIndexChanged.connect(self._describe)
        self._describe()

    def provider(self) -> Provider | None:
        return validated(Provider, self.model)

    def _describe(self) -> None:
        self._description.setText(self._starters[self.starter.value()].description)


def begin_from_starter(ctx: AppContext, parent: QWidget) -> None:
    if not (symbols := tradable_symbols(ctx.home)):
        text = "A session needs a symbol's candles, from MetaTrader 5 or from a file."
        if kit.confirm(parent, "Add candles first", text, "Go to Market data"):
            ctx.go(Page.MARKET_DATA)
        return
    dialog = StarterDialog(ctx, parent, symbols)
    if dialog.ask() and (provider := dialog.provider()):
        name = session_from_starter(
            ctx.home, dialog.starter.value(), dialog.symbol.value(), provider
        )
        ctx.changed.emit("sessions")
        ctx.open_session(name)
