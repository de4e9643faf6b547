"""A clock that never waits, and a file that grows with it."""

import os

from cortiq.market.clock import clock, iso
from services.runs.forward.clock import WallClock
from services.runs.forward.plan import ForwardRequest, plan_forward
from services.runs.jobs import Backtests
from services.runs.records import list_runs
from services.runs.report import read_report, replayed
from tests.builders import DAY, MONDAY, reply, session

HEADER = "time,open,high,low,close,volume,spread\n"
NOON = MONDAY + DAY + 12 * 3600


def minute(number, start=NOON):
    return start + 60 * number


class KilledError(BaseException):
    """Ends a job as the death of its process would: with nothing stored."""


def lines(bars, zone=None):
    times = clock(zone).walls(bars.time) if zone else bars.time
    rows = zip(times.tolist(), bars.open, bars.high, bars.low, bars.close, strict=True)
    return "".join(
        f"{iso(time)[: 19 if zone else None]},{','.join(f'{p / 1e5:.5f}' for p in prices)},9,8\n"
        for time, *prices in rows
    )


class Live(WallClock):
    """Each bar is appended as it closes. `at` holds what happens once a time has come."""

    def __init__(self, path, bars, time, zone=None):
        self.path, self.bars, self.time, self.zone = path, bars, time, zone
        self.at, self.writing, self._written, self._sleeps = {}, True, 0, 0
        self.files = [self]
        path.write_text(HEADER, "utf-8")
        self.move_to(time)

    def now(self):
        return self.time

    def move_to(self, time):
        self.time, closed = max(time, self.time), self.bars.index(int(time) - 59)
        if self.writing and closed > self._written:
            with self.path.open("a", encoding="utf-8") as file:
                file.write(lines(self.bars[self._written : closed], self.zone))
            os.utime(self.path, (self.time, self.time))
            self._written = closed
        for other in self.files[1:]:
            other.move_to(time)

    def sleep_until(self, job, moment):
        self._sleeps += 1
        assert self._sleeps < 2000
        self.move_to(moment)
        for time in sorted(self.at):
            if time <= self.time:
                self.at.pop(time)()
        return not job.stop_requested()

    def kill(self):
        raise KilledError


class Trial:
    """A forward test against a model on loopback, whose replay is compared after each stop."""

    def __init__(self, home, server, path, bars):
        self.home, self.server, self.path, self._bars = home, server, path, bars
        server.answer = lambda call: reply(afterMinutes=2)

    def begin(self, start=NOON, bars=None, zone=None):
        bars = self._bars if bars is None else bars
        self.live = Live(
            self.path, bars.between(start - DAY // 4, start + 9 * DAY), start + 5, zone
        )
        self.backtests = Backtests(self.home, clock=self.live)
        return self.live

    def add(self, symbol, bars, history=DAY // 4):
        """A further file, which grows with the same clock."""
        since = bars.between(self.live.time - history, 2**40)
        self.live.files.append(Live(self.path.with_name(f"{symbol}.csv"), since, self.live.time))
        return self.live.files[-1]

    def plan(self, end, changes=None, **options):
        trial = session(**{"provider": self.server.provider(), "blind": "on"} | (changes or {}))
        request = ForwardRequest(
            trial, files=[each.path for each in self.live.files], end=end, **options
        )
        return plan_forward(self.home, request, self.live)

    def play(self, end, changes=None, **options):
        self.id = self.backtests.start(self.plan(end, changes, **options))
        return self.wait()

    def resume(self, **caps):
        self.backtests.resume(self.id, **caps)
        return self.wait()

    def wait(self):
        error = self.backtests.job(self.id).exception(60)
        assert error is None or isinstance(error, KilledError)
        report = read_report(self.home, self.id)
        again = replayed(self.home, self.id).report()
        assert (again.trades, again.metrics) == (report.trades, report.metrics)
        assert not [each for each in again.warnings if each.code.endswith("_differ")]
        return report

    def messages_at(self, *times):
        said = []
        for time in times:
            self.live.at[time] = lambda: said.append(self.run().message)
        return said

    def run(self):
        return list_runs(self.home)[0]
