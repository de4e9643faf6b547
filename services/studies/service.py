"""Playing a study's runs one after the other, under one cap."""

import logging
import secrets
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace

from filelock import BaseFileLock
from sqlalchemy import insert, select

from cortiq.errors import CortiqError, RefusedError, refusal
from cortiq.session.provider import Provider
from cortiq.session.session import Session
from services.library.documents import SESSIONS
from services.llm.budget import DEFAULT_MAX_COST, check_cap, unpriced_under_cap
from services.llm.prices import price_of, with_user_price
from services.runs.jobs import Backtests
from services.runs.preflight.request import RunRequest
from services.store import schema
from services.store.runs import FINISHED, RESUMABLE, WORKING, Run, Status, list_runs, slot_taken
from services.studies.design import Design, estimate_study
from services.studies.records import Study, body_of, get_study, study_in, update_study


class Studies:
    def __init__(self, backtests: Backtests) -> None:
        self._backtests, self.home = backtests, backtests.home
        self._jobs: dict[str, Future[Study]] = {}

    def start(self, design: Design, confirm: str | None = None) -> str:
        found, study_id = estimate_study(self.home, design), secrets.token_hex(4)
        if found.refusals:
            raise RefusedError(*found.refusals)
        if confirm not in (None, found.confirm):
            message = "The session, its candles or its artifacts have changed since the estimate."
            raise refusal("study_changed", message, "Estimate again.")
        with self._backtests.holding(study_id) as lock:
            with self.home.write() as db:
                if taken := slot_taken(db):
                    raise RefusedError(taken)
                SESSIONS.save_in(db, design.session.name, design.session)
                row = {"id": study_id, "created_at": time.time(), "status": "Running"}
                db.execute(insert(schema.studies), row | {"body": body_of(design)})
            self._submit(study_id, lock)
        return study_id

    def pause(self, study_id: str) -> None:
        if not self._ask(study_id, "pause"):
            _check_status(get_study(self.home, study_id), ("Paused",), "paused")

    def resume(
        self,
        study_id: str,
        max_cost: float | None = None,
        max_tokens: int | None = None,
        max_output_tokens: int | None = None,
    ) -> None:
        check_cap("max_cost", max_cost)
        _check_status(study := get_study(self.home, study_id), RESUMABLE, "resumed")
        for _, request in study.design.variants():
            if uncapped := unpriced_under_cap(self._provider(request), max_cost):
                raise RefusedError(uncapped)
        given = {
            "max_cost": max_cost,
            "max_tokens": max_tokens,
            "max_output_tokens": max_output_tokens,
        }
        changes = {name: value for name, value in given.items() if value is not None}
        with self._backtests.holding(study_id) as lock:
            with self.home.write() as db:
                _check_status(study := study_in(db, study_id), RESUMABLE, "resumed")
                own = db.scalars(select(schema.runs.c.id).filter_by(study_id=study_id))
                if taken := slot_taken(db, study_id, *own):
                    raise RefusedError(taken)
                design = study.design.replace(**changes)
                body = body_of(design, study.runs)
                update_study(
                    db, study_id, status="Running", stop_reason=None, message=None, body=body
                )
            self._submit(study_id, lock)

    def cancel(self, study_id: str) -> None:
        """The runs so far are kept."""
        if not self._ask(study_id, "cancel"):
            with self._backtests.holding(study_id) as lock:
                _check_status(get_study(self.home, study_id), RESUMABLE, "cancelled")
                self._end(study_id, "Cancelled")
                lock.release()

    def job(self, study_id: str) -> Future[Study]:
        return self._jobs[study_id]

    def working(self) -> list[str]:
        return [study_id for study_id, job in self._jobs.copy().items() if not job.done()]

    def pause_own(self) -> None:
        for study_id in self.working():
            self._ask(study_id, "pause")

    def _ask(self, study_id: str, wish: str) -> bool:
        get_study(self.home, study_id)
        with self.home.write() as db:
            study = study_in(db, study_id)
            if study.status in WORKING and study.wish != "cancel":
                update_study(db, study_id, wish=wish)
        return study.status in WORKING

    def _submit(self, study_id: str, lock: BaseFileLock) -> None:
        def job() -> Study:
            try:
                self._end(study_id, *self._play(study_id))
            except CortiqError as error:
                self._end(study_id, "Paused", "refused", str(error))
            except Exception:
                logging.getLogger(__name__).exception("Study %s failed", study_id)
                self._end(study_id, "Failed", "error", "Cortiq failed unexpectedly.")
            finally:
                lock.release()
            return get_study(self.home, study_id)

        self._jobs[study_id] = self._backtests.background.submit(job)

    def _play(self, study_id: str) -> tuple[Status, str | None, str | None]:
        for number, (_, request) in enumerate(get_study(self.home, study_id).design.variants()):
            study = self._with_every_run(study_id)
            if study.wish:
                return "Paused", None, None
            if run_id := self._begin(study, number, request):
                run = self._await(study_id, run_id)
                if run.status in RESUMABLE:
                    return run.status, run.stop_reason, _reworded(run, study)
        return "Completed", None, None

    def _begin(self, study: Study, number: int, request: RunRequest) -> str | None:
        """Start or resume a variant's run with what is left of the caps. None if it has ended."""
        design = study.design
        cost = max(design.cost_cap - study.spent.cost, 0)
        tokens = max(design.max_tokens - study.spent.unpriced_tokens, 0)
        if number >= len(study.runs):
            in_tokens = design.cost_cap == DEFAULT_MAX_COST and not price_of(
                self._provider(request)
            )
            request = replace(request, max_cost=None if in_tokens else cost, max_tokens=tokens)
            started = self._backtests.start(request, study.id, design.max_output_tokens)
            self._with_every_run(study.id)
            return started
        run = next((run for run in list_runs(self.home) if run.id == study.runs[number]), None)
        if not run or run.status in FINISHED:
            return None
        max_cost = None if run.cost is None else run.cost + cost
        self._backtests.resume(run.id, max_cost, run.tokens + tokens, design.max_output_tokens)
        return run.id

    def _provider(self, request: RunRequest) -> Provider:
        assert isinstance(request.session, Session)
        return with_user_price(self.home, request.session.provider)

    def _await(self, study_id: str, run_id: str) -> Run:
        job = self._backtests.job(run_id)
        while not wait([job], 0.1).done:
            with self.home.read() as db:
                wish = db.scalar(select(schema.studies.c.wish).filter_by(id=study_id))
            if wish:
                # It may have ended this very moment.
                with suppress(RefusedError):
                    self._backtests.pause(run_id)
                break
        return job.result()

    def _with_every_run(self, study_id: str) -> Study:
        """Also takes in a run that began just before its process died."""
        query = select(schema.runs.c.id).filter_by(study_id=study_id).order_by("created_at")
        with self.home.write() as db:
            study = study_in(db, study_id)
            runs = tuple(dict.fromkeys([*study.runs, *db.scalars(query)]))
            update_study(db, study_id, body=body_of(study.design, runs))
            return study_in(db, study_id)

    def _end(
        self, study_id: str, status: Status, reason: str | None = None, message: str | None = None
    ) -> None:
        with self.home.write() as db:
            # A cancel may have overtaken a pause.
            if status == "Completed" or (
                status != "Cancelled" and study_in(db, study_id).wish != "cancel"
            ):
                update_study(
                    db, study_id, status=status, stop_reason=reason, message=message, wish=None
                )
                return
        for run in list_runs(self.home):
            if run.study_id == study_id and run.status in RESUMABLE:
                self._backtests.cancel(run.id)
        with self.home.write() as db:
            ended = {"stop_reason": None, "message": None, "wish": None}
            update_study(db, study_id, status="Cancelled", **ended)


def _reworded(run: Run, study: Study) -> str | None:
    """A run's own cap is only what the study had left for it."""
    if run.stop_reason != "max_cost":
        return run.message
    design = study.design
    cap = f"{design.max_tokens:,} tokens" if run.cost is None else f"${design.cost_cap:g}"
    return f"The study's cap of {cap} does not cover the next call."


def _check_status(study: Study, allowed: tuple[str, ...], verb: str) -> None:
    if study.status not in allowed:
        message = f"Study {study.id} is {study.status.lower()}, so it cannot be {verb}."
        raise refusal("wrong_status", message)
