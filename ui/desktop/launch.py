"""Opening the desktop app."""

import gc
import logging
import os
import sys
from ctypes import CDLL, c_void_p
from logging.handlers import RotatingFileHandler
from types import TracebackType
from typing import TYPE_CHECKING

from cortiq.errors import CortiqError
from services.facade.storage import Home

if TYPE_CHECKING:
    from ui.desktop.window import MainWindow

_WITHOUT = "`cortiq demo` and the other commands work without a window."
# By Debian's package.
_QT_LIBRARIES = {
    "libegl1": "libEGL.so.1",
    "libgl1": "libGL.so.1",
    "libxkbcommon0": "libxkbcommon.so.0",
    "libdbus-1-3": "libdbus-1.so.3",
    "libfontconfig1": "libfontconfig.so.1",
    "libglib2.0-0": "libglib-2.0.so.0",
}
_X11_LIBRARIES = {
    "libxcb-cursor0": "libxcb-cursor.so.0",
    "libxkbcommon-x11-0": "libxkbcommon-x11.so.0",
    "libxcb-icccm4": "libxcb-icccm.so.4",
    "libxcb-keysyms1": "libxcb-keysyms.so.1",
    "libxcb-shape0": "libxcb-shape.so.0",
    "libxcb-xkb1": "libxcb-xkb.so.1",
}
# Qt takes Python's lock anew for each callback, and by default would wait 5 ms for a working run.
SWITCH_SECONDS = 0.0002
COLLECT_MS = 100
PREPARE_MS = 200


def launch() -> int:
    if sys.platform == "linux":
        check_linux()
    from PySide6.QtWidgets import QApplication

    app = QApplication(["cortiq"])
    window = open_window()
    code = app.exec()
    window.ctx.close()
    return code


def open_window() -> "MainWindow":
    from PySide6.QtCore import QTimer

    from ui.desktop.app_context import AppContext
    from ui.desktop.kit import choose, theme
    from ui.desktop.tasks import explained
    from ui.desktop.window import MainWindow

    try:
        home = Home()
    except CortiqError as error:
        theme.apply("system")
        choose(None, "Cortiq cannot open its data", str(error), {}, "Close")
        raise
    log = RotatingFileHandler(home.folder / "cortiq.log", "a", 10**6, 1, "utf-8", delay=True)
    logging.basicConfig(handlers=[log], format="%(asctime)s %(name)s %(message)s")
    theme.apply(home.setting("theme", "system"))
    ctx = AppContext(home)
    window = MainWindow(ctx)

    def tell(_kind: type, error: BaseException, _trace: TracebackType | None) -> None:
        ctx.show_error(explained(error))

    sys.excepthook = tell
    sys.setswitchinterval(SWITCH_SECONDS)
    # A collection on a worker thread would delete widgets there, which crashes Qt.
    gc.disable()
    collector = QTimer(window, interval=COLLECT_MS)
    collector.timeout.connect(lambda: gc.collect(1))
    collector.start()
    window.show()
    # Later, so that its imports do not hold up the first frame.
    QTimer.singleShot(PREPARE_MS, ctx.prepare)
    return window


def check_linux() -> None:
    """Qt aborts the process where it lacks a screen or a library."""
    platform = os.environ.get("QT_QPA_PLATFORM", "xcb").partition(":")[0]
    on_x11 = platform == "xcb" and not os.environ.get("WAYLAND_DISPLAY")
    if on_x11 and not os.environ.get("DISPLAY"):
        raise CortiqError(f"There is no screen: DISPLAY and WAYLAND_DISPLAY are unset. {_WITHOUT}")
    needed = _QT_LIBRARIES | (_X11_LIBRARIES if on_x11 else {})
    if missing := [package for package, library in needed.items() if not _loads(library)]:
        remedy = f"On Debian and Ubuntu: sudo apt install {' '.join(missing)}"
        raise CortiqError(f"The window needs system libraries. {remedy}\n{_WITHOUT}")
    if on_x11 and not _display_answers():
        raise CortiqError(f"The screen {os.environ['DISPLAY']} does not answer. {_WITHOUT}")


def _loads(library: str) -> bool:
    try:
        CDLL(library)
    except OSError:
        return False
    return True


def _display_answers() -> bool:
    xcb = CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = c_void_p
    # It stays open: a server resets itself when its last client leaves.
    return not xcb.xcb_connection_has_error(c_void_p(xcb.xcb_connect(None, None)))
