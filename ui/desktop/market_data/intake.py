"""Importing and downloading, with their progress and their outcome."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from services.facade.context import HeadlineImport, import_headlines, remove_headlines
from services.facade.imports import (
    Answers,
    CandleFile,
    DataJob,
    DataReport,
    Dropped,
    import_calendars,
    import_candles,
    read_dropped,
)
from services.facade.terminal import connect, download_candles, why_unavailable
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.job_bar import JobBar
from ui.desktop.market_data.download_dialog import DownloadDialog
from ui.desktop.market_data.headlines_dialog import RemoveHeadlinesDialog
from ui.desktop.market_data.import_dialog import SKIP, ImportDialog
from ui.desktop.questions import asking

T = TypeVar("T")


class Intake(QWidget):
    """Runs one import or download at a time, and tells how it went."""

    # With the symbol's name, if candles came in.
    imported = Signal(str)

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self.bar = ctx, JobBar(ctx)
        # The latest.
        self._job = DataJob(ctx.home)
        dismiss = kit.Button(
            "", lambda: self.outcome.set(""), kind="ghost", icon="x", tip="Dismiss"
        )
        self.outcome: kit.Banner = kit.Banner("", "success", dismiss)
        kit.column(self.bar, self.outcome, on=self)

    def pick_candles(self) -> None:
        self.import_candles(kit.pick_files(self, "Candle or tick files"))

    def import_candles(self, paths: list[Path]) -> None:
        def read(answers: Answers) -> Dropped:
            return read_dropped(paths, answers.date_order, self._job.advance)

        def take(dropped: Dropped) -> None:
            self._take_in_turn([*dropped.candles.values()], dropped.calendars, [])

        if paths:
            self._work("Reading…", read, take, stoppable=True)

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

        def fetch(answers: Answers) -> DataReport:
            home, job = self._ctx.home, self._job
            with connect(home, asked.path, job.raise_if_stopped) as terminal:
                period, zone = (asked.start, asked.end), answers.zone_of(terminal.server)
                return download_candles(home, terminal, asked.symbol, *period, zone, job.advance)

        return self._work("Connecting…", fetch, self._tell, stoppable=True)

    def _take_in_turn(
        self, symbols: list[list[CandleFile]], calendars: list[Path], reports: list[DataReport]
    ) -> None:
        """Each symbol's files, after a preview, and then the calendars. Cancel ends it all."""
        home = self._ctx.home

        def tell(report: DataReport) -> None:
            reports.append(report)
            self._tell(*reports)

        def go_on() -> None:
            self._take_in_turn(symbols[1:], calendars, reports)

        if not symbols:
            if calendars:
                self._work("Importing…", lambda said: import_calendars(home, calendars, said), tell)
            elif reports:
                self._tell(*reports)
            return
        dialog = ImportDialog(self._ctx, self, symbols[0], following=len(symbols) - 1)
        if not dialog.ask():
            return
        if dialog.choice == SKIP:
            go_on()
            return
        name = dialog.symbol.text()
        self._work(
            "Importing…",
            lambda said: import_candles(home, symbols[0], name, said),
            tell,
            then=go_on if symbols[1:] or calendars or reports else None,
            answers=dialog.answers(),
        )

    def _work(
        self,
        text: str,
        work: Callable[[Answers], T],
        done: Callable[[T], object],
        stoppable: bool = False,
        then: Callable[[], None] | None = None,
        **options: Any,
    ) -> None:
        """`then` follows, whether the work succeeded or not."""

        def as_job(answers: Answers) -> T:
            with self._job:
                return work(answers)

        def ended() -> None:
            self.bar.end()
            if then:
                QTimer.singleShot(0, self, then)

        if self.bar.busy:
            return self._ctx.notify(
                "Another import is under way. Wait for it, or stop it.", "warning"
            )
        self.outcome.set("")
        self._job = DataJob(self._ctx.home)
        self.bar.begin(text, self._job, stoppable=stoppable)
        return asking(self._ctx, self, as_job, done, ended=ended, **options)

    def _tell_news(self, text: str) -> None:
        self.outcome.set(text, "success")
        self._ctx.changed.emit("market")
        self._ctx.changed.emit("context")

    def _tell(self, *reports: DataReport) -> None:
        warnings = [str(warning) for report in reports for warning in report.warnings][:4]
        # Of several imports, the gist of each is enough.
        told = [" ".join(report.lines()[: 2 if reports[1:] else None]) for report in reports]
        self.outcome.set("\n".join([*told, *warnings]), "warning" if warnings else "success")
        self._ctx.changed.emit("market")
        self.imported.emit(reports[-1].facts().get("symbol", ""))
