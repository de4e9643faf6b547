"""A run's book, worked out again from its journal. No provider is called."""

from collections.abc import Callable, Iterable

from cortiq.analysis.rebooking import as_booked
from cortiq.analysis.report import CycleRow
from cortiq.engine.replay import Replay
from cortiq.errors import RefusedError, refusal
from cortiq.market.clock import iso
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.decision import RULES_VERSION, Cycle
from cortiq.prompt.parser import parse_reply
from services.backtests.journal import Entry, entries_in
from services.backtests.settings import RunSettings, load_scenario, load_settings
from services.store.home import Home
from services.store.runs import FINISHED, Run, run_in


def open_replay(home: Home, settings: RunSettings) -> Replay:
    return Replay(load_scenario(home, settings), settings.max_cycles)


def follow(
    replay: Replay,
    entries: Iterable[Entry],
    run: Run | None = None,
    before_each: Callable[[Entry], None] | None = None,
) -> None:
    """Act on the stored replies by cycle number, so that reworded prompts do not matter, and
    refuse if anything is booked differently than it was. A finished `run` ends where it did."""
    scenario, rules = replay.scenario, RULES_VERSION
    for entry in entries:
        stored, reply = entry.cycle, entry.reply
        if rules < stored.rules:
            replay.play_to(stored.time)
        if (rules := stored.rules) < RULES_VERSION:
            cycle = replay.rebook(as_booked(stored, scenario.spec))
        elif not replay.advance() or replay.time != stored.time:
            raise _differs(stored, "falls at another time")
        else:
            if before_each:
                before_each(entry)
            cycle = replay.act(
                parse_reply(
                    reply.text, scenario.spec, scenario.mask_offset, reply.ending, replay.last_close
                )
            )
        if cycle.balance / 100 != stored.balance:
            raise _differs(
                stored, f"starts from {cycle.balance / 100:.2f}, not {stored.balance:.2f}"
            )
        if not _same_bookings(cycle, stored, scenario.spec):
            raise _differs(stored, "books its actions differently")
    finished = run is not None and run.status in FINISHED
    if run and rules < RULES_VERSION:
        replay.play_to(run.reached + 1)
        if finished:
            replay.stop_reason = "max_cycles" if run.stop_reason == "max_cycles" else None
            replay.finish()
    if replay.advance() and finished:
        replay.finish()


def derive(home: Home, run_id: str) -> Replay:
    """The replay as far as the run has come: finished if the run is."""
    replay = open_replay(home, load_settings(home, run_id))
    with home.read() as db:
        follow(replay, entries_in(db, run_id), run_in(db, run_id))
    return replay


def _same_bookings(cycle: Cycle, stored: CycleRow, spec: SymbolSpec) -> bool:
    booked = [
        (v.order, v.price and spec.price(v.price), v.steps and spec.lots(v.steps))
        for v in cycle.verdicts
    ]
    return booked == [(a.order, a.booked_price, a.booked_lots) for a in stored.actions]


def _differs(stored: CycleRow, how: str) -> RefusedError:
    return refusal(
        "bookings_differ",
        f"In this Cortiq version, cycle {stored.number} ({iso(stored.time)}) {how}.",
        "The stored results stand. A new run reuses every reply whose prompt is the same.",
    )
