"""Is one version better than another? Both met the same market, so they are compared day by day."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist, fmean, variance

import numpy as np

from cortiq.analysis.inference import LEVEL
from cortiq.analysis.rows import EquityPoints
from cortiq.records import Record
from cortiq.wording import counted

# What each of the broker's days made, in percent of the starting capital.
ByDay = Mapping[int, float]

# On which the two differ. With fewer, one large day decides.
FEWEST_DIFFERING_DAYS = 10
_SAME = 1e-9
_NORMAL = NormalDist()


class Difference(Record):
    """How far one version is ahead of another over the days that both played. Amounts are in
    percent of the starting capital."""

    days: int
    differing_days: int
    lead: float
    # The lead's 95% interval, and the chance of one as large between equals. None with few days.
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    # The standard deviation between repeats of one version. None without repeats.
    noise: float | None = None

    @property
    def better(self) -> bool:
        return self.low is not None and self.low > 0

    @property
    def worse(self) -> bool:
        return self.high is not None and self.high < 0

    def sentence(self, one: str, other: str) -> str:
        """The answer to "is `one` better than `other`?"."""
        if not self.days:
            return f"{one} and {other} played no day in common, so they cannot be compared."
        days = counted(self.days, "day")
        if not self.differing_days:
            return f"{one} and {other} made the same on each of {days}."
        lead = f"{self.lead:+z.2f}% over {days}"
        if self.low is None or self.high is None:
            return (
                f"Too early to tell {one} from {other}: {lead}, but they differ on only "
                f"{self.differing_days}, and it takes {FEWEST_DIFFERING_DAYS}."
            )
        is_so = (
            "better than" if self.better else "worse than" if self.worse else "not shown to beat"
        )
        span = f"95% interval {self.low:+z.2f}% to {self.high:+z.2f}%"
        noise = f" Asking again moves a result by about {self.noise:.2f}%." if self.noise else ""
        return f"{one} is {is_so} {other}: {lead} ({span}).{noise}"


def results_by_day(equity: EquityPoints, capital: float) -> dict[int, float]:
    changes = np.diff(equity.daily_equity, prepend=capital) * 100 / capital
    return dict(zip(equity.days, changes.tolist(), strict=True))


def mean_by_day(runs: Iterable[ByDay]) -> dict[int, float]:
    """Each day that any of them played, in order, as the mean of those that did."""
    played = defaultdict(list)
    for run in runs:
        for day, result in run.items():
            played[day].append(result)
    return {day: fmean(played[day]) for day in sorted(played)}


def compare_by_day(one: Sequence[ByDay], other: Sequence[ByDay]) -> Difference:
    """Student's paired test. Each side is a version's repeats, of which there may be just one."""
    ours, theirs = mean_by_day(one), mean_by_day(other)
    days = [day for day in ours if day in theirs]
    leads = np.array([ours[day] - theirs[day] for day in days])
    differing, lead = int((np.abs(leads) > _SAME).sum()), float(leads.sum())
    noise = _noise(days, one, other)
    found = Difference(
        days=len(days),
        differing_days=differing,
        lead=round(lead, 4),
        noise=None if noise is None else round(noise, 4),
    )
    if differing < FEWEST_DIFFERING_DAYS:
        return found
    # A model that keeps to one mood for a whole run varies more between repeats than days show.
    from_repeats = (noise or 0) * math.sqrt(1 / len(one) + 1 / len(other))
    error = max(float(leads.std(ddof=1)) * math.sqrt(len(days)), from_repeats, _SAME)
    margin = error * _student_score(_NORMAL.inv_cdf(1 - LEVEL / 2), differing - 1)
    return found.model_copy(
        update={
            "low": round(lead - margin, 4),
            "high": round(lead + margin, 4),
            "p_value": float(f"{_NORMAL.cdf(-_normal_score(lead / error, differing - 1)):.5g}"),
        }
    )


def _noise(days: list[int], *versions: Sequence[ByDay]) -> float | None:
    variances, freedoms = [], []
    for repeats in versions:
        totals = [sum(run[day] for day in days) for run in repeats if run.keys() >= set(days)]
        if days and len(totals) > 1:
            variances.append(variance(totals))
            freedoms.append(len(totals) - 1)
    return math.sqrt(fmean(variances, freedoms)) if variances else None


def _normal_score(student: float, freedom: int) -> float:
    """Wallace's approximation of the normal score that has the same tail."""
    size = math.sqrt(freedom * math.log1p(student**2 / freedom))
    return math.copysign(size * (8 * freedom + 1) / (8 * freedom + 3), student)


def _student_score(normal: float, freedom: int) -> float:
    size = normal * (8 * freedom + 3) / (8 * freedom + 1)
    return math.sqrt(freedom * math.expm1(size**2 / freedom))
