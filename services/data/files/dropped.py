"""Sorting files that were handed over together."""

from dataclasses import dataclass
from pathlib import Path

from cortiq.errors import RefusedError
from services.data.files.candle_file import CandleFile, Progress, read_candle_files
from services.data.files.dates import DateOrder
from services.data.files.file_symbols import sort_by_symbol
from services.data.files.layout import HEADINGS, is_calendar
from services.data.files.sources import find_sources
from services.data.files.table import open_table


@dataclass(frozen=True)
class Dropped:
    """Candle files by the symbol that they name, and the economic calendars among them."""

    candles: dict[str, list[CandleFile]]
    calendars: list[Path]


def read_dropped(paths: list[Path], order: DateOrder | None, progress: Progress) -> Dropped:
    try:
        return Dropped(sort_by_symbol(read_candle_files(paths, order, progress)), [])
    except RefusedError:
        # Only now, since looking into a workbook costs as much as reading it.
        calendars = [path for path in paths if _holds_calendars(path)]
        if not calendars:
            raise
    others = [path for path in paths if path not in calendars]
    return Dropped(sort_by_symbol(read_candle_files(others, order, progress)), calendars)


def _holds_calendars(path: Path) -> bool:
    return all(is_calendar(open_table(source, HEADINGS)) for source in find_sources([path]))
