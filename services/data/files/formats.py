"""Kinds of file other than text tables. Each is turned into text rows or Arrow batches."""

import csv
import io
import json
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import IO, Any

import numpy as np
import pyarrow as pa

from cortiq.errors import RefusedError, refusal

# A file's batches, each with the share of the file that is done after it.
Batches = Iterator[tuple[Any, float]]

_BATCH_ROWS = 65_536
_READ = "Cortiq reads CSV and other text tables, Excel, Parquet, Feather, JSON and MT4's .hst."
_NOT_READ = {
    "a MetaTrader 5 history cache": (".hcc", ".hc", ".tkc"),
    "a MetaTrader 4 tester or tick file": (".fxt", ".tks"),
    "a NinjaTrader database file": (".ncd", ".ntd", ".nrd"),
    "a Dukascopy .bi5 file": (".bi5",),
    "a Sierra Chart file": (".scid",),
    "a Databento .dbn file": (".dbn",),
    "an HDF5 file": (".h5", ".hdf", ".hdf5"),
    "a Python pickle": (".pkl", ".pickle"),
    "a database": (".db", ".sqlite", ".duckdb"),
    "an archive other than zip or gzip": (".7z", ".rar", ".tar", ".tgz", ".bz2", ".xz", ".zst"),
    "a document": (".pdf", ".doc", ".docx", ".rtf"),
    "a web page or XML": (".htm", ".html", ".xml"),
    "a picture": (".png", ".jpg", ".jpeg", ".gif"),
}

_HST_HEADER = struct.Struct("<i64x12s68x")
_HST_BARS = {
    # The older version keeps the low before the high.
    400: [("time", "<u4"), *((n, "<f8") for n in ("open", "low", "high", "close", "tick_volume"))],
    401: [
        ("time", "<i8"),
        *((name, "<f8") for name in ("open", "high", "low", "close")),
        *(("tick_volume", "<i8"), ("spread", "<i4"), ("real_volume", "<i8")),
    ],
}


def refuse_unread_kind(name: str, head: bytes) -> None:
    """Going by its ending, and by whether its first bytes are a table's text."""
    ending = PurePosixPath(name.lower().removesuffix(".gz")).suffix
    kind = next((kind for kind, endings in _NOT_READ.items() if ending in endings), None)
    text = _text(head)
    if re.match(r"(?i)\s*<(\?xml|!doctype|html|table)", text):
        kind = "a web page or XML"
    if kind or 20 * sum(not (c.isprintable() or c.isspace()) for c in text) > len(text):
        raise not_read(name, kind or "a binary file of an unknown kind")


def not_read(name: str, kind: str) -> RefusedError:
    message = f"{name} is {kind}, which Cortiq does not read."
    return refusal("unreadable_file", message, f"Export the data as CSV, or unpack it. {_READ}")


def batch_reader(head: bytes) -> Callable[[IO[bytes]], Batches] | None:
    """The reader of a file of typed columns that starts with these bytes."""
    if head.startswith(b"PAR1"):
        return _parquet
    if head.startswith((b"ARROW1", b"FEA1")):
        return _feather
    return _hst if int.from_bytes(head[:4], "little") in _HST_BARS else None


def is_json(head: bytes) -> bool:
    return bool(re.match(r'\s*(\[\s*[\[\]{]|\{\s*")', _text(head)))


def json_as_text(name: str, content: bytes) -> bytes:
    """A list of rows, as ccxt and freqtrade write it, or a list of records."""
    try:
        rows = json.loads(content)
    except (ValueError, RecursionError) as error:
        message = f"{name} is not valid JSON: {error}."
        raise refusal("unreadable_file", message, "Fetch the file again.") from None
    kinds = {*map(type, rows)} if isinstance(rows, list) else {None}
    if kinds == {dict}:
        header = [*dict.fromkeys(key for row in rows for key in row)]
        return _as_csv([header, *([row.get(key) for key in header] for row in rows)])
    if kinds - {list}:
        raise not_read(name, "JSON that is not a list of rows")
    return _as_csv(rows)


def sheets_as_text(name: str, stream: IO[bytes]) -> dict[str, bytes]:
    """A workbook's largest sheet, and those as wide, by name. The others are notes."""
    from python_calamine import CalamineError, SheetVisibleEnum, load_workbook

    try:
        book = load_workbook(stream)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in shown]
    except CalamineError as error:
        message = f"{name} cannot be read as a workbook: {str(error).rstrip('.')}."
        raise refusal("unreadable_file", message, "Save its sheet as CSV.") from None
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width, default=None)
    if largest is None or not largest.height:
        raise refusal("no_data", f"{name} is empty.")
    # Empty rows stay, so that a line's number is its row's.
    return {
        sheet.name: _as_csv(sheet.to_python(skip_empty_area=False))
        for sheet in sheets
        if sheet.width == largest.width
    }


def _text(head: bytes) -> str:
    return head.decode(json.detect_encoding(head), "replace")


def _as_csv(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    # With tabs between cells, CSV lines that a spreadsheet left in one column stay CSV lines.
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_cell, r) for r in rows)
    return text.getvalue().encode(errors="replace")


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return int(value) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, datetime):
        # Times that were filled down a column drift off the second.
        nudged = value + timedelta(milliseconds=10)
        return nudged.replace(microsecond=0) if nudged.microsecond <= 20_000 else value
    return value


def _parquet(stream: IO[bytes]) -> Batches:
    from pyarrow.parquet import ParquetFile

    file, done = ParquetFile(stream), 0
    for batch in file.iter_batches(_BATCH_ROWS):
        done += len(batch)
        yield batch, done / file.metadata.num_rows


def _feather(stream: IO[bytes]) -> Batches:
    from pyarrow.feather import read_table

    table, done = read_table(stream), 0
    for batch in table.to_batches(_BATCH_ROWS):
        if len(batch):
            done += len(batch)
            yield batch, done / len(table)


def _hst(stream: IO[bytes]) -> Batches:
    content = stream.read()
    bar = np.dtype(_HST_BARS[int.from_bytes(content[:4], "little")])
    if len(content) < _HST_HEADER.size or (len(content) - _HST_HEADER.size) % bar.itemsize:
        raise EOFError("it ends in the middle of a bar")
    symbol = _HST_HEADER.unpack_from(content)[1].split(b"\0")[0].decode("latin-1")
    bars = np.frombuffer(content, bar, offset=_HST_HEADER.size)
    for start in range(0, len(bars), _BATCH_ROWS):
        part = bars[start : start + _BATCH_ROWS]
        columns = {name: pa.array(part[name]) for name in bar.names or ()}
        columns["symbol"] = pa.repeat(symbol, len(part))
        yield pa.record_batch(columns), (start + len(part)) / len(bars)
