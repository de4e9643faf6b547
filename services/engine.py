"""All that works in the background of one process."""

from services.checks.jobs import CheckJobs
from services.runs.jobs import Backtests
from services.store.home import Home
from services.studies.service import Studies


class Engine:
    def __init__(self, home: Home) -> None:
        self.backtests = Backtests(home)
        self.studies = Studies(self.backtests)
        self.checks = CheckJobs(home, self.backtests.background)

    def work_under_way(self) -> list[str]:
        kinds = {
            "A backtest is running": self.backtests.working() or self.studies.working(),
            "Checks are being run": self.checks.any_working(),
        }
        return [words for words, working in kinds.items() if working]

    def close(self) -> None:
        """Pause or stop it all, and wait for the calls in flight."""
        self.checks.stop_all()
        self.studies.pause_own()
        self.backtests.close()
