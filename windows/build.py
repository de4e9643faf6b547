"""Builds dist/Cortiq-VERSION-setup.exe. On Windows, with NSIS installed:

uv run --group installer python -m windows.build
"""

import argparse
import io
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

PROJECT = Path(__file__).parents[1]
METADATA = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
VERSION = METADATA["version"]
DIST = PROJECT / "dist"
WORK = DIST / "work"
ICON = WORK / "cortiq.ico"
PROGRAM = DIST / "Cortiq"
# The folder beside the two programs that holds everything else.
RUNTIME = "cortiq-runtime"
INSTALLER = DIST / f"Cortiq-{VERSION}-setup.exe"


def build_program() -> None:
    import PyInstaller.__main__

    WORK.mkdir(parents=True, exist_ok=True)
    draw_icon()
    spec = Path(__file__).with_name("cortiq.spec")
    PyInstaller.__main__.run([str(spec), "--noconfirm", f"--distpath={DIST}", f"--workpath={WORK}"])


def draw_icon() -> None:
    from PIL import Image
    from PySide6.QtCore import QBuffer, QSize
    from PySide6.QtGui import QImageReader

    reader = QImageReader(str(PROJECT / "resources" / "icons" / "cortiq.svg"))
    reader.setScaledSize(QSize(256, 256))
    png = QBuffer()
    reader.read().save(png, "PNG")
    Image.open(io.BytesIO(png.data().data())).save(ICON)


def build_installer() -> None:
    defines = {"VERSION": VERSION, "ICON": ICON, "PROGRAM": PROGRAM, "RUNTIME": RUNTIME}
    defines["INSTALLER"] = INSTALLER
    if sys.platform != "win32":
        defines["FOR_WINE"] = 1
    options = [f"-D{name}={value}" for name, value in defines.items()]
    script = Path(__file__).with_name("installer.nsi")
    subprocess.run([find_makensis(), "-V2", "-WX", *options, script], check=True)
    print(f"Wrote {INSTALLER}, {INSTALLER.stat().st_size / 1e6:.0f} MB.")


def find_makensis() -> str:
    # NSIS's own installer does not put it on the PATH.
    usual = Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS")
    found = shutil.which("makensis") or shutil.which("makensis", path=usual)
    return found or sys.exit("NSIS is missing. Install it with `winget install NSIS.NSIS`.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", choices=["program", "installer"], help="One step alone.")
    only = parser.parse_args().only
    if only != "installer":
        if sys.platform != "win32":
            sys.exit("The program is built on Windows, or with `windows/wine build`.")
        build_program()
    if only != "program":
        build_installer()
