"""Importing candle files: all or nothing, and never on a guess."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cortiq.errors import Notice, refusal
from cortiq.market.clock import MINUTE, iso
from cortiq.market.gaps import Gap, find_gaps
from services.feeds.answers import Answers
from services.feeds.bad_lines import BadLines
from services.feeds.bar_length import among_coarse_bars, refuse_higher_timeframe
from services.feeds.candle_file import CandleFile
from services.feeds.catalogue import describe_gap
from services.feeds.duplicates import join_series
from services.feeds.file_clocks import ClockFinder, FileClock
from services.feeds.file_symbols import check_symbol
from services.feeds.merging import Merge, Merged
from services.feeds.quality import Series
from services.feeds.reports import minute_text, tally
from services.feeds.stamps import FileStamps, settle_stamps
from services.presets import PRESET, find_preset, with_digits
from services.store.home import Home
from services.store.market import StoredSymbol, find_symbol
from services.symbols import (
    CATALOGUE_LOCK,
    ORIGINS,
    USER,
    SpecQuestion,
    known_symbol,
    respecified,
    symbol_name,
)


@dataclass(frozen=True)
class ImportReport:
    symbol: StoredSymbol
    first: int
    last: int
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
            *(f"Clock: {found}{f' ({n} files)' * (n > 1)}." for found, n in sources.items()),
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
    for file in files:
        refuse_higher_timeframe(file)
    warnings = check_symbol(files, name)
    finder = ClockFinder(home, files, name, answers)
    clocks = [finder.settle(file) for file in files]
    stamps = settle_stamps(files, answers)
    warnings += [found.warning for found in clocks if found.warning]
    warnings += dict.fromkeys(found.warning for found in stamps if found.warning)

    all_series, filler = [], 0
    has_volumes = any(file.rows["volume"].any() for file in files)
    for file, found, stamped in zip(files, clocks, stamps, strict=True):
        series = Series.in_utc(file, found, bad, stamped.lateness(file))
        if not file.layout.has_ticks:
            series.reject(
                among_coarse_bars(file.rows["time"]), "it is a bar of a higher timeframe, not M1"
            )
            padding = file.filler(has_volumes) & series.keep
            series.keep &= ~padding
            filler += int(padding.sum())
        all_series.append(series)

    with home.lock(CATALOGUE_LOCK):
        symbol = _fit_symbol(home, name, all_series, answers, warnings)
        candles, duplicates = join_series(all_series, symbol.spec, bad)
        bad.refuse(answers.skip_bad_lines, len(candles))
        if not len(candles):
            raise refusal("no_data", "There are no candles to import: nothing was traded.")
        merge = Merge(home, symbol, candles)
        warnings += merge.compare()
        merged = merge.commit()
        finder.remember(clocks)
    first, last = int(candles.time[0]), int(candles.time[-1])
    by_file = {file.name: found for file, found in zip(files, clocks, strict=True)}
    gaps = find_gaps(candles.time, first, last + MINUTE)
    warnings += bad.notices()
    return ImportReport(
        symbol=symbol,
        first=first,
        last=last,
        merged=merged,
        duplicates=duplicates,
        filler=filler,
        bad=bad,
        clocks=by_file,
        gaps=gaps,
        warnings=warnings,
        stamps={file.name: found for file, found in zip(files, stamps, strict=True)},
    )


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
