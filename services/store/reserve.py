"""A little disk space kept aside, since SQLite needs room even to delete."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

SIZE = 2**20
# What opening the database needs, for its write-ahead log's index.
TO_OPEN = SIZE // 8


def keep_reserve(folder: Path) -> None:
    """Fill it while the disk has room. On a full one, give up enough to open the database."""
    path = folder / "reserve"
    # Whatever is wrong with the folder, opening the database reports it.
    with suppress(OSError):
        free, size = shutil.disk_usage(folder).free, path.stat().st_size if path.exists() else 0
        if free < TO_OPEN // 2:
            os.truncate(path, max(size - TO_OPEN, 0))
        elif size < SIZE and free > 4 * SIZE:
            # Zeros would take no room on a disk that compresses.
            path.write_bytes(os.urandom(SIZE))


def use_reserve(folder: Path) -> bool:
    """Give it all up if the disk is all but full, and say whether that is so."""
    if full := shutil.disk_usage(folder).free < 4 * SIZE:
        (folder / "reserve").unlink(missing_ok=True)
    return full
