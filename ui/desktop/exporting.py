"""Writing a file for the user, and offering to open it."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from ui.desktop.app_context import AppContext
from ui.desktop.kit import MenuButton

_HIDE_PLAYBOOKS = "export without playbooks"


def export_menu(ctx: AppContext, exports: Mapping[str, Callable[[], object]]) -> MenuButton:
    """Its last item is one choice for all exports."""
    button = MenuButton("Export", exports, icon="export")
    menu = button.menu()
    menu.addSeparator()
    hide = menu.addAction("Leave out the playbooks' text")
    hide.setCheckable(True)
    hide.triggered.connect(lambda: ctx.home.set_setting(_HIDE_PLAYBOOKS, hide.isChecked()))
    menu.aboutToShow.connect(lambda: hide.setChecked(hides_playbooks(ctx)))
    return button


def hides_playbooks(ctx: AppContext) -> bool:
    return bool(ctx.home.setting(_HIDE_PLAYBOOKS, False))


def write_and_offer(
    ctx: AppContext, path: Path, write: Callable[[], object], how: str = ""
) -> None:
    """`how` ends the sentence that tells of the file."""

    def open_file() -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path.resolve())):
            ctx.notify(f"No program here opens {path.name}.", "warning")

    ctx.call(write, lambda _: ctx.notify(f"Wrote {path}{how}", action=("Open", open_file)))
