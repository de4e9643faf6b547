"""Importing candle files: all or nothing, and never on a guess."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cortiq.errors import Notice, refusal
from cortiq.market.candles import Candles
from cortiq.market.clock import MINUTE, iso
from cortiq.market.gaps import Gap, find_gaps
from cortiq.market.presets import PRESET, find_preset, with_digits
from cortiq.market.splits import find_splits
from cortiq.market.timeframes import Timeframe
from services.data.catalogue import describe_gap
from services.data.duplicates import join_series
from services.data.files.answers import Answers
from services.data.files.bad_lines import BadLines
from services.data.files.bar_length import among_coarse_bars, at_day_start, timeframe_of
from services.data.files.candle_file import CandleFile
from services.data.files.file_clocks import ClockFinder, FileClock
from services.data.files.file_symbols import check_symbol
from services.data.files.stamps import FileStamps, settle_stamps
from services.data.merging import Merged, merge_candles
from services.data.quality import Series
from services.data.reports import minute_text, tally
from services.data.source_clock import remember_clock
from services.data.splits import split_notices, unresolved_splits
from services.data.symbols import (
    ORIGINS,
    USER,
    SpecQuestion,
    known_symbol,
    respecified,
    symbol_name,
)
from services.store.cleanup import changing_candles
from services.store.home import Home
from services.store.market import StoredSymbol, find_symbol


@dataclass(frozen=True)
class ImportReport:
    """What an import stored and found. `timeframes` counts the candles that it read."""

    symbol: StoredSymbol
    first: int
    last: int
    timeframes: dict[Timeframe, int]
    merged: Merged
    duplicates: int
    filler: int
    bad: BadLines
    clocks: dict[str, FileClock]
    gaps: list[Gap]
    warnings: list[Notice]
    stamps: dict[str, FileStamps]

    def facts(self) -> dict[str, Any]:
        return {
            "symbol": self.symbol.name,
            "first": iso(self.first),
            "last": iso(self.last),
            "timeframes": self.timeframes,
            **vars(self.merged),
            "duplicates": self.duplicates,
            "filler": self.filler,
            "skipped": self.bad.count,
            "clocks": {name: found.zone or "written" for name, found in self.clocks.items()},
            "stamps": {name: found.stamps for name, found in self.stamps.items()},
            "gaps": [*map(describe_gap, self.gaps)],
            "warnings": [*map(vars, self.warnings)],
        }

    def lines(self) -> list[str]:
        """The report in words, but for its warnings."""
        counts = tally(
            self.merged.added,
            self.merged.replaced,
            "candles",
            {
                "already there": self.merged.unchanged,
                "on the wrong clock removed": self.merged.removed,
                "duplicates merged": self.duplicates,
                "flat filler bars dropped": self.filler,
                "bad lines skipped": self.bad.count,
            },
        )
        sources = Counter(map(str, self.clocks.values()))
        ends = dict.fromkeys(str(s) for s in self.stamps.values() if s.stamps == "end")
        lines = [
            f"{self.symbol.name}: {counts}",
            f"They run from {minute_text(self.first)} to {minute_text(self.last)} UTC.",
            *(
                f"{count:,} are {timeframe}: they serve warm-up and context, and runs need M1."
                for timeframe, count in self.timeframes.items()
                if timeframe != "M1"
            ),
            *(
                f"Clock: {found} ({n} files)." if n > 1 else f"Clock: {found}."
                for found, n in sources.items()
            ),
            *(f"Stamps: {found}. Each candle is stored under its start." for found in ends),
            f"Spec: {ORIGINS[self.symbol.origin]}.",
        ]
        if self.gaps:
            minutes = sum(gap.minutes for gap in self.gaps)
            lines.append(
                f"Gaps in trading hours: {len(self.gaps):,}, of {minutes:,} minutes in all."
            )
        return lines


def import_candles(
    home: Home, files: Sequence[CandleFile], name: str, answers: Answers
) -> ImportReport:
    name = symbol_name(name)
    bad = BadLines()
    for file in files:
        bad.add(file.bad.count, file.bad.examples)
    if not any(map(len, files)):
        bad.refuse(skip=False, good=0)
    timeframes = [*map(timeframe_of, files)]
    warnings = check_symbol(files, name)
    finder = ClockFinder(home, files, name, answers)
    clocks = [finder.settle(file) for file in files]
    stamps = settle_stamps(files, answers)
    warnings += [found.warning for found in clocks if found.warning]
    warnings += dict.fromkeys(found.warning for found in stamps if found.warning)

    by_timeframe: dict[Timeframe, list[Series]] = {}
    filler = 0
    has_volumes = any(file.rows["volume"].any() for file in files)
    for file, found, stamped, timeframe in zip(files, clocks, stamps, timeframes, strict=True):
        series = Series.in_utc(file, found, bad, stamped.lateness(file))
        if timeframe == "D1":
            series.rows["time"] = at_day_start(series.rows["time"])
        if timeframe == "M1" and not file.layout.has_ticks:
            series.reject(
                among_coarse_bars(file.rows["time"]), "it is a bar of a higher timeframe, not M1"
            )
        if not file.layout.has_ticks:
            padding = file.filler(has_volumes) & series.keep
            series.keep &= ~padding
            filler += int(padding.sum())
        by_timeframe.setdefault(timeframe, []).append(series)

    with changing_candles(home):
        all_series = [series for alike in by_timeframe.values() for series in alike]
        symbol = _fit_symbol(home, name, all_series, answers, warnings)
        joined = {key: join_series(alike, symbol.spec, bad) for key, alike in by_timeframe.items()}
        candles = {key: each for key, (each, _) in joined.items() if len(each)}
        bad.refuse(answers.skip_bad_lines, sum(map(len, candles.values())))
        if not candles:
            raise refusal("no_data", "There are no candles to import: nothing was traded.")
        merged, remarks = merge_candles(home, symbol, candles, answers.replace)
        finder.remember(clocks)
        if "M1" in candles:
            first_m1 = timeframes.index("M1")
            remember_clock(home, name, _broker_zone(files[first_m1], clocks[first_m1], name))
        warnings += remarks + _splits(home, symbol, candles)
    first = min(int(each.time[0]) for each in candles.values())
    last = max(int(each.time[-1]) for each in candles.values())
    by_file = {file.name: found for file, found in zip(files, clocks, strict=True)}
    gaps = []
    if minutes := candles.get("M1"):
        gaps = find_gaps(minutes.time, int(minutes.time[0]), int(minutes.time[-1]) + MINUTE)
    warnings += bad.notices()
    return ImportReport(
        symbol=symbol,
        first=first,
        last=last,
        timeframes={timeframe: len(each) for timeframe, each in candles.items()},
        merged=merged,
        duplicates=sum(count for _, count in joined.values()),
        filler=filler,
        bad=bad,
        clocks=by_file,
        gaps=gaps,
        warnings=warnings,
        stamps={file.name: found for file, found in zip(files, stamps, strict=True)},
    )


def _broker_zone(file: CandleFile, found: FileClock, name: str) -> str | None:
    """The file's clock, unless it is plainly an exchange's or a data vendor's."""
    answered = found.basis in ("answered", "remembered")
    likely_a_broker = file.layout.stamps == "start" or (find_preset(name) and found.zone != "UTC")
    return found.zone if answered and likely_a_broker else None


