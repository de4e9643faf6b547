"""Whether a file stamps each bar with its start or with its end.

An end that is read as a start puts every price a bar late, behind the news that moved it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cortiq.errors import Notice, RefusedError
from cortiq.market.candles import Ints
from cortiq.market.clock import DAY, MINUTE
from cortiq.market.exchanges import EXCHANGES
from services.data.files.answers import Answers
from services.data.files.bar_length import bar_seconds
from services.data.files.candle_file import CandleFile
from services.data.files.clocks import BREAK, sessions
from services.data.files.layout import Stamps

STAMPS: dict[Stamps, str] = {
    "start": "The start of each bar: the one from 09:30 to 09:31 is written 09:30",
    "end": "The end of each bar: the one from 09:30 to 09:31 is written 09:31",
}

# Markets open and close on a quarter of an hour, whatever the clock.
_QUARTER = 15 * MINUTE
_SESSION_LENGTHS = {exchange.closes - exchange.opens for exchange in EXCHANGES}


@dataclass(frozen=True)
class FileStamps:
    """Which end of its bar a file's time is, and how that is known."""

    stamps: Stamps
    basis: str = ""
    warning: Notice | None = None

    def lateness(self, file: CandleFile) -> int:
        """The seconds from a bar's start to its stamp. A daily bar bears its own date."""
        return bar_seconds(file.rows["time"]) % DAY if self.stamps == "end" else 0

    def __str__(self) -> str:
        return ", ".join(filter(None, (f"the {self.stamps} of each bar", self.basis)))


class StampsQuestion(RefusedError):
    """A file's sessions suggest that its bars are stamped with their end, but do not settle it."""

    def __init__(self, file: str, evidence: str) -> None:
        self.file = file
        message = f"{file} may stamp each bar with its end, not its start: {evidence}."
        remedy = (
            "Pass --stamps end if the bar from 09:30 to 09:31 is written 09:31, as NinjaTrader "
            "and TradeStation do, or else --stamps start."
        )
        super().__init__(Notice("stamps_needed", message, remedy))


def settle_stamps(files: Sequence[CandleFile], answers: Answers) -> list[FileStamps]:
    """For each file. Those from one source are judged together, and one answer serves them all."""
    by_source: dict[str, list[CandleFile]] = {}
    for file in files:
        by_source.setdefault(file.source, []).append(file)
    found = {source: _settle(alike, answers) for source, alike in by_source.items()}
    return [found[file.source] for file in files]


def _settle(files: Sequence[CandleFile], answers: Answers) -> FileStamps:
    file = files[0]
    answer = answers.file_stamps.get(file.name, answers.stamps)
    if file.layout.has_ticks or (file.layout.is_export and not answer):
        return FileStamps("start")
    minutes = [each for each in files if bar_seconds(each.rows["time"]) == MINUTE]
    edges = _SessionEdges(np.concatenate([each.traded_times() for each in minutes or files]))
    shown, usual = edges.settled(), next(filter(None, (f.layout.stamps for f in files)), None)
    found, doubt = None, ""
    if shown == "end" and usual == "start":
        doubt = "its sessions start a minute late and end on the stroke, unlike others of its kind"
    elif shown:
        # A converter may keep NinjaTrader's layout and not its stamps.
        found = FileStamps(shown, "as its sessions' opens and closes show")
    elif usual:
        found = FileStamps(usual, "as its layout shows")
    else:
        doubt = edges.hint_of_ends()
    if answer:
        warning = None
        if found and found.stamps != answer:
            message = f"{file.name} was read as you said, but its times are {found}."
            warning = Notice("stamps_contradicted", message, "Its candles may be a bar off.")
        return FileStamps(answer, "as you said", warning)
    if doubt:
        raise StampsQuestion(file.name, doubt)
    return found or FileStamps("start")


class _SessionEdges:
    """The stamps on either side of each pause in trading, in seconds past a quarter of an hour.

    A session from 09:30 to 16:00 runs from 09:30 to 15:59 in starts, and 09:31 to 16:00 in ends.
    """

    def __init__(self, walls: Ints) -> None:
        firsts, lasts = sessions(walls, BREAK)
        # A file may begin and end anywhere, so those edges count only where it has no others.
        self._unbroken = len(firsts) == 1
        self._length = int(lasts[0] - firsts[0]) + MINUTE if self._unbroken else 0
        self._opens = (firsts if self._unbroken else firsts[1:]) % _QUARTER
        self._closes = (lasts if self._unbroken else lasts[:-1]) % _QUARTER

    def settled(self) -> Stamps | None:
        if self._unbroken and self._length not in _SESSION_LENGTHS:
            return None
        ends = int(((self._opens == MINUTE) & (self._closes == 0)).sum())
        starts = int(((self._opens == 0) & (self._closes == _QUARTER - MINUTE)).sum())
        # Thin trading blurs many edges, but a random hole looks like either once in 225 times.
        most, pauses = max(ends, starts), len(self._opens)
        if most < max(pauses / 4, min(pauses, 2)) or most <= 3 * min(ends, starts):
            return None
        return "end" if ends > starts else "start"

    def hint_of_ends(self) -> str:
        """What suggests ends, in words, if anything does."""
        if len(self._opens) < 2:
            whole = self._unbroken and self._length % (4 * _QUARTER) == 0 and self._length > BREAK
            if whole and self._opens[0] == MINUTE:
                return "it starts a minute late, and ends on the stroke"
            return ""
        opens_late, on_the_open = (np.mean(self._opens == past) for past in (MINUTE, 0))
        on_the_close, before_it = (np.mean(self._closes == at) for at in (0, _QUARTER - MINUTE))
        if opens_late >= 0.6 and before_it < 0.4:
            return "its sessions start a minute late"
        if on_the_close >= 0.6 and on_the_open < 0.4:
            return "its sessions end with a bar stamped at the close"
        return ""
