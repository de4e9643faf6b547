"""Booking decisions that are known already, whatever the triggers say."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec import structs

from cortiq.engine.days import trading_days
from cortiq.engine.replay import Replay, SymbolReplay
from cortiq.market.clock import MINUTE
from cortiq.prompt.decision import Cycle, Decision, WakeReason
from cortiq.trading.orders import Action


class FixedDecision(NamedTuple):
    """Actions for a symbol, to be booked at its first bar at or after `time`."""

    time: int
    symbol: str
    actions: Sequence[Action]


def book_fixed(replay: Replay, decisions: Iterable[FixedDecision] = ()) -> Replay:
    """Book decisions, given in order of time, and play to the end with no further cycle. Those
    that fall after the end of a day that closes all positions are lost."""
    by_symbol: dict[str, list[FixedDecision]] = {symbol: [] for symbol in replay.symbols}
    for decision in decisions:
        by_symbol[decision.symbol].append(decision)
    timed = [
        each for name, own in by_symbol.items() for each in _at_bars(replay.symbols[name], own)
    ]
    timed.sort(key=lambda each: each[0])
    for time, minute in groupby(timed, key=lambda each: each[0]):
        replay.play_to(time)
        replay.due, actions = [], []
        for _, bar, symbol, own_actions in minute:
            symbol.scheduler.force(bar, WakeReason.HELD_FIXED)
            replay.due.append(symbol)
            actions.append(Decision(tuple(own_actions)))
        replay.act(*actions)
    replay.play_to(replay.scenario.end + MINUTE)
    replay.finish()
    return replay


def rebook(replay: Replay, past: Cycle) -> Cycle:
    """Book a cycle of earlier rules again as it was booked then, whatever today's say."""
    stop_at(replay, past.time, past.woken, past.symbol)
    accepted = tuple(result.action for result in past.results if not result.dropped)
    (cycle,) = replay.act(structs.replace(past.decision, actions=accepted))
    booked = iter(cycle.results)
    cycle.results = tuple(result if result.dropped else next(booked) for result in past.results)
    return cycle


def stop_at(replay: Replay, time: int, woken: str, symbol: str | None = None) -> None:
    """Play up to a time, and make a cycle due there. By default it is the first symbol's."""
    due = replay.symbols[symbol or replay.scenario.session.symbol]
    replay.play_to(time)
    due.scheduler.force(due.engine.feed.index(time), woken)
    replay.due = [due]


def _at_bars(
    symbol: SymbolReplay, decisions: list[FixedDecision]
) -> Iterable[tuple[int, int, SymbolReplay, Sequence[Action]]]:
    """Each with its bar's time and index. Two never share a bar."""
    feed, days = symbol.engine.feed, trading_days(symbol.scenario)
    stops, earliest = [day.stop for day in days], feed.first
    for time, _, actions in decisions:
        bar = max(feed.index(time), earliest)
        if bar >= feed.end:
            return
        day = bisect_right(stops, bar)
        if (
            day < len(days) and bar >= days[day].first
        ) or not symbol.scenario.session.ends_days_flat:
            earliest = bar + 1
            yield feed.times[bar], bar, symbol, actions
