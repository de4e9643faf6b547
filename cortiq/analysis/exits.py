"""A run's own fills, booked again with other exits."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from cortiq.analysis.metrics import closed_positions, price_costs
from cortiq.analysis.noise import episodes, p_value_of_gain
from cortiq.engine.days import trading_days
from cortiq.engine.replay import Replay
from cortiq.market.clock import MINUTE, NEVER
from cortiq.records import Record, UserConfig
from cortiq.session.scenario import Scenario
from cortiq.trading.management import Management
from cortiq.trading.orders import Order
from cortiq.trading.positions import Event, Trade
from cortiq.trading.simulator import Simulator

MOST_EXITS = 25
_Multiples = tuple[Annotated[float, Field(ge=0.05, le=100)], ...]


class Exit(Record):
    """One way out for every position. What is None stays as the position was filled."""

    # Times the first stop's distance. The size changes so that the same money is at risk.
    stop: float | None = None
    # These three are in R: the distance to that stop.
    target: float | None = None
    break_even: float | None = None
    trail: float | None = None
    minutes: int | None = None


class ExitGrid(UserConfig):
    """Values for each part of an exit. Every combination of them is tried."""

    stop: _Multiples = Field((), description="Times the first stop's distance.")
    target: _Multiples = Field((), description="In R.")
    break_even: _Multiples = Field((), description="Once so many R ahead.")
    trail: _Multiples = Field((), description="So many R behind the best price.")
    minutes: tuple[Annotated[int, Field(ge=1, le=10**6)], ...] = Field(
        (), description="Close after so long."
    )

    @model_validator(mode="after")
    def _is_small(self) -> Self:
        if not self.axes:
            raise ValueError("Give a stop, a target, a break-even, a trail or minutes to try")
        if (count := math.prod(map(len, self.axes.values()))) > MOST_EXITS:
            raise ValueError(f"That makes {count:,} exits. Try at most {MOST_EXITS} at once")
        return self

    @property
    def axes(self) -> dict[str, list[float]]:
        """The parts that have values."""
        return {name: sorted(set(values)) for name, values in self if values}

    def exits(self) -> list[Exit]:
        """The last axis changes fastest."""
        axes = self.axes
        return [
            Exit.model_validate(dict(zip(axes, values, strict=True)))
            for values in product(*axes.values())
        ]


class ExitResult(Record):
    """What the run's entries make with an exit. Money is in the account's currency."""

    exit: Exit
    net_profit: float
    # Over the recorded result, and the chance of so large a gain by luck, before any other tries.
    gain: float
    p_value: float
    win_rate: float
    # Positions that keep their recorded result, as they had no stop to measure R from.
    unchanged: int


class Attribution(Record):
    """A net profit as the sum of three parts, in the account's currency."""

    # Before costs, had every position been left alone with its first stop and target.
    entries: float
    # Before costs: what moved levels, early and partial closes and managed rules changed.
    management: float
    # Spread, slippage, commission and swap. Negative.
    costs: float
    # That management changes the result this much, either way, by luck.
    management_p_value: float


class _Position(NamedTuple):
    fill: Event
    parts: list[Trade]

    @property
    def risk(self) -> int:
        """In points. 0 with no stop, or with a fill that gapped past it."""
        fill = self.fill
        return 0 if fill.sl is None else max(fill.side * (fill.price - fill.sl), 0)


