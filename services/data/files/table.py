"""Tables as people save them: any separator, title rows, empty rows, a header or none.

A table is read in blocks of text cells, so that memory does not grow with the file.
"""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cortiq.errors import refusal
from cortiq.market.candles import PRICES, Ints
from services.data.files.cells import Column, column_of, flags
from services.data.files.formats import (
    Batches,
    batch_reader,
    is_json,
    json_as_text,
    refuse_unread_kind,
)
from services.data.files.sources import Source, check_size

# For each role, the headings that name it, best first, as `heading_key` spells them.
Headings = Mapping[str, Sequence[str]]

BLOCK_CHARACTERS = 2_000_000
MAX_LINE = 100_000
_HEAD_LINES = 200
_SEPARATORS = "\t;|, "
_END = "\uffff"


@dataclass(frozen=True)
class Block:
    """Some rows: their line numbers, how many cells each has, and the wanted columns."""

    lines: Ints
    widths: Ints
    cells: dict[int, Column]
    progress: float

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Ints) -> "Block":
        cells = {index: column.take(rows) for index, column in self.cells.items()}
        return Block(self.lines[rows], self.widths[rows], cells, self.progress)

    def quote(self, column: int, row: int) -> str:
        """A cell, fit for a message."""
        text = self.cells[column][int(row)].as_py().strip()
        return repr(text if len(text) <= 40 else f"{text[:40]}…")


def heading_key(heading: str) -> str:
    """`<TICK_VOL>` and `Tick vol (lots)` are both `tickvol`."""
    return re.sub(r"(?<=\w)\s*[(\[（].*|[\W_]", "", heading.casefold())


def open_table(source: Source, headings: Headings) -> "Table":
    with source.open() as stream:
        head = stream.read(1024)
        if read := batch_reader(head):
            return _ArrowTable(source, headings, read)
        refuse_unread_kind(source.name, head)
        if is_json(head):
            check_size(source.name, source.size, whole=True)
            source = Source.of(source.name, json_as_text(source.name, head + stream.read()))
    return _TextTable(source, headings)


class Table:
    """`header` is empty where the file has none, and `sample` holds the first rows under it."""

    header: list[str]
    sample: list[list[str]]
    width: int
    # The symbols that the header names, as yfinance's does.
    symbols: frozenset[str] = frozenset()

    def __init__(self, source: Source, headings: Headings) -> None:
        self.source, self.name, self._headings = source, source.name, headings

    @property
    def roles(self) -> dict[str, int]:
        """The column of each role that the header names."""
        return self._roles_in(self.header)

    def column(self, index: int) -> list[str]:
        """The sample's cells in one column."""
        return [row[index] if index < len(row) else "" for row in self.sample]

    def blocks(self, columns: Collection[int]) -> Iterator[Block]:
        """Every row, but for empty ones and repeats of the header."""
        for block in self._blocks(sorted(set(columns))):
            idle = np.arange(len(block))
            for index, column in block.cells.items():
                cells = pc.utf8_trim_whitespace(
                    column if len(idle) == len(block) else column.take(idle)
                )
                heading = self.header[index].strip() if index < len(self.header) else ""
                idle = idle[flags(pc.is_in(cells, value_set=column_of(["", heading])))]
            if len(idle) < len(block):
                yield block[np.delete(np.arange(len(block)), idle)] if len(idle) else block

    def texts(self, block: Block, column: int) -> list[str]:
        """A column of prose, with single spaces."""
        printable = pc.replace_substring_regex(block.cells[column], r"\p{Cc}", " ")
        texts = [" ".join(normalize("NFC", text).split()) for text in printable.to_pylist()]
        for line, text in zip(block.lines, texts, strict=True):
            if "\ufffd" in text:
                message = f"{self.name}, line {line}: the text is not UTF-8."
                raise refusal("unreadable_file", message, "Save the file again as CSV UTF-8.")
        return texts

    def _roles_in(self, row: Sequence[str]) -> dict[str, int]:
        keys = [heading_key(cell) for cell in row]
        return {
            role: keys.index(found)
            for role, names in self._headings.items()
            if (found := next((name for name in names if name in keys), None))
        }

    def _blocks(self, columns: list[int]) -> Iterator[Block]:
        raise NotImplementedError


