"""Playing a study's runs one after the other, under one cap."""

import secrets
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import replace
from functools import partial

from cortiq.errors import CortiqError, RefusedError, refusal
from cortiq.session.provider import Provider
from cortiq.session.session import Session
from cortiq.wording import exact_dollars
from services.jobs.job import Job
from services.jobs.resumable import ResumableJobs, resumable_kind
from services.library.documents import SESSIONS
from services.llm.budget import DEFAULT_MAX_COST, check_cap, unpriced_under_cap
from services.llm.prices import price_of, with_user_price
from services.runs.jobs import Backtests
from services.runs.preflight.request import RunRequest
from services.runs.records import list_runs
from services.store.jobs import ACTIVE, FINISHED, RESUMABLE, STUDIES, Stop, slot_taken
from services.store.runs import Run, run_in, update_run
from services.store.studies import add_study, runs_of_study
from services.studies.design import Design, estimate_study
from services.studies.records import Study, body_of, study_in


class Studies(ResumableJobs[Study]):
    """Plays studies in the background. A study holds the backtest slot until it ends."""

    kind = resumable_kind(STUDIES, Backtests.kind.activity)

    def __init__(self, backtests: Backtests) -> None:
        super().__init__(backtests.home, backtests.jobs)
        self._backtests = backtests

    def start(self, design: Design, confirm: str | None = None) -> str:
        found, study_id = estimate_study(self.home, design), secrets.token_hex(4)
        if found.refusals:
            raise RefusedError(*found.refusals)
        if confirm not in (None, found.confirm):
            message = "The session, its candles or its artifacts have changed since the estimate."
            raise refusal("study_changed", message, "Estimate again.")
        with Job(self.home, self.kind, study_id) as job:
            with self.home.write() as db:
                if taken := slot_taken(db):
                    raise RefusedError(taken)
                SESSIONS.save_in(db, design.session.name, design.session)
                add_study(db, study_id, body_of(design))
            self._submit(job, partial(self._play, job))
        return study_id

    def resume(
        self,
        study_id: str,
        max_cost: float | None = None,
        max_tokens: int | None = None,
        max_output_tokens: int | None = None,
    ) -> None:
        check_cap("max_cost", max_cost)
        self._require(study_id, RESUMABLE, "resumed")
        for _, request, _ in self._read(study_id).design.variants():
            if uncapped := unpriced_under_cap(self._provider(request), max_cost):
                raise RefusedError(uncapped)
        given = {
            "max_cost": max_cost,
            "max_tokens": max_tokens,
            "max_output_tokens": max_output_tokens,
        }
        changes = {name: value for name, value in given.items() if value is not None}
        with Job(self.home, self.kind, study_id) as job:
            with self.home.write() as db:
                STUDIES.require(db, study_id, RESUMABLE, "resumed")
                study = study_in(db, study_id)
                if taken := slot_taken(db, study_id, *runs_of_study(db, study_id)):
                    raise RefusedError(taken)
                design = study.design.replace(**changes)
                body = body_of(design, study.runs)
                STUDIES.update(
                    db, study_id, status="Running", stop_reason=None, message=None, body=body
                )
            self._submit(job, partial(self._play, job))

    def finish_at_full_price(self, study_id: str) -> None:
        """Leave economy mode, in the run under way and in all that are still to come."""
        self._require(study_id, (*ACTIVE, *RESUMABLE), "finished at full price")
        with self.home.write() as db:
            study = study_in(db, study_id)
            body = body_of(study.design.replace(economy=False), study.runs)
            STUDIES.update(db, study_id, body=body)
            for run_id in runs_of_study(db, study_id):
                if run_in(db, run_id).status not in FINISHED:
                    update_run(db, run_id, economy=False)

    def _read(self, job_id: str) -> Study:
        with self.home.read() as db:
            return study_in(db, job_id)

    def _cancel_at_rest(self, job_id: str) -> None:
        self._end(job_id, Stop("Cancelled"))

    def _fail(self, job_id: str, stop: Stop) -> None:
        self._end(job_id, stop)

    def _play(self, job: Job) -> None:
        try:
            self._end(job.id, self._play_variants(job))
        except CortiqError as error:
            self._end(job.id, Stop("Paused", "refused", str(error)))

    def _play_variants(self, job: Job) -> Stop:
        for number, (_, request, _) in enumerate(self._read(job.id).design.variants()):
            study = self._with_every_run(job.id)
            if study.stop_request:
                return Stop("Paused")
            if run_id := self._begin(study, number, request):
                run = self._await(job, run_id)
                if run.status in RESUMABLE:
                    return Stop(run.status, run.stop_reason, _reworded(run, study))
        return Stop("Completed")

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
            request = replace(request, economy=design.economy)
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

    def _await(self, job: Job, run_id: str) -> Run:
        playing = self._backtests.job(run_id)
        while not wait([playing], 0.1).done:
            if job.stop_requested():
                # It may have ended this very moment.
                with suppress(RefusedError):
                    self._backtests.pause(run_id)
                break
        return playing.result()

    def _with_every_run(self, study_id: str) -> Study:
        """Also takes in a run that began just before its process died."""
        with self.home.write() as db:
            study = study_in(db, study_id)
            runs = tuple(dict.fromkeys([*study.runs, *runs_of_study(db, study_id)]))
            STUDIES.update(db, study_id, body=body_of(study.design, runs))
            return study_in(db, study_id)

    def _end(self, study_id: str, stop: Stop) -> None:
        with self.home.write() as db:
            # A cancel may have overtaken a pause.
            overtaken = study_in(db, study_id).stop_request == "cancel"
            cancelled = stop.status == "Cancelled" or (overtaken and stop.status != "Completed")
            if not cancelled:
                STUDIES.stop(db, study_id, stop)
                return
        for run in list_runs(self.home):
            if run.study_id == study_id and run.status in RESUMABLE:
                self._backtests.cancel(run.id)
        with self.home.write() as db:
            STUDIES.stop(db, study_id, Stop("Cancelled"))


def _reworded(run: Run, study: Study) -> str | None:
    """A run's own cap is only what the study had left for it."""
    if run.stop_reason != "max_cost":
        return run.message
    design = study.design
    cap = f"{design.max_tokens:,} tokens" if run.cost is None else exact_dollars(design.cost_cap)
    return f"The study's cap of {cap} does not cover the next call."
