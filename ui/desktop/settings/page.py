"""The Settings page."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from cortiq.wording import dollars
from services.facade.agents import Allowance, allowance, set_ceiling
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.kit import STRETCH, Button, Card, Label, column, row
from ui.desktop.kit.fields import read_number
from ui.desktop.kit.theming import Mode
from ui.desktop.settings.named_models import NamedModelsCard
from ui.desktop.settings.prices import PricesCard
from ui.desktop.settings.providers import KeysCard
from ui.desktop.settings.storage import StorageCard

_AGENTS = (
    "An AI agent that is connected to Cortiq can spend this much in all, and cannot change it. "
    "Setting it starts the count again."
)


class SettingsPage(QWidget):
    """The cards of all settings, one below the other."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self.keys, self.prices = ctx, KeysCard(ctx), PricesCard(ctx)
        self.storage = StorageCard(ctx)
        self.models, self.ceiling, self.spent = (
            NamedModelsCard(ctx),
            QLineEdit(),
            Label("", "muted"),
        )
        self.ceiling.setFixedWidth(110)
        self.ceiling.setAccessibleName("Ceiling (USD)")
        modes = {"system": "Follow the system", "light": "Light", "dark": "Dark"}
        self.theme = kit.Segmented(modes, kit.theme.mode)
        self.theme.changed.connect(self._set_theme)
        ceiling = row(
            Label("Ceiling (USD)", "label"),
            self.ceiling,
            Button("Set ceiling", self._set_ceiling),
            self.spent,
            STRETCH,
        )
        cards = column(
            self.models,
            self.keys,
            self.prices,
            Card("AI agents", ceiling, hint=_AGENTS),
            Card("Appearance", row(self.theme, STRETCH)),
            self.storage,
            STRETCH,
            margins=(0, 0, 8, 0),
        )
        header = kit.PageHeader("Settings", "Models, keys, prices and limits, for every session.")
        column(
            header, (kit.scrolled(cards, 1000), 1), spacing=16, margins=kit.PAGE_MARGINS, on=self
        )
        ctx.changed.connect(self._changed)

    def showEvent(self, event: QShowEvent) -> None:
        self._changed("settings")
        self.storage.reload()
        self._read_ceiling()

    def _changed(self, topic: str) -> None:
        if topic == "settings" and self.isVisible():
            for card in (self.models, self.keys, self.prices):
                card.reload()

    def _read_ceiling(self, _: object = None) -> None:
        def show(found: Allowance) -> None:
            self.ceiling.setText(f"{found.ceiling:g}")
            self.spent.setText(f"{dollars(found.spent)} spent, {dollars(found.left)} left")

        self._ctx.call(lambda: allowance(self._ctx.home), show, owner=self)

    def _set_ceiling(self) -> None:
        if (amount := read_number(self.ceiling.text())) is None:
            return self._ctx.notify("The ceiling is a number, such as 5 or 0.50.", "warning")
        return self._ctx.call(lambda: set_ceiling(self._ctx.home, amount), self._read_ceiling)

    def _set_theme(self, mode: Mode) -> None:
        kit.theme.apply(mode)
        self._ctx.call(lambda: self._ctx.home.set_setting("theme", mode))
