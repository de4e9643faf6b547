"""A decision and its booked result, held against what the case expects."""

from collections.abc import Iterator
from math import inf

from msgspec import structs

from cortiq.checks.expect import BOUNDED, TRIGGER_FIELDS, Bounds
from cortiq.checks.proofs import leak
from cortiq.checks.stage import Stage
from cortiq.engine.replay import Replay
from cortiq.prompt.decision import Decision
from cortiq.trading.management import Management
from cortiq.trading.orders import ENTRIES, Action, ActionResult
from cortiq.trading.positions import Event

_EXITS = {"END": "still open"}
_OF_AN_ENTRY = {
    *("entry", "price", "reward_to_risk", "risk_pct", "break_even_at_r", "trail", "target"),
    *("target_fraction", "exit_when", "oco", "playbook"),
}


def judge(stage: Stage, decision: Decision) -> tuple[bool, str]:
    """Whether the case passes, with every fault or else with what happened."""
    if decision.error:
        return False, f"The reply could not be used. {decision.error}"
    replay = stage.play(decision)
    results = replay.cycles[0].results if replay.cycles else ()
    entries = [each for each in results if each.action.type in ENTRIES and each.order]
    faults = [
        *_consultation(stage),
        *_actions(stage, results),
        *_entries(stage, replay, entries),
        *_managed(stage, [entry.action for entry in entries]),
        *_next_cycle(stage, decision),
        *_levels(stage, replay, results),
        *_booked(stage, replay),
    ]
    if faults:
        return False, " ".join(dict.fromkeys(faults))
    return True, _account(stage, replay, results)


def _consultation(stage: Stage) -> Iterator[str]:
    expect = stage.case.expect
    if expect.consulted and not stage.request:
        yield "The model was not asked: the case is outside the session's hours or its filter."
    if stage.request and not expect.consulted:
        yield "The model was asked, although the case expects the hours or the filter to bar it."
    if expect.future_hidden and (found := leak(stage)):
        yield found


def _actions(stage: Stage, results: tuple[ActionResult, ...]) -> Iterator[str]:
    allowed = stage.case.expect.actions
    done = [str(result.action.type) for result in results] or ["WAIT"]
    if allowed and not set(done) <= set(allowed):
        yield f"Expected {' or '.join(allowed)}, but the model chose {' and '.join(done)}."
    # Even where a limit stopped it, the model meant to do it.
    for result in results:
        if result.dropped:
            yield f"Its {result.action.type} was dropped: {result.dropped}"


def _entries(stage: Stage, replay: Replay, entries: list[ActionResult]) -> Iterator[str]:
    expect = stage.case.expect
    if not entries and expect.given.keys() & _OF_AN_ENTRY:
        yield "There is no entry to measure."
    for result in entries:
        action, price = result.action, result.price or 0
        if expect.entry and action.entry not in expect.entry:
            yield f"Expected a {' or '.join(expect.entry)} entry, but it is {action.entry}."
        yield from _level(stage, "price", price)
        ratio = percent = None
        if action.sl is not None:
            distance = abs(price - action.sl)
            value = replay.portfolio.holdings[0].pricing.point_value(stage.bar, action.sl)
            percent = 100 * distance * value * (result.steps or 0) / stage.scenario.capital
            ratio = None if action.tp is None else abs(action.tp - price) / distance
        yield from _within("reward_to_risk", ratio, expect.reward_to_risk)
        yield from _within("risk_pct", percent, expect.risk_pct)


def _managed(stage: Stage, entries: list[Action]) -> Iterator[str]:
    expect = stage.case.expect
    for action in entries:
        rules = action.management or Management()
        targets = sorted(rules.targets, reverse=action.type == "SELL")
        price, fraction = targets[0] if targets else (None, None)
        yield from _within("break_even_at_r", rules.break_even_at_r, expect.break_even_at_r)
        yield from _within("trail", rules.trail and rules.trail / stage.unit, expect.trail)
        yield from _level(stage, "target", price)
        yield from _within("target_fraction", fraction, expect.target_fraction)
        if expect.exit_when not in (None, given := bool(rules.exit_when)):
            yield f"The entry has {'an' if given else 'no'} exitWhen."
        if expect.playbook and expect.playbook.lower() != (action.playbook or "").lower():
            named = f"“{action.playbook}”" if action.playbook else "none"
            yield f"Expected the playbook “{expect.playbook}”, but the entry names {named}."
    groups = {action.oco if action.entry != "MARKET" else None for action in entries}
    grouped = len(entries) > 1 and len(groups) == 1 and None not in groups
    if entries and expect.oco not in (None, grouped):
        yield f"The entries are {'' if grouped else 'not '}one OCO group."


