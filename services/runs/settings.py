"""What a run is frozen with. Together with its replies, this decides all of its results."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from typing import Any, Literal

from pydantic import Field

from cortiq.analysis.contamination import Memory
from cortiq.analysis.tracking import Expected
from cortiq.engine.forward import with_open_bar
from cortiq.errors import Notice
from cortiq.market.calendar import CalendarEvent
from cortiq.market.candles import Candles
from cortiq.market.clock import MINUTE
from cortiq.market.conversion import ConvertingPair, conversion_rates
from cortiq.market.readings import MOST_WARM_UP_BARS
from cortiq.market.spreads import with_missing_spreads_filled
from cortiq.market.stream import CandleStream, followed_by
from cortiq.market.symbol import SymbolSpec
from cortiq.market.timeframes import Timeframe
from cortiq.records import Record
from cortiq.session.context import Artifact
from cortiq.session.overrides import Overrides
from cortiq.session.parameters import Value
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from services.store.candle_files import MonthFile, read_months, stream_months
from services.store.home import Home, Transaction
from services.store.market import load_longer
from services.store.runs import get_part, run_in

# Reading fewer bars at a time would save no memory worth the time.
SMALLEST_BATCH = 1000
# Of each of several symbols, only the month that is being played.
MONTHS_KEPT_OF_SEVERAL = 1
# Each of them holds two batches in every replay, so its batches are this many times smaller.
BATCH_SPLIT_OF_SEVERAL = 4


class Conversion(Record):
    """The pair that turns a cross's profit into the account's currency."""

    symbol: str
    digits: int
    inverted: bool
    months: tuple[MonthFile, ...]


class FrozenSymbol(Record):
    """What a run is frozen with of one symbol. `mask_offset` is in points."""

    spec: SymbolSpec
    months: tuple[MonthFile, ...]
    # Those before `months`. They are read only where a condition or a level looks so far back.
    earlier_months: tuple[MonthFile, ...] = ()
    longer_history: dict[Timeframe, MonthFile] = Field(default_factory=dict)
    conversion: Conversion | None = None
    # For a cross, where the converting pair has no candles.
    reference_rates: dict[date, float] | None = None
    calendar: tuple[CalendarEvent, ...] = ()
    # With their prices as this run's model sees them.
    artifacts: tuple[Artifact, ...] = ()
    mask_offset: int = 0
    # What the coverage grid showed at the start.
    coverage: dict[str, Any] | None = None


class Followed(Record):
    """A symbol whose candles a forward test takes: traded, shown, or converting profit."""

    spec: SymbolSpec
    # The file that they come from, or else the terminal, and how their times are read.
    file: str | None
    timezone: str | None
    stamps: Literal["start", "end"] | None
    months: tuple[MonthFile, ...]
    # The columns of the candles that follow `months`, until they are enough for a file.
    latest: dict[str, list[float]] = Field(default_factory=dict)

    @property
    def latest_bars(self) -> Candles:
        return Candles.of(**self.latest)

    @property
    def end(self) -> int:
        """When its last candle closed, in UTC seconds."""
        return int(self.latest["time"][-1] if self.latest else self.months[-1].last) + MINUTE

    def bars(self, home: Home, months_kept: int | None = None) -> CandleStream:
        stored = stream_months(home, self.months, self.spec.digits, months_kept)
        return followed_by(stored, self.latest_bars)


class Forward(Record):
    """What makes a run a forward test. Its settings grow with each candle, and their `end` is how
    far those have come. Times are UTC seconds, and `max_daily_cost` is in USD."""

    until: int
    followed: dict[str, Followed]
    max_daily_cost: float
    max_daily_tokens: int
    expected: Expected | None
    # The ids of the replies that its context was written from.
    context_replies: tuple[int, ...] = ()


class RunSettings(FrozenSymbol):
    """All that decides a run's results besides its replies. Times are in seconds in UTC, and
    `capital` is in the account's currency.

    What it inherits is of the session's first symbol. Read another's through `on`.
    """

    session: Session
    parameters: dict[str, Value]
    start: int
    end: int
    capital: float
    max_cycles: int
    batch_size: int
    concurrency: int
    fresh: bool
    repeat: int
    stop_early: bool = False
    pilot: bool = False
    warm_up_bars: int
    # Whether the typical spread stands in for recorded spreads that the candles lack.
    fills_missing_spreads: bool = False
    memory: Memory = "no_memory"
    warnings: tuple[Notice, ...] = ()
    # What the checks' gate showed at the start.
    gate: dict[str, Any] | None = None
    # What was changed for this run alone. `session` has the changes in it.
    overrides: Overrides = Field(default_factory=dict)
    other_symbols: dict[str, FrozenSymbol] = Field(default_factory=dict)
    # Those that the data package shows for reference.
    references: dict[str, FrozenSymbol] = Field(default_factory=dict)
    forward: Forward | None = None

    @property
    def by_symbol(self) -> dict[str, FrozenSymbol]:
        """In the session's order."""
        return {self.session.all_symbols[0]: self} | self.other_symbols

    @property
    def specs(self) -> dict[str, SymbolSpec]:
        return {symbol: frozen.spec for symbol, frozen in self.by_symbol.items()}

    def on(self, symbol: str) -> "RunSettings":
        """As they would be for a run of that symbol alone."""
        alone = {"session": self.session.on(symbol), "other_symbols": {}}
        return self.model_copy(update=_own_fields(self.by_symbol[symbol]) | alone)

    def changed_on(self, symbol: str, **changes: Any) -> "RunSettings":
        """With some of one symbol's fields changed."""
        own = self.by_symbol[symbol].model_copy(update=changes)
        return self.with_symbols(self.by_symbol | {symbol: own})

    def with_forward(self, **changes: Any) -> "RunSettings":
        assert self.forward
        return self.model_copy(update={"forward": self.forward.model_copy(update=changes)})

    def with_symbols(self, frozen: Mapping[str, FrozenSymbol]) -> "RunSettings":
        first, *names = self.session.all_symbols
        others = {name: FrozenSymbol(**_own_fields(frozen[name])) for name in names}
        return self.model_copy(update=_own_fields(frozen[first]) | {"other_symbols": others})


