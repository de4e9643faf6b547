"""A cycle of a replay, kept as a case."""

from dataclasses import asdict
from typing import Any

from cortiq.checks.case import Case
from cortiq.checks.rows import write_rows
from cortiq.engine.replay import Replay
from cortiq.market.clock import MINUTE, iso
from cortiq.prompt.decision import Decision
from cortiq.trading.orders import SIDE_NAMES, Order
from cortiq.trading.positions import Position

BARS_AFTER = 120


def cut_case(replay: Replay, decision: Decision, name: str) -> Case:
    """The cycle that the replay has stopped at, expecting the kind of decision it got."""
    view = replay.views()[0]
    scenario = replay.symbols[view.symbol].scenario
    spec, last = scenario.spec, view.last_cycle
    orders: list[Position | Order] = [*(each.position for each in view.positions), *view.pending]

    def held(order: Position | Order) -> dict[str, Any]:
        levels = {"price": order.price, "sl": order.sl, "tp": order.tp}
        fields = {
            "side": SIDE_NAMES[order.side],
            "lots": spec.lots(order.steps),
            "minutes_ago": (view.time - _since(order)) // MINUTE,
            "ticket": order.ticket,
        }
        if isinstance(order, Order):
            fields["pending"] = order.entry
            if order.expires:
                fields["expires_in_minutes"] = max(order.expires - view.time, 0) // MINUTE
        elif order.risk is not None:
            levels["first_sl"] = order.price - order.side * order.risk
        return fields | {name: at - view.bid for name, at in levels.items() if at is not None}

    news = [asdict(event) for event in view.calendar]
    for event in news:
        event["minutes"] = (event.pop("time") - view.time) // MINUTE
    bar = scenario.bars.index(view.time)
    bars = scenario.bars[: bar + BARS_AFTER]
    entries = [bars.index(_since(order)) for order in orders]
    cut = {
        "symbol": scenario.session.symbol,
        "time": iso(view.time),
        "mask_offset": scenario.mask_offset,
        "woken": view.woken,
        "last_rationale": last.decision.rationale[:2000] if last else "",
        "last_minutes_ago": (view.time - last.time) // MINUTE if last else 1,
        "rows": write_rows(bars, bar, scenario.session, spec, entries),
    }
    actions = [*dict.fromkeys(str(action.type) for action in decision.actions)] or ["WAIT"]
    return Case.parse(
        {
            "name": name,
            "balance": view.balance,
            "positions": [*map(held, orders)],
            "news": news,
            "context": {package.name: artifact.text for package, artifact in view.context},
            "expect": {"actions": actions},
            "cut": cut,
        }
    )


def _since(held: Position | Order) -> int:
    return held.placed_at if isinstance(held, Order) else held.fill.time
