"""Settling each file's clock: the one it writes, the user's answer, or an earlier answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cortiq.errors import Notice
from cortiq.market.presets import week_of
from services.data.files.answers import Answers
from services.data.files.candle_file import CandleFile
from services.data.files.clocks import ClockQuestion, OpeningHours, named_clock
from services.store.home import Home

Basis = Literal["written", "unix", "ninjatrader", "answered", "remembered"]
BASES: dict[Basis, str] = {
    "written": "as the file says",
    "unix": "as the file holds Unix times",
    "ninjatrader": "as NinjaTrader exports are",
    "answered": "as you said",
    "remembered": "as you said for this source before",
}


@dataclass(frozen=True)
class FileClock:
    """`zone` is None where each time carries its own offset from UTC."""

    zone: str | None
    basis: Basis
    warning: Notice | None = None

    def __str__(self) -> str:
        return f"{self.zone}, {BASES[self.basis]}" if self.zone else "written with each time"


class ClockFinder:
    """Judges the files of one import. Those too short to tell are judged with their source."""

    def __init__(
        self, home: Home, files: Sequence[CandleFile], symbol: str, answers: Answers
    ) -> None:
        self._home, self._files, self._answers = home, files, answers
        self._symbol, self._week = symbol.upper(), week_of(symbol)
        self._by_source: dict[str, OpeningHours] = {}
        # One answer serves a whole folder of files from one source.
        self._just_said = {
            file.source: answers.zones[file.name] for file in files if file.name in answers.zones
        }

    def settle(self, file: CandleFile) -> FileClock:
        """Raises `ClockQuestion` rather than assume."""
        typed = self._answers.zone_of(file.name)
        answer = named_clock(typed).name if typed else None
        hours = self.hours(file)
        if file.rows["zoned"].all() or file.layout.zone:
            return _as_written(file, answer, hours)
        if answer:
            return FileClock(answer, "answered", hours.objection(file.name, answer))
        earlier: dict[str, str] = self._home.setting(_key(file), {})
        own = self._just_said.get(file.source) or earlier.get(self._symbol)
        counts_in_utc = file.unix and not file.layout.from_metatrader
        usually_utc = counts_in_utc or file.layout.from_ninjatrader
        if usually_utc and not hours.contradict("UTC") and (not own or hours.fitting):
            return FileClock("UTC", "unix" if counts_in_utc else "ninjatrader")
        # An answer given for another symbol counts only where this file bears it out.
        remembered = [*earlier.values()] if hours.fitting else []
        for zone in [own] if own else remembered:
            if not hours.contradict(zone):
                return FileClock(zone, "remembered")
        preface = f"{file.name} does not fit {own}, the clock of other files like it."
        raise ClockQuestion(file.name, hours.fitting, preface=preface if own else "")

    def remember(self, clocks: Sequence[FileClock]) -> None:
        answers = {
            _key(file): found.zone
            for file, found in zip(self._files, clocks, strict=True)
            if found.basis == "answered" and not found.warning
        }
        for key, zone in answers.items():
            self._home.set_setting(key, self._home.setting(key, {}) | {self._symbol: zone})

    def hours(self, file: CandleFile) -> OpeningHours:
        own = OpeningHours(file.traded_times(), self._week)
        if own.fitting or len(self._files) == 1:
            return own
        if file.source not in self._by_source:
            alike = [other.traded_times() for other in self._files if other.source == file.source]
            self._by_source[file.source] = OpeningHours(np.concatenate(alike), self._week)
        return self._by_source[file.source]


def _as_written(file: CandleFile, answer: str | None, hours: OpeningHours) -> FileClock:
    # Times with an offset were turned into UTC as they were read.
    zone = None if file.rows["zoned"].all() else file.layout.zone
    objection = hours.objection(file.name, zone or "UTC")
    # Scripts often stamp MetaTrader's broker time as UTC, and the weekends give that away.
    if answer and objection and hours.fitting and not hours.contradict(answer):
        return FileClock(answer, "answered")
    if answer and not objection and zone and answer != zone:
        message = f"{file.name} says that it is in {zone}, so {answer} was not applied to it."
        objection = Notice("timezone_not_used", message)
    return FileClock(zone, "written", objection)


def _key(file: CandleFile) -> str:
    return f"clock of {file.source}"
