"""A run's book, worked out again from its journal. No provider is called."""

from collections.abc import Callable, Iterable
from itertools import groupby

from cortiq.analysis.rebooking import as_booked
from cortiq.analysis.rows import CycleRow
from cortiq.engine.fixed import rebook
from cortiq.engine.forward import ForwardReplay
from cortiq.engine.replay import Replay, SymbolReplay
from cortiq.engine.trader import decision_in
from cortiq.errors import RefusedError, refusal
from cortiq.market.clock import MINUTE, iso
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.decision import RULES_VERSION, Cycle
from cortiq.prompt.view import View
from services.runs.settings import RunSettings, load_scenarios, load_settings
from services.store.home import Home
from services.store.jobs import FINISHED
from services.store.journal import JournalEntry, entries_in
from services.store.runs import Run, run_in


def open_replay(home: Home, settings: RunSettings) -> Replay:
    scenarios = load_scenarios(home, settings)
    if settings.forward:
        return ForwardReplay(scenarios, settings.forward.until)
    return Replay(scenarios, settings.max_cycles)


def follow(
    replay: Replay,
    entries: Iterable[JournalEntry],
    run: Run | None = None,
    before_each: Callable[[JournalEntry, View], None] | None = None,
) -> None:
    """Act on the stored replies by cycle number, so that reworded prompts do not matter, and
    refuse if anything is booked differently than it was. A finished `run` ends where it did."""
    if isinstance(replay, ForwardReplay):
        follow_forward(replay, entries, run.cycles if run else 0, before_each)
        if run and run.status in FINISHED:
            replay.finish()
        return
    rules = RULES_VERSION
    for time, of_minute in groupby(entries, key=lambda entry: entry.cycle.time):
        minute = list(of_minute)
        if rules < minute[0].cycle.rules:
            # A paused run of earlier rules went on from where it had come to.
            replay.play_to(time)
        rules = minute[0].cycle.rules
        if rules < RULES_VERSION:
            scenario = replay.scenario
            past = as_booked(minute[0].cycle, scenario.session.symbol, scenario.spec)
            cycles = [rebook(replay, past)]
        else:
            cycles = _act_on(replay, minute, before_each)
        for cycle, entry in zip(cycles, minute, strict=True):
            _check_booked_alike(cycle, entry.cycle, replay.symbols[cycle.symbol].scenario.spec)
    finished = run is not None and run.status in FINISHED
    if run and rules < RULES_VERSION:
        replay.play_to(run.reached + MINUTE)
        if finished:
            replay.stop_reason = "max_cycles" if run.stop_reason == "max_cycles" else None
            replay.finish()
    if replay.advance() and finished:
        replay.finish()


def follow_forward(
    replay: ForwardReplay,
    entries: Iterable[JournalEntry],
    booked: int,
    before_each: Callable[[JournalEntry, View], None] | None = None,
) -> list[SymbolReplay]:
    """Play a forward test up to its latest candle, and return the symbols that are due there. Of
    the entries, the first `booked` say what had come of them when they were last stored."""
    stored_cycles = []
    for entry in entries:
        stored = entry.cycle
        own = replay.symbols[stored.symbol]
        if stored.time > replay.now:
            # A working test has come further since these candles were read.
            break
        replay.stop_at(stored.time, stored.symbol, stored.woken)
        if replay.finished or stored.symbol in replay.waiting:
            raise _differs(stored, "falls at another time")
        # A prompt can only be built again for a minute that has a bar.
        if before_each and own.engine.feed.times[own.scheduler.bar] == stored.time:
            before_each(entry, replay.views()[0])
        decision = decision_in(entry.reply.text, entry.reply.ending, own.scenario, own.last_close)
        replay.act_after(decision, stored.replied_at or stored.time)
        stored_cycles.append(stored)
    due = replay.reach(replay.now)
    for cycle, stored in zip(replay.cycles[:booked], stored_cycles, strict=False):
        if not cycle.decision.actions or (cycle.results and stored.actions):
            _check_booked_alike(cycle, stored, replay.symbols[cycle.symbol].scenario.spec)
    return due


def derive(home: Home, run_id: str) -> Replay:
    """The replay as far as the run has come: finished if the run is."""
    replay = open_replay(home, load_settings(home, run_id))
    with home.read() as db:
        follow(replay, entries_in(db, run_id), run_in(db, run_id))
    return replay


def _act_on(
    replay: Replay,
    minute: list[JournalEntry],
    before_each: Callable[[JournalEntry, View], None] | None,
) -> list[Cycle]:
    """Views are slow to make, and a stored reply needs only the last close."""
    stored = minute[0].cycle
    if not replay.advance() or replay.time != stored.time or len(replay.due) != len(minute):
        raise _differs(stored, "falls at another time")
    if before_each:
        for entry, view in zip(minute, replay.views(), strict=True):
            before_each(entry, view)
    decisions = [
        decision_in(entry.reply.text, entry.reply.ending, due.scenario, due.last_close)
        for due, entry in zip(replay.due, minute, strict=True)
    ]
    return replay.act(*decisions)


def _check_booked_alike(cycle: Cycle, stored: CycleRow, spec: SymbolSpec) -> None:
    if cycle.balance / 100 != stored.balance:
        raise _differs(stored, f"starts from {cycle.balance / 100:.2f}, not {stored.balance:.2f}")
    booked = [
        (each.order, each.price and spec.price(each.price), each.steps and spec.lots(each.steps))
        for each in cycle.results
    ]
    if booked != [(a.order, a.booked_price, a.booked_lots) for a in stored.actions]:
        raise _differs(stored, "books its actions differently")


def _differs(stored: CycleRow, how: str) -> RefusedError:
    return refusal(
        "bookings_differ",
        f"In this Cortiq version, cycle {stored.number} ({iso(stored.time)}) {how}.",
        "The stored results stand. A new run reuses every reply whose prompt is the same.",
    )
