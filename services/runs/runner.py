"""Plays one run: consults the model, books its decisions and keeps the journal."""

import threading
import time
from collections.abc import Sequence
from functools import partial

from cortiq.analysis.results import cycle_row, results_json
from cortiq.engine.replay import Replay
from cortiq.engine.trader import MAX_UNREADABLE
from cortiq.prompt.decision import Cycle
from cortiq.prompt.request import Request
from services.jobs.gui_yield import WINDOW
from services.jobs.job import Job
from services.llm.batches import Waiting
from services.llm.budget import Budget
from services.llm.collecting import cancel_batches
from services.llm.consultation import Consultation, ModelTrader
from services.llm.gateway import ModelGateway, Usable
from services.llm.prices import price_of, with_user_price
from services.llm.providers.answer import HaltedError
from services.llm.providers.client import StoppedError
from services.runs.calls_together import CallsTogether
from services.runs.days_ahead import DaysAhead
from services.runs.early_stop import EarlyStop
from services.runs.economy import Economy
from services.runs.output_limit import provider_of
from services.runs.settings import RunSettings
from services.store import journal
from services.store.charges import spent_by
from services.store.home import Home, Transaction
from services.store.jobs import RUNS, Stop
from services.store.replies import Reply, discard_unreadable
from services.store.runs import Run, put_part, run_in, update_run

# While replies cost nothing, the journal is written this often; else before every call.
SAVE_SECONDS = 0.2
# Refreshing the results for those who watch takes at most this share of the time.
RESULTS_SHARE = 0.1


