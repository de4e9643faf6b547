"""Stopping early: the share of a year's bill that a losing trader pays, and how often one with an
edge is stopped. Trades are drawn at random, and the bill goes by the trades played."""

import random
from collections.abc import Callable
from functools import partial

from benchmarks.harness import Figure
from cortiq.analysis.futility import Tally

YEARS = 2000


def bracket(reward: float, mean_r: float, dice: random.Random) -> float:
    return reward if dice.random() < (mean_r + 1) / (reward + 1) else -1


def trailed(mean_r: float, dice: random.Random) -> float:
    result = bracket(3, mean_r, dice)
    return result * dice.expovariate(1) if result > 0 else result


# Each draws one trade's result in R, for a given mean.
TRADERS: dict[str, Callable[[float, random.Random], float]] = {
    "wins of 1 R": partial(bracket, 1),
    "wins of 2 R": partial(bracket, 2),
    "wins of 4 R": partial(bracket, 4),
    "trailed wins of 3 R on average": trailed,
    "normal results, deviating by 1 R": lambda mean_r, dice: dice.gauss(mean_r, 1),
}


def trades_played(trader: str, mean_r: float, trades: int, dice: random.Random) -> int:
    tally = Tally()
    while tally.positions < trades and not tally.futile():
        tally.add(TRADERS[trader](mean_r, dice), risked=1)
    return tally.positions


def bill_and_stops(trader: str, mean_r: float, trades: int, years: int) -> tuple[float, float]:
    """The mean share of the bill that is paid, and the share of runs stopped, in percent."""
    dice = random.Random(f"{trader} {mean_r} {trades}")
    played = [trades_played(trader, mean_r, trades, dice) for _ in range(years)]
    return 100 * sum(played) / trades / years, 100 * sum(n < trades for n in played) / years


def measure() -> list[Figure]:
    figures = []
    for trader in TRADERS:
        for trades in (250, 500):
            what = f"{trades} trades with {trader}"
            paid, _ = bill_and_stops(trader, -0.2, trades, YEARS)
            _, stopped = bill_and_stops(trader, 0.15, trades, YEARS)
            figures.append(Figure(f"The bill paid at -0.2 R, {what}", paid, "%"))
            figures.append(Figure(f"Runs stopped at +0.15 R, {what}", stopped, "%"))
    return figures
