"""Stopping early: the share of a year's bill that a losing trader pays, and how often one with an
edge is stopped. Trades are drawn at random, and the bill goes by the trades played."""

import random
from collections.abc import Callable

from benchmarks.harness import Figure
from cortiq.analysis.futility import Tally

YEARS = 4000
# A loss is 1 R. Each trader's mean win in R, and how one win is drawn as a multiple of that.
TRADERS: dict[str, tuple[float, Callable[[random.Random], float]]] = {
    "wins of 1 R": (1, lambda dice: 1),
    "wins of 2 R": (2, lambda dice: 1),
    "wins of 4 R": (4, lambda dice: 1),
    "trailed wins of 3 R on average": (3, lambda dice: dice.expovariate(1)),
}


def trades_played(trader: str, mean_r: float, trades: int, dice: random.Random) -> int:
    (reward, size), tally = TRADERS[trader], Tally()
    while tally.positions < trades and not tally.futile():
        won = dice.random() < (mean_r + 1) / (reward + 1)
        tally.add(reward * size(dice) if won else -1, risked=1)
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
