"""What a broker says about an instrument."""

import math
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from cortiq.market.clock import WEEKDAYS
from cortiq.records import UserConfig


def _weekday_name(text: Any) -> Any:
    spelled = str(text).strip().capitalize()
    return next((day for day in WEEKDAYS if spelled in (day, day[:3])), text)


Weekday = Annotated[
    Literal["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"],
    BeforeValidator(_weekday_name),
]
Currency = Annotated[
    str, StringConstraints(strip_whitespace=True, to_upper=True, min_length=1, max_length=16)
]
SwapMode = Literal[
    "off",
    "points",
    "base_currency",
    "profit_currency",
    "account_currency",
    "percent_of_price",
    "percent_of_open",
]

# Absorbs binary rounding, so that 0.29 / 0.01 counts as 29.
EPSILON = 1e-6


class SymbolSpec(UserConfig):
    """An instrument's contract and its broker's costs. Spreads and levels are in points."""

    digits: int = Field(ge=0, le=10)
    tick_size: float = Field(gt=0)
    tick_value: float = Field(gt=0, description="What one tick on one lot is worth.")
    tick_value_currency: Currency | None = Field(None, description="Default: the account's.")
    contract_size: float = Field(gt=0)
    volume_min: float = Field(0.01, gt=0)
    volume_step: float = Field(0.01, gt=0)
    volume_max: float = Field(100, gt=0)
    currency_base: Currency | None = None
    currency_profit: Currency = "USD"
    spread: int = Field(0, ge=0, description="Typical, in points.")
    rollover_extra_spread: int = Field(
        0, ge=0, le=10**9, description="Added after the rollover, where no spread is recorded."
    )
    rollover_break_minutes: int = Field(
        0, ge=0, le=720, description="From the rollover until trading resumes."
    )
    stops_level: int = Field(0, ge=0, description="The nearest allowed SL or TP, in points.")
    leverage: float | None = Field(None, gt=0, description="Overrides the account's.")
    swap_mode: SwapMode = "points"
    swap_long: float = 0
    swap_short: float = 0
    swap_triple_day: Weekday | None = "Wednesday"
    swap_every_night: bool = Field(False, description="Weekends too, with no triple day.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        ticks = self.tick_size * 10**self.digits
        if round(ticks) < 1 or abs(ticks - round(ticks)) > EPSILON:
            raise ValueError(f"tick_size must be a whole number of points at {self.digits} digits")
        if self.volume_min > self.volume_max:
            raise ValueError("volume_min must not be above volume_max")
        return self

    @cached_property
    def scale(self) -> int:
        """Points in one unit of price."""
        return int(10**self.digits)

    @cached_property
    def tick(self) -> int:
        """Points in one tick."""
        return round(self.tick_size * self.scale)

    @cached_property
    def min_steps(self) -> int:
        return math.ceil(self.volume_min / self.volume_step - EPSILON)

    @cached_property
    def max_steps(self) -> int:
        return self.steps(self.volume_max)

    def points(self, price: float) -> int:
        """A price in points, on the nearest tick."""
        return math.floor(price * self.scale / self.tick + 0.5 + EPSILON) * self.tick

    def price(self, points: int) -> float:
        return points / self.scale

    def text(self, points: float) -> str:
        return f"{points / self.scale:.{self.digits}f}"

    def steps(self, lots: float) -> int:
        """Lots as whole steps, rounded down."""
        return math.floor(lots / self.volume_step + EPSILON)

    def lots(self, steps: int) -> float:
        return round(steps * self.volume_step, 10)
