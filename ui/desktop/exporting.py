"""Writing a file for the user, and offering to open it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from ui.desktop.app_context import AppContext


def write_and_offer(
    ctx: AppContext, path: Path, write: Callable[[], object], how: str = ""
) -> None:
    """`how` ends the sentence that tells of the file."""

    def open_file() -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path.resolve())):
            ctx.notify(f"No program here opens {path.name}.", "warning")

    ctx.call(write, lambda _: ctx.notify(f"Wrote {path}{how}", action=("Open", open_file)))
