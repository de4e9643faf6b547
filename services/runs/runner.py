"""Plays one run: consults the model, books its decisions and keeps the journal."""

import logging
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import Connection

from cortiq.analysis.report import cycle_row, results_json
from cortiq.engine.replay import Replay
from cortiq.errors import CortiqError
from cortiq.prompt.decision import Cycle
from cortiq.prompt.request import Request
from services.jobs.gui_yield import WINDOW
from services.llm.budget import Budget
from services.llm.consultation import Consultation, ModelTrader
from services.llm.gateway import ModelGateway, Usable
from services.llm.prices import price_of, with_user_price
from services.llm.providers.answer import HaltedError
from services.llm.providers.client import StoppedError
from services.runs.days_ahead import DaysAhead
from services.runs.output_limit import provider_of
from services.runs.settings import RunSettings
from services.store import journal
from services.store.charges import spent_by
from services.store.holds import asked_to_stop
from services.store.home import Home
from services.store.replies import Reply, discard_unreadable
from services.store.runs import Run, Status, count_spending, put_part, run_in, update_run

MAX_UNREADABLE = 5
# While replies cost nothing, the journal is written this often; else before every call.
SAVE_SECONDS = 0.2
# Refreshing the results for those who watch takes at most this share of the time.
RESULTS_SHARE = 0.1


class Runner:
    """The caller holds the run's lock, and `replay` has followed the journal so far."""

    def __init__(self, home: Home, run: Run, settings: RunSettings, replay: Replay) -> None:
        self._home, self._run, self._settings, self._replay = home, run, settings, replay
        self._unsaved: list[tuple[journal.JournalEntry, Request]] = []
        self._unreadable_in_a_row = 0
        self._began = self._saved_at = time.monotonic()
        self._results_due = 0.0
        self._wish = run.wish
        priced = price_of(with_user_price(home, settings.session.provider))
        max_cost = run.max_cost if priced else None
        with home.read() as db:
            self._budget = Budget(max_cost, run.max_tokens, spent_by(db, [run.id]))
            self._provider = provider_of(db, run.id, settings)

    def play(self) -> Run:
        try:
            self._play_to_a_stop()
        except CortiqError as error:
            self._fail(str(error))
        except Exception as error:
            logging.getLogger(__name__).exception("Run %s failed", self._run.id)
            self._fail(f"Cortiq failed unexpectedly ({type(error).__name__}).")
        with self._home.read() as db:
            return run_in(db, self._run.id)

    def cancel(self) -> None:
        self._replay.finish()
        self._end("Cancelled")

    def _play_to_a_stop(self) -> None:
        replay, reason, message = self._replay, None, None
        try:
            self._consult_while_due()
        except HaltedError as halt:
            reason, message = halt.code, str(halt)
        except StoppedError:
            pass
        if replay.finished:
            self._end("Completed", replay.stop_reason)
        elif not self._end("Paused", reason, message):
            self.cancel()

    def _consult_while_due(self) -> None:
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
            stopped=partial(asked_to_stop, self._home, run.id, run.study_id),
        )
        trader = ModelTrader(replay.scenarios, partial(self._ask, gateway))
        ahead = DaysAhead(replay, gateway, settings.concurrency, settings.max_cycles)

        def booked(cycles: Sequence[Cycle]) -> None:
            for number, cycle in enumerate(cycles, len(replay.cycles) - len(cycles) + 1):
                self._keep(number, cycle, trader.latest[cycle.symbol])
            if time.monotonic() - self._saved_at > SAVE_SECONDS:
                self._save()

        def stops_here() -> bool:
            WINDOW.give_way()
            # Only once the provider has shown that it works.
            if replay.cycles and not (self._wish or replay.cycles[-1].decision.error):
                ahead.keep_ahead()
            return bool(self._wish)

        with gateway, ahead:
            replay.run(trader, booked, stops_here)

    def _keep(self, number: int, cycle: Cycle, asked: Consultation) -> None:
        row = cycle_row(number, cycle, self._replay.symbols[cycle.symbol].scenario.spec)
        entry = journal.JournalEntry(row, asked.request.digest(), asked.reply, asked.rejected)
        self._unsaved.append((entry, asked.request))

    def _ask(self, gateway: ModelGateway, request: Request, usable: Usable) -> Reply:
        reply = gateway.ask(request, usable, before_buying=self._save)
        # Of stored replies, exactly the readable ones are for anyone.
        readable = reply.id is None or reply.reuse == "anyone"
        self._unreadable_in_a_row = 0 if readable else self._unreadable_in_a_row + 1
        if self._unreadable_in_a_row >= MAX_UNREADABLE:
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

    def _save(self) -> None:
        began, snapshot = time.monotonic(), None
        if began >= self._results_due:
            snapshot = results_json(self._replay, WINDOW.give_way)
            self._results_due = began + (time.monotonic() - began) / RESULTS_SHARE
        with self._home.write() as db:
            self._write(db, snapshot)
            self._wish = run_in(db, self._run.id).wish
        self._unsaved, self._saved_at = [], time.monotonic()

    def _end(self, status: Status, reason: str | None = None, message: str | None = None) -> bool:
        """False, with nothing done, if a pause has been overtaken by a cancel."""
        snapshot = results_json(self._replay, WINDOW.give_way)
        with self._home.write() as db:
            if status == "Paused" and run_in(db, self._run.id).wish == "cancel":
                return False
            self._write(db, snapshot)
            if reason in ("unreadable_replies", "replies_cut_off"):
                discard_unreadable(db, self._run.id)
            update_run(db, self._run.id, **ending(status, reason, message))
        return True

    def _fail(self, message: str) -> None:
        """Paid replies are stored already, so a resume finds those that the journal lacks."""
        with self._home.write() as db:
            update_run(db, self._run.id, **ending("Failed", "error", message))
            count_spending(db, self._run.id)

    def _write(self, db: Connection, snapshot: str | None) -> None:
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


def ending(status: Status, reason: str | None = None, message: str | None = None) -> dict[str, Any]:
    """The columns of a run that has stopped working."""
    return {
        "status": status,
        "stop_reason": reason,
        "message": message,
        "wish": None,
        "ended_at": None if status == "Paused" else time.time(),
        "unread": status != "Paused" or reason is not None,
    }
