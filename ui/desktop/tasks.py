"""Work off the GUI thread, whose outcome arrives on it."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from cortiq.errors import CortiqError
from services.facade.jobs import WINDOW

WORKERS = 8


@dataclass(eq=False)
class Task:
    """One piece of background work, and what to do with its result or its error."""

    work: Callable[[], Any]
    done: Callable[[Any], object] | None
    failed: Callable[[CortiqError], object]
    owner: QObject | None = None
    latest: str = ""
    busy: QWidget | None = None
    superseded: bool = False


def explained(error: BaseException) -> CortiqError:
    """The error in words for the user. One that nobody foresaw is logged too."""
    if isinstance(error, CortiqError):
        return error
    logging.getLogger(__name__).error("Unexpected error", exc_info=error)
    return CortiqError(
        f"Something went wrong in Cortiq: {type(error).__name__}: {error}. "
        "The details are in cortiq.log, in the data folder."
    )


class Tasks(QObject):
    """Runs tasks on worker threads, and hands their outcomes to the GUI thread."""

    _posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.pending: list[Task] = []
        self._closed = False
        self._pool = ThreadPoolExecutor(WORKERS, "window")
        self._posted.connect(self._run, Qt.ConnectionType.QueuedConnection)
        WINDOW.belongs_to(self.post)

    def start(self, task: Task) -> None:
        if self._closed:
            return
        for other in self.pending:
            if task.latest and (other.owner, other.latest) == (task.owner, task.latest):
                other.superseded = True
        if task.busy:
            task.busy.setEnabled(False)
        self.pending.append(task)
        self._pool.submit(self._work, task)

    def post(self, call: Callable[[], object]) -> None:
        """From any thread."""
        self._posted.emit(call)

    def close(self) -> None:
        self._closed = True
        WINDOW.belongs_to(None)
        self._pool.shutdown()

    def _work(self, task: Task) -> None:
        try:
            outcome = None if task.superseded else task.work()
        except BaseException as error:
            self.post(partial(self._finish, task, task.failed, explained(error)))
        else:
            self.post(partial(self._finish, task, task.done, outcome))

    def _finish(self, task: Task, deliver: Callable[[Any], object] | None, outcome: Any) -> None:
        self.pending.remove(task)
        if task.busy and isValid(task.busy):
            task.busy.setEnabled(all(other.busy is not task.busy for other in self.pending))
        if deliver and not task.superseded and (task.owner is None or isValid(task.owner)):
            deliver(outcome)

    def _run(self, call: Callable[[], object]) -> None:
        if not self._closed:
            call()
