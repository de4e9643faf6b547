from pathlib import PureWindowsPath

import pytest

from windows.user_path import with_folder, without_folder

FOLDER = PureWindowsPath(r"C:\Apps\Cortiq")


@pytest.mark.parametrize("path", ["", r"%USERPROFILE%\bin;", r"C:\Apps;C:\Apps\Cortiq 2;;C:\ü"])
def test_the_folder_is_added_once_and_removed_without_a_trace(path):
    added = with_folder(path, FOLDER)
    assert added.split(";")[-1] == str(FOLDER)
    assert with_folder(added, FOLDER) == added
    assert without_folder(added, FOLDER) == path


def test_another_spelling_is_the_same_folder():
    assert without_folder("C:\\a;c:\\apps\\CORTIQ\\;C:\\b", FOLDER) == r"C:\a;C:\b"
