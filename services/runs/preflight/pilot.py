"""A pilot: the first days of a run, played to learn how often and how long its model speaks.

It has the run's own settings and period, and so its very prompts, which makes the reuse free.
"""

import numpy as np

from cortiq.analysis.verdict import FEWEST_TRADES
from cortiq.engine.replay import Replay
from services.runs.preflight.cadence import day_numbers

# Only days with a cycle count. A model that sleeps gets the most, as they cost it little.
FEWEST_DAYS, MOST_DAYS = 3, 10
ENOUGH_CYCLES, MOST_CYCLES = 60, 120
# Well short of a verdict, so that a pilot is no further try at passing.
MOST_TRADES = FEWEST_TRADES * 2 // 3


def pilot_is_over(replay: Replay) -> bool:
    """Asked before each cycle."""
    cycles = len(replay.cycles)
    if cycles >= MOST_CYCLES or len(replay.portfolio.trades) >= MOST_TRADES:
        return True
    times = np.array([*(cycle.time for cycle in replay.cycles), replay.time])
    *played, today = day_numbers(replay.scenario, times).tolist()
    days = 0 if today in played else len(set(played))
    return days >= MOST_DAYS or (days >= FEWEST_DAYS and cycles >= ENOUGH_CYCLES)


def pilot_cycles(cycles_a_day: float) -> float:
    """How many a pilot takes at a steady pace."""
    enough = min(ENOUGH_CYCLES, MOST_DAYS * cycles_a_day)
    return min(max(FEWEST_DAYS * cycles_a_day, enough), MOST_CYCLES)
