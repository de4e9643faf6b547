"""A run in economy mode, in words."""

from services.facade.jobs import FINISHED
from services.facade.runs import Run


def economy_note(run: Run) -> str:
    """Empty unless the run has batches ahead of it."""
    if not run.economy or run.status in FINISHED:
        return ""
    kept = "If you close Cortiq, it is collected later."
    return f"Economy mode. {run.waiting_for} {kept}" if run.waiting_for else "Economy mode."