def _next_cycle(stage: Stage, decision: Decision) -> Iterator[str]:
    expect = stage.case.expect
    if expect.notes not in (None, bool(decision.notes)):
        yield f"The reply leaves {'' if decision.notes else 'no '}notes."
    values = structs.astuple(decision.trigger)
    used = [field for field, value in zip(TRIGGER_FIELDS, values, strict=True) if value]
    if expect.trigger and not set(used) & set(expect.trigger):
        found = " and ".join(used) or "none"
        yield f"Expected the trigger {' or '.join(expect.trigger)}, but the reply has {found}."
    if bounds := expect.woken_after:
        minutes = stage.minutes_to_next_cycle(decision)
        if not bounds.low <= minutes <= bounds.high:
            when = "by no later candle" if minutes == inf else f"after {minutes:g} minutes"
            yield f"The model is next woken {when}; expected {bounds} minutes."


def _levels(stage: Stage, replay: Replay, results: tuple[ActionResult, ...]) -> Iterator[str]:
    """Of the orders that the reply entered or changed, or else of those that were held."""
    latest: dict[int, Event] = {
        event.order: event
        for event in replay.portfolio.events
        if event.time <= stage.scenario.start
    }
    touched = {v.order for v in results if v.order and v.action.type not in ("CLOSE", "CANCEL")}
    orders = [event for order, event in latest.items() if order in touched or not touched]
    for name in ("sl", "tp"):
        for points in [getattr(event, name) for event in orders] or [None]:
            yield from _level(stage, name, points)


def _level(stage: Stage, name: str, points: int | None) -> Iterator[str]:
    bounds: Bounds | None = getattr(stage.case.expect, name)
    if bounds is None or points is None:
        yield from _within(name, None, bounds)
        return
    # Bounds snap to ticks as the case's own positions do.
    low, high = (None if b is None else stage.points(b) for b in (bounds.min, bounds.max))
    if (low is not None and points < low) or (high is not None and points > high):
        yield (
            f"The {BOUNDED[name]} is at {stage.shown(points)}, {stage.level(points):+.4g} units "
            f"from the last close; expected {bounds}."
        )


def _within(name: str, value: float | None, bounds: Bounds | None) -> Iterator[str]:
    if bounds and value is None:
        yield f"There is no {BOUNDED[name]}; expected {bounds}."
    elif bounds and value is not None and not bounds.low <= round(value, 2) <= bounds.high:
        yield f"The {BOUNDED[name]} is {value:.2f}; expected {bounds}."


def _booked(stage: Stage, replay: Replay) -> Iterator[str]:
    expect, trades = stage.case.expect, replay.portfolio.trades
    if not trades and (expect.exit or expect.result):
        yield "No trade was booked."
    for trade in trades:
        if expect.exit and trade.reason not in expect.exit:
            allowed = " or ".join(_EXITS.get(reason, reason) for reason in expect.exit)
            found = _EXITS.get(trade.reason, trade.reason)
            yield f"Expected the exit {allowed}, but it is {found}."
    net = sum(trade.net for trade in trades)
    if trades and expect.result and not (net > 0 if expect.result == "win" else net < 0):
        yield f"Expected a {expect.result}, but the net is {net / 100:+.2f}."
    if expect.ambiguous not in (None, ambiguous := bool(replay.simulator.ambiguous_fills)):
        yield "A fill was ambiguous." if ambiguous else "No fill was counted as ambiguous."


def _account(stage: Stage, replay: Replay, results: tuple[ActionResult, ...]) -> str:
    parts = []
    for result in results:
        action = result.action
        kind = "" if action.entry == "MARKET" else f" {action.entry}"
        levels = {"at": result.price, "SL": action.sl, "TP": action.tp}
        if action.type not in ENTRIES:
            levels = {"to" if action.type.startswith("MOVE") else "at": result.price}
        placed = ", ".join(f"{word} {stage.shown(p)}" for word, p in levels.items() if p)
        parts.append(f"{action.type}{kind} {placed}".strip() + ".")
    if not results:
        parts.append("The model waited." if stage.request else "The model was not asked.")
    parts += [
        f"Closed by {trade.reason} for {trade.net / 100:+.2f}"
        + (", on an ambiguous bar." if trade.ambiguous else ".")
        for trade in replay.portfolio.trades
        if trade.reason != "END"
    ]
    if stage.case.expect.future_hidden:
        parts.append("Other later candles give the same prompt.")
    return " ".join(parts)
