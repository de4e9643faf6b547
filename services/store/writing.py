"""Writing the files that users ask for, so that a failure loses nothing."""

import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from cortiq.errors import refusal


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Turn a failure to write there into a refusal."""
    try:
        yield
    except OSError as error:
        raise refusal(
            "unwritable_file",
            f"{place} cannot be written: {error.strerror or error}.",
            "Close it if another program has it open, or choose another place.",
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has written all of it."""
    with writing(path):
        if path.exists() and not path.is_file():
            # A device or a pipe has no content to lose.
            with path.open("wb") as device:
                yield device
            return
        target = Path(os.path.realpath(path))
        partial = target.with_name(f".cortiq-{secrets.token_hex(4)}.part")
        if earlier := target.exists():
            # Renaming would override a file's being read-only.
            target.open("ab").close()
        try:
            with partial.open("xb") as file:
                if earlier:
                    shutil.copymode(target, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def write_files(contents: Mapping[Path, bytes]) -> None:
    """All are written before any takes its place."""
    with ExitStack() as stack:
        for path, content in contents.items():
            file = stack.enter_context(replacing(path))
            file.write(content)
            file.flush()


def write_text(path: Path, text: str) -> None:
    write_files({path: text.encode()})
