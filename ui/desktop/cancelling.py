"""Asking before a run or a study is cancelled."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from services.facade.jobs import hold
from ui.desktop import kit
from ui.desktop.app_context import AppContext


def ask_to_cancel(
    ctx: AppContext, parent: QWidget, job_id: str, noun: str, kept: str, cancel: Callable[[], None]
) -> None:
    """Nothing is bought from when the question opens until it has been acted on."""

    def work() -> None:
        try:
            cancel()
        finally:
            release()

    release = hold(ctx.home, job_id)
    text = f"{kept} It cannot be resumed. No further call is made while you decide."
    title, action = f"Cancel this {noun}?", f"Cancel the {noun}"
    if kit.confirm(parent, title, text, action, danger=True, cancel="Keep it"):
        ctx.call(work, lambda _: ctx.refresh_runs())
    else:
        release()
