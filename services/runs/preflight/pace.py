"""How often a model is consulted: from once a day, if it sleeps, to at every close."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cortiq.market.timeframes import Timeframe
from cortiq.session.scenario import Scenario
from services.runs.preflight.cadence import Beats, day_numbers, unfiltered_beats

# For an unknown model: the low figure as a multiple of the days, and the high one of the beats.
UNKNOWN_PACE = (0.7, 2)
# The least factor by which a known pace may be off, and how much its days differ, as a logarithm.
LEAST_MARGIN, DAILY_SCATTER = 1.25, 1.6


class Chances(NamedTuple):
    """The cycles that three kinds of model would get in some period, fewest first."""

    # One that sleeps is woken once on each day on which a symbol passes the filter.
    days: int = 0
    # One that asks at every close gets those that the filter lets through,
    beats: int = 0
    # and all that follow on those days if it holds a position.
    held: int = 0

    def plus(self, other: "Chances") -> "Chances":
        return Chances._make(map(sum, zip(self, other, strict=True)))


class Pace(NamedTuple):
    """A model took so many cycles, where it had these chances."""

    cycles: int
    chances: Chances

    @property
    def margin(self) -> float:
        """The factor by which it may be off. It is wide after few days, unless the model took
        just the chances of one kind, as then the market has no say in it."""
        if any(math.isclose(self.cycles, kind, rel_tol=0.02) for kind in self.chances):
            return LEAST_MARGIN
        return max(math.exp(DAILY_SCATTER / math.sqrt(self.chances.days)), LEAST_MARGIN)

    def cycles_at(self, chances: Chances) -> float:
        """It keeps its place among the three kinds, or its ratio to the nearest."""
        steps, first = np.unique(self.chances, return_index=True)
        # Kinds that the earlier period did not tell apart count as the one that follows the filter.
        kinds = [
            1 if step == self.chances.beats else kind
            for step, kind in zip(steps, first, strict=True)
        ]
        within = min(max(self.cycles, steps[0]), steps[-1])
        return float(np.interp(within, steps, np.take(chances, kinds)) * self.cycles / within)


def chances_in(scenarios: Sequence[Scenario], beats: Beats, timeframe: Timeframe) -> Chances:
    total = Chances()
    for number, scenario in enumerate(scenarios):
        if not len(own := beats.time[beats.symbol == number]):
            continue
        days, first = np.unique(day_numbers(scenario, own), return_index=True)
        closes = scenario.bars.time[unfiltered_beats(scenario, timeframe)]
        closes = closes[closes <= beats.time[-1]]
        on_day = day_numbers(scenario, closes)
        day = np.minimum(days.searchsorted(on_day), len(days) - 1)
        later = int(((days[day] == on_day) & (closes > own[first][day])).sum())
        total = total.plus(Chances(len(days), len(own), max(len(days) + later, len(own))))
    return total


def likely_cycles(pace: Pace | None, chances: Chances) -> list[float]:
    """Low, likely and high. An unknown model is taken to be as many times busier than one that
    sleeps as it is quieter than one that asks at every close."""
    if pace:
        likely = pace.cycles_at(chances)
        return [likely / pace.margin, likely, likely * pace.margin]
    days, beats, _ = chances
    return [days * UNKNOWN_PACE[0], math.sqrt(days * beats), beats * UNKNOWN_PACE[1]]
