"""What the model sees."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from cortiq.market.clock import MINUTE
from cortiq.market.indicators import indicator
from cortiq.market.levels import read_level
from cortiq.market.timeframes import SECONDS, Timeframe
from cortiq.records import UserConfig
from cortiq.session.fields import AnyCase, AnyTimeframe, Name, Zone
from cortiq.session.hours import TimeOfDay

IndicatorText = Annotated[str, AfterValidator(lambda text: str(indicator(text)))]
ShownLevels = Literal["today", "yesterday", "last week", "pivots"]


def _range_name(name: str) -> str:
    """One that a condition cannot take for anything else."""
    name, plain = " ".join(name.split()), " ".join(name.lower().split())
    taken = read_level(f"{plain} high", ()) or name.upper() in SECONDS or "and" in plain.split()
    if taken or not re.fullmatch(r"[^\W\d][\w -]{0,39}", name):
        raise ValueError("Name it in a word or two of its own, such as Asia or Opening range")
    return name


class TimeframeData(UserConfig):
    """The candles, indicators and chart that the model is shown of one timeframe."""

    timeframe: AnyTimeframe
    candles: int = Field(30, ge=1, le=2000)
    indicators: tuple[IndicatorText, ...] = Field((), max_length=30)
    indicator_values: int = Field(3, ge=1, le=200, description="How many of the latest to show.")
    chart: bool = Field(False, description="Add a picture, for models with vision.")

    @field_validator("indicators")
    @classmethod
    def _suit_the_timeframe(cls, texts: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        for text in texts:
            indicator(text).check_suits(info.data.get("timeframe", "M1"))
        return texts

    @property
    def warm_up_bars(self) -> int:
        """M1 bars that hold enough candles however many minutes are missing."""
        settling = max(
            (indicator(text).warm_up(self.timeframe) for text in self.indicators), default=0
        )
        candles = max(self.candles, self.indicator_values) + settling + 2
        return candles * SECONDS[self.timeframe] // MINUTE


def _each_once(frames: tuple[TimeframeData, ...]) -> tuple[TimeframeData, ...]:
    if len({frame.timeframe for frame in frames}) < len(frames):
        raise ValueError("List each timeframe once")
    return frames


Timeframes = Annotated[tuple[TimeframeData, ...], Field(min_length=1), AfterValidator(_each_once)]


class ReferenceSymbol(UserConfig):
    """Another symbol, such as DXY, whose closed candles the model is shown and cannot trade."""

    symbol: Name
    timeframes: Timeframes

    @field_validator("timeframes")
    @classmethod
    def _text_only(cls, frames: tuple[TimeframeData, ...]) -> tuple[TimeframeData, ...]:
        if any(frame.chart for frame in frames):
            raise ValueError("A reference symbol is shown as text. Remove chart")
        return frames


class CalendarData(UserConfig):
    """Which events of the economic calendar the model is shown."""

    min_impact: Literal["Low", "Medium", "High"] = "Medium"
    hours_ahead: int = Field(24, ge=0, le=168)
    hours_back: int = Field(6, ge=0, le=168)


class NamedRange(UserConfig):
    """Hours of each day whose open, high, low and close are levels, such as `Asia high`."""

    name: Annotated[str, AfterValidator(_range_name)]
    start: TimeOfDay
    end: TimeOfDay = Field(description="At or before the start, it means the next day.")
    timezone: Zone | None = Field(None, description="Default: that of the session's hours.")


class DataPackage(UserConfig):
    """What the model is shown of the market and the account in each cycle."""

    name: Name = "Data package"
    timeframes: Timeframes
    levels: tuple[Annotated[ShownLevels, AnyCase], ...] = Field((), max_length=4)
    ranges: tuple[NamedRange, ...] = Field((), max_length=10)
    swings: tuple[AnyTimeframe, ...] = Field(
        (), max_length=8, description="The timeframes whose latest swing highs and lows to show."
    )
    calendar: CalendarData | None = None
    references: tuple[ReferenceSymbol, ...] = Field((), max_length=10)
    account: bool = Field(False, description="Show balance, equity, lots and money.")
    trade_history: int = Field(0, ge=0, le=200, description="How many closed trades to show.")

    @field_validator("references")
    @classmethod
    def _distinct_symbols(cls, shown: tuple[ReferenceSymbol, ...]) -> tuple[ReferenceSymbol, ...]:
        if len({each.symbol.upper() for each in shown}) < len(shown):
            raise ValueError("List each symbol once, with all of its timeframes")
        return shown

    @field_validator("ranges")
    @classmethod
    def _distinct_names(cls, ranges: tuple[NamedRange, ...]) -> tuple[NamedRange, ...]:
        if len({each.name.lower() for each in ranges}) < len(ranges):
            raise ValueError("Give each range a name of its own")
        return ranges

    @field_validator("calendar", mode="before")
    @classmethod
    def _switch(cls, value: object) -> object:
        return ({} if value else None) if isinstance(value, bool) else value

    @property
    def smallest(self) -> Timeframe:
        return min((frame.timeframe for frame in self.timeframes), key=SECONDS.__getitem__)

    @property
    def warm_up_bars(self) -> int:
        return max(frame.warm_up_bars for frame in self.timeframes)
