"""Takes a forward test's candles, so that all of its symbols stand at the same minute."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from cortiq.errors import CortiqError, Notice
from cortiq.market.candles import Candles
from cortiq.market.clock import MINUTE, iso
from services.data.local_time import format_time
from services.runs.forward.feeds import open_feeds
from services.runs.forward.freshness import Freshness
from services.runs.settings import Followed
from services.store.candle_files import write_month
from services.store.home import Home

# So many seconds is a symbol's candle waited for once another's has come, and after a break.
PATIENCE, PATIENCE_AFTER_A_BREAK = 15, 60
# The latest candles are kept with the run's settings, until they are so many and become a file.
BARS_TO_A_FILE = 1440


class Stakes(NamedTuple):
    """What has been booked so far asks of the candles that come. Times are UTC seconds."""

    # An earlier candle could change a prompt or a fill that the journal holds.
    settled: int
    # The symbols that an order or a position depends on.
    holding: Collection[str]


class Intake:
    """A symbol that nothing depends on is soon gone on without, as its minute may have had no
    tick. The test waits for any other for as long as its market is open, so no stop is skipped."""

    def __init__(
        self, home: Home, followed: Mapping[str, Followed], traded: Collection[str], until: int
    ) -> None:
        self._home, self._traded, self._until = home, traded, until
        self.followed = dict(followed)
        self._feeds = open_feeds(home, followed)
        self._freshness = {name: Freshness(f.bars(home, 1).time) for name, f in followed.items()}
        # By symbol: what its feed has beyond the candles that were taken, or why it is unreadable.
        self._offered = dict.fromkeys(followed, Candles.of())
        self.faults: dict[str, str] = {}
        self._waiting_since = 0.0

    @property
    def end(self) -> int:
        """When the latest candle of a traded symbol closed."""
        return max(self.followed[name].end for name in self._traded)

    @property
    def warnings(self) -> list[Notice]:
        return [warning for feed in self._feeds.values() for warning in feed.warnings]

    def close(self) -> None:
        for feed in self._feeds.values():
            feed.close()

    def read(self, now: float, stakes: Stakes) -> dict[str, Candles]:
        """The closed candles that can be taken now, by symbol."""
        self.faults = {}
        for name, feed in self._feeds.items():
            try:
                bars = feed.closed_bars(max(self.followed[name].end, stakes.settled), now)
            except CortiqError as error:
                self.faults[name], bars = str(error), Candles.of()
            self._offered[name] = bars.between(0, self._until)
        horizon = self._horizon(now, stakes.holding)
        ready = {name: bars.between(0, horizon) for name, bars in self._offered.items()}
        return {name: bars for name, bars in ready.items() if len(bars)}

    def fills_a_file(self, ready: Mapping[str, Candles]) -> bool:
        held = (len(self.followed[name].latest_bars) + len(bars) for name, bars in ready.items())
        return max(held) >= BARS_TO_A_FILE

    def take(self, ready: Mapping[str, Candles]) -> None:
        for name, bars in ready.items():
            self.followed[name] = _grown(self._home, self.followed[name], bars)
            self._freshness[name] = self._freshness[name].followed_by(bars.time)
            self._offered[name] = self._offered[name][len(bars) :]

    def can_be_answered(self, symbol: str, time: int) -> bool:
        """Whether its candle before `time` has come, and its market goes on."""
        return self.followed[symbol].end == time and not self._freshness[symbol].has_just_closed

    def trouble(self, now: float) -> str | None:
        """None while all is well."""
        for name, followed in self.followed.items():
            # A writer may keep its file to itself for a moment.
            fault = self.faults.get(name, "") if now > followed.end + 2 * MINUTE else ""
            if fault or (self._freshness[name].is_stale(now) and not len(self._offered[name])):
                feed = f"The feed of {name}" if len(self.followed) > 1 else "The feed"
                since = format_time(followed.end)
                return f"{feed} is stale: no candle since {since}. {fault}".strip()
        closed = all(self._freshness[name].is_closed(now) for name in self._traded)
        return "The market is closed." if closed and now > self.end + 2 * MINUTE else None

    def _horizon(self, now: float, holding: Collection[str]) -> int:
        """The time before which candles can be taken."""
        reached = {
            name: bars.time.item(-1) + MINUTE if len(bars) else self.followed[name].end
            for name, bars in self._offered.items()
        }
        newest = max(reached[name] for name in self._traded)
        lacking = {
            name: minute
            for name, since in reached.items()
            if (minute := self._freshness[name].first_lacking(max(since, self.end), newest))
        }
        horizon = min([newest, *(lacking[name] for name in holding if name in lacking)])
        if min(lacking.values(), default=horizon) < horizon:
            self._waiting_since = self._waiting_since or now
            patience = PATIENCE if horizon <= self.end + 2 * MINUTE else PATIENCE_AFTER_A_BREAK
            if now < self._waiting_since + patience:
                return min(lacking.values())
        self._waiting_since = 0.0
        return horizon


def _grown(home: Home, followed: Followed, bars: Candles) -> Followed:
    latest = Candles.join([followed.latest_bars, bars])
    if len(latest) < BARS_TO_A_FILE:
        columns = {name: column.tolist() for name, column in latest.columns().items()}
        return followed.model_copy(update={"latest": columns})
    file = write_month(home, iso(latest.time.item(0))[:10], latest, followed.spec.digits)
    return followed.model_copy(update={"months": (*followed.months, file), "latest": {}})
