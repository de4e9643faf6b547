"""A prop firm's rules."""

from pydantic import Field

from cortiq.records import UserConfig


class Challenge(UserConfig):
    """A prop firm's rules. Percentages are of the starting capital, and apply to equity at each
    minute's worst price."""

    profit_target_pct: float | None = Field(None, gt=0)
    max_daily_loss_pct: float | None = Field(
        None, gt=0, le=100, description="Below the balance as the broker's day began."
    )
    max_total_loss_pct: float | None = Field(None, gt=0, le=100)
    trailing: bool = Field(False, description="Count the total loss from the highest equity.")
    min_trading_days: int = Field(0, ge=0, le=10_000, description="Days on which an entry filled.")
