"""A cycle of a replay, kept as a case."""

from dataclasses import asdict
from typing import Any

from cortiq.checks.case import Case
from cortiq.checks.rows import write_rows
from cortiq.engine.replay import Replay
from cortiq.market.clock import MINUTE, iso
from cortiq.prompt.decision import Decision
from cortiq.trading.positions import SIDE_NAMES, Order

BARS_AFTER = 120


def cut_case(replay: Replay, decision: Decision, name: str) -> Case:
    """The cycle that the replay has stopped at, expecting the kind of decision it got."""
    scenario, view, bar = replay.scenario, replay.view(), replay.simulator.bar
    spec, last = scenario.spec, view.last_cycle
    orders = [*(holding.order for holding in view.positions), *view.pending]

    def held(order: Order) -> dict[str, Any]:
        first_sl = None if order.risk is None else order.price - order.side * order.risk
        levels = {"price": order.price, "sl": order.sl, "tp": order.tp, "first_sl": first_sl}
        return {name: level - view.bid for name, level in levels.items() if level is not None} | {
            "side": SIDE_NAMES[order.side],
            "pending": order.entry if order in view.pending else None,
            "lots": spec.lots(order.steps),
            "minutes_ago": (view.time - scenario.bars.time.item(order.bar)) // MINUTE,
            "expires_in_minutes": order.expires and max(order.expires - view.time, 0) // MINUTE,
            "ticket": order.ticket,
        }

    news = [asdict(event) for event in view.calendar]
    for event in news:
        event["minutes"] = (event.pop("time") - view.time) // MINUTE
    bars, entries = scenario.bars[: bar + BARS_AFTER], [order.bar for order in orders]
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
