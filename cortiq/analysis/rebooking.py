"""A stored cycle, as what was booked rather than what was asked. Rules can then change while an
old run's past stands."""

from msgspec import structs

from cortiq.analysis.rows import ActionRow, CycleRow
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.decision import Cycle, Decision, Trigger
from cortiq.trading.orders import ENTRIES, Action, ActionResult


def as_booked(row: CycleRow, symbol: str, spec: SymbolSpec) -> Cycle:
    results = tuple(ActionResult(_action(action, spec), action.dropped) for action in row.actions)
    trigger = Trigger(
        after_minutes=row.trigger.after_minutes,
        candle_close=row.trigger.candle_close,
        price_above=_points(row.trigger.price_above, spec),
        price_below=_points(row.trigger.price_below, spec),
        on_trade_event=row.trigger.on_trade_event,
    )
    actions = tuple(result.action for result in results)
    decision = Decision(actions, trigger, row.rationale, row.error)
    return Cycle(row.time, symbol, row.woken, decision, results, (), round(row.balance * 100))


def _action(row: ActionRow, spec: SymbolSpec) -> Action:
    action = Action(row.type, ticket=row.ticket, lots=row.booked_lots, as_booked=True)
    if row.type in ENTRIES:
        return structs.replace(
            action,
            entry=row.entry,
            price=_points(row.price, spec),
            sl=_points(row.sl, spec),
            tp=_points(row.tp, spec),
            expires_in_minutes=row.expires_in_minutes,
        )
    if row.type == "MOVE_SL":
        return structs.replace(action, sl=_points(row.booked_price, spec))
    if row.type == "MOVE_TP":
        return structs.replace(action, tp=_points(row.booked_price, spec))
    return action


def _points(price: float | None, spec: SymbolSpec) -> int | None:
    return None if price is None else round(price * spec.scale)
