"""The sidebar's pages. Each is imported and built when it is first shown."""

from typing import assert_never

from PySide6.QtWidgets import QWidget

from ui.desktop.app_context import AppContext
from ui.desktop.navigation import Page


def build_page(page: Page, ctx: AppContext) -> QWidget:
    match page:
        case Page.BACKTESTS:
            from ui.desktop.backtests.page import BacktestsPage

            return BacktestsPage(ctx)
        case Page.SESSIONS:
            from ui.desktop.editors.pages import SessionsPage

            return SessionsPage(ctx)
        case Page.PLAYBOOKS:
            from ui.desktop.editors.pages import PlaybooksPage

            return PlaybooksPage(ctx)
        case Page.DATA_PACKAGES:
            from ui.desktop.editors.pages import DataPackagesPage

            return DataPackagesPage(ctx)
        case Page.MARKET_DATA:
            from ui.desktop.market_data.page import MarketDataPage

            return MarketDataPage(ctx)
        case Page.SETTINGS:
            from ui.desktop.settings.page import SettingsPage

            return SettingsPage(ctx)
        case _:
            assert_never(page)
