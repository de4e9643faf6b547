"""What the model sees."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from cortiq.market.clock import MINUTE
from cortiq.market.indicators import indicator
from cortiq.market.timeframes import SECONDS, Timeframe
from cortiq.records import UserConfig
from cortiq.session.fields import AnyTimeframe, Name

IndicatorText = Annotated[str, AfterValidator(lambda text: str(indicator(text)))]


class TimeframeData(UserConfig):
    timeframe: AnyTimeframe
    candles: int = Field(30, ge=1, le=2000)
    indicators: tuple[IndicatorText, ...] = Field((), max_length=30)
    indicator_values: int = Field(3, ge=1, le=200, description="How many of the latest to show.")
    chart: bool = Field(False, description="Add a picture, for models with vision.")

    @property
    def warm_up_bars(self) -> int:
        """M1 bars that hold enough candles however many minutes are missing."""
        settling = max((indicator(text).warm_up for text in self.indicators), default=0)
        candles = max(self.candles, self.indicator_values) + settling + 2
        return candles * SECONDS[self.timeframe] // MINUTE


class CalendarData(UserConfig):
    min_impact: Literal["Low", "Medium", "High"] = "Medium"
    hours_ahead: int = Field(24, ge=0, le=168)
    hours_back: int = Field(6, ge=0, le=168)


class DataPackage(UserConfig):
    name: Name = "Data package"
    timeframes: tuple[TimeframeData, ...] = Field(min_length=1)
    calendar: CalendarData | None = None
    account: bool = Field(False, description="Show balance, equity, lots and money.")
    trade_history: int = Field(0, ge=0, le=200, description="How many closed trades to show.")

    @field_validator("timeframes")
    @classmethod
    def _each_once(cls, frames: tuple[TimeframeData, ...]) -> tuple[TimeframeData, ...]:
        if len({frame.timeframe for frame in frames}) < len(frames):
            raise ValueError("List each timeframe once")
        return frames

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
