"""Starting, resuming and cancelling runs, safely from any number of processes."""

import secrets
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from cortiq.analysis.results import results_json
from cortiq.engine.replay import Replay
from cortiq.errors import CortiqError, RefusedError, refusal
from services.data.holdout import HELD_OUT, seals_before
from services.jobs.job import Job
from services.jobs.manager import Jobs
from services.jobs.recovery import mark_interrupted
from services.jobs.resumable import ResumableJobs, resumable_kind
from services.library.documents import SESSIONS
from services.llm.budget import check_cap, cost_cap, unpriced_under_cap
from services.llm.collecting import cancel_batches
from services.llm.keys import key_for
from services.llm.prices import price_of
from services.runs.derive import derive
from services.runs.early_stop import note_resume
from services.runs.economy import why_no_economy
from services.runs.forward.clock import WallClock
from services.runs.forward.daily_cap import with_daily_caps
from services.runs.forward.runner import ForwardRunner
from services.runs.output_limit import set_output_limit
from services.runs.preflight.plan import Plan, plan
from services.runs.preflight.request import RunRequest
from services.runs.records import list_runs
from services.runs.runner import Runner
from services.runs.settings import RunSettings, load_settings
from services.runs.verdict.holdout import opened_by, record_opening
from services.runs.verdict.tries import record_try
from services.store.cleanup import require_candle_files
from services.store.home import Home, Transaction
from services.store.jobs import RESUMABLE, RUNS, Stop, slot_taken
from services.store.listing import note_overridden
from services.store.runs import Run, add_run, put_part, run_in, update_run

# Each keeps one of the process's threads for as long as it runs.
MOST_FORWARD_TESTS = 10