def _splits(home: Home, before: StoredSymbol, candles: dict[Timeframe, Candles]) -> list[Notice]:
    # A first import of M1 alone need not be read back to know that it has none.
    alone = not (before.months or before.longer) and [*candles] == ["M1"]
    if alone and not find_splits(candles["M1"]):
        return []
    return split_notices(before, unresolved_splits(home, before.name))


def _fit_symbol(
    home: Home, name: str, all_series: list[Series], answers: Answers, warnings: list[Notice]
) -> StoredSymbol:
    """The symbol with the spec under which these prices are stored, once they are seen to fit."""
    known, preset = known_symbol(home, name), find_preset(name)
    if answers.spec:
        spec, origin = answers.spec, USER
    elif known:
        spec, origin = known.spec, known.origin
    else:
        raise SpecQuestion(name)
    stored, digits = find_symbol(home, name), answers.digits
    if preset and origin == PRESET:
        for series in all_series:
            series.reject_other_prices(preset)
        # Once a symbol is in use, sessions count in its points, so only the user changes them.
        if (
            not stored
            and digits is None
            and not answers.round_prices
            and preset.finest > spec.digits
        ):
            needed = max(series.digits_from(spec.digits) for series in all_series)
            digits = needed if needed <= preset.finest else None
    if digits is not None and digits != spec.digits:
        message = f"{name} has {digits} digits now, not {spec.digits}."
        spec = with_digits(spec, digits)
        remedy = f"A point is {spec.text(1)}; its tick value and spread were converted."
        warnings.append(Notice("digits_changed", message, remedy))
    if answers.round_prices:
        if count := sum(int(series.finer_than(spec.digits).sum()) for series in all_series):
            message = f"The prices of {count:,} candles were rounded to {spec.digits} digits."
            warnings.append(Notice("prices_rounded", message))
    else:
        for series in all_series:
            series.reject_finer_prices(name, spec.digits)
    finest = preset.finest if preset else spec.digits
    warnings += filter(None, (series.settle_spreads(spec, finest) for series in all_series))
    return respecified(home, stored, name, spec, origin)
