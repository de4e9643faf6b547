"""Work in the background: following it, pausing it and cancelling it."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.jobs.gui_yield import WINDOW
    from services.jobs.holds import hold
    from services.jobs.job import Job
    from services.jobs.manager import Jobs
    from services.store.jobs import ACTIVE, FINISHED, RESUMABLE, WORKING
else:
    __getattr__ = import_on_use(__file__)