class Backtests(ResumableJobs[Run]):
    """Plays runs in the background, one backtest at a time and forward tests beside it. Its
    methods load candles, so a window calls them off its own thread."""

    kind = resumable_kind(RUNS, "A backtest is running")
    forward_kind = resumable_kind(RUNS, "A forward test is running")

    def __init__(
        self, home: Home, jobs: Jobs | None = None, clock: WallClock | None = None
    ) -> None:
        super().__init__(home, jobs)
        self.clock = clock or WallClock()

    def start(
        self,
        request: RunRequest | Plan,
        study_id: str | None = None,
        max_output_tokens: int | None = None,
    ) -> str:
        """Queue a run and return its id, or refuse with nothing changed."""
        planned = request if isinstance(request, Plan) else plan(self.home, request)
        settings, scenarios = planned.ready()
        session, replay = settings.session, Replay(scenarios, settings.max_cycles)
        run = Run(
            id=secrets.token_hex(4),
            created_at=time.time(),
            ended_at=None,
            status="Queued",
            stop_reason=None,
            message=None,
            stop_request=None,
            session=session.name,
            session_version=0,
            symbol=session.symbols_label,
            model=session.provider.label,
            start=settings.start,
            end=settings.forward.until if settings.forward else settings.end,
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
            played_from=replay.simulator.timeline.item(0),
            economy=planned.request.economy and not why_no_economy(session),
            forward=bool(settings.forward),
        )
        mark_interrupted(self.home)
        with self._job_of(run) as job:
            with self.home.write() as db:
                _claim_slot(db, run)
                require_candle_files(self.home, settings)
                run = replace(run, session_version=_session_version(db, planned))
                add_run(db, run)
                record_try(db, run, settings)
                note_overridden(db, run.id, [*settings.overrides])
                record_opening(db, run.id, planned.opened)
                set_output_limit(db, run.id, max_output_tokens)
                put_part(db, run.id, "settings", settings.model_dump_json())
                put_part(db, run.id, "results", results_json(replay))
            self._submit(job, partial(self._runner(run, settings, replay).play, job))
        return run.id

    def resume(
        self,
        run_id: str,
        max_cost: float | None = None,
        max_tokens: int | None = None,
        max_output_tokens: int | None = None,
        max_daily_cost: float | None = None,
    ) -> None:
        check_cap("max_cost", max_cost)
        check_cap("max_daily_cost", max_daily_cost)
        check_cap("max_tokens", max_tokens)
        self._require(run_id, RESUMABLE, "resumed")
        settings = load_settings(self.home, run_id)
        if not settings.forward:
            if max_daily_cost is not None:
                raise refusal("invalid_field", "max_daily_cost: only a forward test has one.")
            _guard_resuming(self.home, run_id, settings)
        key_for(settings.session.provider)
        in_dollars = max_daily_cost if max_cost is None else max_cost
        if uncapped := unpriced_under_cap(settings.session.provider, in_dollars):
            remedy = "This run is capped in tokens: give max_tokens."
            raise refusal(uncapped.code, uncapped.message, remedy)
        with self._job_of(self._read(run_id)) as job:
            replay = derive(self.home, run_id)
            with self.home.write() as db:
                RUNS.require(db, run_id, RESUMABLE, "resumed")
                run = run_in(db, run_id)
                _claim_slot(db, run)
                note_resume(db, run)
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
                if settings.forward:
                    settings = with_daily_caps(db, run, max_daily_cost)
            self._submit(job, partial(self._runner(run, settings, replay).play, job))

    def resume_interrupted(self) -> list[str]:
        """Go on with the forward tests whose process died, as at a restart. Returns their ids."""
        resumed = []
        for run in list_runs(self.home):
            if run.forward and run.stop_reason == "interrupted":
                # It stays failed, and resuming it by hand says why.
                with suppress(CortiqError):
                    self.resume(run.id)
                    resumed.append(run.id)
        return resumed

    def pause_own(self) -> None:
        super().pause_own()
        self.jobs.stop_all(self.forward_kind)

    def _job_of(self, run: Run) -> Job:
        if run.forward and len(self.jobs.working(self.forward_kind)) >= MOST_FORWARD_TESTS:
            message = f"{MOST_FORWARD_TESTS} forward tests are running here, which is the limit."
            raise refusal("too_many_forward_tests", message, "Pause or cancel one.")
        kind = self.forward_kind if run.forward else self.kind
        return Job(self.home, kind, run.id, part_of=run.study_id)

    def _runner(self, run: Run, settings: RunSettings, replay: Replay) -> Runner | ForwardRunner:
        if run.forward:
            return ForwardRunner(self.home, run, settings, self.clock)
        return Runner(self.home, run, settings, replay)

    def _read(self, job_id: str) -> Run:
        with self.home.read() as db:
            return run_in(db, job_id)

    def _cancel_at_rest(self, job_id: str) -> None:
        """Its open positions are closed."""
        run, settings = self._read(job_id), load_settings(self.home, job_id)
        try:
            replay = derive(self.home, job_id)
        except CortiqError as error:
            # The slot must come free even so.
            cancel_batches(self.home, job_id)
            message = f"Its open positions could not be closed. {error}"
            with self.home.write() as db:
                RUNS.stop(db, job_id, Stop("Cancelled", message=message))
        else:
            self._runner(run, settings, replay).cancel()


def _session_version(db: Transaction, planned: Plan) -> int:
    """0 for a variant that is not stored."""
    if not (planned.written and planned.request.store_session):
        return planned.request.session_version
    return SESSIONS.save_in(db, planned.written.name, planned.written).number


def _guard_resuming(home: Home, run_id: str, settings: RunSettings) -> None:
    """Its period may have been sealed while it was paused."""
    names, opened = (*settings.by_symbol, *settings.references), opened_by(home, run_id)
    if sealed := seals_before(home, (name for name in names if name not in opened), settings.end):
        message = f"Its period now reaches the held-out period of {', '.join(sealed)}."
        raise refusal(HELD_OUT, message, "Cancel it, or lift the seal.")


def _claim_slot(db: Transaction, run: Run) -> None:
    if not run.forward and (taken := slot_taken(db, run.id, run.study_id)):
        raise RefusedError(taken)