class _TextTable(Table):
    def __init__(self, source: Source, headings: Headings) -> None:
        super().__init__(source, headings)
        with self._text() as text:
            head = [line for _ in range(_HEAD_LINES) if (line := self._line(text))]
        self._separator = _find_separator(head)
        rows = [row for row in self._rows("".join(head), 0, whole=False) if "".join(row[2]).strip()]
        if not rows:
            raise refusal("no_data", f"{self.name} is empty.")
        known = [len(self._roles_in(cells)) for _, _, cells in rows]
        if max(known) >= 2:
            start = known.index(max(known)) + 1
            self.header = rows[start - 1][2]
            above, below = rows[: start - 1][-1:], rows[start : start + 2]
            start += self._take_in_levels([row[2] for row in above], [row[2] for row in below])
            self._skip = rows[start - 1][1]
        else:
            usual = _usual(len(cells) for _, _, cells in rows)
            start = next((i for i, row in enumerate(rows) if _is_data(row[2], usual)), 0)
            self._skip, self.header = rows[start][0] - 1, []
        self.sample = [cells for _, _, cells in rows[start:]]
        self._usual_width = _usual(map(len, self.sample))
        self.width = len(self.header) or self._usual_width

    def _take_in_levels(self, above: list[list[str]], below: list[list[str]]) -> int:
        """yfinance puts the ticker and the time's heading on rows of their own.

        Returns how many of the rows below are part of the header.
        """
        keys = [*map(heading_key, self.header)]
        figures = {index for index, key in enumerate(keys) if key in (*PRICES, "volume")}
        tickers, taken = [row for row in above if "ticker" in map(heading_key, row)], 0
        for row in below if figures else ():
            filled = {index: cell.strip() for index, cell in enumerate(row) if cell.strip()}
            # Once the time is a column like the others, the tickers' row has no label.
            unlabelled = figures <= filled.keys() and not row[0].strip()
            repeated = len({*filled.values()}) == keys.count("close")
            if "ticker" in map(heading_key, row) or (unlabelled and repeated):
                tickers.append(row)
            elif not figures & filled.keys() and {"date", "time"} & {*self._roles_in(row)}:
                self.header = [filled.get(index, old) for index, old in enumerate(self.header)]
            else:
                break
            taken += 1
        named = (cell for row in tickers for index, cell in enumerate(row) if index in figures)
        self.symbols = frozenset(cell.strip().upper() for cell in named if heading_key(cell))
        return taken

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        with self.source.open() as stream:
            encoding = json.detect_encoding(stream.read(4))
            stream.seek(0)
            yield io.TextIOWrapper(stream, encoding, errors="replace")

    def _line(self, text: IO[str]) -> str:
        line = text.readline(MAX_LINE)
        if len(line) == MAX_LINE:
            message = f"{self.name} is not a table: a line is over {MAX_LINE:,} characters long."
            raise refusal("unreadable_file", message, "Export it as CSV.")
        return line

    def _blocks(self, columns: list[int]) -> Iterator[Block]:
        with self._text() as text:
            for _ in range(self._skip):
                text.readline()
            before, size = self._skip, 0
            while chunk := text.read(BLOCK_CHARACTERS):
                chunk += self._line(text)
                if '"' in chunk and chunk.count('"') % 2:
                    chunk += self._rest_of_quote(text)
                size += len(chunk)
                check_size(self.name, size, "unpacks to")
                data = chunk.removesuffix("\n").encode() + b"\n"
                count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
                parts = self._split_regular(data, before, count, columns)
                progress = min(size / max(self.source.size, 1), 1)
                yield Block(*(parts or self._split_ragged(chunk, before, columns)), progress)
                before += count

    def _rest_of_quote(self, text: IO[str]) -> str:
        rest = ""
        while len(rest) < MAX_LINE and (line := self._line(text)):
            rest += line
            if line.count('"') % 2:
                break
        return rest

    def _split_regular(
        self, data: bytes, before: int, count: int, columns: list[int]
    ) -> tuple[Ints, Ints, dict[int, Column]] | None:
        """The quick way, for a block in which each line is one row of the usual width."""
        if not columns[-1] < self._usual_width <= self.width or self._separator == " ":
            return None
        if b'"' in data and (data.count(b'"') % 2 or f'{self._separator} "'.encode() in data):
            return None
        names = [str(index) for index in range(self._usual_width)]
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=len(data) + 1
                ),
                pyarrow.csv.ParseOptions(delimiter=self._separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    include_columns=[names[index] for index in columns],
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if table.num_rows != count:
            return None
        cells = {index: table[names[index]].combine_chunks() for index in columns}
        return np.arange(before + 1, before + 1 + count), np.full(count, len(names)), cells

    def _split_ragged(
        self, chunk: str, before: int, columns: list[int]
    ) -> tuple[Ints, Ints, dict[int, Column]]:
        lines, widths, rows = [], [], []
        for line, _, cells in self._rows(chunk, before, whole=True):
            while len(cells) > self.width and not cells[-1].strip():
                cells.pop()
            lines.append(line)
            widths.append(len(cells))
            rows.append(cells)
        texts = {i: column_of([row[i] if i < len(row) else "" for row in rows]) for i in columns}
        return np.array(lines, np.int64), np.array(widths, np.int64), texts

    def _rows(self, chunk: str, before: int, whole: bool) -> Iterator[tuple[int, int, list[str]]]:
        """Each row with its first and last line. A quote left open swallows the end mark."""
        lines = [*io.StringIO(chunk.removesuffix("\n") + "\n"), _END]
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
        first = before + 1
        try:
            for cells in reader:
                if cells == [_END]:
                    return
                if reader.line_num < len(lines):
                    yield first, before + reader.line_num, cells
                    first = before + reader.line_num + 1
        except csv.Error:
            pass
        if whole:
            message = f"{self.name}, line {first}: a quotation mark is opened and never closed."
            raise refusal("unreadable_file", message, "Correct that line.")


class _ArrowTable(Table):
    def __init__(
        self, source: Source, headings: Headings, read: Callable[[IO[bytes]], Batches]
    ) -> None:
        super().__init__(source, headings)
        self._read = read
        with source.open() as stream:
            first, _ = next(read(stream), (None, 0))
            if first is None:
                raise refusal("no_data", f"{self.name} has a header but no rows.")
            columns = [_as_text(column[:_HEAD_LINES]).to_pylist() for column in first.columns]
        # pandas stores yfinance's two levels of headings as ('Close', 'AAPL').
        levels = [re.fullmatch(r"\('(.*)', '(.*)'\)|(?s:.*)", name) for name in first.schema.names]
        self.header = [found[1] or found[0] for found in levels if found]
        self.symbols = frozenset(found[2].upper() for found in levels if found and found[2])
        self.sample = [list(row) for row in zip(*columns, strict=True)]
        self.width = len(self.header)

    def _blocks(self, columns: list[int]) -> Iterator[Block]:
        with self.source.open() as stream:
            done = size = 0
            for batch, progress in self._read(stream):
                lines = np.arange(done + 1, done + 1 + len(batch))
                done, size = done + len(batch), size + batch.nbytes
                check_size(self.name, size, "unpacks to")
                cells = {index: _as_text(batch.column(index)) for index in columns}
                yield Block(lines, np.full(len(batch), self.width), cells, progress)


def _as_text(column: Column) -> Column:
    if pa.types.is_nested(column.type):
        return column_of([""] * len(column))
    if pa.types.is_timestamp(column.type) and column.type.tz:
        # The values are in UTC whatever the zone, and Windows has no zone database for Arrow.
        naive = column.view(pa.timestamp(column.type.unit)).cast(pa.string())
        text = pc.binary_join_element_wise(naive, "Z", "")
    else:
        text = column.cast(pa.string())
    return pc.coalesce(text, "")


def _find_separator(head: list[str]) -> str:
    """The first that is on most lines of figures. Commas come late: they also mark decimals."""
    bare = [re.sub(r'"[^"]*"', "0", line.strip(" \n")) for line in head]
    lines = [line for line in bare if re.search(r"\d", line)][-50:] or bare
    shares = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    common = (mark for mark, share in shares.items() if share >= 0.6 * len(lines))
    return next(mark for mark in (*common, ",") if mark != " " or not shares[","])


def _usual(widths: Iterator[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _is_data(cells: list[str], usual_width: int) -> bool:
    figures = sum(bool(re.match(r"\s*\d", cell)) for cell in cells)
    return figures >= 3 or (0 < figures >= len(cells) / 3 and len(cells) == usual_width)
