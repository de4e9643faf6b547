import pytest

from services.library.documents import SESSIONS
from tests import recallers
from tests.reviewed_runs import BETTER, masked_run
from ui.desktop.kit import DiffView
from ui.desktop.navigation import Page


@pytest.fixture
def page(qtbot, backtests, server, ctx, window, settle):
    ctx.open_run(masked_run(backtests, server))
    opened = window.page(Page.BACKTESTS).result
    qtbot.waitUntil(lambda: bool(opened.story), timeout=30_000)
    settle()
    return opened


def test_review_accept_and_compare(qtbot, home, server, page, user, settle):
    page.show_tab("Analysis")
    user.press(page.analysis, "Review with AI")
    settle()
    view = page.analysis.views["review"]
    for answer, calls in (("Cancel", 0), ("Start", 1)):
        user.will(answer)
        user.press(view, "Review with AI…")
        settle()
        assert len(server.calls) == calls
    assert "[red]Buys <i>lose</i>." in user.read(view)
    assert BETTER in view.findChild(DiffView).toPlainText()
    assert SESSIONS.get(home, "Trial").number == 1
    user.press(view, "Accept change 1")
    settle()
    assert SESSIONS.get(home, "Trial").content.playbooks[0].entry == BETTER
    user.read(view)
    user.will("Start")
    user.press(view, "Compare old and new")
    qtbot.waitUntil(lambda: "on unseen days: the new version is" in user.read(view), timeout=30_000)
    user.press(view, "Show 2 trades")
    assert len(page.explorer.trades.rows) == 2


def test_a_clear_probe_takes_the_place_of_the_doubt(server, page, user, settle):
    server.answer = lambda call: recallers.answer("2019-05-01", rose=True)
    assert "cannot rule it out" in user.read(page.overview)
    page.show_tab("Evidence")
    user.read(page.evidence)
    user.will("Start")
    user.press(page.evidence, "Probe its memory…")
    settle()
    assert "Dates, masked" in user.read(page.evidence)
    page.show_tab("Overview")
    assert "found no sign of memory" in user.read(page.overview)
