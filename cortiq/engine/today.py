"""The day so far. It is told in points and R, so that a prompt does not change with the capital
and a day can be asked for before the days that precede it."""

from collections.abc import Iterable
from itertools import takewhile

from cortiq.market.clock import DAY
from cortiq.prompt.view import Today
from cortiq.session.session import Session
from cortiq.trading.portfolio import Portfolio
from cortiq.trading.positions import Trade


def day_so_far(session: Session, portfolio: Portfolio, now: int, hours_opened: int) -> Today:
    """The trades are the symbol's own. The allowance is the account's, as its limits are."""
    broker, risk = session.broker, session.risk
    began = broker.utc(broker.wall(now) // DAY * DAY)
    since = hours_opened if session.ends_days_flat else began
    symbol = session.symbol
    own = [trade for trade in _closed_since(portfolio, since) if trade.symbol == symbol]
    if not portfolio.limits.watches_periods:
        return Today(own)
    entries, losses, result_pct = portfolio.limits.today(now, portfolio.balance)
    entries += portfolio.pending_entries()
    # Lots are rounded, so the true figure moves a little with the capital. This one does not.
    nominal_pct = _in_r(_closed_since(portfolio, began)) * risk.risk_per_trade_pct
    if not session.package.account and abs(nominal_pct - result_pct) <= risk.risk_per_trade_pct / 2:
        result_pct = nominal_pct
    loss, profit = risk.max_daily_loss_pct, risk.daily_profit_target_pct
    return Today(
        own,
        trades_left=risk.max_daily_trades and max(risk.max_daily_trades - entries, 0),
        losses_left=risk.max_losing_streak and max(risk.max_losing_streak - losses, 0),
        loss_left_pct=loss and max(loss + result_pct, 0),
        profit_left_pct=profit and max(profit - result_pct, 0),
    )


def _closed_since(portfolio: Portfolio, time: int) -> list[Trade]:
    return [*takewhile(lambda trade: trade.close_time >= time, reversed(portfolio.trades))][::-1]


def _in_r(trades: Iterable[Trade]) -> float:
    return sum(t.points / t.risk * t.steps / t.fill.steps for t in trades if t.risk)
