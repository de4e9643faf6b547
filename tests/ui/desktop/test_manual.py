import pytest
from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QDesktopServices

from services.facade.library import SESSIONS
from tests.builders import session
from tests.test_docs import anchors
from ui.desktop.help_topics import TOPICS
from ui.desktop.manual import MANUAL
from ui.desktop.navigation import NewBacktest, OpenChecks, Page


def top_line(manual):
    return manual.text.cursorForPosition(QPoint(30, 8)).block().text()


def test_every_topic_is_in_the_manual():
    assert set(Page) <= set(TOPICS)
    for place in {place for tabs in TOPICS.values() for place in tabs.values()}:
        page, _, heading = place.partition("#")
        assert heading in ["", *anchors(MANUAL / page)], place


@pytest.mark.parametrize(
    ("destination", "heading"),
    [
        (Page.DATA_PACKAGES, "The data package"),
        (NewBacktest(), "Running"),
        (OpenChecks("Mine"), "Checks"),
    ],
)
def test_help_opens_on_what_is_shown(ctx, window, user, settle, destination, heading):
    SESSIONS.save(ctx.home, "Mine", session(name="Mine"))
    ctx.go(destination)
    settle()
    user.press(window.sidebar, "Help")
    assert window.manual.isVisible() and top_line(window.manual) == heading


def test_f1_opens_it_and_only_links_to_the_web_leave_it(qtbot, ctx, window, user, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    qtbot.keyClick(window, Qt.Key.Key_F1)
    manual = window.manual
    assert manual.isVisible()
    for link in ("running.md#caps", "#reuse", "https://example.com", "no-such-page.md"):
        manual.text.anchorClicked.emit(QUrl(link))
    assert (top_line(manual), opened) == ("Reuse", [QUrl("https://example.com")])
    user.press(manual, "Back")
    assert top_line(manual) == "Caps"


def test_the_sidebars_focus_follows_the_page(ctx, window):
    window.sidebar.buttons[Page.BACKTESTS].setFocus()
    ctx.go(Page.MARKET_DATA)
    assert window.focusWidget() is window.sidebar.buttons[Page.MARKET_DATA]
