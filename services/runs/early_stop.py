"""Stopping a run before its period ends: once it can hardly pass, or as a pilot."""

from cortiq.analysis.futility import FutilityTest
from cortiq.engine.replay import Replay
from services.runs.preflight.pilot import pilot_is_over
from services.runs.settings import RunSettings
from services.store.home import Transaction
from services.store.jobs import Stop
from services.store.runs import Run, get_part_value, put_part

FUTILE, PILOT = "futile", "pilot"
_OVERRULED = "resumed though futile"


class EarlyStop:
    """Says between two cycles whether a run stops there. It goes by what has been booked alone,
    so a run stops at the same cycle however often it was paused or killed on the way."""

    def __init__(self, db: Transaction, run: Run, settings: RunSettings, replay: Replay) -> None:
        self._replay, self._is_pilot, self._in_study = replay, settings.pilot, bool(run.study_id)
        tests = settings.stop_early and not get_part_value(db, run.id, _OVERRULED)
        self._futility = FutilityTest(replay.portfolio) if tests else None

    def due(self) -> Stop | None:
        if self._is_pilot and pilot_is_over(self._replay):
            message = "This was a pilot. The whole run will reuse its replies for free."
            return Stop("Completed", PILOT, message)
        if not (self._futility and self._futility.futile()):
            return None
        if self._in_study:
            return Stop("Cancelled", FUTILE, f"{self._futility.message} Its study dropped it.")
        choice = "Resume it to play to the end, or cancel it to keep this result."
        return Stop("Paused", FUTILE, f"{self._futility.message} {choice}")


def note_resume(db: Transaction, run: Run) -> None:
    """A user who resumes a futile run wants to see its end."""
    if run.stop_reason == FUTILE:
        put_part(db, run.id, _OVERRULED, "true")
