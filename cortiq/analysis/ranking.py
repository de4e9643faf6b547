"""Several runs as a few variants: their periods and repeats pooled, and the tries counted."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise, zip_longest
from statistics import NormalDist, fmean
from typing import NamedTuple

import numpy as np

from cortiq.analysis.evidence import Evidence
from cortiq.analysis.inference import LEVEL, best_of
from cortiq.analysis.paired import ByDay, Difference, compare_by_day, mean_by_day
from cortiq.analysis.rows import Time
from cortiq.analysis.verdict import FEWEST_TRADES, RunFacts, Verdict
from cortiq.records import Record

_NORMAL = NormalDist()
Period = tuple[int, int]


class Entry(NamedTuple):
    """One finished run of a variant. `period` is in seconds in UTC."""

    run_id: str
    variant: str
    symbol: str
    period: Period
    capital: float
    by_day: ByDay
    facts: RunFacts
    evidence: Evidence
    verdict: Verdict
    # The baseline beside a study's models: something to beat, and no candidate.
    control: bool = False


class Ranked(Record):
    """A variant over all of its periods, as the mean of its repeats. Percentages are of the
    starting capital."""

    name: str
    runs: list[str]
    control: bool
    return_pct: float
    # By the close of each day.
    max_drawdown_pct: float
    independent_trades: int
    # The luck test's, pooled, and the same for the best of all tries. None without trades.
    p_value: float | None
    p_value_of_best: float | None
    # The first variant's lead over this one.
    behind: Difference | None = None

    @property
    def beats_chance(self) -> bool:
        tested = self.independent_trades >= FEWEST_TRADES and self.p_value_of_best is not None
        return tested and self.return_pct > 0 and (self.p_value_of_best or 0) <= LEVEL


class Step(Record):
    """The variant that was best in one period, in the next. Percentages are of the capital."""

    chosen: str
    start: Time
    end: Time
    return_pct: float
    # What all variants made there on average, as a choice by lot would.
    average_pct: float


class Ranking(Record):
    """Those that beat chance come first, then the most profitable, and last the controls."""

    variants: list[Ranked]
    # The variants, and whatever else was tried on their symbols and periods.
    tries: int
    walk_forward: list[Step]

    @property
    def candidates(self) -> list[Ranked]:
        return [each for each in self.variants if not each.control]


def rank(entries: Sequence[Entry], planned: int = 0) -> Ranking:
    """`planned` variants were tried, even if the runs of some have been deleted."""
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[entry.variant].append(entry)
    distinct = {name: _distinct(group) for name, group in groups.items()}
    rivals = {name: group for name, group in distinct.items() if not group[0].control}
    elsewhere = _tries_elsewhere([entry for group in rivals.values() for entry in group])
    tries = max(len(rivals) + elsewhere, planned, 1)
    pooled = [_pooled(groups[name], group, tries) for name, group in distinct.items()]
    ordered = sorted(pooled, key=lambda v: (v.control, not v.beats_chance, -v.return_pct))
    leader = _repeats(distinct[ordered[0].name]) if ordered else []
    ordered[1:] = [
        each.model_copy(update={"behind": compare_by_day(leader, _repeats(distinct[each.name]))})
        for each in ordered[1:]
    ]
    return Ranking(variants=ordered, tries=tries, walk_forward=_walk_forward(rivals))


def pooled_amount(entries: Iterable[Entry], amounts: Iterable[float]) -> float:
    """One amount of each run of a variant: the mean over repeats and the sum over periods."""
    pairs = [*zip(entries, amounts, strict=True)]
    return sum(
        fmean(amount for entry, amount in pairs if overlaps(entry.period, stretch))
        for stretch in stretches(entry.period for entry, _ in pairs)
    )


def _distinct(group: list[Entry]) -> list[Entry]:
    """A run on reused replies is a copy, and would make the model look steadier than it is."""
    return [*{(each.period, tuple(each.by_day.values())): each for each in group}.values()]


def overlaps(one: Period, other: Period) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def stretches(periods: Iterable[Period]) -> list[Period]:
    """In order. Periods that overlap are one stretch, as they are no independent evidence."""
    joined: list[Period] = []
    for start, end in sorted(periods):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def _by_stretch(group: Sequence[Entry]) -> list[list[Entry]]:
    spans = stretches(each.period for each in group)
    return [[each for each in group if overlaps(each.period, span)] for span in spans]


def _joined(group: Sequence[Entry]) -> dict[int, float]:
    # One period may end, and the next begin, within one of the broker's days.
    days: dict[int, float] = defaultdict(float)
    for together in _by_stretch(group):
        for day, result in mean_by_day(each.by_day for each in together).items():
            days[day] += result
    return days


def _repeats(group: list[Entry]) -> list[dict[int, float]]:
    """Each repeat's days, through all periods."""
    by_period: dict[Period, list[Entry]] = defaultdict(list)
    for entry in group:
        by_period[entry.period].append(entry)
    return [_joined([*filter(None, repeat)]) for repeat in zip_longest(*by_period.values())]


