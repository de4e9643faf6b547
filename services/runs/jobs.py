"""Starting, pausing, resuming and cancelling runs, safely from any number of processes."""

import secrets
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace

from filelock import BaseFileLock, Timeout
from sqlalchemy import Connection, insert

from cortiq.analysis.report import results_json
from cortiq.engine.replay import Replay
from cortiq.errors import CortiqError, RefusedError, refusal
from services.jobs.background import Background
from services.library.documents import SESSIONS
from services.llm.budget import check_cap, cost_cap, unpriced_under_cap
from services.llm.keys import key_for
from services.llm.prices import price_of
from services.runs.derive import derive
from services.runs.output_limit import set_output_limit
from services.runs.preflight.plan import Plan, plan
from services.runs.preflight.request import RunRequest
from services.runs.runner import Runner, ending
from services.runs.settings import load_settings
from services.runs.verdict.tries import record_try
from services.store import schema
from services.store.cleanup import require_candle_files
from services.store.home import Home
from services.store.runs import (
    RESUMABLE,
    WORKING,
    Run,
    ask_to_pause,
    get_run,
    mark_interrupted,
    put_part,
    run_in,
    slot_taken,
    update_run,
    wrong_status,
)

# A run that has just stopped lets go of its lock a moment later.
LOCK_SECONDS = 3


class Backtests:
    """Its methods load candles, so a window calls them off its own thread."""

    def __init__(self, home: Home, background: Background | None = None) -> None:
        self.home, self.background = home, background or Background()
        self._jobs: dict[str, Future[Run]] = {}

    def start(
        self,
        request: RunRequest | Plan,
        study_id: str | None = None,
        max_output_tokens: int | None = None,
    ) -> str:
        """Queue a run and return its id, or refuse with nothing changed."""
        planned = request if isinstance(request, Plan) else plan(self.home, request)
        settings, scenario = planned.ready()
        session, replay = settings.session, Replay(scenario, settings.max_cycles)
        run = Run(
            id=secrets.token_hex(4),
            created_at=time.time(),
            ended_at=None,
            status="Queued",
            stop_reason=None,
            message=None,
            wish=None,
            session=session.name,
            session_version=0,
            symbol=session.symbol,
            model=session.provider.label,
            start=settings.start,
            end=settings.end,
            max_cost=cost_cap(planned.request.max_cost),
            max_tokens=planned.request.max_tokens,
            reached=settings.start,
            progress=0,
            seconds=0,
            cycles=0,
            trades=0,
            net_profit=0,
            cost=0 if price_of(session.provider) else None,
            tokens=0,
            notes="",
            unread=False,
            study_id=study_id,
            played_from=scenario.bars.time.item(scenario.bars.index(settings.start)),
        )
        mark_interrupted(self.home)
        with self.holding(run.id) as lock:
            with self.home.write() as db:
                _claim_slot(db, run)
                require_candle_files(self.home, settings)
                run = replace(run, session_version=_session_version(db, planned))
                db.execute(insert(schema.runs), asdict(run))
                record_try(db, run, settings)
                set_output_limit(db, run.id, max_output_tokens)
                put_part(db, run.id, "settings", settings.model_dump_json())
                put_part(db, run.id, "results", results_json(replay))
            self._submit(Runner(self.home, run, settings, replay), run.id, lock)
        return run.id

    def pause(self, run_id: str) -> None:
        """The run stops once the calls in flight have been answered."""
        ask_to_pause(self.home, run_id)

    def resume(
        self,
        run_id: str,
        max_cost: float | None = None,
        max_tokens: int | None = None,
        max_output_tokens: int | None = None,
    ) -> None:
        check_cap("max_cost", max_cost)
        check_cap("max_tokens", max_tokens)
        _check_resumable(get_run(self.home, run_id), "resumed")
        settings = load_settings(self.home, run_id)
        key_for(settings.session.provider)
        if uncapped := unpriced_under_cap(settings.session.provider, max_cost):
            remedy = "This run is capped in tokens: give max_tokens."
            raise refusal(uncapped.code, uncapped.message, remedy)
        with self.holding(run_id) as lock:
            replay = derive(self.home, run_id)
            with self.home.write() as db:
                _check_resumable(run := run_in(db, run_id), "resumed")
                _claim_slot(db, run)
                update_run(
                    db,
                    run_id,
                    status="Queued",
                    stop_reason=None,
                    message=None,
                    ended_at=None,
                    unread=False,
                    max_cost=run.max_cost if max_cost is None else max_cost,
                    max_tokens=run.max_tokens if max_tokens is None else max_tokens,
                )
                set_output_limit(db, run_id, max_output_tokens)
                run = run_in(db, run_id)
            self._submit(Runner(self.home, run, settings, replay), run_id, lock)

    def cancel(self, run_id: str) -> None:
        """Close the run's positions and keep its results. A working run does so itself, once the
        calls in flight have been answered."""
        while not self._ask_to_cancel(run_id):
            try:
                with self.home.lock(run_id).acquire(timeout=0.1):
                    return self._cancel_at_rest(run_id)
            except Timeout:
                continue
        return None

    def job(self, run_id: str) -> Future[Run]:
        """For a run that this object started or resumed: done when it stops working."""
        return self._jobs[run_id]

    def working(self) -> list[str]:
        """The runs that this object is playing."""
        return [run_id for run_id, job in self._jobs.copy().items() if not job.done()]

    def pause_own(self) -> None:
        for run_id in self.working():
            # It may have ended this very moment.
            with suppress(RefusedError):
                self.pause(run_id)

    def close(self) -> None:
        """Pause what is working here, and wait for it."""
        self.pause_own()
        self.background.close()

    def _ask_to_cancel(self, run_id: str) -> bool:
        mark_interrupted(self.home)
        with self.home.write() as db:
            working = run_in(db, run_id).status in WORKING
            if working:
                update_run(db, run_id, wish="cancel")
        return working

    def _cancel_at_rest(self, run_id: str) -> None:
        with self.home.read() as db:
            _check_resumable(run := run_in(db, run_id), "cancelled")
        settings = load_settings(self.home, run_id)
        try:
            replay = derive(self.home, run_id)
        except CortiqError as error:
            # The slot must come free even so.
            message = f"Its open positions could not be closed. {error}"
            with self.home.write() as db:
                update_run(db, run_id, **ending("Cancelled", None, message))
        else:
            Runner(self.home, run, settings, replay).cancel()

    @contextmanager
    def holding(self, run_id: str) -> Iterator[BaseFileLock]:
        """A run's or a study's lock, which stays held for its job unless the block fails."""
        lock = self.home.lock(run_id)
        with self.home.explaining():
            try:
                lock.acquire(timeout=LOCK_SECONDS)
            except Timeout:
                raise refusal("run_busy", f"Another process is working on run {run_id}.") from None
        try:
            yield lock
        except BaseException:
            lock.release()
            raise

    def _submit(self, runner: Runner, run_id: str, lock: BaseFileLock) -> None:
        def job() -> Run:
            try:
                return runner.play()
            finally:
                lock.release()

        self._jobs[run_id] = self.background.submit(job)


def _session_version(db: Connection, planned: Plan) -> int:
    """0 for a variant that is not stored."""
    if not (planned.session and planned.request.store_session):
        return planned.request.session_version
    return SESSIONS.save_in(db, planned.session.name, planned.session).number


def _claim_slot(db: Connection, run: Run) -> None:
    if taken := slot_taken(db, run.id, run.study_id):
        raise RefusedError(taken)


def _check_resumable(run: Run, verb: str) -> None:
    if run.status not in RESUMABLE:
        raise wrong_status(run, verb)
