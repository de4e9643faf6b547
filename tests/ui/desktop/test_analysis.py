import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QPushButton

from services.runs.preflight.request import RunRequest
from services.runs.verdict.tries import other_tries
from tests.builders import DAY, MONDAY, session, store, walk
from tests.faults.processes import HOURS
from ui.desktop.navigation import Page


@pytest.fixture
def analysis(qtbot, home, backtests, ctx, window, settle):
    """Opens a run of some days at a question, and gives its page and that view."""
    store(home, walk(15, 3, MONDAY - 3 * DAY))

    def show(question, days=3):
        run_id = backtests.start(RunRequest(session(hours=HOURS), MONDAY, MONDAY + days * DAY))
        backtests.job(run_id).result()
        ctx.open_run(run_id)
        page = window.page(Page.BACKTESTS).result
        qtbot.waitUntil(lambda: bool(page.story), timeout=30_000)
        page.show_tab("Analysis")
        page.analysis.question.buttons[question].click()
        settle()
        return page, page.analysis.views[question]

    return show


def listed(page):
    return [page.story.trades[row] for row in page.explorer.trades.rows]


def test_a_group_a_day_and_a_dot_each_lead_to_their_trades(qtbot, analysis, user):
    page, why = analysis("why", days=5)
    assert "Before costs the entries" in user.read(why)
    user.press(why, "Side")
    row = why.groups.visualRect(why.groups.source.index(0, 0)).center()
    qtbot.mouseClick(why.groups.viewport(), Qt.MouseButton.LeftButton, pos=row)
    buys = [trade for trade in page.story.trades if trade.side == "BUY"]
    assert page.explorer.isVisible() and listed(page) == buys != page.story.trades
    assert "Side: BUY" in user.read(page.explorer)
    user.press(page.explorer, "Show all")
    assert listed(page) == page.story.trades

    page.show_tab("Analysis")
    day = why.breakdown.calendar[-1]
    why.calendar.findChildren(QPushButton)[-1].click()
    assert sum(trade.net for trade in listed(page)) == pytest.approx(day.net)

    dot, scale = max(why.breakdown.excursions, key=lambda e: e.best), why.excursions.scale_now()
    why.excursions.clicked.emit(QPointF(scale.x(-dot.worst), scale.y(dot.best)))
    assert [trade.order for trade in listed(page)] == [dot.order]

    other, _ = analysis("why", days=4)
    other.show_tab("Trades")
    assert listed(other) == other.story.trades


def test_exits_count_as_tries_only_once_they_are_asked_for(home, analysis, user, settle):
    page, exits = analysis("exits")
    assert other_tries(home, page.run_id)[0].total == 1
    exits.form.parts["target"].input.setText("1, far")
    user.press(exits, "Try these exits")
    assert "Give a number" in user.read(exits)
    user.press(exits, "Time")
    user.press(exits, "Try these exits")
    settle()
    assert "the recorded" in user.read(exits)
    page.show_tab("Evidence")
    assert "4 (4 versions)" in user.read(page.evidence)


def test_the_outlook_works_out_a_challenge_that_is_typed_in(analysis, user, settle):
    _, outlook = analysis("outlook", days=12)
    assert "Over 60 more trading days" in user.read(outlook)
    outlook.form.load({"profit_target_pct": 5, "max_total_loss_pct": 5})
    user.press(outlook, "Work out the chance")
    user.press(outlook, "A month")
    settle()
    said = user.read(outlook)
    assert "Over 20 more trading days" in said and "The challenge is passed in" in said
    _, short = analysis("outlook")
    assert "takes at least 10" in user.read(short)
