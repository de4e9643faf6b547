"""A cycle of a replay, kept as a case."""

from dataclasses import asdict
from itertools import chain
from typing import Any

from cortiq.checks.case import Case
from cortiq.checks.day_so_far import DaySoFar
from cortiq.checks.look_back import candles_needed
from cortiq.checks.rows import write_rows
from cortiq.engine.replay import Replay
from cortiq.market.candles import Candles
from cortiq.market.clock import MINUTE, WEEK, iso
from cortiq.market.conditions import Condition
from cortiq.market.readings import MOST_WARM_UP_BARS
from cortiq.market.symbol import SymbolSpec
from cortiq.market.timeframes import SECONDS
from cortiq.prompt.decision import Decision
from cortiq.prompt.view import View
from cortiq.session.scenario import Scenario
from cortiq.trading.management import Management
from cortiq.trading.orders import SIDE_NAMES, Order
from cortiq.trading.positions import Position

BARS_AFTER = 120


def cut_case(replay: Replay, decision: Decision, name: str) -> Case:
    """The cycle that the replay has stopped at, expecting the kind of decision it got."""
    view = replay.views()[0]
    scenario = replay.symbols[view.symbol].scenario
    spec, last = scenario.spec, view.last_cycle
    orders: list[Position | Order] = [*(each.position for each in view.positions), *view.pending]

    news = [asdict(event) for event in view.calendar]
    for event in news:
        event["minutes"] = (event.pop("time") - view.time) // MINUTE
    cut = {
        "symbol": scenario.session.symbol,
        "time": iso(view.time),
        "mask_offset": scenario.mask_offset,
        "woken": view.woken,
        "condition": str(view.condition or ""),
        "last_rationale": last.decision.rationale[:2000] if last else "",
        "last_minutes_ago": (view.time - last.time) // MINUTE if last else 1,
        "today": DaySoFar.of(view.today, view.time),
        "rows": _rows(scenario, view.time, orders, _conditions(decision, orders)),
    }
    actions = [*dict.fromkeys(str(action.type) for action in decision.actions)] or ["WAIT"]
    return Case.parse(
        {
            "name": name,
            "balance": view.balance,
            "positions": [_held(order, view, spec) for order in orders],
            "notes": view.notes,
            "news": news,
            "context": {package.name: artifact.text for package, artifact in view.context},
            "expect": {"actions": actions},
            "cut": cut,
        }
    )


def _rows(
    scenario: Scenario, now: int, orders: list[Position | Order], conditions: list[Condition]
) -> str:
    session, bar = scenario.session, scenario.bars.index(now)
    candles = candles_needed(session, conditions, settled=True)
    minutes = max(count * SECONDS[name] // MINUTE for name, count in candles.items())
    lacking = min(minutes, MOST_WARM_UP_BARS) - bar
    bars = scenario.bars[max(-lacking, 0) : bar + BARS_AFTER]
    if lacking > 0:
        bars = Candles.join([scenario.earlier_bars(lacking), bars])
    edges = [*map(_since, orders)]
    for spans in scenario.range_spans.values():
        edges += chain(*spans(now - WEEK, now))
    keep = [*map(bars.index, edges)]
    return write_rows(bars, bars.index(now), candles, session.broker, scenario.spec, keep)


def _conditions(decision: Decision, orders: list[Position | Order]) -> list[Condition]:
    """Those that the later candles will be held against."""
    rules = [*(action.management for action in decision.actions), *(o.management for o in orders)]
    return [*decision.trigger.when, *chain(*(each.exit_when for each in rules if each))]


def _held(order: Position | Order, view: View, spec: SymbolSpec) -> dict[str, Any]:
    rules = order.management or Management()
    levels = {"price": order.price, "sl": order.sl, "tp": order.tp}
    fields: dict[str, Any] = {
        "side": SIDE_NAMES[order.side],
        "lots": spec.lots(order.steps),
        "minutes_ago": (view.time - _since(order)) // MINUTE,
        "ticket": order.ticket,
        "break_even_at_r": rules.break_even_at_r,
        "trail": rules.trail,
        "exit_when": [
            str(each.with_prices(lambda price: float(spec.points(price) - view.bid)))
            for each in rules.exit_when
        ],
    }
    if isinstance(order, Order):
        fields |= {"pending": order.entry, "playbook": order.playbook, "oco": order.oco}
        if order.expires:
            fields["expires_in_minutes"] = max(order.expires - view.time, 0) // MINUTE
    else:
        fields["playbook"] = order.fill.playbook
        levels["best"] = order.stops.best if order.stops else None
        if order.fill.steps != order.steps:
            fields["first_lots"] = spec.lots(order.fill.steps)
        if order.risk is not None:
            levels["first_sl"] = order.price - order.side * order.risk
    fields["targets"] = [
        {"price": t.price - view.bid, "fraction": t.fraction} for t in order.targets
    ]
    return fields | {name: at - view.bid for name, at in levels.items() if at is not None}


def _since(held: Position | Order) -> int:
    return held.placed_at if isinstance(held, Order) else held.fill.time
