"""Days on which markets close, or close early, as days since 1970."""

from collections.abc import Iterable
from datetime import date
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from cortiq.market.candles import Ints

if TYPE_CHECKING:
    from holidays import HolidayBase


@cache
def world_holidays(years: range) -> Ints:
    """Days that stop even the currency market."""
    new_york = _calendar("XNYS", years, half_days=False)
    moving = [day for name in ("New Year", "Good Friday") for day in new_york.get_named(name)]
    fixed = [(1, 1), (12, 24), (12, 25), (12, 26), (12, 31)]
    return _day_numbers([*moving, *(date(year, *day) for year in years for day in fixed)])


@cache
def exchange_holidays(market: str, years: range, half_days: bool = True) -> Ints:
    """`market` is a market identifier code, such as XNYS."""
    return _day_numbers(_calendar(market, years, half_days))


def _calendar(market: str, years: range, half_days: bool) -> "HolidayBase":
    from holidays import HALF_DAY, PUBLIC, financial_holidays

    has_half_days = half_days and HALF_DAY in financial_holidays(market).supported_categories
    categories = (PUBLIC, HALF_DAY) if has_half_days else (PUBLIC,)
    return financial_holidays(market, years=years, categories=categories, language="en_US")


def _day_numbers(days: Iterable[date]) -> Ints:
    return np.array([*days], "M8[D]").astype(np.int64)
