"""Which clock a file was kept by, as far as its weekends tell."""

from collections.abc import Iterable, Sequence

import numpy as np

from cortiq.errors import Notice, RefusedError, refusal
from cortiq.market.candles import Ints
from cortiq.market.clock import BROKER_CLOCK, DAY, HOUR, MINUTE, WEEK, Clock, clock
from services.feeds.cells import Flags
from services.presets import Week

NAMED_CLOCKS = {
    BROKER_CLOCK: "most MetaTrader brokers: UTC+2, and UTC+3 in US summer time",
    "UTC": "no daylight saving",
    "Europe/Athens": "brokers on UTC+2, and UTC+3 in European summer time",
    "America/New_York": "New York, and older HistData files",
    "Europe/Athens-7": "newer HistData files: UTC-5, and UTC-4 in European summer time",
    "Europe/London": "London",
    "Europe/Berlin": "Central Europe",
    "NY+6": "brokers on UTC+1, and UTC+2 in US summer time",
    "America/Chicago": "Chicago",
    "America/Los_Angeles": "US Pacific",
    "Asia/Kolkata": "India",
    "Australia/Sydney": "Sydney",
}
CANDIDATES = (*NAMED_CLOCKS, *(f"UTC{hours:+}" for hours in range(-10, 14) if hours))

_EVIDENCE = "the hours at which its weeks open and close"
_FRIDAY_CLOSE = DAY + 17 * HOUR  # 1970 began on a Thursday.
_WEEKEND = 2 * DAY
_EARLY, _LATE = 5 * MINUTE, 20 * MINUTE


class ClockQuestion(RefusedError):
    """A file does not say which clock it was kept by. `fitting` is empty where nothing tells."""

    def __init__(
        self, file: str, fitting: Sequence[str], evidence: str = _EVIDENCE, preface: str = ""
    ) -> None:
        self.file, self.fitting = file, tuple(fitting)
        self.choices = self.fitting or tuple(NAMED_CLOCKS)[:5]
        self.question = f"{preface or f'{file} does not say which time zone it is in.'} " + (
            f"These clocks fit {evidence}:"
            if fitting
            else "Its contents do not tell. The commonest clocks are:"
        )
        listed = "".join(f"\n  {name:<18}{describe_clock(name)}" for name in self.choices)
        remedy = f"Pass the right one with --timezone, as in --timezone {self.choices[0]}."
        super().__init__(Notice("timezone_needed", f"{self.question}{listed}\n{remedy}"))


def describe_clock(name: str) -> str:
    return NAMED_CLOCKS.get(name, "a fixed offset" if name.startswith("UTC") else "")


def named_clock(name: str) -> Clock:
    try:
        return clock(name)
    except ValueError as error:
        raise refusal("invalid_timezone", f"timezone: {error}.") from None


def best_clocks(scores: Iterable[tuple[str, int]]) -> tuple[str, ...]:
    by_name = dict(scores)
    best = max(by_name.values())
    return tuple(name for name, score in by_name.items() if score == best)


class Weekends:
    """The readings of a file's clock at which trading stops for a day or more, and resumes."""

    def __init__(self, walls: Ints, week: Week) -> None:
        walls = walls if (walls[1:] >= walls[:-1]).all() else np.sort(walls)
        pauses = np.flatnonzero(np.diff(walls) > DAY)
        self._opens = np.concatenate((walls[:1], walls[pauses + 1]))
        self._closes = np.concatenate((walls[pauses], walls[-1:])) + MINUTE
        self._week = week
        self.fitting: tuple[str, ...] = ()
        if week != "always" and len(walls):
            best = best_clocks((name, self._score(name)) for name in CANDIDATES)
            # One end of the week fits some clock by chance, unless the market is known to keep it.
            share = 0.4 if week == "forex" else 0.6
            if self._score(best[0]) >= max(2, share * 2 * len(pauses)):
                self.fitting = best

    def contradict(self, name: str) -> bool:
        if self.fitting:
            return self._score(name) < self._score(self.fitting[0])
        known = self._week in ("forex", "futures")
        return known and self._count(name)[1] > 0 == min(self._count(c)[1] for c in CANDIDATES)

    def objection(self, source: str, name: str) -> Notice | None:
        if not self.contradict(name):
            return None
        fitting = f" These fit: {', '.join(self.fitting)}." if self.fitting else ""
        return Notice(
            "timezone_contradicted",
            f"{source}: the time zone {name} contradicts {_EVIDENCE}.{fitting}",
            "With the wrong one every candle is shifted, and has to be removed and taken in again.",
        )

    def _score(self, name: str) -> int:
        on_time, while_closed = self._count(name)
        return on_time - while_closed

    def _count(self, name: str) -> tuple[int, int]:
        """How many opens and closes are on time, and how many fall inside the weekend."""
        opens, closes = (
            (clock("NY").walls(clock(name).utcs(walls)) - _FRIDAY_CLOSE + DAY) % WEEK - DAY
            for walls in (self._opens, self._closes)
        )
        delays = {"forex": [0], "futures": [HOUR]}.get(self._week, [0, HOUR])
        on_time = _within(closes, -_LATE, _EARLY) + sum(
            _within(opens - delay, _WEEKEND - _EARLY, _WEEKEND + _LATE) for delay in delays
        )
        edges = np.concatenate((opens, closes))
        return on_time, _within(edges, _EARLY + 1, _WEEKEND - _EARLY - 1)


def to_utc(walls: Ints, on: Clock) -> tuple[Ints, Flags]:
    """UTC times for readings in a file's order, and which readings that clock never shows."""
    times = on.utcs(walls)
    skipped = on.walls(times) != walls
    repeated = np.flatnonzero(on.walls(times + HOUR) == walls)
    newest_first = len(walls) > 1 and walls[0] > walls[-1] + HOUR
    repeated = repeated[::-1] if newest_first else repeated
    for rows in np.split(repeated, np.flatnonzero(abs(np.diff(walls[repeated])) > HOUR) + 1):
        # The second pass through the hour starts where the readings step back.
        back = np.flatnonzero(np.diff(walls[rows]) < -MINUTE)
        if len(back):
            times[rows[back[0] + 1 :]] += HOUR
    return times, skipped


def _within(values: Ints, low: int, high: int) -> int:
    return int(((values >= low) & (values <= high)).sum())
