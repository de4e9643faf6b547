"""The sidebar's pages. Each is imported and built when it is first shown."""

from dataclasses import dataclass
from importlib import import_module

from PySide6.QtWidgets import QWidget

from ui.desktop.app_context import AppContext


@dataclass(frozen=True)
class Page:
    """A sidebar entry: its icon, and where to find the widget that it opens."""

    icon: str
    module: str
    widget: str

    def build(self, ctx: AppContext) -> QWidget:
        page: QWidget = getattr(import_module(f"ui.desktop.{self.module}"), self.widget)(ctx)
        return page


PAGES = {
    "Backtests": Page("chart-line-up", "backtests.page", "BacktestsPage"),
    "Sessions": Page("sliders-horizontal", "editors.pages", "SessionsPage"),
    "Playbooks": Page("book-open", "editors.pages", "PlaybooksPage"),
    "Data packages": Page("stack", "editors.pages", "DataPackagesPage"),
    "Market data": Page("database", "market_data.page", "MarketDataPage"),
    "Settings": Page("gear-six", "settings.page", "SettingsPage"),
}
