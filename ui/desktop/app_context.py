"""What every page is given: the data folder, background work, navigation and notifications."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from cortiq.errors import CortiqError
from services.facade.jobs import ACTIVE, Jobs
from services.facade.runs import Run, list_runs
from services.facade.storage import Home
from ui.desktop.kit import Tone
from ui.desktop.navigation import Destination, NewBacktest, OpenRun, OpenSession, OpenStudy
from ui.desktop.tasks import Task, Tasks, explained

if TYPE_CHECKING:
    from services.facade.backtests import Backtests
    from services.facade.checks import CheckJobs
    from services.facade.studies import Studies

T = TypeVar("T")
P = ParamSpec("P")
Action = tuple[str, Callable[[], object]]
POLL_MS = 400


class AppContext(QObject):
    """The one object through which pages reach the services, the window and each other."""

    runs_changed = Signal()
    # After every look at the store, whether or not a run changed.
    polled = Signal()
    # What was changed in this window: sessions, playbooks, data packages, market, settings…
    changed = Signal(str)
    # With a Destination.
    navigated = Signal(object)
    notified = Signal(str, str, object)

    def __init__(self, home: Home) -> None:
        super().__init__()
        self.home, self.tasks, self.jobs = home, Tasks(), Jobs()
        self.runs: list[Run] = list_runs(home)
        # The run whose page is showing.
        self.watched = ""
        self._trouble = ""
        self._poll = QTimer(self, interval=POLL_MS, singleShot=True)
        self._poll.timeout.connect(self.refresh_runs)
        self._poll.start()

    @cached_property
    def backtests(self) -> "Backtests":
        """The first use imports the whole trading core, so it belongs inside `call`."""
        from services.facade.backtests import Backtests

        return Backtests(self.home, self.jobs)

    @cached_property
    def studies(self) -> "Studies":
        from services.facade.studies import Studies

        return Studies(self.backtests)

    @cached_property
    def checks(self) -> "CheckJobs":
        from services.facade.checks import CheckJobs

        return CheckJobs(self.home, self.jobs)

    @property
    def active_run(self) -> Run | None:
        return next((run for run in self.runs if run.status in ACTIVE and not run.forward), None)

    @property
    def tests_forward(self) -> bool:
        """Whether this window is running a forward test."""
        forward = {run.id for run in self.runs if run.forward}
        return any(job.id in forward for job in self.jobs.working())

    def work_under_way(self) -> list[str]:
        """What closing the window would stop, in words."""
        return self.jobs.activities()

    def prepare(self) -> None:
        """Install the starters, import what the first click will need, collect batches, and go on
        with the forward tests that a restart interrupted."""

        def work() -> None:
            from services.facade.library import install_starters

            install_starters(self.backtests.home)
            import_module("services.checks.jobs")
            for page in ("result", "new_backtest"):
                import_module(f"ui.desktop.{page}.page")

        def collect() -> int:
            from services.facade.spending import collect_ended

            return collect_ended(self.home)

        def collected(batches: int) -> None:
            if batches:
                self.notify("The replies of a batch were collected. Resume to go on with them.")

        def resumed(run_ids: list[str]) -> None:
            for run_id in run_ids:
                action = "Open", partial(self.open_run, run_id)
                self.notify("An interrupted forward test is running again.", "accent", action)

        def prepared(_: None) -> None:
            self.changed.emit("sessions")
            self.call(collect, collected)
            self.call(self.backtests.resume_interrupted, resumed)

        self.call(work, prepared)

    def follow(self, job: Future[Any]) -> None:
        """Show the error that a background job may end in."""
        show = self.on_gui(self.show_error, self)
        job.add_done_callback(lambda done: (error := done.exception()) and show(explained(error)))

    def call(
        self,
        work: Callable[[], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[CortiqError], object] | None = None,
        *,
        owner: QObject | None = None,
        latest: str = "",
        busy: QWidget | None = None,
    ) -> None:
        """Do `work` off the GUI thread, then call `done` or `failed` on it.

        Nothing is delivered once `owner` is deleted, or has made a newer call with the same
        `latest`. `busy` is disabled meanwhile. Long work also needs a `Job` that `jobs` tracks,
        so that closing the window asks about it and stops it.
        """
        failed = failed or self.show_error
        self.tasks.start(Task(work, done, failed, owner, latest, busy))

    def on_gui(self, show: Callable[P, object], owner: QObject) -> Callable[P, None]:
        """`show` as a function that any thread may call, such as to report progress."""

        def deliver(call: Callable[[], object]) -> None:
            if isValid(owner):
                call()

        def post(*args: P.args, **kwargs: P.kwargs) -> None:
            self.tasks.post(partial(deliver, partial(show, *args, **kwargs)))

        return post

    def refresh_runs(self) -> None:
        self._poll.stop()
        look = partial(list_runs, self.home)
        self.call(look, self._take_runs, self._poll_failed, owner=self, latest="runs")

    def notify(self, text: str, tone: Tone = "success", action: Action | None = None) -> None:
        self.notified.emit(text, tone, action)

    def show_error(self, error: CortiqError) -> None:
        self.notify(str(error), "danger")

    def go(self, destination: Destination) -> None:
        self.navigated.emit(destination)

    def open_run(self, run_id: str) -> None:
        self.go(OpenRun(run_id))

    def open_study(self, study_id: str) -> None:
        self.go(OpenStudy(study_id))

    def new_backtest(self, session: str | None = None, like_run: str | None = None) -> None:
        self.go(NewBacktest(session, like_run))

    def open_session(self, name: str) -> None:
        self.go(OpenSession(name))

    def run_sample(self, busy: QWidget | None = None) -> None:
        def start() -> str:
            from services.facade.backtests import sample_request

            return self.backtests.start(sample_request(self.home))

        def started(run_id: str) -> None:
            self.refresh_runs()
            self.open_run(run_id)

        self.call(start, started, busy=busy)

    def close(self) -> None:
        """Pause what is working here, and wait for it."""
        self._poll.stop()
        # First, as closing the tasks waits for those that work on a job.
        self.jobs.stop_all()
        self.tasks.close()
        self.jobs.close()

    def _take_runs(self, runs: list[Run]) -> None:
        self._trouble = ""
        self._poll.start()
        if runs != self.runs:
            self.runs = runs
            self.runs_changed.emit()
        self.polled.emit()

    def _poll_failed(self, error: CortiqError) -> None:
        self._poll.start()
        if str(error) != self._trouble:
            self._trouble = str(error)
            self.show_error(error)