def _tries_elsewhere(entries: list[Entry]) -> int:
    """A run counts its fellows among its tries, but repeats that are pooled are not chosen from."""
    most: dict[str, int] = defaultdict(int)
    for entry in entries:
        fellows = sum(
            other.symbol == entry.symbol
            and overlaps(other.period, entry.period)
            and (other.facts.memory == "no_memory") == (entry.facts.memory == "no_memory")
            for other in entries
        )
        most[entry.symbol] = max(most[entry.symbol], entry.evidence.tries.total - fellows)
    return sum(most.values())


def _pooled(all_runs: list[Entry], group: list[Entry], tries: int) -> Ranked:
    equity = np.cumsum([100.0, *_joined(group).values()])
    p_value = _pooled_p_value(group)
    trades = pooled_amount(group, (each.evidence.independent_trades for each in group))
    return Ranked(
        name=group[0].variant,
        runs=[each.run_id for each in all_runs],
        control=group[0].control,
        return_pct=round(float(equity[-1]) - 100, 4),
        max_drawdown_pct=round(100 * float((1 - equity / np.maximum.accumulate(equity)).max()), 4),
        independent_trades=round(trades),
        p_value=p_value,
        p_value_of_best=None if p_value is None else float(f"{best_of(p_value, tries):.5g}"),
    )


def _pooled_p_value(group: list[Entry]) -> float | None:
    """Stouffer's method over the stretches. Repeats met the same market, so they are averaged."""
    total = trades = 0.0
    for together in _by_stretch(group):
        count = fmean(each.evidence.independent_trades for each in together)
        total += math.sqrt(count) * fmean(map(_score, together))
        trades += count
    return float(f"{_NORMAL.cdf(-total / math.sqrt(trades)):.5g}") if trades else None


def _score(entry: Entry) -> float:
    luck = entry.evidence.luck
    return -_NORMAL.inv_cdf(min(max(luck.worse_p_value, 1e-15), 0.9999)) if luck else 0.0


def _walk_forward(rivals: dict[str, list[Entry]]) -> list[Step]:
    def made(stretch: Period) -> dict[str, float]:
        totals = {
            name: [sum(each.by_day.values()) for each in group if overlaps(each.period, stretch)]
            for name, group in rivals.items()
        }
        return {name: fmean(results) for name, results in totals.items() if results}

    steps = []
    spans = stretches(each.period for group in rivals.values() for each in group)
    for earlier, later in pairwise(spans):
        before, after = made(earlier), made(later)
        if len(before) > 1 and (chosen := max(before, key=before.__getitem__)) in after:
            steps.append(
                Step(
                    chosen=chosen,
                    start=later[0],
                    end=later[1],
                    return_pct=round(after[chosen], 4),
                    average_pct=round(fmean(after.values()), 4),
                )
            )
    return steps
