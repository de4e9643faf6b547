"""The user's PATH, for the installer. NSIS would lose one of more than 1,024 characters."""

from collections.abc import Callable
from pathlib import PurePath, PureWindowsPath


def with_folder(path: str, folder: PurePath) -> str:
    if without_folder(path, folder) != path:
        return path
    return f"{path};{folder}" if path else str(folder)


def without_folder(path: str, folder: PurePath) -> str:
    return ";".join(entry for entry in path.split(";") if PureWindowsPath(entry) != folder)


def change(edit: Callable[[str, PurePath], str], folder: PurePath) -> None:
    import winreg

    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            path, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            path, kind = "", winreg.REG_EXPAND_SZ
        winreg.SetValueEx(key, "Path", 0, kind, edit(path, folder))
