"""When a flat trader is consulted at all."""

from pydantic import Field

from cortiq.market.conditions import MAX_CONDITIONS
from cortiq.records import UserConfig


class Filter(UserConfig):
    """When entries are worth asking about. While it does not hold, a flat trader's cycle waits, and
    costs nothing."""

    when: tuple[str, ...] = Field(
        (), max_length=MAX_CONDITIONS, description="Conditions, of which one must hold."
    )
    news_minutes: int | None = Field(
        None, ge=0, le=1440, description="No entries this near to a high-impact event."
    )
    max_spread_points: int | None = Field(
        None, ge=0, le=10**9, description="No entries at a wider spread."
    )
