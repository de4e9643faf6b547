"""A paid question about a run: its price first, then its progress."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from cortiq.errors import CortiqError
from services.facade.review import ModelJob
from services.facade.spending import Budget, Quote, describe_spent
from ui.desktop.app_context import AppContext
from ui.desktop.job_bar import JobBar
from ui.desktop.kit import STRETCH, Button, column, row
from ui.desktop.spending import ask_to_spend

J = TypeVar("J", bound=ModelJob)


class AskModel(QWidget):
    """A button that prices a job, asks for a cap, and gives way to the job's progress."""

    def __init__(
        self,
        ctx: AppContext,
        title: str,
        make_job: Callable[[], J],
        about: Callable[[J], str],
        done: Callable[[], object],
    ) -> None:
        super().__init__()
        self._ctx, self._title, self._done = ctx, title, done

        def priced() -> tuple[ModelJob, str, Quote]:
            job = make_job()
            return job, about(job), job.quote()

        def ask() -> None:
            ctx.call(priced, lambda found: self._offer(*found), owner=self, busy=self._button)

        self._button: Button = Button(f"{title}…", ask, icon="magic-wand")
        self._bar = JobBar(ctx)
        column(row(self._button, STRETCH), self._bar, on=self)

    def _offer(self, job: ModelJob, about: str, quote: Quote) -> None:
        if not (agreed := ask_to_spend(self, self._title, f"{about}\n\n{quote}", "Start")):
            return
        budget = Budget(agreed.value)

        def ended(error: CortiqError | None) -> None:
            spent = f"Spent {describe_spent(budget.spent)}." if budget.spent.tokens else ""
            if error or spent:
                self._ctx.notify(f"{error or ''} {spent}".strip(), "danger" if error else "success")
            # The job goes on, and reports, even where the user has left for another run.
            if isValid(self):
                self._end(error)

        self._button.hide()
        self._bar.begin("Asking the model", job)
        self._ctx.call(lambda: job.work(budget), ended, ended)

    def _end(self, error: CortiqError | None) -> None:
        self._bar.end()
        self._button.show()
        if not error:
            self._done()
