"""Telling the user when a run ends or pauses itself, wherever it was started."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from services.facade.jobs import WORKING
from services.facade.runs import Run
from ui.desktop.app_context import AppContext
from ui.desktop.kit import STATUS_TONES


class RunNews(QObject):
    """Watches the runs, and notifies the user when one stops."""

    def __init__(self, ctx: AppContext, window: QWidget) -> None:
        super().__init__(window)
        self._ctx, self._window = ctx, window
        self._known = {run.id: run.status for run in ctx.runs}
        self._tray: QSystemTrayIcon | None = None
        ctx.runs_changed.connect(self._look)

    def _look(self) -> None:
        for run in self._ctx.runs:
            was_working = self._known.get(run.id, "Running") in WORKING
            by_itself = run.status in ("Completed", "Failed") or run.stop_reason
            one_of_many = run.study_id and run.status == "Completed"
            if was_working and run.status not in WORKING and by_itself and not one_of_many:
                self._tell(run)
        self._known = {run.id: run.status for run in self._ctx.runs}

    def _tell(self, run: Run) -> None:
        how = "failed" if run.status == "Failed" else f"is {run.status.lower()}"
        result = f"Net profit: {run.net_profit:+z,.2f}."
        text = f"“{run.session}” {how}. {run.message or result}"
        if self._ctx.watched != run.id:
            action = "Open", partial(self._ctx.open_run, run.id)
            self._ctx.notify(text, STATUS_TONES[run.status], action)
        if not self._window.isActiveWindow():
            QApplication.alert(self._window)
            if QSystemTrayIcon.isSystemTrayAvailable():
                self._tray = self._tray or QSystemTrayIcon(self._window.windowIcon(), self)
                self._tray.show()
                # Some desktops render a notification as markup, so it holds no user's text.
                self._tray.showMessage("Cortiq", f"A backtest is {run.status.lower()}.")