class Runner:
    """Plays a run on from where its journal ends, and stores how it stops. The caller holds the
    run's lock, and `replay` has followed the journal so far."""

    def __init__(self, home: Home, run: Run, settings: RunSettings, replay: Replay) -> None:
        self._home, self._run, self._settings, self._replay = home, run, settings, replay
        self._unsaved: list[tuple[journal.JournalEntry, Request]] = []
        self._unreadable_in_a_row = 0
        # The calls of one minute are made on several threads.
        self._lock = threading.Lock()
        self._began = self._saved_at = time.monotonic()
        self._results_due = 0.0
        self._waiting_for: str | None = None
        self._stop_request = run.stop_request
        priced = price_of(with_user_price(home, settings.session.provider))
        max_cost = run.max_cost if priced else None
        with home.read() as db:
            self._budget = Budget(max_cost, run.max_tokens, spent_by(db, [run.id]))
            self._provider = provider_of(db, run.id, settings)
            self._early_stop = EarlyStop(db, run, settings, replay)

    def play(self, job: Job) -> None:
        """If it raises, paid replies are stored even so, and a resume finds them."""
        stop = Stop("Paused")
        try:
            self._consult_while_due(job)
            stop = self._early_stop.due() or stop
        except HaltedError as halt:
            stop = Stop("Paused", halt.code, str(halt))
        except StoppedError:
            pass
        if self._replay.finished:
            self._end(Stop("Completed", self._replay.stop_reason))
        elif stop.status != "Paused":
            self._replay.finish()
            self._end(stop)
        elif not self._end(stop):
            self.cancel()

    def cancel(self) -> None:
        cancel_batches(self._home, self._run.id)
        with self._home.read() as db:
            self._budget.recount(spent_by(db, [self._run.id]))
        self._replay.finish()
        self._end(Stop("Cancelled"))

    def _consult_while_due(self, job: Job) -> None:
        run, settings, replay = self._run, self._settings, self._replay
        with self._home.write() as db:
            update_run(db, run.id, status="Running")
        gateway = ModelGateway(
            self._home,
            self._provider,
            run.id,
            self._budget,
            fresh=settings.fresh,
            repeat=settings.repeat,
            stopped=job.should_stop,
        )
        calls = CallsTogether(gateway, settings.concurrency)
        trader = ModelTrader(replay.scenarios, partial(self._ask, calls))
        ahead = DaysAhead(replay, calls, settings.max_cycles)
        waiting = Waiting(job, self._tell, self._in_economy)
        economy = Economy(
            replay, gateway, waiting, settings.max_cycles, may_stop=settings.stop_early
        )

        def booked(cycles: Sequence[Cycle]) -> None:
            for number, cycle in enumerate(cycles, len(replay.cycles) - len(cycles) + 1):
                self._keep(number, cycle, trader.latest[cycle.symbol])
            if time.monotonic() - self._saved_at > SAVE_SECONDS:
                self._save()

        def stops_here() -> bool:
            WINDOW.give_way()
            if self._early_stop.due():
                return True
            if economy.active and not self._stop_request:
                economy.buy_due(before_buying=self._save)
                self._tell(None)
            # Only once the provider has shown that it works.
            working = replay.cycles and not replay.cycles[-1].decision.error
            if working and not (self._stop_request or settings.pilot or economy.active):
                ahead.keep_ahead()
            return bool(self._stop_request)

        with gateway, ahead, calls:
            economy.collect()
            self._tell(None)
            replay.run(trader, booked, stops_here, calls.map)

    def _in_economy(self) -> bool:
        """A pilot is for a quick answer, so only the whole run that follows it is batched."""
        with self._home.read() as db:
            return run_in(db, self._run.id).economy and not self._settings.pilot

    def _tell(self, waiting_for: str | None) -> None:
        if waiting_for != self._waiting_for:
            self._waiting_for = waiting_for
            with self._home.write() as db:
                update_run(db, self._run.id, message=waiting_for)

    def _keep(self, number: int, cycle: Cycle, asked: Consultation) -> None:
        row = cycle_row(number, cycle, self._replay.symbols[cycle.symbol].scenario.spec)
        entry = journal.JournalEntry(row, asked.request.digest(), asked.reply, asked.rejected)
        self._unsaved.append((entry, asked.request))

    def _ask(self, calls: CallsTogether, request: Request, usable: Usable) -> Reply:
        reply = calls.ask(request, usable, before_buying=self._save_in_turn)
        # Of stored replies, exactly the readable ones are for anyone.
        readable = reply.id is None or reply.reuse == "anyone"
        with self._lock:
            in_a_row = self._unreadable_in_a_row = 0 if readable else self._unreadable_in_a_row + 1
        if in_a_row >= MAX_UNREADABLE:
            if reply.ending == "cut_off":
                raise HaltedError(
                    "replies_cut_off",
                    f"{MAX_UNREADABLE} replies in a row could not be read, as the model does not "
                    f"finish within {self._provider.max_output_tokens:,} tokens. "
                    "Resume with a higher max_output_tokens; the replies so far are kept.",
                )
            error = f"{MAX_UNREADABLE} replies in a row could not be read."
            remedy = "Check the model, its context size and max_output_tokens."
            raise HaltedError("unreadable_replies", f"{error} {remedy}")
        return reply

    def _save_in_turn(self) -> None:
        with self._lock:
            self._save()

    def _save(self) -> None:
        began, snapshot = time.monotonic(), None
        if began >= self._results_due:
            snapshot = results_json(self._replay, WINDOW.give_way)
            self._results_due = began + (time.monotonic() - began) / RESULTS_SHARE
        with self._home.write() as db:
            self._write(db, snapshot)
            self._stop_request = run_in(db, self._run.id).stop_request
        self._unsaved, self._saved_at = [], time.monotonic()

    def _end(self, stop: Stop) -> bool:
        """False, with nothing done, if a pause has been overtaken by a cancel."""
        snapshot = results_json(self._replay, WINDOW.give_way)
        with self._home.write() as db:
            if stop.status == "Paused" and run_in(db, self._run.id).stop_request == "cancel":
                return False
            self._write(db, snapshot)
            if stop.reason in ("unreadable_replies", "replies_cut_off"):
                discard_unreadable(db, self._run.id)
            RUNS.stop(db, self._run.id, stop)
        return True

    def _write(self, db: Transaction, snapshot: str | None) -> None:
        run, replay = self._run, self._replay
        timeline, played = replay.simulator.timeline, replay.simulator.minutes_played
        journal.append(db, run.id, self._unsaved)
        if snapshot:
            put_part(db, run.id, "results", snapshot)
        update_run(
            db,
            run.id,
            reached=timeline.item(max(played - 1, 0)),
            progress=played / len(timeline),
            seconds=run.seconds + time.monotonic() - self._began,
            cycles=len(replay.cycles),
            trades=len(replay.portfolio.trades),
            net_profit=round(replay.portfolio.balance / 100 - replay.scenario.capital, 2),
            cost=None if run.cost is None else self._budget.spent.cost,
            tokens=self._budget.spent.tokens,
        )
