"""Plays a forward test: takes each candle as it closes, and consults the model while it is time."""

from contextlib import ExitStack, nullcontext

from cortiq.analysis.results import cycle_row, results_json
from cortiq.analysis.rows import CycleRow
from cortiq.engine.forward import ForwardReplay
from cortiq.market.clock import MINUTE
from cortiq.prompt.decision import Cycle, Decision
from cortiq.prompt.view import View
from cortiq.session.provider import Provider
from services.data.local_time import format_time
from services.jobs.job import Job
from services.llm.consultation import Consultation, ModelTrader
from services.llm.gateway import ModelGateway
from services.llm.providers.answer import HaltedError
from services.llm.providers.client import StoppedError
from services.runs.calls_together import CallsTogether
from services.runs.derive import follow_forward, open_replay
from services.runs.forward.calendar import with_coming_events
from services.runs.forward.clock import WallClock
from services.runs.forward.context import with_context
from services.runs.forward.daily_cap import DailyCap
from services.runs.forward.intake import Intake, Stakes
from services.runs.output_limit import provider_of
from services.runs.settings import Forward, RunSettings
from services.store import journal
from services.store.cleanup import changing_candles
from services.store.home import Home
from services.store.jobs import RUNS, Stop
from services.store.runs import Run, put_part, run_in, update_run

# In seconds: how long after a minute's end its candle is first looked for, how often while a
# cycle could still be asked for, and how often once it is late.
SETTLE, EAGER_POLL, IDLE_POLL = 2, 1, 10
# No further try at a cycle's call is begun so long after its time.
GIVE_UP_SECONDS = 3 * MINUTE
# So long are the last candles waited for, once the test's end has come.
GRACE_SECONDS = MINUTE
MAX_UNREADABLE_CYCLES = 3
# These pass by themselves, so the next minute tries again.
_PASSING = ("outage", "rate_limit")