class OtherExits:
    """Books a finished replay's positions again, each from its own fill and on its own."""

    def __init__(self, replay: Replay) -> None:
        fills = {event.order: event for event in replay.portfolio.events if event.kind == "filled"}
        positions = (_Position(fills[parts[0].order], parts) for parts in closed_positions(replay))
        # In order of time, so that the candles are read once.
        self._positions = sorted(positions, key=lambda position: position.fill.time)
        self._recorded = [position.parts for position in self._positions]
        self._slippage = replay.scenario.session.costs.slippage_points
        longest = max(
            (parts[-1].held_until - parts[0].open_time for parts in self._recorded), default=0
        )
        self._bookers = {
            name: _Booker(replace(each.scenario, end=min(replay.time, each.scenario.end)), longest)
            for name, each in replay.symbols.items()
        }

    def results(self, exits: Sequence[Exit]) -> list[ExitResult]:
        """For a replay with at least one trade."""
        return [*map(self._result, exits)]

    def attribution(self) -> Attribution:
        if not self._positions:
            return Attribution(entries=0, management=0, costs=0, management_p_value=1)
        alone = self.book(Exit())
        entries, recorded = (
            np.array([*map(self._before_costs, each)]) for each in (alone, self._recorded)
        )
        added = recorded - entries
        one_way = self._p_value((added * np.sign(added.sum())).tolist(), alone)
        net = sum(map(_net, self._recorded))
        before_costs, management = round(recorded.sum(), 2), round(added.sum(), 2)
        return Attribution(
            entries=round(before_costs - management, 2),
            management=management,
            costs=round(net - before_costs, 2),
            management_p_value=min(2 * one_way, 1),
        )

    def book(self, exit: Exit) -> list[list[Trade]]:
        """Each position's trades, in the order of the fills."""
        return [
            self._bookers[position.fill.symbol].book(position, exit)
            if position.risk or not _in_r(exit)
            else position.parts
            for position in self._positions
        ]

    def _result(self, exit: Exit) -> ExitResult:
        booked = self.book(exit)
        nets = [*map(_net, booked)]
        gains = [net - _net(parts) for net, parts in zip(nets, self._recorded, strict=True)]
        return ExitResult(
            exit=exit,
            net_profit=round(sum(nets), 2),
            gain=round(sum(gains), 2),
            p_value=self._p_value(gains, booked),
            win_rate=round(100 * sum(net > 0 for net in nets) / len(nets), 2),
            unchanged=sum(not each.risk for each in self._positions) if _in_r(exit) else 0,
        )

    def _p_value(self, gains: list[float], booked: list[list[Trade]]) -> float:
        pairs = zip(booked, self._recorded, strict=True)
        closed = np.array([max(new[-1].close_time, old[-1].close_time) for new, old in pairs])
        opened = np.array([position.fill.time for position in self._positions])
        return float(f"{p_value_of_gain(np.array(gains), episodes(opened, closed)):.4g}")

    def _before_costs(self, parts: list[Trade]) -> float:
        return sum(trade.gross for trade in parts) / 100 - sum(price_costs(parts, self._slippage))


class _Booker:
    """Plays one position at a time through a symbol's fill rules, with no limit or stop-out."""

    def __init__(self, scenario: Scenario, longest: int) -> None:
        """`longest` is the most seconds for which the run held a position."""
        self._simulator, self._spec, self._longest = Simulator([scenario]), scenario.spec, longest
        (self._engine,) = self._simulator.engines
        days = trading_days(scenario) if scenario.session.ends_days_flat else []
        self._day_stops = [*(day.stop for day in days), self._engine.feed.end]

    def book(self, position: _Position, exit: Exit) -> list[Trade]:
        engine, feed, portfolio = self._engine, self._engine.feed, self._simulator.portfolio
        order, fill = self._order(position, exit), position.parts[0].fill
        self._simulator.start_over_at(fill.time)
        feed.seek_time(fill.time)
        stop = self._day_stops[bisect_right(self._day_stops, feed.bar)]
        due = feed.index(fill.time + self._seconds_allowed(order, exit))
        held = portfolio.open(engine.held, order, order.price, 0, fill.at_open)
        if fill.at_open:
            engine.match_open()
        while held.steps:
            engine.match_range()
            engine.end_bar()
            engine.next_bar = min(engine.next_bar, due)
            if not held.steps or engine.next_bar >= stop:
                break
            engine.begin_bar()
            engine.match_open()
            if held.steps and feed.bar == due:
                engine.exit_at_market(held, feed.open, "CLOSE")
        if held.steps:
            feed.seek(stop - 1)
            engine.close_all("END")
        return portfolio.trades.copy()

    def _seconds_allowed(self, order: Order, exit: Exit) -> int:
        """Levels on one side only could leave a position open for the rest of the run."""
        if exit.minutes:
            return exit.minutes * MINUTE
        return NEVER if order.sl and (order.tp or exit.trail) else self._longest

    def _order(self, position: _Position, exit: Exit) -> Order:
        fill, first, spec = position.fill, position.parts[0].fill, self._spec

        def distance(points: float) -> int:
            return max(round(points / spec.tick), 1) * spec.tick

        risk, sl, steps = position.risk, fill.sl, first.steps
        if exit.stop:
            risk = distance(exit.stop * position.risk)
            sl = fill.price - fill.side * risk
            steps = max(steps * position.risk // risk, spec.min_steps)
        trail = distance(exit.trail * risk) if exit.trail else None
        return Order(
            id=fill.order,
            ticket=fill.ticket,
            cycle=first.cycle,
            side=fill.side,
            entry=first.entry,
            price=fill.price,
            sl=sl,
            tp=fill.price + fill.side * distance(exit.target * risk) if exit.target else fill.tp,
            placed_at=fill.time,
            management=Management(exit.break_even, trail) if exit.break_even or trail else None,
            steps=steps,
        )


def _in_r(exit: Exit) -> bool:
    return any((exit.stop, exit.target, exit.break_even, exit.trail))


def _net(parts: list[Trade]) -> float:
    return sum(trade.net for trade in parts) / 100
