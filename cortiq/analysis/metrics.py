"""The figures of a replay. One that is undefined is None, never NaN or 0."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from cortiq.analysis.curve import Curve
from cortiq.analysis.positions import by_position
from cortiq.engine.replay import Replay
from cortiq.market.candles import Floats, Ints
from cortiq.market.clock import SATURDAY, weekdays
from cortiq.records import Record
from cortiq.trading.orders import ENTRIES, LONG, SHORT
from cortiq.trading.positions import Trade

# Fewer daily returns than this say nothing about their spread.
MIN_DAYS_FOR_RATIOS = 3


class SideMetrics(Record):
    """The longs or the shorts. `win_rate` is in percent of their positions."""

    trades: int
    net_profit: float
    win_rate: float | None


class Metrics(Record):
    """Money is in the account's currency and costs are negative, but for the model's, which is
    positive and in USD. `win_rate` and names that end in `_pct` are in percent.

    `trades` counts partial closes too. Wins, losses, their rate, averages and streaks, the profit
    factor and expectancy go by closed position.
    """

    net_profit: float
    model_cost: float | None = None
    net_after_model_cost: float | None = None
    return_pct: float
    final_balance: float
    max_drawdown: float
    max_drawdown_pct: float
    trades: int
    wins: int
    losses: int
    win_rate: float | None
    profit_factor: float | None
    expectancy: float | None
    expectancy_r: float | None
    average_win: float | None
    average_loss: float | None
    sharpe: float | None
    sortino: float | None
    exposure_pct: float | None
    longest_winning_streak: int
    longest_losing_streak: int
    long: SideMetrics
    short: SideMetrics
    gross: float
    commission: float
    swap: float
    # These two are inside `gross` already.
    spread_cost: float
    slippage_cost: float
    ambiguous_fills: int
    buy_and_hold: float | None
    buy_and_hold_pct: float | None
    cycles: int
    dropped_trades: int
    error_cycles: int


def rounded(value: float | None, digits: int = 2) -> float | None:
    return None if value is None else round(value, digits) + 0.0


def mean(values: Sequence[float]) -> float | None:
    return math.fsum(values) / len(values) if values else None


def result_in_r(*parts: Trade) -> float | None:
    """Net profit over the money that the first SL put at risk, of a trade or a whole position."""
    risked = sum((part.risk or 0) * part.steps * part.point_value for part in parts)
    return _net(parts) / 100 / risked if risked else None


def closed_positions(replay: Replay) -> list[list[Trade]]:
    """Each one's parts. One that is still open has no result yet, whatever it has banked."""
    still_open = {position.id for position in replay.portfolio.positions}
    return by_position(trade for trade in replay.portfolio.trades if trade.order not in still_open)


def daily_returns(daily_equity: Floats, capital: float) -> Floats:
    """Up to the day on which equity is gone."""
    before = np.concatenate(([capital], daily_equity))[:-1]
    solvent = np.logical_and.accumulate(before > 0)
    returns: Floats = daily_equity[solvent] / before[solvent] - 1
    return returns


def days_per_year(days: Ints) -> int:
    """365 for a market that trades on Saturdays."""
    return 365 if (weekdays(days) == SATURDAY).any() else 252


