import threading

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from cortiq.market.candles import PRICES
from cortiq.market.clock import clock, naive
from services.library.documents import SESSIONS
from services.runs.records import list_runs
from tests.builders import DAY, MONDAY, walk
from tests.model_server import like_the_baseline
from ui.desktop.app_context import AppContext
from ui.desktop.navigation import Page
from ui.desktop.window import MainWindow

WAIT = {"timeout": 30_000}


def metatrader_file(path):
    bars = walk(12, 3, MONDAY - 3 * DAY)
    rows = zip(
        clock("NY+7").walls(bars.time).tolist(), *(getattr(bars, n) for n in PRICES), strict=True
    )
    lines = (
        f"{naive(t):%Y.%m.%d,%H:%M}," + ",".join(f"{p / 1e5:.5f}" for p in four) + ",9"
        for t, *four in rows
    )
    path.write_text("\n".join(lines))
    return path


def test_the_samples_result_is_one_click_from_the_first_launch(qtbot, window, user):
    page = window.page(Page.BACKTESTS)
    user.press(page, "Run the sample")
    qtbot.waitUntil(lambda: page.currentWidget() is not page.list, **WAIT)
    qtbot.waitUntil(lambda: "no profit" in page.result.overview.headline.text(), **WAIT)
    assert page.result.overview.tiles["Trades"].value.text() == "57"


def test_import_create_start_pause_restart_resume_cancel_and_review(
    qtbot, ctx, window, user, server, settle, tmp_path
):
    def choose_the_clock(dialog):
        qtbot.waitUntil(lambda: dialog.clock.count() > 0, **WAIT)
        assert dialog.symbol.text() == "EURUSD" and not dialog.go.isEnabled()
        assert dialog.clock.itemText(1).startswith("✓")
        dialog.clock.set_value("NY+7")
        dialog.go.click()

    ctx.go(Page.MARKET_DATA)
    market, dropped = window.page(Page.MARKET_DATA), QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(metatrader_file(tmp_path / "EURUSD1.csv"))])
    user.will(choose_the_clock)
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    market.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, *buttons))
    qtbot.waitUntil(lambda: bool(market.view.calendar.days), **WAIT)
    assert "candles added" in market.intake.outcome.text()

    ctx.go(Page.SESSIONS)
    sessions = window.page(Page.SESSIONS)
    user.press(sessions, "New session")
    parts = sessions.editor.form.parts
    parts["name"].input.setText("Mine")
    assert not sessions.save() and "required" in parts["symbol"].field.error
    parts["symbol"].input.setText("EURUSD")
    parts["provider"].load(server.provider())
    user.press(sessions, "Save")
    assert SESSIONS.get(ctx.home, "Mine").content.provider.model == "stand-in"

    turns = threading.Semaphore(60)
    server.answer = lambda call: turns.acquire(timeout=30) and like_the_baseline(call)
    user.press(sessions, "Backtest")
    backtests = window.page(Page.BACKTESTS)
    form = backtests.form
    qtbot.waitUntil(lambda: form.found is not None, **WAIT)
    assert "fallback lot 0.01" in form.form.symbol.text()
    assert not form.start.isEnabled() and "I understand" in form.reason.text()
    form.understood.click()
    form.start.click()
    qtbot.waitUntil(lambda: backtests.currentWidget() is not form, **WAIT)
    result = backtests.result
    qtbot.waitUntil(lambda: bool(result.story) and len(result.story.entries) == 60, **WAIT)
    assert window.sidebar.active.isVisible()

    user.will("Keep working")
    assert not window.close() and user.asked[-1] == "Pause and close?"
    user.press(result, "Pause")
    qtbot.waitUntil(lambda: result.status.text() == "Pausing…", **WAIT)
    turns.release()
    qtbot.waitUntil(lambda: result.status.text() == "Paused" and not ctx.work_under_way(), **WAIT)
    assert window.close()
    ctx.close()

    again = MainWindow(AppContext(ctx.home))
    again.show()
    (run,) = again.ctx.runs
    assert (run.status, run.cycles) == ("Paused", 61)
    again.ctx.open_run(run.id)
    result = again.page(Page.BACKTESTS).result
    qtbot.waitUntil(lambda: bool(result.story), **WAIT)
    user.press(result, "Resume")
    turns.release(9)
    qtbot.waitUntil(lambda: len(result.story.entries) == 70, **WAIT)
    user.will("Cancel the run")
    user.press(result, "Cancel")
    qtbot.waitUntil(lambda: result.status.text() == "Cancelling…", **WAIT)
    turns.release()
    qtbot.waitUntil(lambda: result.story.run.status == "Cancelled", **WAIT)

    result.show_tab("Trades")
    result.explorer.trades.selectRow(0)
    assert "broke" in user.read(result.explorer.inspector)
    assert len(server.calls) == list_runs(ctx.home)[0].cycles == 71
    again.ctx.close()
    again.deleteLater()
