"""Which clock a file was kept by, as far as the hours of its trading tell."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from cortiq.errors import Notice, RefusedError, refusal
from cortiq.market.candles import Ints
from cortiq.market.clock import BROKER_CLOCK, DAY, HOUR, MINUTE, WEEK, Clock, clock
from cortiq.market.exchanges import EXCHANGES, Exchange
from cortiq.market.instruments import Week
from services.data.files.bar_length import bar_seconds
from services.data.files.cells import Flags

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
    "Asia/Tokyo": "Tokyo and Seoul",
    "Asia/Hong_Kong": "Hong Kong, Shanghai and Singapore",
    "America/Sao_Paulo": "São Paulo",
}
CANDIDATES = (*NAMED_CLOCKS, *(f"UTC{hours:+}" for hours in range(-10, 14) if hours))

_EVIDENCE = "the hours at which its trading opens and closes"
_FRIDAY_CLOSE = DAY + 17 * HOUR  # 1970 began on a Thursday.
_WEEKEND = 2 * DAY
_EARLY, _LATE = 5 * MINUTE, 20 * MINUTE
# The shortest daily break, and the shortest night between two sessions.
BREAK, _NIGHT = 45 * MINUTE, 3 * HOUR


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


def sessions(walls: Ints, pause: int) -> tuple[Ints, Ints]:
    """The first and last reading of each stretch of trading, between pauses of over `pause`."""
    walls = walls if (walls[1:] >= walls[:-1]).all() else np.sort(walls)
    pauses = np.flatnonzero(np.diff(walls) > pause)
    firsts = np.concatenate((walls[:1], walls[pauses + 1]))
    return firsts, np.concatenate((walls[pauses], walls[-1:]))


class OpeningHours:
    """The readings of a file's clock at which trading stops and resumes, and the clocks that fit.

    A market that trades overnight is judged by its weekends, and any other by its daily sessions.
    """

    def __init__(self, walls: Ints, week: Week) -> None:
        bar = bar_seconds(walls)
        firsts, lasts = sessions(walls, max(BREAK, bar))
        pauses = firsts[1:] - lasts[:-1]

        def edges(pause: int) -> tuple[Ints, Ints]:
            long = np.flatnonzero(pauses > pause)
            opens = np.concatenate((firsts[:1], firsts[long + 1]))
            return opens, np.concatenate((lasts[long], lasts[-1:])) + bar

        self._week, self._weeks, self._days = week, edges(DAY), edges(_NIGHT)
        days = len(np.unique(np.concatenate((firsts, lasts)) // DAY))
        self._only_dates = bar == DAY
        self._has_breaks = 3 * int((pauses <= _NIGHT).sum()) >= days
        by_weeks = self._fitting_the_weeks() if week != "always" and bar < DAY else ()
        self._daily = not by_weeks and week in ("futures", "unknown") and bar == MINUTE
        self.fitting = self._fitting_the_days() if self._daily else by_weeks

    def contradict(self, name: str) -> bool:
        if self._only_dates:
            return False
        if self.fitting and self._daily:
            # One stretch of candles may be as long as some exchange's session by chance.
            worse = self._day_score(name) < self._day_score(self.fitting[0])
            return worse and len(self._days[0]) > 1
        opens, _, in_weekend = self._count(name)
        if self.fitting:
            # Brokers close early on Fridays more often than they open late.
            best = self.fitting[0]
            opens_better = opens > self._count(best)[0] + len(self._weeks[0]) / 3 and not in_weekend
            return self._week_score(name) < self._week_score(best) and not opens_better
        known = self._week in ("forex", "futures")
        return known and in_weekend > 0 and any(self._count(c)[2] == 0 for c in CANDIDATES)

    def objection(self, source: str, name: str) -> Notice | None:
        if not self.contradict(name):
            return None
        fitting = f" These fit: {', '.join(self.fitting)}." if self.fitting else ""
        return Notice(
            "timezone_contradicted",
            f"{source}: the time zone {name} contradicts {_EVIDENCE}.{fitting}",
            "With the wrong one every candle is shifted. To undo it, import again with --replace.",
        )

    def _fitting_the_weeks(self) -> tuple[str, ...]:
        opens, closes = self._weeks
        if len(opens) == 1 and closes[0] - opens[0] < _WEEKEND:
            return ()
        best = best_clocks((name, self._week_score(name)) for name in CANDIDATES)
        weekends = len(self._weeks[0]) - 1
        if self._week_score(best[0]) < max(2, 0.8 * weekends):
            return ()
        # One end of the week fits some clock by chance, unless the market is known to keep it.
        both_ends = min(self._count(best[0])[:2]) >= max(1, 0.4 * weekends)
        return best if both_ends or self._week == "forex" else ()

    def _week_score(self, name: str) -> int:
        opens, closes, in_weekend = self._count(name)
        return opens + closes - in_weekend

    def _count(self, name: str) -> tuple[int, int, int]:
        """How many weeks open on time, close on time, and open or close inside the weekend."""
        opens, closes = (
            (clock("NY").walls(clock(name).utcs(walls)) - _FRIDAY_CLOSE + DAY) % WEEK - DAY
            for walls in self._weeks
        )
        futures = self._week == "futures" or (self._week == "unknown" and self._has_breaks)
        reopening = _WEEKEND + (HOUR if futures else 0)
        # Some brokers end an index's week with its stocks, at 16:00.
        earliest_close = -_LATE - (HOUR if self._week == "futures" else 0)
        return (
            _within(opens, reopening - _EARLY, reopening + _LATE),
            _within(closes, earliest_close, _EARLY),
            _within(np.concatenate((opens, closes)), _EARLY + 1, _WEEKEND - _EARLY - 1),
        )

    def _fitting_the_days(self) -> tuple[str, ...]:
        if not self._exchanges:
            return ()
        best = best_clocks((name, self._day_score(name)) for name in CANDIDATES)
        return best if 2 * self._day_score(best[0]) >= max(len(self._days[0]), 1) else ()

    @cached_property
    def _exchanges(self) -> list[Exchange]:
        """Those whose session is about as long as one of these."""
        lengths = self._days[1] - self._days[0]
        return [
            exchange
            for exchange in EXCHANGES
            if (self._has_breaks or not exchange.lunch_break)
            and _within(lengths - (exchange.closes - exchange.opens), -_LATE, _LATE)
        ]

    def _day_score(self, name: str) -> int:
        """How many sessions open and close with the exchange that most of them do."""
        opens, closes = (clock(name).utcs(walls) for walls in self._days)

        def on_time(exchange: Exchange) -> int:
            late = clock(exchange.zone).walls(opens) % DAY - exchange.opens
            over = late + (closes - opens) - (exchange.closes - exchange.opens)
            # A closing auction may print some minutes after the bell.
            return _within(over[abs(late) <= _EARLY], -_EARLY, 2 * _EARLY + MINUTE)

        return max(map(on_time, self._exchanges))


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
