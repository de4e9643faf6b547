"""A report's figures in words, the same on every face."""

from typing import NamedTuple

from cortiq.wording import counted, dollars
from services.facade.results import Report
from ui.presenters.amounts import number


class Tile(NamedTuple):
    """One headline figure."""

    label: str
    value: str
    detail: str = ""
    # Colours the value as a gain or a loss.
    sign: float = 0


def _positions(report: Report) -> str:
    """Their count, where partial closes make it differ from that of the trades."""
    count = len({trade.order for trade in report.trades})
    return counted(count, "position") if count < len(report.trades) else ""


def headline(report: Report) -> list[Tile]:
    """The figures that a trader looks at first."""
    m, unit = report.metrics, f" {report.currency}"
    positions = _positions(report)
    return [
        Tile(
            "Net profit",
            number(m.net_profit, "+z,.2f"),
            f"{report.currency}, {number(m.return_pct, '+z.2f', '%')}",
            m.net_profit,
        ),
        Tile(
            "Max drawdown",
            number(m.max_drawdown_pct, ".1f", "%"),
            number(m.max_drawdown, unit=unit),
        ),
        Tile(
            "Trades",
            f"{m.trades:,}",
            f"from {positions}" if positions else f"in {counted(m.cycles, 'cycle')}",
        ),
        Tile("Win rate", number(m.win_rate, ".1f", "%"), f"{m.wins:,} won, {m.losses:,} lost"),
        Tile(
            "Profit factor",
            number(m.profit_factor),
            ""
            if m.expectancy_r is None
            else f"{m.expectancy_r:+z.2f} R {'on average' if positions else 'a trade'}",
        ),
        _model_cost(report),
    ]


def _model_cost(report: Report) -> Tile:
    """Reused replies count too: they were free to this run, but would not be in live trading."""
    m, calls = report.metrics, report.calls
    if calls.reused and calls.used_cost:
        paid = f"{dollars(m.model_cost)} paid by this run"
        return Tile("Model cost", dollars(calls.used_cost), paid)
    detail = f"{calls.tokens:,} tokens"
    if m.model_cost and m.net_after_model_cost is not None:
        detail = f"{m.net_after_model_cost:+z,.2f} after it"
    if calls.possibly_billed_cost:
        detail = f"{dollars(calls.possibly_billed_cost)} possibly billed"
    return Tile("Model cost", dollars(m.model_cost), detail)


def figures(report: Report) -> dict[str, dict[str, str]]:
    """Labels and values, by group."""
    m, calls, unit = report.metrics, report.calls, f" {report.currency}"
    positions = _positions(report)

    def money(value: float | None, form: str = "+z,.2f") -> str:
        return number(value, form, unit)

    def percent(value: float | None, form: str = ".1f") -> str:
        return number(value, form, "%")

    return {
        "Result": {
            "Net profit": money(m.net_profit),
            "After model cost": money(m.net_after_model_cost),
            "Return": percent(m.return_pct, "+z.2f"),
            "Max drawdown": money(m.max_drawdown, ",.2f"),
            "Max drawdown in %": percent(m.max_drawdown_pct),
            "Sharpe (not MT5's)": number(m.sharpe),
            "Sortino": number(m.sortino),
            "Exposure": percent(m.exposure_pct),
            "Buy and hold": percent(m.buy_and_hold_pct, "+z.2f"),
        },
        "Trades": {
            "Trades": f"{m.trades:,} from {positions}" if positions else f"{m.trades:,}",
            "Win rate": percent(m.win_rate),
            "Profit factor": number(m.profit_factor),
            "Expectancy": money(m.expectancy),
            "Expectancy in R": number(m.expectancy_r, "+z.2f", " R"),
            "Longest streaks": f"{m.longest_winning_streak} won, {m.longest_losing_streak} lost",
            "Long": f"{m.long.trades:,} for {money(m.long.net_profit)}",
            "Short": f"{m.short.trades:,} for {money(m.short.net_profit)}",
        },
        "Costs": {
            "Spread": money(m.spread_cost, "z,.2f"),
            "Slippage": money(m.slippage_cost, "z,.2f"),
            "Commission": money(m.commission, "z,.2f"),
            "Swap": money(m.swap, "z,.2f"),
            "Replies used": dollars(calls.used_cost),
            "Paid by this run": dollars(m.model_cost),
            "Tokens": f"{calls.tokens:,}",
        },
        "Cycles": {
            "Cycles": f"{m.cycles:,}",
            "Reused replies": f"{calls.reused:,}",
            "Unused replies": f"{calls.unused:,}",
            "Dropped trades": f"{m.dropped_trades:,}",
            "Errors": f"{m.error_cycles:,}",
            "Ambiguous fills": f"{m.ambiguous_fills:,}",
        },
    }
