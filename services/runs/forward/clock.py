"""The time that a forward test goes by."""

import time

from services.jobs.job import Job


class WallClock:
    """The machine's clock, in UTC seconds."""

    def now(self) -> float:
        return time.time()

    def sleep_until(self, job: Job, moment: float) -> bool:
        """False if the job is to stop instead."""
        return job.sleep_until(moment)
