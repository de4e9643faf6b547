"""An import or a download, as a job."""

from cortiq.errors import CortiqError
from services.jobs.job import Job, JobKind
from services.store.home import Home

# These jobs need no lock of their own: each step that writes holds the catalogue's.
MARKET_DATA = JobKind("data", "Market data is being taken in")


class DataJob(Job):
    """Readers and downloads only know how to tell their progress, so that is where it stops."""

    def __init__(self, home: Home) -> None:
        super().__init__(home, MARKET_DATA)

    def advance(self, share: float, text: str = "") -> None:
        self.raise_if_stopped()
        self.report(share, text)

    def raise_if_stopped(self) -> None:
        if self.should_stop():
            raise CortiqError("Stopped. Months that a download had finished are kept.")
