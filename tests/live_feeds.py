"""A clock that never waits, and a file that grows with it."""

import os

from cortiq.market.clock import clock, iso
from services.runs.forward.clock import WallClock

HEADER = "time,open,high,low,close,volume,spread\n"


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
