import threading

from services.runs.preflight.request import RunRequest
from tests.builders import DAY, MONDAY, reply, session, store, walk
from tests.live_feeds import Live
from ui.desktop.navigation import Page
from ui.desktop.tray import Tray

NOON = MONDAY + 12 * 3600


def test_a_result_is_tested_forward_and_lives_on_in_the_tray(
    ctx, window, home, user, settle, qtbot, server, tmp_path, monkeypatch
):
    bars, said, go_on = walk(16, start=MONDAY - 15 * DAY), [], threading.Event()
    monkeypatch.setattr(Tray, "available", True)
    monkeypatch.setattr(Tray, "say", lambda _, text: said.append(text))
    store(home, bars.between(0, MONDAY))
    server.answer = lambda call: reply(afterMinutes=1440)
    asked = RunRequest(session(provider=server.provider()), MONDAY - 14 * DAY, MONDAY)
    backtest = ctx.backtests.start(asked)
    ctx.backtests.job(backtest).result(60)
    live = ctx.backtests.clock = Live(tmp_path / "live.csv", bars.between(MONDAY, 2**40), NOON + 5)
    close = bars.close[bars.index(NOON) - 1] / 1e5
    server.script = [reply({"type": "BUY", "sl": round(close - 0.001, 5)}, afterMinutes=600)]
    at_last = threading.Event()
    live.at = {NOON + 60: lambda: go_on.wait(30), NOON + 600: lambda: at_last.wait(30)}

    def fill(dialog):
        dialog.file.setText(str(live.path))
        user.press(dialog, "Continue")

    ctx.open_run(backtest)
    settle()
    user.will(fill, "Start")
    page = window.pages[Page.BACKTESTS]
    try:
        user.press(page, "Test forward")
        qtbot.waitUntil(
            lambda: ctx.tests_forward and ctx.runs[0].status == "Running", timeout=30_000
        )
        settle()
        assert ctx.active_run is None
        qtbot.waitUntil(lambda: page.result.story.run.forward if page.result.story else False)
        page.result.show_tab("AI cycles")
        assert not window.close()
        assert not window.isVisible()
        go_on.set()
        qtbot.waitUntil(
            lambda: any("BUY EURUSD opened at" in text for text in said), timeout=30_000
        )
        window.tray.open_window()
        candles = page.result.explorer.chart
        candles.set_timeframe("M1")
        qtbot.waitUntil(lambda: bool(candles.prices.times[-1] >= NOON + 300), timeout=30_000)
        page.result.show_tab("Overview")
        qtbot.waitUntil(lambda: "After 1 trading day" in user.read(page), timeout=30_000)
        user.will("Pause and close")
        window.quit()
        assert not window.isVisible()
    finally:
        ctx.jobs.stop_all()
        go_on.set()
        at_last.set()
