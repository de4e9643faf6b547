"""The place in the manual that explains each page of the window, and each of its tabs."""

from PySide6.QtWidgets import QTabBar, QWidget

from ui.desktop.navigation import Page

# A page, or the class of one of the views of Backtests, and then its tab. "" is any other tab.
TOPICS: dict[str, dict[str, str]] = {
    Page.BACKTESTS: {"": "first-backtest.md#in-the-app"},
    "NewBacktestPage": {"": "running.md"},
    "ComparisonPage": {"": "belief.md#studies"},
    "ResultPage": {
        "": "results.md",
        "Analysis": "belief.md#why-this-result",
        "Evidence": "belief.md",
    },
    Page.SESSIONS: {
        "": "sessions.md",
        "Playbooks": "sessions.md#playbooks-and-parameters",
        "Data": "sessions.md#the-data-package",
        "Context": "context.md",
        "Rules": "sessions.md#hours-account-risk-and-costs",
        "Prompt": "sessions.md#the-prompt-and-the-reply",
        "Checks": "checks.md",
        "History": "first-backtest.md#the-apps-editors",
    },
    Page.PLAYBOOKS: {"": "sessions.md#playbooks-and-parameters"},
    Page.DATA_PACKAGES: {"": "sessions.md#the-data-package"},
    Page.MARKET_DATA: {"": "data.md"},
    Page.SETTINGS: {"": "sessions.md#providers"},
}


def help_topic(page: Page, shown: QWidget) -> str:
    topics = TOPICS.get(type(shown).__name__, TOPICS[page])
    bars = [bar for bar in shown.findChildren(QTabBar) if bar.isVisibleTo(shown)]
    return topics.get(bars[0].tabText(bars[0].currentIndex()) if bars else "", topics[""])
