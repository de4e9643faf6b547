"""Paid questions about a finished run: its review with AI, and the memory probe."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.runs.model_job import ModelJob
    from services.runs.probe import ProbeJob
    from services.runs.review import (
        Review,
        ReviewJob,
        ReviewTest,
        accept_changes,
        change_diff,
        find_review,
        note_test,
        request_for_test,
        review_test,
    )
    from services.runs.verdict.memory import find_probe
else:
    __getattr__ = import_on_use(__file__)
