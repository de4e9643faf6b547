"""Files of a time and a text to a row: headlines, and context written elsewhere."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from cortiq.errors import refusal
from services.data.files.answers import Answers
from services.data.files.bad_lines import BadLine, BadLines
from services.data.files.clocks import ClockQuestion, named_clock
from services.data.files.sources import find_sources
from services.data.files.table import Table, open_table
from services.data.files.time_column import TIME_HEADINGS, TimeColumn

MAX_ROWS = 1_000_000
HEADINGS = TIME_HEADINGS | {
    "time": (*TIME_HEADINGS["time"], "effective", "published", "publishedat"),
    "text": ("text", "headline", "title", "news", "analysis", "note", "summary"),
}


class TimedText(NamedTuple):
    """A row of such a file. `time` is in seconds in UTC; `date_only` if it gave no hour."""

    time: int
    date_only: bool
    text: str


def read_timed_texts(paths: Iterable[Path], answers: Answers) -> list[TimedText]:
    found, bad = list[TimedText](), BadLines()
    for source in find_sources(paths):
        for row in _rows(open_table(source, HEADINGS), answers, bad):
            found.append(row)
            if len(found) > MAX_ROWS:
                message = f"These are over {MAX_ROWS:,} rows, the limit for one import."
                raise refusal("file_too_large", message, "Import them in parts.")
    bad.refuse(answers.skip_bad_lines, len(found))
    return found


def _rows(table: Table, answers: Answers, bad: BadLines) -> Iterator[TimedText]:
    if not table.sample:
        raise refusal("no_data", f"{table.name} has a header but no rows.")
    time = TimeColumn(table, answers.date_order)
    others = [index for index in range(table.width) if index not in time.columns]
    if not others:
        message = f"{table.name} has no column of text."
        raise refusal("unknown_layout", message, "Give it the columns time and text.")
    longest = max(others, key=lambda index: sum(map(len, table.column(index))))
    column = table.roles.get("text", longest)
    zone = time.zone or answers.zone_of(table.name)
    for block in table.blocks([*time.columns, column]):
        times, texts = time.read(block), table.texts(block, column)
        for row, line in enumerate(block.lines.tolist()):
            if not times.valid[row]:
                reason = time.complaint(block, row)
            elif block.widths[row] > table.width:
                reason = "it has too many cells; put text that holds the separator in quotes"
            elif not texts[row]:
                reason = "it has no text"
            else:
                seconds = int(times.seconds[row])
                if not (times.zoned[row] or times.unix[row]):
                    if not zone:
                        raise ClockQuestion(table.name, ())
                    seconds = named_clock(zone).utc(seconds)
                yield TimedText(seconds, bool(times.date_only[row]), texts[row])
                continue
            bad.add(1, [BadLine(table.name, line, reason)] if bad.count < 100 else [])
