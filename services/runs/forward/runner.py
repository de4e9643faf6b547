"""Plays a forward test: takes each candle as it closes, and consults the model while it is time."""

from contextlib import closing, nullcontext

from cortiq.analysis.results import cycle_row, results_json
from cortiq.analysis.rows import CycleRow
from cortiq.engine.forward import ForwardReplay
from cortiq.errors import CortiqError, Notice
from cortiq.market.candles import Candles
from cortiq.market.clock import MINUTE, iso
from cortiq.prompt.decision import Cycle
from services.data.local_time import format_time
from services.jobs.job import Job
from services.llm.consultation import ModelTrader
from services.llm.gateway import ModelGateway
from services.llm.providers.answer import HaltedError
from services.llm.providers.client import StoppedError
from services.runs.derive import follow_forward, open_replay
from services.runs.forward.clock import WallClock
from services.runs.forward.daily_cap import DailyCap
from services.runs.forward.feeds import Feed, open_feed
from services.runs.forward.freshness import Freshness
from services.runs.output_limit import provider_of
from services.runs.settings import Forward, RunSettings
from services.store import journal
from services.store.candle_files import write_month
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
# The latest candles are kept with the run's settings, until they are so many and become a file.
BARS_TO_A_FILE = 1440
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
        # How many of the entries have been stored with what was booked from them.
        self._booked, self._message = run.cycles, run.message
        self._unreadable = self._capped_until = self._asked_at = 0
        self._began, self._overdue_since = clock.now(), 0.0
        self._feed_fault = self._call_fault = ""

    def play(self, job: Job) -> None:
        settings, run_id = self._settings, self._run.id
        with self._home.write() as db:
            update_run(db, run_id, status="Running")
        self._book_again()

        def gives_up() -> bool:
            return job.should_stop() or self._clock.now() > self._asked_at + GIVE_UP_SECONDS

        feed = open_feed(self._home, settings.session.symbol, settings.spec, self._forward)
        gateway = ModelGateway(
            self._home, self._provider, run_id, self._cap.budget, fresh=True, stopped=gives_up
        )
        with closing(feed), gateway:
            while not (stop := self._step(feed, gateway)):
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

    def _step(self, feed: Feed, gateway: ModelGateway) -> Stop | None:
        self._take_candles(feed)
        if self._replay.finished or self._is_over():
            if self._feed_fault and not self._replay.finished:
                return Stop(
                    "Paused", "no_feed", f"Its last candles are lacking. {self._feed_fault}"
                )
            return Stop("Completed", self._replay.stop_reason)
        if self._can_consult() and (stop := self._consult(gateway)):
            return stop
        if (message := self._status()) != self._message:
            self._message = message
            with self._home.write() as db:
                update_run(db, self._run.id, message=message)
        return None

    def _take_candles(self, feed: Feed) -> None:
        try:
            bars = feed.closed_bars(self._candles_end, self._clock.now() - SETTLE)
        except CortiqError as error:
            self._feed_fault = str(error)
            return
        self._feed_fault, bars = "", bars.between(0, self._forward.until)
        if not len(bars):
            return
        latest = Candles.join([self._forward.latest_bars, bars])
        # Nothing may take a new file for unused before the settings name it.
        with changing_candles(self._home) if len(latest) >= BARS_TO_A_FILE else nullcontext():
            self._settings = self._with(latest, feed.warnings)
            self._book_again()
            self._save()

    def _with(self, latest: Candles, warnings: list[Notice]) -> RunSettings:
        settings = self._settings
        months, end = settings.months, max(latest.time.item(-1) + MINUTE, settings.start)
        if len(latest) >= BARS_TO_A_FILE:
            day = iso(latest.time.item(0))[:10]
            months += (write_month(self._home, day, latest, settings.spec.digits),)
            latest = Candles.of()
        changes = {
            "forward": self._forward.with_latest(latest),
            "months": months,
            "end": end,
            "warnings": tuple(dict.fromkeys([*settings.warnings, *warnings])),
        }
        return settings.model_copy(update=changes)

    def _book_again(self) -> None:
        replay = open_replay(self._home, self._settings)
        assert isinstance(replay, ForwardReplay)
        self._due = follow_forward(replay, self._entries, self._booked)
        times = replay.scenario.bars.time[:-1]
        self._replay, self._freshness = replay, Freshness(times)
        self._candles_end: int = times.item(-1) + MINUTE

    def _is_over(self) -> bool:
        now, until = self._clock.now(), self._forward.until
        if now >= until:
            self._overdue_since = self._overdue_since or now
        return self._candles_end >= until or 0 < self._overdue_since <= now - GRACE_SECONDS

    def _can_consult(self) -> bool:
        """Only in the cycle's own minute, and only if its actions could still be booked."""
        time = self._replay.now
        return (
            self._due
            and time == self._candles_end
            and max(self._asked_at + MINUTE, self._capped_until) <= time < self._replay.cycles_end
            and self._clock.now() < time + MINUTE
            and not self._freshness.has_just_closed
        )

    def _consult(self, gateway: ModelGateway) -> Stop | None:
        replay, self._asked_at, self._call_fault = self._replay, self._replay.now, ""
        self._cap.begin_call(replay.now)
        (view,) = replay.views()
        try:
            asked = ModelTrader(replay.scenarios, gateway.ask).consult(view)
        except StoppedError:
            return None
        except HaltedError as halt:
            return self._halted(halt)
        replied_at = int(self._clock.now())
        cycle = Cycle(view.time, view.symbol, view.woken, asked.decision, (), (), 0)
        row = self._row(len(self._entries) + 1, cycle, replied_at)
        entry = journal.JournalEntry(row, asked.request.digest(), asked.reply, asked.rejected)
        with self._home.write() as db:
            journal.append(db, self._run.id, [(entry, asked.request)])
        self._entries.append(entry)
        self._book_again()
        self._save()
        self._unreadable = self._unreadable + 1 if asked.decision.error else 0
        if self._unreadable < MAX_UNREADABLE_CYCLES:
            return None
        reason = "replies_cut_off" if asked.reply.ending == "cut_off" else "unreadable_replies"
        error = f"The replies of {MAX_UNREADABLE_CYCLES} cycles in a row could not be read."
        remedy = "Check the model, its context size and max_output_tokens."
        return Stop("Paused", reason, f"{error} {remedy}")

    def _halted(self, halt: HaltedError) -> Stop | None:
        if halt.code in _PASSING:
            self._call_fault = f"{halt} The next minute tries again."
            return None
        if not (halt.code == "max_cost" and self._cap.binds):
            return Stop("Paused", halt.code, str(halt))
        if not self._cap.spent_any_today:
            remedy = "Start a test with a higher one, or lower max_output_tokens."
            return Stop(
                "Paused", "max_daily_cost", f"{self._cap} does not cover one call. {remedy}"
            )
        self._capped_until = self._cap.day_end(self._replay.now)
        return None

    def _status(self) -> str | None:
        """What a user should know of it now. None while all is well."""
        now, since = self._clock.now(), format_time(self._candles_end)
        # A writer may keep its file to itself for a moment.
        late = now > self._candles_end + 2 * MINUTE
        if late and self._feed_fault:
            return f"The feed is stale: no candle since {since}. {self._feed_fault}"
        if self._freshness.is_stale(now):
            return f"The feed is stale: no candle since {since}."
        if late and self._freshness.is_closed(now):
            return "The market is closed."
        if now < self._capped_until:
            again = f"The model is consulted again from {format_time(self._capped_until)}"
            return f"{self._cap} is used up. {again}; stops and orders keep working."
        return self._call_fault or None

    def _next_look(self) -> float:
        now, due = self._clock.now(), self._candles_end + MINUTE + SETTLE
        if now < due:
            return due
        return now + (EAGER_POLL if now < due + MINUTE else IDLE_POLL)

    def _row(self, number: int, cycle: Cycle, replied_at: int | None) -> CycleRow:
        row = cycle_row(number, cycle, self._settings.spec)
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
        for index, cycle in enumerate(replay.cycles[self._booked :], self._booked):
            row = self._row(index + 1, cycle, entries[index].cycle.replied_at)
            entries[index] = entries[index]._replace(cycle=row)
        with self._home.write() as db:
            if stop and stop.status == "Paused" and run_in(db, run.id).stop_request == "cancel":
                return False
            for entry in entries[self._booked : len(replay.cycles)]:
                journal.amend(db, run.id, entry.cycle)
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
        self._booked = len(replay.cycles)
        return True
