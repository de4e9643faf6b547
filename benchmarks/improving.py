"""Whether breakdowns, other exits and the outlook fool a trader who has nothing to find."""

import random
from collections.abc import Callable
from itertools import product
from statistics import fmean

import numpy as np
from msgspec import structs

from benchmarks.harness import Figure
from cortiq.analysis.breakdown import break_down
from cortiq.analysis.days import Day, day_of, days_of
from cortiq.analysis.exits import Exit, ExitGrid, OtherExits
from cortiq.analysis.inference import LEVEL, best_of
from cortiq.analysis.outlook import challenge_odds, outlook
from cortiq.analysis.results import trade_rows
from cortiq.engine.replay import Replay
from cortiq.market.clock import clock
from cortiq.session.challenge import Challenge
from cortiq.trading.equity import Marks
from tests import builders, traders

EVEN = Challenge(profit_target_pct=10, max_total_loss_pct=10)
GRID = ExitGrid(stop=(0.5, 1, 2), target=(1, 2, 3))
HABITS = (traders.brackets, traders.small_targets, traders.triples, traders.trails)
SEEDS, SHORT_RUNS = 50, 2000


def measure() -> list[Figure]:
    return [*_barriers(), *_short_runs(), *_false_alarms(), _planted(), _planted_exit()]


def _played(habit: Callable, seed: int, days: int, capital: float = 10**6) -> Replay:
    """On a random walk, with no costs: no side, hour or exit is better than another."""
    bars, options = builders.walk(days, seed), {"capital": capital}
    free = {"costs": {"spread": "none"}, "risk": {"risk_per_trade_pct": 100}}
    scenario = builders.scenario(bars, builders.FOREX, options=options, **free)
    return traders.trade(scenario, habit, random.Random(seed))


def _barriers() -> list[Figure]:
    figures = []
    for habit in HABITS:
        runs = (days_of(_played(habit, seed, 84, capital=5000)) for seed in range(3))
        odds = [challenge_odds(days, EVEN, edge=False) for days in runs]
        passed = [100 * each.passed / (100 - each.undecided) for each in odds]
        what = f"Barriers at ±10% passed with no drift, {habit.__name__.replace('_', ' ')}"
        figures.append(
            Figure(f"{what}: the furthest of 3 runs", max(passed, key=lambda p: abs(p - 50)), "%")
        )
    return figures


def _short_runs() -> list[Figure]:
    """Each run has a drift by luck, which is left in. Only their mean can be held to 50%."""
    dice, passed, inside = np.random.default_rng(1), [], []

    def day() -> Day:
        equity = np.cumprod(1 + dice.normal(0, 0.001, 100))
        return day_of(Marks(np.arange(100), equity, equity), 1)

    for seed in range(SHORT_RUNS):
        days = [day() for _ in range(20)]
        odds = challenge_odds(days, EVEN, futures=20, seed=seed)
        passed.append(100 * odds.passed / (100 - odds.undecided))
        if seed % 2:
            span = outlook(days, 20, futures=400, seed=seed).return_pct[-1]
            real = 100 * (np.prod([1 + day().change for _ in range(20)]) - 1)
            inside.append(100 * (span.low <= real <= span.high))
    return [
        Figure(
            f"The same, as the mean of {SHORT_RUNS:,} driftless runs of 20 days", fmean(passed), "%"
        ),
        Figure(
            "The next 20 days end inside the range for 9 futures in 10",
            fmean(inside),
            "%",
        ),
    ]


def _marked(replay: Replay) -> set[str]:
    found = break_down([*trade_rows(replay)], replay.scenario.session, clock("UTC"))
    return {group.label for groups in found.by.values() for group in groups if group.stands_out}


def _false_alarms() -> list[Figure]:
    alarms: dict[str, list[bool]] = {}
    for habit, seed in product(HABITS, range(SEEDS)):
        replay = _played(habit, seed, 12)
        others = OtherExits(replay)
        luckiest = min(each.p_value for each in others.results(GRID.exits()))
        for what, raised in {
            "A group is marked as more than noise": bool(_marked(replay)),
            "Management is marked as more than noise": others.attribution().management_p_value
            <= LEVEL,
            "One of 9 other exits is marked as better": best_of(luckiest, 1 + 9) <= LEVEL,
        }.items():
            alarms.setdefault(what, []).append(raised)
    return [
        Figure(
            f"{what}, in {len(raised)} runs without skill",
            100 * fmean(raised),
            "%",
        )
        for what, raised in alarms.items()
    ]


def _planted() -> Figure:
    right, wrong = traders.sees_ahead(0.8), traders.sees_ahead(0.5)

    def habit(replay: Replay, dice: random.Random) -> object:
        name = dice.choice("ABC")
        (*closes, entry), minutes = (right if name == "A" else wrong)(replay, dice)
        return [*closes, structs.replace(entry, playbook=name)], minutes

    found = 100 * fmean("A" in _marked(_played(habit, seed, 19)) for seed in range(20))
    what = "One playbook of three, right 8 times in 10, is marked in three weeks"
    return Figure(what, found, "%")


def _planted_exit() -> Figure:
    knows = traders.sees_ahead(0.7, minutes=60)

    def habit(replay: Replay, dice: random.Random) -> object:
        if held := replay.portfolio.positions:
            return [traders.close(held[0])], 55
        return knows(replay, dice)[0], 5

    runs = (OtherExits(_played(habit, seed, 12)) for seed in range(20))
    p_values = (run.results([Exit(minutes=60)])[0].p_value for run in runs)
    found = 100 * fmean(best_of(p_value, 10) <= LEVEL for p_value in p_values)
    what = (
        "Holding on is marked as better, as one of 10 tries, where good entries were closed early"
    )
    return Figure(what, found, "%")
