"""Makes a replay's rows: points, lot steps and cents become prices, lots and money."""

from collections.abc import Callable, Iterator
from io import StringIO
from typing import Any, Literal

from msgspec import structs

from cortiq.analysis.curve import Curve, equity_curve
from cortiq.analysis.metrics import measure, result_in_r, rounded
from cortiq.analysis.rows import (
    ChallengeResult,
    CycleRow,
    EquityPoints,
    EventRow,
    Results,
    TradeRow,
)
from cortiq.analysis.warnings import warnings_of
from cortiq.engine.replay import Replay
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.decision import RULES_VERSION, Cycle
from cortiq.trading.feed import PriceFeed
from cortiq.trading.management import Management
from cortiq.trading.orders import LONG, SIDE_NAMES, ActionResult
from cortiq.trading.positions import Trade


def results(replay: Replay) -> Results:
    """As they stand, also before the replay has finished."""
    rows = {"trades": [*trade_rows(replay)], "events": [*_event_rows(replay)]}
    return _without_rows(replay).model_copy(update=rows)


def results_json(replay: Replay, between_rows: Callable[[], None] = lambda: None) -> str:
    """`results` as JSON, made row by row, so that a long run's rows are never all in memory."""
    rest = _without_rows(replay).model_dump_json(exclude={"trades", "events"})
    text = StringIO()
    text.write(rest.removesuffix("}"))
    for name, rows in (("trades", trade_rows(replay)), ("events", _event_rows(replay))):
        text.write(f',"{name}":[')
        for number, row in enumerate(rows):
            if number:
                text.write(",")
            text.write(row.model_dump_json())
            between_rows()
        text.write("]")
    text.write("}")
    return text.getvalue()


def trade_rows(replay: Replay) -> Iterator[TradeRow]:
    return (TradeRow.model_validate(_trade(replay, trade)) for trade in replay.portfolio.trades)


def _without_rows(replay: Replay) -> Results:
    curve = equity_curve(replay)
    return Results(
        metrics=measure(replay, curve),
        trades=[],
        events=[],
        equity=_equity(replay, curve),
        warnings=warnings_of(replay),
        challenge=_challenge(replay),
    )


def _challenge(replay: Replay) -> ChallengeResult | None:
    if not (judge := replay.simulator.challenge):
        return None
    if not (end := judge.end):
        return ChallengeResult(outcome="undecided", trading_days=judge.trading_days)
    outcome: Literal["passed", "failed"] = "passed" if end.passed else "failed"
    return ChallengeResult(outcome=outcome, trading_days=judge.trading_days, **end._asdict())


def _event_rows(replay: Replay) -> Iterator[EventRow]:
    for event in replay.portfolio.events:
        spec = replay.symbols[event.symbol].scenario.spec
        yield EventRow.model_validate(
            {
                "symbol": event.symbol,
                "time": event.time,
                "kind": event.kind,
                "cycle": event.cycle,
                "order": event.order,
                "ticket": event.ticket,
                "side": SIDE_NAMES[event.side],
                "price": spec.price(event.price),
                "sl": _price(spec, event.sl),
                "tp": _price(spec, event.tp),
                "note": event.note,
                "targets": [spec.price(target.price) for target in event.targets],
                "oco": event.oco,
            }
        )


def cycle_row(number: int, cycle: Cycle, spec: SymbolSpec) -> CycleRow:
    decision, trigger = cycle.decision, cycle.decision.trigger
    unknown = [
        f"The field {name!r} is unknown and was ignored." for name in decision.ignored_fields
    ]
    return CycleRow.model_validate(
        {
            "symbol": cycle.symbol,
            "number": number,
            "time": cycle.time,
            "outcome": cycle.outcome,
            "drop_reason": cycle.drop_reason,
            "error": decision.error,
            "woken": cycle.woken,
            "rationale": decision.rationale,
            "actions": [_action(result, spec) for result in cycle.results],
            "trigger": {
                "after_minutes": trigger.after_minutes,
                "candle_close": trigger.candle_close,
                "price_above": _price(spec, trigger.price_above),
                "price_below": _price(spec, trigger.price_below),
                "on_trade_event": trigger.on_trade_event,
                "when": [*map(str, trigger.when)],
            },
            "ignored": [*cycle.ignored, *unknown],
            "balance": cycle.balance / 100,
            "rules": RULES_VERSION,
            "condition": cycle.condition and str(cycle.condition),
            "notes": decision.notes,
        }
    )


