"""Telling the user when a run ends or pauses itself, and what forward tests do."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QWidget

from services.facade.jobs import WORKING
from services.facade.runs import Run
from ui.desktop.app_context import AppContext
from ui.desktop.kit import STATUS_TONES
from ui.desktop.tray import Tray

if TYPE_CHECKING:
    from ui.presenters.forward import ForwardNews

# After a long sleep there may be many lines, and the latest are enough.
NEWS_SHOWN = 3


class RunNews(QObject):
    """Watches the runs, and notifies the user when one stops or a forward test has news."""

    def __init__(self, ctx: AppContext, window: QWidget, tray: Tray) -> None:
        super().__init__(window)
        self._ctx, self._window = ctx, window
        self._known = {run.id: run.status for run in ctx.runs}
        self._tray, self._reading = tray, False
        ctx.runs_changed.connect(self._look)

    def _look(self) -> None:
        for run in self._ctx.runs:
            was_working = self._known.get(run.id, "Running") in WORKING
            by_itself = run.status in ("Completed", "Failed") or run.stop_reason
            one_of_many = run.study_id and run.status == "Completed"
            if was_working and run.status not in WORKING and by_itself and not one_of_many:
                self._tell(run)
        self._known = {run.id: run.status for run in self._ctx.runs}
        if not self._reading and (tests := [run for run in self._ctx.runs if run.forward]):
            self._reading = True
            read = partial(self._read_news, tests)
            self._ctx.call(read, self._tell_news, lambda _: self._tell_news([]), owner=self)

    @cached_property
    def _news(self) -> "ForwardNews":
        from ui.presenters.forward import ForwardNews

        return ForwardNews(self._ctx.home)

    def _read_news(self, tests: list[Run]) -> list[tuple[Run, str]]:
        news = ((run, self._news.since_last_look(run)) for run in tests)
        return [(run, "\n".join(lines[-NEWS_SHOWN:])) for run, lines in news if lines]

    def _tell_news(self, news: list[tuple[Run, str]]) -> None:
        self._reading = False
        for run, lines in news:
            text = f"“{run.session}”: {lines}"
            self._ctx.notify(text, "accent", ("Open", partial(self._ctx.open_run, run.id)))
            if not self._window.isActiveWindow():
                self._tray.say(text)

    def _tell(self, run: Run) -> None:
        how = "failed" if run.status == "Failed" else f"is {run.status.lower()}"
        result = f"Net profit: {run.net_profit:+z,.2f}."
        text = f"“{run.session}” {how}. {run.message or result}"
        if self._ctx.watched != run.id:
            action = "Open", partial(self._ctx.open_run, run.id)
            self._ctx.notify(text, STATUS_TONES[run.status], action)
        if not self._window.isActiveWindow():
            QApplication.alert(self._window)
            kind = "forward test" if run.forward else "backtest"
            self._tray.say(f"A {kind} is {run.status.lower()}.")