class ForwardRunner:
    """Plays a forward test on from its stored candles and journal, until it stops. Each new candle
    has the journal booked again, so that what is shown is what a replay gives. The caller holds
    the run's lock."""

    def __init__(self, home: Home, run: Run, settings: RunSettings, clock: WallClock) -> None:
        self._home, self._run, self._settings, self._clock = home, run, settings, clock
        with home.read() as db:
            self._provider = provider_of(db, run.id, settings)
            self._entries = [*journal.entries_in(db, run.id)]
        self._cap = DailyCap(home, run, self._forward, settings.session.broker)
        # How many of the entries have been stored with what had come of them.
        self._booked, self._message = run.cycles, run.message
        self._unreadable = self._capped_until = self._asked_at = 0
        self._began, self._overdue_since = clock.now(), 0.0
        self._call_fault = ""

    def play(self, job: Job) -> None:
        settings, run_id = self._settings, self._run.id
        with self._home.write() as db:
            update_run(db, run_id, status="Running")
        self._book_again()

        def gives_up() -> bool:
            return job.should_stop() or self._clock.now() > self._asked_at + GIVE_UP_SECONDS

        with ExitStack() as opened:

            def gateway_to(provider: Provider) -> ModelGateway:
                budget = self._cap.budget
                return opened.enter_context(
                    ModelGateway(self._home, provider, run_id, budget, fresh=True, stopped=gives_up)
                )

            session, forward = settings.session, self._forward
            self._gateway = gateway_to(self._provider)
            self._writers = {
                package.name: gateway_to(package.provider) if package.provider else self._gateway
                for package in session.context
            }
            self._intake = Intake(self._home, forward.followed, session.all_symbols, forward.until)
            opened.callback(self._intake.close)
            while not (stop := self._step()):
                if not self._clock.sleep_until(job, self._next_look()):
                    stop = Stop("Paused")
                    break
        self._end(stop)

    def cancel(self) -> None:
        self._book_again()
        self._end(Stop("Cancelled"))

    @property
    def _forward(self) -> Forward:
        assert self._settings.forward
        return self._settings.forward

    def _step(self) -> Stop | None:
        self._take_candles()
        if self._replay.finished or self._is_over():
            if self._intake.faults and not self._replay.finished:
                fault = " ".join(dict.fromkeys(self._intake.faults.values()))
                return Stop("Paused", "no_feed", f"Its last candles are lacking. {fault}")
            return Stop("Completed", self._replay.stop_reason)
        if (symbols := self._symbols_to_ask()) and (stop := self._consult(symbols)):
            return stop
        if (message := self._status()) != self._message:
            self._message = message
            with self._home.write() as db:
                update_run(db, self._run.id, message=message)
        return None

    def _take_candles(self) -> None:
        intake = self._intake
        if not (ready := intake.read(self._clock.now() - SETTLE, self._stakes())):
            return
        # Nothing may take a new file for unused before the settings name it.
        with changing_candles(self._home) if intake.fills_a_file(ready) else nullcontext():
            intake.take(ready)
            settings = with_coming_events(self._home, self._settings)
            changes = {
                "end": max(intake.end, settings.start),
                "warnings": tuple(dict.fromkeys([*settings.warnings, *intake.warnings])),
            }
            grown = settings.with_forward(followed=dict(intake.followed))
            self._settings = grown.model_copy(update=changes)
            self._book_again()
            self._save()

    def _stakes(self) -> Stakes:
        replay, frozen = self._replay, self._settings.by_symbol
        # A candle from a cycle's own minute on is in no prompt, but its fills may depend on one.
        times = (c.acts_at + MINUTE if c.acts_at and c.results else c.time for c in replay.cycles)
        held = [n for n, own in replay.symbols.items() if n in replay.waiting or not own.held.flat]
        pairs = [pair.symbol for name in held if (pair := frozen[name].conversion)]
        return Stakes(settled=max(times, default=0), holding={*held, *pairs})

    def _book_again(self) -> None:
        replay = open_replay(self._home, self._settings)
        assert isinstance(replay, ForwardReplay)
        self._replay, self._due = replay, follow_forward(replay, self._entries, self._booked)

    def _is_over(self) -> bool:
        now, until = self._clock.now(), self._forward.until
        if now >= until:
            self._overdue_since = self._overdue_since or now
        return self._intake.end >= until or 0 < self._overdue_since <= now - GRACE_SECONDS

    def _symbols_to_ask(self) -> list[str]:
        """Only in a cycle's own minute, and only if its actions could still be booked."""
        time = self._replay.now
        earliest = max(self._asked_at + MINUTE, self._capped_until)
        if not (earliest <= time < self._replay.cycles_end and self._clock.now() < time + MINUTE):
            return []
        return [due.symbol for due in self._due if self._intake.can_be_answered(due.symbol, time)]

    def _consult(self, symbols: list[str]) -> Stop | None:
        self._asked_at, self._call_fault = self._replay.now, ""
        self._cap.begin_call(self._asked_at)
        try:
            self._bring_context(symbols)
            self._ask(symbols)
        except StoppedError:
            return None
        except HaltedError as halt:
            return self._halted(halt)
        if self._unreadable < MAX_UNREADABLE_CYCLES:
            return None
        cut_off = self._entries[-1].reply.ending == "cut_off"
        error = f"The replies of {MAX_UNREADABLE_CYCLES} cycles in a row could not be read."
        remedy = "Check the model, its context size and max_output_tokens."
        reason = "replies_cut_off" if cut_off else "unreadable_replies"
        return Stop("Paused", reason, f"{error} {remedy}")

    def _bring_context(self, symbols: list[str]) -> None:
        before = self._settings
        try:
            for symbol in symbols if self._writers else ():
                lacking = with_context(
                    self._home, self._settings, self._replay, symbol, self._writers
                )
                for settings in lacking:
                    self._settings = settings
                    self._save()
        finally:
            if self._settings is not before:
                self._book_again()

    def _ask(self, symbols: list[str]) -> None:
        """All at once. The replies that came are kept, even if another call fails."""
        replay, answered = self._replay, dict[str, tuple[Consultation, int]]()
        replay.due = [replay.symbols[symbol] for symbol in symbols]
        views = replay.views()
        try:
            with CallsTogether(self._gateway, len(views)) as calls:
                trader = ModelTrader(replay.scenarios, calls.ask)

                def decide(view: View) -> Decision:
                    asked = trader.consult(view)
                    answered[view.symbol] = asked, int(self._clock.now())
                    return asked.decision

                list(calls.map(decide, views))
        finally:
            self._keep(
                [(view, *answered[view.symbol]) for view in views if view.symbol in answered]
            )

    def _keep(self, answers: list[tuple[View, Consultation, int]]) -> None:
        """Each with the time at which its reply arrived."""
        added = []
        for number, (view, asked, replied_at) in enumerate(answers, len(self._entries) + 1):
            cycle = Cycle(view.time, view.symbol, view.woken, asked.decision, (), (), 0)
            row = self._row(number, cycle, replied_at)
            entry = journal.JournalEntry(row, asked.request.digest(), asked.reply, asked.rejected)
            added.append((entry, asked.request))
            self._unreadable = self._unreadable + 1 if asked.decision.error else 0
        if added:
            with self._home.write() as db:
                journal.append(db, self._run.id, added)
            self._entries += [entry for entry, _ in added]
            self._book_again()
            self._save()

    def _halted(self, halt: HaltedError) -> Stop | None:
        if halt.code in _PASSING:
            self._call_fault = f"{halt} The next minute tries again."
            return None
        if not (halt.code == "max_cost" and self._cap.binds):
            return Stop("Paused", halt.code, str(halt))
        if not self._cap.spent_any_today:
            remedy = "Resume with a higher one."
            return Stop(
                "Paused", "max_daily_cost", f"{self._cap} does not cover one call. {remedy}"
            )
        self._capped_until = self._cap.day_end(self._replay.now)
        return None

    def _status(self) -> str | None:
        """What a user should know of it now. None while all is well."""
        now = self._clock.now()
        if trouble := self._intake.trouble(now):
            return trouble
        if now < self._capped_until:
            again = f"The model is consulted again from {format_time(self._capped_until)}"
            return f"{self._cap} is used up. {again}; stops and orders keep working."
        return self._call_fault or None

    def _next_look(self) -> float:
        now, due = self._clock.now(), self._intake.end + MINUTE + SETTLE
        if now < due:
            return due
        return now + (EAGER_POLL if now < due + MINUTE else IDLE_POLL)

    def _row(self, number: int, cycle: Cycle, replied_at: int | None) -> CycleRow:
        row = cycle_row(number, cycle, self._settings.by_symbol[cycle.symbol].spec)
        return row.model_copy(update={"replied_at": replied_at, "acts_at": cycle.acts_at})

    def _end(self, stop: Stop) -> None:
        with self._home.read() as db:
            if stop.status == "Paused" and run_in(db, self._run.id).stop_request == "cancel":
                stop = Stop("Cancelled")
        if stop.status != "Paused":
            self._replay.finish()
        if not self._save(stop):
            self._end(stop)

    def _save(self, stop: Stop | None = None) -> bool:
        """The candles, and all that was booked on them, in one transaction. False, with nothing
        done, if a pause has been overtaken by a cancel."""
        run, replay, spent = self._run, self._replay, self._cap.budget.spent
        entries, results = self._entries, results_json(replay)
        # Those that are new, and those whose actions were waiting for their bar.
        changed = [
            index
            for index, (cycle, entry) in enumerate(zip(replay.cycles, entries, strict=True))
            if index >= self._booked or (cycle.decision.actions and not entry.cycle.actions)
        ]
        rows = [self._row(i + 1, replay.cycles[i], entries[i].cycle.replied_at) for i in changed]
        with self._home.write() as db:
            if stop and stop.status == "Paused" and run_in(db, run.id).stop_request == "cancel":
                return False
            for row in rows:
                journal.amend(db, run.id, row)
            put_part(db, run.id, "settings", self._settings.model_dump_json())
            put_part(db, run.id, "results", results)
            update_run(
                db,
                run.id,
                reached=max(replay.time - MINUTE, run.start),
                progress=(replay.time - run.start) / (run.end - run.start),
                seconds=run.seconds + self._clock.now() - self._began,
                cycles=len(replay.cycles),
                trades=len(replay.portfolio.trades),
                net_profit=round(replay.portfolio.balance / 100 - replay.scenario.capital, 2),
                cost=None if run.cost is None else spent.cost,
                tokens=spent.tokens,
            )
            if stop:
                RUNS.stop(db, run.id, stop)
        for index, row in zip(changed, rows, strict=True):
            entries[index] = entries[index]._replace(cycle=row)
        self._booked = len(replay.cycles)
        return True
