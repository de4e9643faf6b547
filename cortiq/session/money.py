"""The account, its risk limits and its costs."""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, StringConstraints, model_validator

from cortiq.market.conversion import is_cross
from cortiq.market.symbol import Currency, SymbolSpec
from cortiq.records import UserConfig
from cortiq.session.fields import AnyCase

DEFAULT_CAPITAL = 10_000.0

PairName = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, max_length=33)]


class Account(UserConfig):
    """The simulated account's currency and margin rules. A `leverage` of 100 is 1:100."""

    currency: Currency = "USD"
    kind: Annotated[Literal["margin", "cash"], AnyCase] = "margin"
    leverage: float = Field(100, ge=1, le=10_000)
    stop_out_pct: float = Field(50, ge=0, le=100, description="The margin level that closes out.")
    rates: dict[PairName, PositiveFloat] = Field(
        default_factory=dict,
        description="Such as USDJPY = 150. Used where no candles or reference rates convert.",
        exclude_if=lambda rates: not rates,
    )

    def stated_rate(self, spec: SymbolSpec) -> float | None:
        """What one unit of a cross's profit currency is worth here, if `rates` has the pair."""
        if not is_cross(spec, self.currency):
            return None
        rates = {pair.replace("/", ""): rate for pair, rate in self.rates.items()}
        currency = spec.currency_profit
        if inverse := rates.get(self.currency + currency):
            return 1 / inverse
        return rates.get(currency + self.currency)


class Risk(UserConfig):
    """The limits that orders are held to. Percentages are of the balance: at the entry for a trade,
    and as the day or week began for the others."""

    risk_per_trade_pct: float = Field(1.0, gt=0, le=100)
    max_open_positions: int = Field(3, ge=1, le=1000, description="Pending orders count.")
    max_daily_trades: int | None = Field(None, ge=1, description="Pending orders count.")
    max_daily_loss_pct: float | None = Field(None, gt=0, le=100)
    max_weekly_loss_pct: float | None = Field(None, gt=0, le=100)
    daily_profit_target_pct: float | None = Field(None, gt=0)
    weekly_profit_target_pct: float | None = Field(None, gt=0)
    max_losing_streak: int | None = Field(None, ge=1, description="Losses in a row in one day.")
    allow_no_stop_loss: bool = False


CostProfile = Literal["custom", "zero", "spread-only", "raw-spread", "per-share"]
COST_PROFILES: dict[CostProfile, dict[str, Any]] = {
    "custom": {},
    "zero": {"spread": "none", "swap": False},
    "spread-only": {"swap": False},
    "raw-spread": {"spread": "recorded", "commission_per_lot": 3.5},
    "per-share": {"commission_per_share": 0.0035, "commission_min": 0.35, "commission_max_pct": 1},
}


class Costs(UserConfig):
    """What trading costs beside the spread and the swap. Commissions are for each side, in the
    account's currency."""

    profile: CostProfile = Field("custom", description="Supplies the values that are not given.")
    spread: Annotated[Literal["typical", "recorded", "none"], AnyCase] = Field(
        "typical", description="typical: as recorded, but at least the symbol's typical spread."
    )
    extra_spread_points: int = Field(0, ge=0, le=10**9)
    slippage_points: int = Field(0, ge=0, le=10**9)
    swap: bool = True
    commission_per_lot: float = Field(0, ge=0, le=10**9)
    commission_per_share: float = Field(0, ge=0, le=10**9)
    commission_bps: float = Field(0, ge=0, le=10_000)
    commission_min: float = Field(0, ge=0, le=10**9, description="For each order.")
    commission_max_pct: float | None = Field(None, gt=0, description="Of the order's value.")

    @model_validator(mode="before")
    @classmethod
    def _fill_from_profile(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("profile"), str):
            return COST_PROFILES.get(data["profile"], {}) | data
        return data