def _price(spec: SymbolSpec, points: int | None) -> float | None:
    return None if points is None else points / spec.scale


def _action(result: ActionResult, spec: SymbolSpec) -> dict[str, Any]:
    action, rules = result.action, result.action.management or Management()
    return structs.asdict(action) | {
        "price": _price(spec, action.price),
        "sl": _price(spec, action.sl),
        "tp": _price(spec, action.tp),
        "ticket": result.ticket or action.ticket,
        "break_even_at_r": rules.break_even_at_r,
        "trail": _price(spec, rules.trail),
        "targets": [{"price": spec.price(at), "fraction": share} for at, share in rules.targets],
        "exit_when": [*map(str, rules.exit_when)],
        "dropped": result.dropped,
        "order": result.order,
        "booked_price": _price(spec, result.price),
        "booked_lots": None if result.steps is None else spec.lots(result.steps),
    }


def _trade(replay: Replay, trade: Trade) -> dict[str, Any]:
    held = replay.symbols[trade.symbol].held
    spec, (best, worst) = held.spec, _excursions(held.feed, trade)
    value = trade.steps * trade.point_value
    return {
        "symbol": trade.symbol,
        "side": SIDE_NAMES[trade.side],
        "lots": spec.lots(trade.steps),
        "open_time": trade.open_time,
        "open_price": spec.price(trade.open_price),
        "close_time": trade.close_time,
        "close_price": spec.price(trade.close_price),
        "exit_reason": trade.reason,
        "gross": trade.gross / 100,
        "commission": trade.commission / 100,
        "swap": trade.swap / 100,
        "net": trade.net / 100,
        "r": rounded(result_in_r(trade), 3),
        "sl": _price(spec, trade.sl),
        "tp": _price(spec, trade.tp),
        "mfe_points": best,
        "mae_points": worst,
        "mfe": rounded(best * value),
        "mae": rounded(worst * value),
        "ambiguous": trade.ambiguous,
        "ticket": trade.ticket,
        "order": trade.order,
        "open_cycle": trade.fill.cycle,
        "close_cycle": trade.close_cycle,
        "playbook": trade.fill.playbook,
        "exit_rule": trade.rule,
    }


def _excursions(feed: PriceFeed, trade: Trade) -> tuple[int, int]:
    """Over the entry, the exit, and the bars that the position is known to have lived through."""
    first, stop = feed.index(trade.open_time), feed.index(trade.close_time)
    if not trade.fill.at_open:
        first += 1
    if trade.reason in ("SESSION_END", "END"):
        stop += 1
    moves = [0, trade.points]
    for batch, rows in feed.batches(first, stop):
        low, high = batch.low[rows], batch.high[rows]
        if trade.side != LONG:
            low, high = low + batch.spread[rows], high + batch.spread[rows]
        extremes = (low.item(low.argmin()), high.item(high.argmax()))
        moves += [trade.side * (price - trade.open_price) for price in extremes]
    return max(moves), min(moves)


def _equity(replay: Replay, curve: Curve) -> EquityPoints:
    held = replay.scenario.capital * curve.buy_and_hold
    return EquityPoints(
        time=curve.time.tolist(),
        equity=curve.equity.round(2).tolist(),
        drawdown=curve.drawdown.round(2).tolist(),
        buy_and_hold=held.round(2).tolist(),
        days=curve.days.tolist(),
        daily_equity=curve.daily_equity.round(2).tolist(),
    )