def measure(replay: Replay, curve: Curve) -> Metrics:
    trades, capital = replay.portfolio.trades, replay.scenario.capital
    positions = closed_positions(replay)
    nets = [*map(_net, positions)]
    wins, losses = [net for net in nets if net > 0], [net for net in nets if net < 0]
    in_r = [r for parts in positions if (r := result_in_r(*parts)) is not None]
    streaks = [(sign, len([*run])) for sign, run in groupby(np.sign(nets).tolist())]
    sharpe, sortino = _ratios(curve, capital)
    spread, slippage = price_costs(trades, replay.scenario.session.costs.slippage_points)
    held = curve.buy_and_hold.item(-1) - 1 if len(curve.buy_and_hold) else None
    outcomes = [cycle.outcome for cycle in replay.cycles]
    entries_dropped = sum(
        bool(result.dropped) and result.action.type in ENTRIES
        for cycle in replay.cycles
        for result in cycle.results
    )
    return Metrics(
        net_profit=_net(trades) / 100,
        return_pct=round(_net(trades) / capital, 4),
        final_balance=replay.portfolio.balance / 100,
        max_drawdown=round(curve.max_drawdown, 2),
        max_drawdown_pct=round(curve.max_drawdown_pct, 4),
        trades=len(trades),
        wins=len(wins),
        losses=len(losses),
        win_rate=_win_rate(nets),
        profit_factor=round(sum(wins) / -sum(losses), 4) if losses else None,
        expectancy=_mean_money(nets),
        expectancy_r=rounded(mean(in_r), 4),
        average_win=_mean_money(wins),
        average_loss=_mean_money(losses),
        sharpe=rounded(sharpe, 4),
        sortino=rounded(sortino, 4),
        exposure_pct=rounded(_exposure(replay)),
        longest_winning_streak=max((n for sign, n in streaks if sign > 0), default=0),
        longest_losing_streak=max((n for sign, n in streaks if sign < 0), default=0),
        long=_side(trades, positions, LONG),
        short=_side(trades, positions, SHORT),
        gross=sum(trade.gross for trade in trades) / 100,
        commission=sum(trade.commission for trade in trades) / 100,
        swap=sum(trade.swap for trade in trades) / 100,
        spread_cost=round(spread, 2) + 0.0,
        slippage_cost=round(slippage, 2) + 0.0,
        ambiguous_fills=replay.simulator.ambiguous_fills,
        buy_and_hold=None if held is None else rounded(held * capital),
        buy_and_hold_pct=None if held is None else rounded(held * 100, 4),
        cycles=len(outcomes),
        dropped_trades=entries_dropped + sum(e.kind == "rejected" for e in replay.portfolio.events),
        error_cycles=outcomes.count("Error"),
    )


def _net(trades: Sequence[Trade]) -> int:
    return sum(trade.net for trade in trades)


def _mean_money(cents: list[int]) -> float | None:
    return rounded(sum(cents) / len(cents) / 100) if cents else None


def _win_rate(nets: list[int]) -> float | None:
    return round(100 * sum(net > 0 for net in nets) / len(nets), 2) if nets else None


def _side(trades: list[Trade], positions: list[list[Trade]], side: int) -> SideMetrics:
    own = [trade for trade in trades if trade.side == side]
    nets = [_net(parts) for parts in positions if parts[0].side == side]
    return SideMetrics(trades=len(own), net_profit=_net(own) / 100, win_rate=_win_rate(nets))


def _ratios(curve: Curve, capital: float) -> tuple[float | None, float | None]:
    """Sharpe and Sortino of daily returns, by the year, with no risk-free rate."""
    returns = daily_returns(curve.daily_equity, capital)
    if len(returns) < MIN_DAYS_FOR_RATIOS:
        return None, None
    yearly = float(returns.mean()) * math.sqrt(days_per_year(curve.days))
    deviation = float(returns.std(ddof=1))
    downside = math.sqrt((np.minimum(returns, 0) ** 2).mean())
    return (
        yearly / deviation if deviation > 1e-12 else None,
        yearly / downside if downside > 1e-12 else None,
    )


def _exposure(replay: Replay) -> float | None:
    """The share of minutes with a position at some moment."""
    portfolio, played = replay.portfolio, replay.simulator.minutes_played
    spans = [(trade.open_time, trade.held_until) for trade in portfolio.trades]
    spans += [(position.fill.time, replay.time) for position in portfolio.positions]
    held = covered = 0
    for start, stop in sorted(replay.simulator.timeline.searchsorted(spans).tolist()):
        held += max(stop - max(start, covered), 0)
        covered = max(covered, stop)
    return 100 * held / played if played else None


def price_costs(trades: Sequence[Trade], slippage_points: int) -> tuple[float, float]:
    """What the spread and the slippage came to."""
    spread = slipped = 0.0
    for trade in trades:
        value = trade.steps * trade.point_value
        spread -= value * trade.spread
        # A limit entry and a TP are filled at their price. Every other fill slips.
        slipping_fills = sum((trade.fill.entry != "LIMIT", trade.reason != "TP"))
        slipped -= value * slipping_fills
    return spread, slipped * slippage_points