def _own_fields(frozen: FrozenSymbol) -> dict[str, Any]:
    return {name: getattr(frozen, name) for name in FrozenSymbol.model_fields}


def load_settings(home: Home, run_id: str) -> RunSettings:
    with home.read() as db:
        return settings_in(db, run_id)


def settings_in(db: Transaction, run_id: str) -> RunSettings:
    run_in(db, run_id)
    return RunSettings.model_validate_json(get_part(db, run_id, "settings") or "")


def frozen_bars(home: Home, settings: RunSettings, months_kept: int | None = None) -> CandleStream:
    """The window, and the warm-up before it."""
    name, digits = settings.session.all_symbols[0], settings.spec.digits
    bars = _stream(home, settings, name, settings.months, digits, months_kept)
    return bars.between(settings.start, settings.end, settings.warm_up_bars)


def _stream(
    home: Home,
    settings: RunSettings,
    symbol: str,
    months: Sequence[MonthFile],
    digits: int,
    months_kept: int | None = None,
) -> CandleStream:
    """A forward test has more than the `months` that it began with."""
    if settings.forward:
        return settings.forward.followed[symbol].bars(home, months_kept)
    return stream_months(home, months, digits, months_kept)


def load_scenarios(home: Home, settings: RunSettings) -> list[Scenario]:
    """One for each symbol, in the session's order."""
    references = load_references(home, settings)
    scenarios = (load_scenario(home, settings, symbol) for symbol in settings.session.all_symbols)
    return [each.showing(references) for each in scenarios]


def load_references(home: Home, settings: RunSettings) -> list[Scenario]:
    start, end, references = settings.start, settings.end, []
    for name, session in settings.session.references.items():
        frozen, warm_up = settings.references[name], session.package.warm_up_bars
        digits = frozen.spec.digits
        bars = _stream(home, settings, name, frozen.months, digits)
        references.append(
            Scenario(
                session=session,
                spec=frozen.spec,
                bars=bars.between(start, end, warm_up),
                start=start,
                end=end,
                mask_offset=frozen.mask_offset,
                longer_history=load_longer(
                    home, frozen.longer_history, digits, start, end, warm_up
                ),
            )
        )
    return references


def load_scenario(home: Home, settings: RunSettings, symbol: str) -> Scenario:
    """Without its references."""
    months_kept = MONTHS_KEPT_OF_SEVERAL if settings.other_symbols else None
    batch_size = settings.batch_size // (BATCH_SPLIT_OF_SEVERAL if settings.other_symbols else 1)
    settings = settings.on(symbol)
    bars, pair = frozen_bars(home, settings, months_kept), None
    if settings.fills_missing_spreads:
        bars = with_missing_spreads_filled(bars, settings.spec)
    if settings.forward:
        bars = with_open_bar(bars, settings.end)
    if frozen := settings.conversion:
        candles = _stream(home, settings, frozen.symbol, frozen.months, frozen.digits)
        pair = ConvertingPair(candles, frozen.digits, frozen.inverted)
    stated = settings.session.account.stated_rate(settings.spec)
    rates = conversion_rates(bars.time, pair, settings.reference_rates, stated)
    return Scenario(
        session=settings.session.with_parameters(settings.parameters),
        spec=settings.spec,
        bars=bars,
        start=settings.start,
        end=settings.end + MINUTE if settings.forward else settings.end,
        capital=settings.capital,
        rates=rates,
        calendar=settings.calendar,
        artifacts=settings.artifacts,
        mask_offset=settings.mask_offset,
        batch_size=max(batch_size, SMALLEST_BATCH),
        earlier_bars=partial(_earlier_bars, home, settings, bars.time.item(0) if len(bars) else 0),
        longer_history=load_longer(
            home,
            settings.longer_history,
            settings.spec.digits,
            settings.start,
            settings.end,
            max(settings.warm_up_bars, MOST_WARM_UP_BARS),
        ),
    )


def _earlier_bars(home: Home, settings: RunSettings, before: int, count: int) -> Candles:
    files: list[MonthFile] = []
    for file in reversed((*settings.earlier_months, *settings.months)):
        if file.first < before and count > sum(each.bars for each in files if each.last < before):
            files.insert(0, file)
    return read_months(home, files, settings.spec.digits).last_before(before, count)
