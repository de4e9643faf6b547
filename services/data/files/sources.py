"""The files behind the paths that a user names: plain, zipped, sheets, or those in a folder."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

import pyarrow as pa

from cortiq.errors import refusal
from services.data.files.formats import refuse_unread_kind, sheets_as_text

MAX_BYTES = 2_000_000_000
# Workbooks and JSON are read whole, and take several times their size in memory.
MAX_BYTES_READ_WHOLE = 500_000_000
MAX_FILES = 10_000

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_NINJATRADER = (".last.txt", ".bid.txt")
# Of a folder or a zip, only files of the first of these ranks that it holds are taken. Beside a CSV
# file, a workbook is someone's analysis, and a text file a read-me or HistData's status report.
# MetaTrader 4 keeps every timeframe in one folder, and EURUSD1.hst is M1.
_RANKS = (
    (".csv", ".tsv", ".parquet", ".feather", "1.hst", "1m.json", *_NINJATRADER),
    (*_WORKBOOKS, ".json", ".hst"),
    (".txt",),
)
_ZIP, _GZIP, _OLD_EXCEL = b"PK", b"\x1f\x8b", b"\xd0\xcf"
# zipfile raises RuntimeError for a password and for an unknown compression.
_DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, pa.ArrowException)


@dataclass(frozen=True)
class Source:
    """One table's bytes, wherever they are kept. `size` counts them unpacked."""

    name: str
    size: int
    opener: Callable[[], AbstractContextManager[IO[bytes]]]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _explaining(self.name), self.opener() as stream:
            yield stream

    @staticmethod
    def of(name: str, content: bytes) -> "Source":
        return Source(name, len(content), partial(io.BytesIO, content))


def find_sources(paths: Iterable[Path]) -> list[Source]:
    """Each file once, in order of name, so that the order given changes nothing."""
    sources = [source for path in sorted(set(paths)) for source in _sources(path)]
    if len(sources) > MAX_FILES:
        message = f"These are {len(sources):,} files, and the limit is {MAX_FILES:,} at once."
        raise refusal("too_many_files", message, "Import them in parts.")
    return sources


def check_size(name: str, size: int, verb: str = "is", whole: bool = False) -> None:
    if size > (limit := MAX_BYTES_READ_WHOLE if whole else MAX_BYTES):
        message = f"{name} {verb} over {limit / 1e9:g} GB, the limit for one such file."
        raise refusal("file_too_large", message, "Export it in shorter periods.")


def _sources(path: Path) -> list[Source]:
    with _explaining(str(path)):
        if path.is_dir():
            names = _data_files(str(path), [f.name for f in path.iterdir()], ".zip", ".gz")
            return [source for name in names for source in _sources(path / name)]
        size = path.stat().st_size
        check_size(path.name, size)
        with path.open("rb") as file:
            magic = file.read(2)
            if magic == _GZIP:
                file.seek(-4, 2)
                unpacked = int.from_bytes(file.read(), "little")
                check_size(path.name, unpacked, "unpacks to")
                return [Source(path.name, unpacked, lambda: cast(IO[bytes], gzip.open(path)))]
        source = Source(path.name, size, lambda: path.open("rb"))
        if magic == _OLD_EXCEL:
            return _sheets(source, size)
        return _members(path, source) if magic == _ZIP else [source]


def _members(path: Path, whole: Source) -> list[Source]:
    with zipfile.ZipFile(path) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
    if "[Content_Types].xml" in sizes or "content.xml" in sizes:
        return _sheets(whole, sum(sizes.values()))
    check_size(path.name, sum(sizes.values()), "unpacks to")
    sources = []
    for name in _data_files(path.name, list(sizes)):
        member = Source(f"{path.name}/{name}", sizes[name], partial(_open_member, path, name))
        sources += _sheets(member, member.size) if name.lower().endswith(_WORKBOOKS) else [member]
    return sources


def _sheets(workbook: Source, unpacked: int) -> list[Source]:
    refuse_unread_kind(workbook.name, b"")
    check_size(workbook.name, unpacked, "unpacks to", whole=True)
    with workbook.open() as stream:
        sheets = sheets_as_text(workbook.name, stream)
    return [
        Source.of(f"{workbook.name}/{name}" if len(sheets) > 1 else workbook.name, text)
        for name, text in sheets.items()
    ]


@contextmanager
def _open_member(path: Path, name: str) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, archive.open(name) as member:
        yield member


def _data_files(holder: str, names: list[str], *archives: str) -> list[str]:
    # Excel puts a ~$ file beside a workbook that is open.
    visible = sorted(n for n in names if not PurePosixPath(n).name.startswith((".", "~$")))
    for endings in ((*_RANKS[0], *archives), *_RANKS[1:]):
        if found := [name for name in visible if name.lower().endswith(endings)]:
            return found
    for name in visible:
        refuse_unread_kind(f"{holder}/{name}", b"")
    raise refusal("no_data", f"{holder} holds no file of a kind that Cortiq reads.")


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        remedy = "Check the path, or fetch the file again."
        raise refusal("unreadable_file", f"{name} cannot be read: {cause}.", remedy) from None
