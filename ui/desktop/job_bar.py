"""The progress of a long job, and the way to stop it."""

from PySide6.QtWidgets import QWidget

from services.facade.jobs import Job
from ui.desktop.app_context import AppContext
from ui.desktop.kit import Button, ElidedLabel, Progress, row


class JobBar(QWidget):
    """Hidden while there is no job."""

    def __init__(self, ctx: AppContext) -> None:
        super().__init__()
        self._ctx, self.busy = ctx, False
        self._job: Job | None = None
        self._text, self._progress = ElidedLabel(), Progress()
        self._stop = Button("Stop", self.stop)
        row(self._text, (self._progress, 1), self._stop, spacing=12, on=self)
        self.hide()

    def begin(self, text: str, job: Job | None = None, *, stoppable: bool = True) -> None:
        """Without a job it only shows that something is going on."""
        self._job, self.busy = job, True
        if job:
            show = self._ctx.on_gui(self.show_progress, self)
            job.on_progress = lambda progress: show(progress.share, progress.text)
            self._ctx.jobs.track(job)
        self._stop.setEnabled(stoppable and job is not None)
        self.show_progress(None, text)
        self.show()

    def show_progress(self, share: float | None, text: str = "") -> None:
        self._progress.set(share)
        if text:
            self._text.setText(text)

    def stop(self) -> None:
        if self._job:
            self._job.stop()
        self._stop.setEnabled(False)

    def end(self) -> None:
        self.busy = False
        self.hide()
