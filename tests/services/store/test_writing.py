import errno
import os

import pytest

from cortiq.errors import RefusedError
from services.store.writing import write_files, write_text
from tests.checked_sessions import NAME, checked

EARLIER = "What the user had."


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "file").write_text(EARLIER)
    return folder


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("command", ["export", "sessions", "checks", "data"])
def test_an_export_to_a_full_disk_leaves_the_earlier_file(
    cli, home, server, folder, monkeypatch, command
):
    def full(_file):
        raise OSError(errno.ENOSPC, "No space left on device")

    symbol = checked(home, server, "not_run").symbol
    arguments = (command, "export", symbol if command == "data" else NAME, folder / "file")
    if command == "export":
        day = ("--from", "2024-02-05T00:00Z", "--to", "2024-02-06T00:00Z")
        run = cli("run", "Sample", *day, "--yes", "--json").json
        arguments = ("export", run["id"], "--trades", folder / "file")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        printed = cli(*arguments)
    assert (printed.code, contents(folder)) == (2, {"file": EARLIER})
    assert "No space left" in printed.err
    assert cli(*arguments).code == 0 and contents(folder)["file"] != EARLIER


def test_no_file_is_replaced_unless_all_can_be_written(folder):
    with pytest.raises(RefusedError, match="missing"):
        write_files({folder / "file": b"New.", folder / "missing" / "other": b"New."})
    assert contents(folder) == {"file": EARLIER}


@pytest.mark.skipif(os.name == "nt", reason="Links and modes are POSIX's.")
def test_a_link_stays_a_link_and_a_private_file_private(folder):
    (folder / "link").symlink_to("file")
    (folder / "file").chmod(0o600)
    write_text(folder / "link", "New.")
    assert (folder / "link").is_symlink() and contents(folder) == {"file": "New.", "link": "New."}
    assert (folder / "file").stat().st_mode & 0o777 == 0o600
