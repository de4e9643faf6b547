"""Importing and downloading, with their progress and their outcome."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from cortiq.errors import CortiqError
from services.context.headlines import HeadlineImport, import_headlines, remove_headlines
from services.feeds import download
from services.feeds.answers import Answers
from services.feeds.calendar import import_calendars
from services.feeds.candle_file import CandleFile, read_candle_files
from services.feeds.importing import import_candles
from services.feeds.reports import Report
from services.feeds.terminal import why_unavailable
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.job_bar import JobBar
from ui.desktop.market_data.download_dialog import DownloadDialog
from ui.desktop.market_data.headlines_dialog import RemoveHeadlinesDialog
from ui.desktop.market_data.import_dialog import ImportDialog
from ui.desktop.questions import asking

T = TypeVar("T")


class Intake(QWidget):
    # With the symbol's name, if candles came in.
    imported = Signal(str)

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self.job = ctx, JobBar(ctx)
        dismiss = kit.Button(
            "", lambda: self.outcome.set(""), kind="ghost", icon="x", tip="Dismiss"
        )
        self.outcome: kit.Banner = kit.Banner("", "success", dismiss)
        kit.column(self.job, self.outcome, on=self)

    def pick_candles(self) -> None:
        self.import_candles(kit.pick_files(self, "Candle or tick files"))

    def import_candles(self, paths: list[Path]) -> None:
        def read(answers: Answers) -> list[CandleFile]:
            return read_candle_files(paths, answers.date_order, self._progress)

        if paths:
            self._work("Reading…", read, self._preview, stoppable=True)

    def pick_calendar(self) -> None:
        if paths := kit.pick_files(self, "Economic calendars"):
            home = self._ctx.home
            self._work("Importing…", lambda said: import_calendars(home, paths, said), self._tell)

    def pick_headlines(self) -> None:
        def tell(imported: HeadlineImport) -> None:
            self._tell_news(str(imported))

        if paths := kit.pick_files(self, "CSV files with a time and a text"):
            self._work(
                "Importing…", lambda said: import_headlines(self._ctx.home, paths, said), tell
            )

    def remove_headlines(self) -> None:
        dialog = RemoveHeadlinesDialog(self._ctx, self)
        if dialog.ask() and (period := dialog.period):
            self._ctx.call(
                lambda: remove_headlines(self._ctx.home, *period),
                lambda count: self._tell_news(f"Headlines removed: {count:,}."),
                owner=self,
            )

    def download(self, symbol: str = "", start: int | None = None, end: int | None = None) -> None:
        if reason := why_unavailable():
            return self.outcome.set(reason, "accent")
        dialog = DownloadDialog(self._ctx, self, symbol, start, end)
        if not (dialog.ask() and (asked := dialog.asked)):
            return None

        def fetch(answers: Answers) -> Report:
            with download.connect(self._ctx.home, asked.path, self._unless_stopped) as terminal:
                period, zone = (asked.start, asked.end), answers.zone_of(terminal.server)
                home, name = self._ctx.home, asked.symbol
                return download.download(home, terminal, name, *period, zone, self._progress)

        return self._work("Connecting…", fetch, self._tell, stoppable=True)

    def _preview(self, files: list[CandleFile]) -> None:
        dialog = ImportDialog(self._ctx, self, files)
        if dialog.ask():
            home, name = self._ctx.home, dialog.symbol.text()
            self._work(
                "Importing…",
                lambda said: import_candles(home, files, name, said),
                self._tell,
                answers=dialog.answers(),
            )

    def _work(
        self,
        text: str,
        work: Callable[[Answers], T],
        done: Callable[[T], object],
        stoppable: bool = False,
        **options: Any,
    ) -> None:
        if self.job.busy:
            return self._ctx.notify(
                "Another import is under way. Wait for it, or stop it.", "warning"
            )
        self.outcome.set("")
        self.job.begin(text, stoppable=stoppable)
        options |= {"working": "Market data is being taken in", "stop": self.job.stopping.set}
        return asking(self._ctx, self, work, done, ended=self.job.end, **options)

    def _progress(self, share: float, text: str = "") -> None:
        self._unless_stopped()
        self.job.report(share, text)

    def _unless_stopped(self) -> None:
        if self.job.stopping.is_set():
            raise CortiqError("Stopped. Months that a download had finished are kept.")

    def _tell_news(self, text: str) -> None:
        self.outcome.set(text, "success")
        self._ctx.changed.emit("market")
        self._ctx.changed.emit("context")

    def _tell(self, report: Report) -> None:
        warnings = [*map(str, report.warnings[:4])]
        text = "\n".join([" ".join(report.lines()), *warnings])
        self.outcome.set(text, "warning" if warnings else "success")
        self._ctx.changed.emit("market")
        self.imported.emit(report.facts().get("symbol", ""))
