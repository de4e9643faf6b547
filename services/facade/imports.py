"""Importing candle and calendar files, and the questions that an import may ask."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.data.calendar import import_calendars
    from services.data.files.answers import Answers
    from services.data.files.bad_lines import BadLinesQuestion
    from services.data.files.candle_file import CandleFile, read_candle_files
    from services.data.files.clocks import NAMED_CLOCKS, ClockQuestion, describe_clock, named_clock
    from services.data.files.dropped import Dropped, read_dropped
    from services.data.files.file_clocks import ClockFinder, FileClock
    from services.data.files.file_symbols import guess_symbol, named_groups
    from services.data.files.stamps import STAMPS, FileStamps, StampsQuestion, settle_stamps
    from services.data.files.time_column import DateOrderQuestion
    from services.data.importing import ImportReport, import_candles
    from services.data.jobs import DataJob
    from services.data.merging import ReplaceQuestion
    from services.data.quality import DigitsQuestion
    from services.data.reports import DataReport
    from services.data.symbols import SpecQuestion
else:
    __getattr__ = import_on_use(__file__)
