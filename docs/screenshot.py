"""Makes the README's picture: the sample's best trade, in a data folder of its own."""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from services.starters.sample import sample_request
from ui.desktop.kit import theme
from ui.desktop.launch import open_window
from ui.desktop.navigation import Page


def _wait(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def main() -> None:
    window = open_window()
    window.resize(1440, 860)
    theme.apply("dark")
    ctx = window.ctx
    ctx.backtests.job(run_id := ctx.backtests.start(sample_request(ctx.home))).result()
    ctx.open_run(run_id)
    result = window.page(Page.BACKTESTS).result
    while not result.story:
        _wait(100)
    result.show_tab("AI cycles")
    _wait(300)
    trades = result.story.trades
    result.explorer.pick_trade(trades.index(max(trades, key=lambda trade: trade.net)))
    _wait(700)
    window.grab().save(str(Path(__file__).with_name("screenshot.png")))
    ctx.close()
    ctx.home.close()


if __name__ == "__main__":
    app = QApplication([])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as os.environ["CORTIQ_HOME"]:
        main()
