"""The day's closed trades and its allowance, as a case that was cut from a run keeps them."""

from typing import Literal

from pydantic import Field

from cortiq.market.clock import MINUTE
from cortiq.prompt.view import Today
from cortiq.records import UserConfig
from cortiq.trading.orders import LONG, SHORT, SIDE_NAMES
from cortiq.trading.positions import ExitReason, ExitRule, Fill, Trade


class ClosedTrade(UserConfig):
    """What a prompt tells of one. Prices are points, the size is lot steps, and `net` is cents."""

    side: Literal["BUY", "SELL"]
    minutes_ago: int = Field(ge=0, le=10**7)
    steps: int = Field(ge=1)
    open_price: int
    close_price: int
    reason: ExitReason
    rule: ExitRule | None = None
    risk: int | None = Field(None, ge=0, description="The distance of 1 R.")
    net: int

    def trade(self, now: int) -> Trade:
        side, time = LONG if self.side == "BUY" else SHORT, now - self.minutes_ago * MINUTE
        return Trade(
            side=side,
            steps=self.steps,
            fill=Fill(time, "MARKET", 0, True, 0, self.steps, management=None, playbook=None),
            open_price=self.open_price,
            close_time=time,
            close_price=self.close_price,
            reason=self.reason,
            rule=self.rule,
            risk=self.risk,
            gross=self.net,
            net=self.net,
        )


class DaySoFar(UserConfig):
    """It is shown to the model. The case's limits still start afresh."""

    trades: tuple[ClosedTrade, ...] = ()
    trades_left: int | None = None
    losses_left: int | None = None
    loss_left_pct: float | None = None
    profit_left_pct: float | None = None

    @staticmethod
    def of(today: Today, now: int) -> "DaySoFar":
        trades = [
            ClosedTrade.parse(
                {name: getattr(trade, name, None) for name in ClosedTrade.model_fields}
                | {
                    "side": SIDE_NAMES[trade.side],
                    "minutes_ago": (now - trade.close_time) // MINUTE,
                }
            )
            for trade in today.trades
        ]
        return DaySoFar.parse(today._asdict() | {"trades": trades})

    def today(self, now: int) -> Today:
        return Today(**dict(self))._replace(trades=[each.trade(now) for each in self.trades])
