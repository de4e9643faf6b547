"""The screen's order of the symbols, and the order in which one minute's entries are admitted."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from cortiq.market.clock import DAY
from cortiq.market.conditions import read_value, unit_of
from cortiq.market.timeframes import next_boundary
from cortiq.session.ranking import Rank, Screen
from cortiq.trading.broker import Broker
from cortiq.trading.holdings import Holdings
from cortiq.trading.orders import Action, ActionResult


class Candidate(NamedTuple):
    """An entry that waits to be admitted."""

    symbol: str
    broker: Broker
    action: Action


class Screener:
    """Orders the symbols as each trading day begins; without hours, as the broker's day does."""

    def __init__(self, screen: Screen, holdings: Sequence[Holdings]) -> None:
        self._screen, self._holdings = screen, holdings
        self._scenario = holdings[0].scenario
        self._value = read_value(screen.by, self._scenario.session.range_names)
        self._places: dict[str, int] = {}
        # When the day for which the order stands is over.
        self.day_end = 0

    def place(self, symbol: str, time: int) -> int:
        """From 1. Times must not go back."""
        if time >= self.day_end:
            begins, self.day_end = self._day_of(time)
            begins = max(begins, self._scenario.start)
            ordered = sorted(self._holdings, key=lambda held: self._sort_key(held, begins))
            self._places = {held.symbol: place for place, held in enumerate(ordered, 1)}
        return self._places[symbol]

    def lets_through(self, symbol: str, time: int) -> bool:
        return self._screen.top is None or self.place(symbol, time) <= self._screen.top

    def _day_of(self, time: int) -> tuple[int, int]:
        session = self._scenario.session
        if session.hours and (spans := session.hours.spans(time, time + 1)):
            return spans[0]
        begins = session.broker.utc(session.broker.wall(time) // DAY * DAY)
        return begins, next_boundary("D1", time, session.broker)

    def _sort_key(self, held: Holdings, time: int) -> float:
        """A symbol whose value is unavailable comes last, as does one whose bars have run out."""
        if (bar := held.feed.index(time)) == len(held.feed.times):
            return math.inf
        value = held.readings.value(self._value, bar)
        if unit_of(self._value) in ("price", "distance"):
            value /= held.spec.scale
        if math.isnan(value):
            return math.inf
        return value if self._screen.lowest_first else -value


def admit(
    candidates: Sequence[Candidate], rank: Rank | None, screener: Screener | None, time: int
) -> list[ActionResult]:
    """Each candidate's result, in their own order, which also breaks ties. One that the broker
    drops leaves its place to the next, and an OCO group takes one place."""
    if rank is None:
        return [candidate.broker.apply(candidate.action) for candidate in candidates]

    def merit(number: int) -> float:
        symbol, _, action = candidates[number]
        if rank.by == "screen_rank" and screener:
            return -screener.place(symbol, time)
        return -math.inf if action.score is None else action.score

    results: dict[int, ActionResult] = {}
    admitted: set[tuple[str, str | int]] = set()
    for number in sorted(range(len(candidates)), key=merit, reverse=True):
        symbol, broker, action = candidates[number]
        place = (symbol, action.oco if action.oco and action.entry != "MARKET" else number)
        if rank.min_score is not None and (action.score is None or action.score < rank.min_score):
            results[number] = ActionResult(
                action, f"[Rank] It needs a score of {rank.min_score:g}."
            )
        elif len(admitted) == rank.max_new_positions and place not in admitted:
            results[number] = ActionResult(
                action, "[Rank] Other entries of this minute ranked higher."
            )
        else:
            results[number] = broker.apply(action)
            if not results[number].dropped:
                admitted.add(place)
    return [results[number] for number in range(len(candidates))]
